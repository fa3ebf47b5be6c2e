/* How the choices of a run constrain each other. There may be quadratically many relations, so
 * those of a choice are worked out when they are wanted. */
#pragma once

#include "alloc/exact/run.h"

typedef enum {
    RELATION_TIED,   /* the same lanes */
    RELATION_APART,  /* no lane in common */
    RELATION_SAME,   /* two runs of lanes coincide */
    RELATION_DIFFER, /* two runs of lanes do not meet */
    RELATION_SAME_OR_DIFFER,
} RelationKind;

typedef struct {
    uint32_t other; /* a choice, perhaps the same one */
    uint8_t kind, lane, lanes, other_lane, other_lanes;
} Relation;

/* Claims that overlap in time, directly or through others: [first, end) of `by_start`. */
typedef struct {
    uint32_t first, end;
} ClaimCluster;

typedef struct {
    const Run *run;
    uint64_t *by_start;       /* the claims, as sort entries */
    uint32_t *choice_of;      /* by claim */
    ClaimCluster *cluster_of; /* by claim */
    VEC(Relation) found;
} Relations;

Relations relations_build(const Run *run);

/* Each lists some of the choice's relations in `found`. */
void relations_to_others(Relations *relations, uint32_t choice);
void relations_to_itself(Relations *relations, uint32_t choice);

static inline bool lanes_meet(const LaneId *a, uint32_t a_count, const LaneId *b, uint32_t b_count)
{
    for (uint32_t i = 0; i < a_count; i++)
        for (uint32_t j = 0; j < b_count; j++)
            if (a[i] == b[j])
                return true;
    return false;
}

static inline bool relation_holds(const Relation *relation, const Register *own,
                                  const Register *other)
{
    uint32_t a = own->lanes[relation->lane];
    uint32_t b = other->lanes[relation->other_lane];
    switch (relation->kind) {
    case RELATION_TIED:
        return !memcmp(own->lanes, other->lanes, own->lane_count * sizeof *own->lanes);
    case RELATION_APART:
        return !lanes_meet(own->lanes, own->lane_count, other->lanes, other->lane_count);
    case RELATION_SAME:
        return a == b;
    default:
        return (relation->kind == RELATION_SAME_OR_DIFFER && a == b) || a + relation->lanes <= b ||
               b + relation->other_lanes <= a;
    }
}

/* crowding.c */

/* Whether the choices that are confined to some lanes need more than those at some point. `reach`
 * has a mask for each choice, of the lanes of the registers that it could take. */
bool run_is_overcrowded(const Relations *relations, const uint64_t *reach);
