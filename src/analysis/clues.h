/* What a compiler can tell of a two-way branch beyond the shape of the code: what it compares, and
 * what each way does first. Each trait adds to the logarithm of the odds of the way that has it. */
#pragma once

#include <stdbool.h>

typedef enum {
    /* Of the way that is taken if ... */
    TRAIT_FLAG_SET,        /* a truth value from elsewhere holds */
    TRAIT_BOTH_HOLD,       /* two conditions do */
    TRAIT_FIRST_OF_BOTH,   /* the first does, where each has a branch of its own */
    TRAIT_FIRST_OF_EITHER, /* likewise where either would do */
    TRAIT_EQUAL,
    TRAIT_EQUAL_VARIABLES,
    TRAIT_EQUAL_ZERO,      /* an integer is */
    TRAIT_LOADED_NULL,     /* a loaded pointer is */
    TRAIT_ZERO_FIELD,      /* what is loaded at a fixed offset from an argument is */
    TRAIT_EQUAL_CHARACTER, /* a loaded byte equals a constant other than zero */
    TRAIT_NEGATIVE,        /* a signed number is below -1, 0 or 1 */
    TRAIT_BELOW_FEW,       /* an unsigned one is below a constant under 16 */
    TRAIT_SIGNED_BELOW_FEW,
    TRAIT_BELOW_BYTE,     /* an unsigned one is below a constant from 16 to 255 */
    TRAIT_BELOW_VARIABLE, /* or below another */
    TRAIT_BELOW_POINTER,
    TRAIT_STRICT,    /* an order between variables holds that excludes equality */
    TRAIT_COUNTS_ON, /* a counter has not reached its end */
    TRAIT_LOG_TRIPS, /* the same with constant ends; see log_trips_beyond_usual */
    /* Of a way that leads straight to a join */
    TRAIT_JOINS,
    TRAIT_LOG_JOINING,    /* the ways that meet there */
    TRAIT_GIVES_CONSTANT, /* to a merge */
    TRAIT_GIVES_NEGATIVE,
    /* Of a way with a block of its own */
    TRAIT_LOG_SIZE,
    TRAIT_LOG_ARITHMETIC, /* of one more than its operations */
    TRAIT_USES_COMPARED,
    TRAIT_LOADS,
    TRAIT_STORES,
    TRAIT_STORES_CONSTANT,
    TRAIT_CALLS_OUTSIDE, /* of the module */
    TRAIT_CALLS_INSIDE,
    TRAIT_BRANCHES_AGAIN,
    TRAIT_REJOINS_OTHER_WAY,
    TRAIT_LOG_JOINING_NEXT,
    /* From the function's own flow */
    TRAIT_LOG_DOMINATED, /* of one more than the instructions that only this way reaches */
    TRAIT_DOMINATES_LOOP,
    TRAIT_LEAVES_LOOP,
    TRAIT_LEAVES_NEST, /* and all loops around it */
} BranchTrait;

/* For a block's first edge against its second. All zeros says nothing. */
typedef struct {
    float within_loop, at_exit; /* by whether one of the two leaves a loop */
    bool are_known;
} BranchClues;

/* `amount` is negative for a trait of the second way. */
void clues_add(BranchClues *clues, BranchTrait trait, double amount);

double log_trips_beyond_usual(double trips);

/* `log_odds` are those that the shape of the code suggests. */
double clues_revise(const BranchClues *clues, double log_odds, bool is_exit);
