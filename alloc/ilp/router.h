/* What routes.c, which walks blocks and edges, shares with stops.c, which walks steps. */
#pragma once

#include "alloc/ilp/routes.h"

enum {
    ANY_STRAIN = STRAIN_AT_READ | STRAIN_AT_WRITE | STRAIN_CALL
};

/* A link in the making. */
typedef struct {
    ValueId value;
    uint32_t station; /* the last one passed */
    VEC(Span) spans;  /* since then, in earlier blocks */
    Point open;       /* where the span in this block starts */
    Point end;        /* of the value's interval in this block */
    Place place;
    double frequency;
    Point gap;
    bool may_grow;             /* the station is quiet, and can take in the next such step */
    const Clobber *last_quiet; /* of the station's steps */
} Cursor;

typedef struct {
    Routes *routes;
    const Scope *scope;
    const Survey *survey;
    const Liveness *liveness;
    Arena *arena;
    VEC(Cursor) live;
    Cursor **arriving;       /* by interval: what a block's only predecessor left */
    uint32_t *entry_station; /* by interval */
    /* Each holds the number of the last step that touched it, plus one. */
    uint32_t *family_touched, *value_read, *weighed;
    bool *concerned;        /* by value, at the step that weighed it */
    uint32_t *read_station; /* by value, at that step */
    uint64_t named_touched;
    IndexVec visit_steps, visit_stations;
    IndexVec targets;
    uint32_t *first_feed; /* by value, on the edge in hand: its list of merges in `next_feed` */
    uint32_t *next_feed;
} Router;

uint32_t router_add_station(Router *router, ValueId value, Point from, Point to, uint32_t flags);

void router_note_visit(Router *router, uint32_t step, uint32_t station);

void cursor_restart(Cursor *cursor, uint32_t station, Point open);

/* The cursor's open span ends at `until`. */
void router_add_link(Router *router, const Cursor *cursor, uint32_t station, Point until);

/* Of equal gaps the last is best, since it keeps lanes free longest. */
void cursor_pass_gap(Cursor *cursor, Place place, double frequency, Point point);

void router_pass_gap_before(const Router *router, Cursor *cursor, uint32_t index);

/* Shared edits are priced within a block, and inputs and cycles through a pool are sought in one.
 */
bool router_keeps_to_blocks(const Router *router, ValueId value);

/* Which rows count the value at this step. */
uint32_t router_strain_flags(const Router *router, ValueId value, uint32_t step, uint32_t strains);

/* Takes the live values over the step, and gives a station to those that it concerns. */
void router_pass_step(Router *router, uint32_t step);
