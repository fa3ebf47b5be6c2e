/* Each value's live range, cut down to the places where something can matter to it.
 *
 * A station is such a place: an operand of the value or of its family, a step that is short of
 * lanes, a call, a fork or a join. A link leads from one station to the next. Nothing constrains
 * the value along a link, so all edits there can be made in one gap, the link's cheapest.
 *
 *   %a = LOAD         station, defined
 *   ...               link
 *   CALL              station, crowded
 *   ...               link
 *   STORE %a          station, read
 *
 * A value of several lanes, which is a primed one, has stations and links for each lane, and those
 * of lane k are numbered k after those of lane 0.
 */
#pragma once

#include "alloc/ilp/pools.h"

typedef enum {
    STATION_DEFINED = 1 << 0,
    STATION_READ = 1 << 1,
    STATION_ENTERS = 1 << 2,  /* at the point outside the window from which the value comes */
    STATION_LEAVES = 1 << 3,  /* at the point outside to which it goes */
    STATION_COUNTED = 1 << 4, /* against the lanes of its file */
    STATION_CROWDED = 1 << 5, /* against the lanes of each pool */
    /* It may stand for a run of such steps, and then tells only what lasts through all of them. */
    STATION_QUIET = 1 << 6,
    STATION_CALL = 1 << 7,
    STATION_LAST = 1 << 8,     /* the value is dead after it */
    STATION_REQUIRED = 1 << 9, /* some later use has no other way to get the value */
    STATION_WANTED = 1 << 13,  /* some later use needs it, if need be by a repeat */
    STATION_FANS_OUT =
        1 << 10,            /* on an edge, where it feeds several values that each take a copy */
    STATION_TIED = 1 << 11, /* read by an operand that is overwritten */
    STATION_REPEATED = 1 << 12, /* read in two lanes of one operand */
} StationFlag;

typedef struct {
    ValueId value;
    Point from, to; /* the points that it covers: none outside the window or on an edge */
    uint16_t flags;
    uint8_t lane;
    uint8_t width; /* the fewest bytes that any later use reads */
} Station;

typedef struct {
    Point from, to;
} Span;

typedef struct {
    uint32_t from, to;               /* stations; their values differ if `to` is a merge */
    Place place;                     /* of its gap; NONE if it cannot be edited */
    double frequency;                /* of its gap */
    Point gap;                       /* the point that its gap precedes */
    uint32_t first_span, span_count; /* the points between the stations, in the order passed */
} Link;

typedef struct {
    const Scope *scope;
    const Pools *pools;
    const bool *conflicted; /* by value that stands for a family */
    VEC(Station) stations;
    VEC(Link) links;
    VEC(Span) spans;
    Lists links_in, links_out; /* by station */
    Lists value_links;
    Lists step_stations;     /* by step, from the window's first */
    uint32_t *lane_stations; /* parallel to the liveness's `lane_values`, or NONE */
} Routes;

/* Only the families that are `conflicted`, or all with NULL, get stations at each other's operands.
 * False if it would take more than `most_stations`. */
bool routes_build(Routes *routes, const Pools *pools, const bool *conflicted,
                  uint32_t most_stations);

/* The last part of routes_build: sets each station's width, and what wants it. */
void routes_find_needs(Routes *routes);

/* By station: the most copies that are of any use in one location, or in slots. In the families
 * that are `doubled` it must show whether there are several. */
uint32_t *routes_count_copies(const Routes *routes, const bool *doubled);

/* NONE for a lane that is undefined. */
static inline uint32_t operand_station(const Routes *routes, uint32_t operand, uint32_t lane)
{
    return routes->lane_stations[routes->scope->survey->liveness->operand_lanes[operand] + lane];
}

/* The station's only link in, or out; else NONE. */
static inline uint32_t only_link(Lists lists, uint32_t station)
{
    return lists.first[station + 1] - lists.first[station] == 1 ? lists.items[lists.first[station]]
                                                                : NONE;
}

static inline bool station_covers(const Station *station, Point point)
{
    return station->from <= point && point < station->to;
}

/* What the outside holds of a station that enters or leaves. Without an arena, only how many. */
Holds station_holds(const Routes *routes, const Station *station, Arena *arena);

/* The link of the value's lane 0 that passes a gap, or NONE. A link of a value that is repeated
 * from inputs always lies within one link of each. */
uint32_t routes_link_at(const Routes *routes, ValueId value, Point gap);

/* Edges have points of their own here, after those of the steps. */
static inline Point edge_point(const Liveness *liveness, uint32_t edge)
{
    return read_point(liveness->step_count) + edge;
}
