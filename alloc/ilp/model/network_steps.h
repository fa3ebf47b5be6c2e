/* Takes the live values over one step after another, and decides at which they have a node. */
#pragma once

#include "alloc/ilp/model/network.h"

enum {
    ANY_SHORTAGE = SHORTAGE_AT_READ | SHORTAGE_AT_WRITE | SHORTAGE_CALL
};

/* An arc in the making. */
typedef struct {
    ValueId value;
    uint32_t node;      /* the last one passed */
    VEC(ArcSpan) spans; /* since then, in earlier blocks */
    Point open;         /* where the span in this block starts */
    Point end;          /* of the value's interval in this block */
    Place place;
    double frequency;
    Point gap;
    uint32_t site; /* of its last gap */
    bool is_idle_edge;
    bool may_grow;               /* the node is transparent, and can take in the next such step */
    const Clobber *last_clobber; /* of the node's steps */
} OpenArc;

typedef struct {
    Network *network;
    const Scope *scope;
    const Instance *instance;
    const Liveness *liveness;
    Arena *arena;
    VEC(OpenArc) live;
    OpenArc **arriving;   /* by interval: what a block's only predecessor left */
    uint32_t *entry_node; /* by interval */
    /* Each holds the number of the last step that touched it, plus one. */
    uint32_t *family_touched, *value_read, *weighed;
    bool *concerned;     /* by value, at the step that weighed it */
    uint32_t *read_node; /* by value, at that step */
    uint64_t named_touched;
    IndexVec visit_steps, visit_nodes;
    IndexVec targets;
    uint32_t *first_feed; /* by value, on the edge in hand: its list of merges in `next_feed` */
    uint32_t *next_feed;
} NetworkBuilder;

uint32_t builder_add_node(NetworkBuilder *builder, ValueId value, Point from, Point to,
                          uint32_t flags);

void builder_note_visit(NetworkBuilder *builder, uint32_t step, uint32_t node);

void open_arc_restart(OpenArc *arc, uint32_t node, Point open);

/* The arc's open span ends at `until`. */
void builder_add_arc(NetworkBuilder *builder, const OpenArc *arc, uint32_t node, Point until);

/* Of equal gaps the last is best, since it keeps lanes free longest. */
void open_arc_pass_gap(OpenArc *arc, Place place, double frequency, Point point);

void builder_pass_gap_before(const NetworkBuilder *builder, OpenArc *arc, uint32_t index);

/* Shared edits are priced within a block, and inputs and cycles through a pool are sought in one.
 */
bool builder_keeps_to_blocks(const NetworkBuilder *builder, ValueId value);

/* Which rows count the value at this step. */
uint32_t builder_shortage_flags(const NetworkBuilder *builder, ValueId value, uint32_t step,
                                uint32_t shortages);

/* Takes the live values over the step, and gives a node to those that it concerns. */
void builder_pass_step(NetworkBuilder *builder, uint32_t step);
