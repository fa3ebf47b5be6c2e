/* Confidence intervals of 95%, by Student's t. */
#pragma once

#include <math.h>
#include <stddef.h>

/* The 97.5th percentile. Beyond the table, the first terms of its expansion around the normal
 * distribution's are right to three digits. */
static inline double student_quantile(size_t freedom)
{
    static const double FEW[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
    double n = (double)freedom;
    return freedom <= sizeof FEW / sizeof *FEW ? FEW[freedom - 1]
                                               : 1.960 + 2.372 / n + 2.823 / (n * n);
}

typedef struct {
    double mean, margin; /* the interval reaches this far to either side */
} SampleMean;

/* Of at least two independent samples. */
static inline SampleMean student_mean(const double *samples, size_t count)
{
    double n = (double)count, mean = 0, variance = 0;
    for (size_t s = 0; s < count; s++)
        mean += samples[s] / n;
    for (size_t s = 0; s < count; s++)
        variance += (samples[s] - mean) * (samples[s] - mean) / (n - 1);
    return (SampleMean){mean, student_quantile(count - 1) * sqrt(variance / n)};
}
