/* WMMA: operands of 4 or 8 VGPRs, and a result that is tied to one and apart from the others.
 * targets: gfx1100 */
#include "gpu.h"

static float8 multiply_add(half16 a, half16 b, float8 c)
{
    return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);
}

#define GEMM(name, ROWS, COLUMNS)                                                                  \
    KERNEL name(global float8 *c, global const half16 *a, global const half16 *b, int n)           \
    {                                                                                              \
        float8 sum[ROWS * COLUMNS] = {0};                                                          \
        a += THREAD * ROWS, b += THREAD * COLUMNS;                                                 \
        ROLLED for (int k = 0; k < n; k++, a += 64 * ROWS, b += 64 * COLUMNS)                      \
            for (int t = 0; t < ROWS * COLUMNS; t++)                                               \
                sum[t] = multiply_add(a[t / COLUMNS], b[t % COLUMNS], sum[t]);                     \
        for (int t = 0; t < ROWS * COLUMNS; t++)                                                   \
            c[64 * t + THREAD] = sum[t];                                                           \
    }

GEMM(hgemm_16x16, 1, 1)
GEMM(hgemm_32x32, 2, 2)

KERNEL int8_gemm(global int8 *c, global const int4 *a, global const int4 *b, int n)
{
    int8 sum = c[THREAD];
    ROLLED for (int k = 0; k < n; k++)
        sum = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, a[64 * k + THREAD], true,
                                                         b[64 * k + THREAD], sum, false);
    c[THREAD] = sum;
}

/* The result is an input of the next product, which it may not overlap. */
KERNEL matrix_power(global half16 *m, int n)
{
    half16 base = m[THREAD], power = base;
    ROLLED for (int k = 0; k < n; k++)
        power = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(power, base, base, false);
    m[THREAD] = power;
}

/* As in a convolution: each fragment shares half of its registers with the one before. */
KERNEL sliding_fragments(global float8 *c, global const half8 *in, global const half16 *filter,
                         int n)
{
    float8 sum = 0;
    half16 weights = filter[THREAD];
    half8 previous = in[THREAD];
    ROLLED for (int k = 1; k <= n; k++) {
        half8 next = in[64 * k + THREAD];
        sum = multiply_add((half16)(previous, next), weights, sum);
        previous = next;
    }
    c[THREAD] = sum;
}

KERNEL two_layers(global float8 *c, global const half16 *a, global const float *bias)
{
    float8 start = bias[THREAD];
    float8 hidden = multiply_add(a[THREAD], a[64 + THREAD], start);
    half8 narrow = __builtin_convertvector(hidden, half8);
    c[THREAD] = multiply_add((half16)(narrow, narrow), a[128 + THREAD], start);
}
