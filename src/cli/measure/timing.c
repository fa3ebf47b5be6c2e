#include "cli/measure/timing.h"

#include "cli/measure/build.h"
#include "report/student.h"

#include <math.h>
#include <stdlib.h>

BuildTime time_from_samples(const double *logarithms, size_t count)
{
    SampleMean found = student_mean(logarithms, count);
    return (BuildTime){.ratio = exp(found.mean),
                       .low = exp(found.mean - found.margin),
                       .high = exp(found.mean + found.margin)};
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

typedef struct {
    const Program *program;
    const Build *builds;
    uint32_t count;
    size_t passes;
    Behaviour expected;
    double *logarithms; /* of the seconds in one layout, by build and then by pass */
    Arena *scratch;
    Diagnostic *diagnostic;
} Timer;

static bool time_run(Timer *timer, uint32_t build, size_t pass)
{
    Arena *scratch = timer->scratch;
    ArenaMark mark = arena_mark(scratch);
    ProgramRun run;
    if (!run_natively(timer->program, &timer->builds[build], &run, scratch, timer->diagnostic))
        return false;
    const char *difference = behaviour_difference(&run.behaviour, &timer->expected, scratch);
    if (difference)
        return diagnose(timer->diagnostic, (SourcePlace){0},
                        "built %s and run on this machine, the program differs from its first run "
                        "there: %s",
                        build_description(&timer->builds[build], scratch), difference);
    timer->logarithms[build * timer->passes + pass] = log(fmax(run.seconds, 1e-6));
    arena_rewind(scratch, mark);
    return true;
}

static bool time_layout(Timer *timer, uint64_t layout)
{
    for (uint32_t b = 0; b < timer->count; b++)
        if (!program_link(timer->program, &timer->builds[b], layout, timer->diagnostic))
            return false;
    /* Layouts take turns at which build goes first. */
    for (size_t pass = 0; pass < timer->passes; pass++)
        for (uint32_t turn = 0; turn < timer->count; turn++)
            if (!time_run(timer, (pass + layout) % 2 ? turn : timer->count - 1 - turn, pass))
                return false;
    return true;
}

bool time_builds(const Program *program, const Build *builds, uint32_t count, TimingPlan plan,
                 BuildTime *times, Arena *scratch, Diagnostic *diagnostic)
{
    ProgramRun first;
    if (!run_natively(program, builds, &first, scratch, diagnostic))
        return false;
    size_t passes = 2 * plan.rounds;
    Timer timer = {program, builds,          count,
                   passes,  first.behaviour, arena_array(scratch, double, count *passes),
                   scratch, diagnostic};
    double *samples = arena_array(scratch, double, count *plan.layouts);
    double *paired = arena_array(scratch, double, passes), baseline = 0;
    for (uint64_t layout = 0; layout < plan.layouts; layout++) {
        if (!time_layout(&timer, layout + 1))
            return false;
        for (uint32_t b = 0; b < count; b++) {
            for (size_t pass = 0; pass < passes; pass++)
                paired[pass] = timer.logarithms[b * passes + pass] - timer.logarithms[pass];
            samples[b * plan.layouts + layout] = median_of(paired, passes);
        }
        baseline += median_of(timer.logarithms, passes) / (double)plan.layouts;
    }
    for (uint32_t b = 0; b < count; b++) {
        times[b] = time_from_samples(samples + b * plan.layouts, plan.layouts);
        times[b].seconds = exp(baseline) * times[b].ratio;
    }
    return true;
}
