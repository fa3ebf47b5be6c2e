/* Arithmetic on prices and frequencies, which are never NaN and so need none of fmin's care. */
#pragma once

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* A frequency or price that is above zero and leaves room for sums in single precision. */
static inline float bounded(double weight)
{
    return (float)lesser(weight + 1e-12, 1e25);
}
