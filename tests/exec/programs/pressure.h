/* More live integers and doubles than there are registers to keep them in across a call. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#define EIGHT(X, row)                                                                              \
    X(row##0) X(row##1) X(row##2) X(row##3) X(row##4) X(row##5) X(row##6) X(row##7)
#define EACH_VALUE(X) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3)

#define DECLARE(n)                                                                                 \
    uint64_t i##n = opaque(seed + n);                                                              \
    double d##n = (double)(i##n % 1000);
#define STIR(n)                                                                                    \
    i##n = i##n * 31 + seed;                                                                       \
    d##n = d##n / 2 + (double)(seed % n);                                                          \
    seed ^= i##n >> 7;
#define FOLD(n) seed = seed * 131 + i##n + (uint64_t)(d##n * 64);

#define NOINLINE __attribute__((noinline))

static volatile uint64_t multiplier = 0x9e3779b97f4a7c15;

NOINLINE static uint64_t opaque(uint64_t value)
{
    return value * multiplier >> 11;
}

#define SHOW(call) printf("%s = %llx\n", #call, (unsigned long long)(call))
