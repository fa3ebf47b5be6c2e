/* Which values are live at once, and which would save a move by sharing or neighbouring lanes. */
#pragma once

#include "analysis/liveness.h"

typedef enum {
    AFFINITY_MERGE,
    AFFINITY_TIE,
    AFFINITY_TUPLE,
} AffinityKind;

/* `b` would like to start `offset` lanes after `a`. */
typedef struct {
    ValueId a, b;
    int32_t offset;
    AffinityKind kind;
    double frequency;
} Affinity;

typedef struct {
    /* Value v interferes with neighbours [first_neighbour[v], first_neighbour[v + 1]), ascending.
     * Values of different files never interfere. */
    uint32_t *first_neighbour;
    ValueId *neighbours;
    VEC(Affinity) affinities;
} Interference;

/* Its size is the number of edges, so it is quadratic in the pressure. */
Interference interference_build(const Liveness *liveness, Arena *arena);

/* Where a node of a graph is in a register. Those of one node do not overlap. */
typedef struct {
    uint32_t node;
    ValueId value;
    Point from, to;
    bool is_new; /* on some path to its start, the node was in no register just before */
} LiveRange;

/* The builder itself, for any nodes of one file, such as the parts of values that spilling leaves.
 * Neighbours come in no order, and there are no affinities. False, with nothing built, if the
 * ranges meet more than `most_edges` times. */
bool interference_of_ranges(const LiveRange *ranges, uint32_t count, uint32_t node_count,
                            uint32_t most_edges, Arena *arena, Interference *graph);
