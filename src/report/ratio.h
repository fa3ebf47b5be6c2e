/* How two allocators compare over many functions: the geometric mean of (ours + 1) / (theirs + 1).
 *
 * A sum would be decided by the one deepest loop. Here each function weighs as much as its size, up
 * to a cap, and one where both sides are zero says nothing.
 *
 * What a program executed does add up, so there the ratio is that of the sums.
 */
#pragma once

#include "report/student.h"

#include <stdbool.h>

enum {
    RATIO_WEIGHT_CAP = 500,
    RATIO_LEAST_SAMPLE = 5
};

/* All zeros is the ratio 1. */
typedef struct {
    double weight, weighted_logarithms;
    double our_sum, their_sum;
    /* For the interval: sums of the squared weight, times the logarithm to the powers 0, 1 and 2 */
    double count, moments[3];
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
    double logarithm = log(ratio_of(ours, theirs));
    mean->weighted_logarithms += weight * logarithm;
    mean->count++;
    for (int power = 0; power < 3; power++)
        mean->moments[power] += weight * weight * pow(logarithm, power);
}

static inline double ratio_value(MeanRatio mean)
{
    return mean.weight > 0 ? exp(mean.weighted_logarithms / mean.weight)
                           : ratio_of(mean.our_sum, mean.their_sum);
}

/* The mean's 95% confidence interval is from it over this factor to it times this factor, if the
 * functions are taken as independent draws of such code. NAN for too few functions. */
static inline double ratio_margin(MeanRatio mean)
{
    if (mean.count < RATIO_LEAST_SAMPLE || mean.weight <= 0)
        return NAN;
    double centre = mean.weighted_logarithms / mean.weight, freedom = mean.count - 1;
    double scatter =
        mean.moments[2] - 2 * centre * mean.moments[1] + centre * centre * mean.moments[0];
    double error = sqrt(fmax(0, scatter) * mean.count / freedom) / mean.weight;
    return exp(error * student_quantile((size_t)freedom));
}

/* By more than noise in the estimates would explain. */
static inline bool ratio_is_worse(double ours, double theirs)
{
    return ours > 1.1 * theirs + 1;
}
