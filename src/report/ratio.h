/* How two allocators compare over many functions: the geometric mean of (ours + 1) / (theirs + 1).
 *
 * A sum would be decided by the one deepest loop. Here each function weighs as much as its size, up
 * to a cap, and one where both sides are zero says nothing.
 *
 * What a program executed does add up, so there the ratio is that of the sums.
 */
#pragma once

#include <math.h>
#include <stdbool.h>

enum {
    RATIO_WEIGHT_CAP = 500
};

/* All zeros is the ratio 1. */
typedef struct {
    double weight, weighted_logarithms;
    double our_sum, their_sum;
} MeanRatio;

static inline double ratio_of(double ours, double theirs)
{
    return (ours + 1) / (theirs + 1);
}

static inline void ratio_add_executed(MeanRatio *mean, double ours, double theirs)
{
    mean->our_sum += ours;
    mean->their_sum += theirs;
}

static inline void ratio_add(MeanRatio *mean, double ours, double theirs, double instructions)
{
    if (ours == 0 && theirs == 0)
        return;
    double weight = fmin(instructions, RATIO_WEIGHT_CAP);
    mean->weight += weight;
    mean->weighted_logarithms += weight * log(ratio_of(ours, theirs));
}

static inline double ratio_value(MeanRatio mean)
{
    return mean.weight > 0 ? exp(mean.weighted_logarithms / mean.weight)
                           : ratio_of(mean.our_sum, mean.their_sum);
}

/* By more than noise in the estimates would explain. */
static inline bool ratio_is_worse(double ours, double theirs)
{
    return ours > 1.1 * theirs + 1;
}
