/* The processor time of builds on this machine, as ratios to the first.
 *
 * Where code lies moves a program's time as much as its allocation does, and so does the machine's
 * other work. So each sample is one random order of the functions, in which the builds take turns.
 */
#pragma once

#include "cli/measure/run.h"

typedef struct {
    double seconds;          /* of one run: the geometric mean */
    double ratio, low, high; /* with its confidence interval of 95% */
} BuildTime;

enum {
    FEWEST_LAYOUTS = 2
};

typedef struct {
    uint64_t layouts;
    uint64_t rounds; /* in each layout; a round runs the builds forward and then backward */
} TimingPlan;

/* Sets one time for each build. False if a run fails, or behaves otherwise than the first. */
bool time_builds(const Program *program, const Build *builds, uint32_t count, TimingPlan plan,
                 BuildTime *times, Arena *scratch, Diagnostic *diagnostic);

/* The mean of at least two logarithms of ratios, with Student's interval. */
BuildTime time_from_samples(const double *logarithms, size_t count);

static inline bool time_is_within_noise(BuildTime time)
{
    return time.low <= 1 && time.high >= 1;
}
