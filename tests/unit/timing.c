#include "cli/measure/timing.h"

#include <criterion/criterion.h>
#include <criterion/new/assert.h>
#include <math.h>

Test(timing, the_interval_is_students)
{
    /* Their standard error is 0.01 / sqrt(3), and the quantile for two degrees is 4.303. */
    BuildTime time = time_from_samples((double[]){0.01, 0.02, 0.03}, 3);
    cr_assert(epsilon_eq(dbl, log(time.ratio), 0.02, 1e-9));
    cr_assert(epsilon_eq(dbl, log(time.high), 0.04484, 1e-5));
    cr_assert(epsilon_eq(dbl, log(time.low), -0.00484, 1e-5));
    cr_assert(time_is_within_noise(time));
}

Test(timing, more_layouts_tell_the_same_difference_from_noise)
{
    double samples[21];
    for (int s = 0; s < 21; s++)
        samples[s] = 0.01 * (1 + s % 3);
    BuildTime time = time_from_samples(samples, 21);
    double error = sqrt(14e-4 / 20 / 21);
    cr_assert(epsilon_eq(dbl, (log(time.high) - 0.02) / error, 2.086, 1e-3));
    cr_assert(not(time_is_within_noise(time)));
}
