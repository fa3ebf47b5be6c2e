/* Where values lean before any has a register: toward a fixed register, the other values of a
 * merge, a place in a tuple, or a register that survives calls. A tie between values that lean
 * different ways costs a move somewhere.
 *
 * Each such place is hashed to one bit, so two may be taken for one. That only costs a move. */
#pragma once

#include "analysis/liveness.h"

typedef uint64_t Leaning;

enum {
    LEANS_NOWHERE = 1, /* as an origin: it may be defined in any register */
};

typedef struct {
    const Liveness *liveness;
    uint32_t *webs;         /* by value: sets that merges join */
    bool *is_merged;        /* by value */
    uint32_t *calls_before; /* by step, and one more */
    /* By value. Where it can be at no cost, through some choice of ties before it; and where its
     * readers want it, or 0. */
    Leaning *origins, *wanted;
    Point argument_until[64]; /* by bit: the end of the argument that comes in that register */
} Leanings;

/* `liveness` is that of the function as written. */
Leanings leanings_find(const Liveness *liveness, Arena *arena);

/* Whether an argument is still where `wanted` says when the value is defined. */
static inline bool argument_is_in_the_way(const Leanings *leanings, Leaning wanted, ValueId value)
{
    return birth_of(&leanings->liveness->values[value]) <
           leanings->argument_until[__builtin_ctzll(wanted)];
}

/* Whether the step reads the value for the last time. */
static inline bool value_dies_at(const Liveness *liveness, ValueId value, uint32_t step)
{
    uint32_t first = liveness->first_interval[value];
    uint32_t interval = liveness->first_interval[value + 1] - first == 1
                            ? first
                            : liveness_interval_at(liveness, value, read_point(step));
    return liveness->intervals[interval].to == write_point(step);
}

/* The value in an operand's first lane, or NONE. */
static inline ValueId leading_value(const Liveness *liveness, uint32_t operand)
{
    return liveness->operand_lanes[operand] == NONE ? NONE : operand_values(liveness, operand)[0];
}
