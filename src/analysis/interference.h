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
