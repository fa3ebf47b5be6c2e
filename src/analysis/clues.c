#include "analysis/clues.h"

#include "support/numbers.h"

#include <math.h>

/* docs/frequencies.md says how these were fitted. */
static const struct {
    float within_loop, at_exit;
} WEIGHTS[] = {
    [TRAIT_FLAG_SET] = {-0.56F, 0.13F},
    [TRAIT_BOTH_HOLD] = {-0.4F, -0.1F},
    [TRAIT_FIRST_OF_BOTH] = {-0.62F, 0.3F},
    [TRAIT_FIRST_OF_EITHER] = {0.04F, -0.43F},
    [TRAIT_EQUAL] = {-0.24F, -0.55F},
    [TRAIT_EQUAL_VARIABLES] = {-0.46F, 0.14F},
    [TRAIT_EQUAL_ZERO] = {0.47F, 0.41F},
    [TRAIT_LOADED_NULL] = {0.46F, 0.45F},
    [TRAIT_ZERO_FIELD] = {0.59F, 0.15F},
    [TRAIT_EQUAL_CHARACTER] = {0.78F, -0.41F},
    [TRAIT_NEGATIVE] = {-0.72F, -0.61F},
    [TRAIT_BELOW_FEW] = {0.27F, 0.32F},
    [TRAIT_SIGNED_BELOW_FEW] = {0.27F, 1.03F},
    [TRAIT_BELOW_BYTE] = {1, 0.12F},
    [TRAIT_BELOW_VARIABLE] = {0.31F, 0.07F},
    [TRAIT_BELOW_POINTER] = {0.73F, 0.24F},
    [TRAIT_STRICT] = {-0.35F, 0.07F},
    [TRAIT_COUNTS_ON] = {0.21F, 0.39F},
    [TRAIT_LOG_TRIPS] = {-0.07F, 0.43F},
    [TRAIT_JOINS] = {0.33F, 0.36F},
    [TRAIT_LOG_JOINING] = {-0.26F, -0.08F},
    [TRAIT_GIVES_CONSTANT] = {-0.79F, -0.41F},
    [TRAIT_GIVES_NEGATIVE] = {-0.45F, -0.24F},
    [TRAIT_LOG_SIZE] = {0.32F, -0.1F},
    [TRAIT_LOG_ARITHMETIC] = {-0.45F, 0.14F},
    [TRAIT_USES_COMPARED] = {0.67F, 0.49F},
    [TRAIT_LOADS] = {0.13F, 0.69F},
    [TRAIT_STORES] = {0.14F, -0.15F},
    [TRAIT_STORES_CONSTANT] = {-0.42F, -0.08F},
    [TRAIT_CALLS_OUTSIDE] = {-0.75F, -0.09F},
    [TRAIT_CALLS_INSIDE] = {0.35F, -0.08F},
    [TRAIT_BRANCHES_AGAIN] = {-0.66F, 0.03F},
    [TRAIT_REJOINS_OTHER_WAY] = {-0.73F, 0},
    [TRAIT_LOG_JOINING_NEXT] = {-0.21F, -0.07F},
    [TRAIT_LOG_DOMINATED] = {0.09F, 0.13F},
    [TRAIT_DOMINATES_LOOP] = {0.07F, -0.46F},
    [TRAIT_LEAVES_LOOP] = {0, 0.31F},
    [TRAIT_LEAVES_NEST] = {0, -0.37F},
};

/* How much of the shape's own verdict on an exit is kept. */
static const double TRUST_IN_EXITS = 0.69;
static const double LOG_USUAL_TRIPS = 2.5;
static const double MOST_TRIPS = 256;

void clues_add(BranchClues *clues, BranchTrait trait, double amount)
{
    clues->within_loop += (float)amount * WEIGHTS[trait].within_loop;
    clues->at_exit += (float)amount * WEIGHTS[trait].at_exit;
}

double log_trips_beyond_usual(double trips)
{
    return log(lesser(greater(trips, 2), MOST_TRIPS)) - LOG_USUAL_TRIPS;
}

double clues_revise(const BranchClues *clues, double log_odds, bool is_exit)
{
    return is_exit ? TRUST_IN_EXITS * log_odds + clues->at_exit : log_odds + clues->within_loop;
}
