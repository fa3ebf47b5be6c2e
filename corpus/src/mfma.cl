/* MFMA: accumulator tiles of 4 to 32 even-aligned registers, in VGPRs or AGPRs.
 * targets: gfx90a */
#include "gpu.h"

typedef float float32 __attribute__((ext_vector_type(32)));

#define GEMM(name, Tile, Input, mfma, ROWS, COLUMNS)                                               \
    KERNEL name(global Tile *c, global const Input *a, global const Input *b, int n)               \
    {                                                                                              \
        Tile sum[ROWS * COLUMNS] = {0};                                                            \
        a += THREAD * ROWS, b += THREAD * COLUMNS;                                                 \
        ROLLED for (int k = 0; k < n; k++, a += 64 * ROWS, b += 64 * COLUMNS)                      \
            for (int t = 0; t < ROWS * COLUMNS; t++)                                               \
                sum[t] = __builtin_amdgcn_mfma_##mfma(a[t / COLUMNS], b[t % COLUMNS], sum[t], 0,   \
                                                      0, 0);                                       \
        for (int t = 0; t < ROWS * COLUMNS; t++)                                                   \
            c[64 * t + THREAD] = sum[t];                                                           \
    }

GEMM(sgemm_16x16, float4, float, f32_16x16x4f32, 1, 1)
GEMM(hgemm_32x32_from_four_tiles, float4, half4, f32_16x16x16f16, 2, 2)
GEMM(hgemm_32x32, float16, half4, f32_32x32x8f16, 1, 1)
GEMM(sgemm_two_blocks, float32, float, f32_32x32x1f32, 1, 1)
GEMM(int8_gemm_16x32, int4, int, i32_16x16x16i8, 1, 2)
GEMM(dgemm_16x16, double4, double, f64_16x16x4f64, 1, 1)

static float4 multiply_add(half4 a, half4 b, float4 c)
{
    return __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0);
}

KERNEL prefetching_gemm(global float4 *c, global const half8 *a, global const half8 *b, int n)
{
    float4 sum = c[THREAD];
    half8 x = a[THREAD], y = b[THREAD];
    ROLLED for (int k = 1; k <= n; k++) {
        half8 next_x = a[64 * k + THREAD], next_y = b[64 * k + THREAD];
        sum = multiply_add(x.hi, y.hi, multiply_add(x.lo, y.lo, sum));
        x = next_x, y = next_y;
    }
    c[THREAD] = sum;
}

/* As in attention: the running tile is rescaled element by element between products. */
KERNEL rescaled_accumulator(global float4 *out, global const half4 *keys, half4 query, int n)
{
    float4 sum = 0;
    float peak = 0;
    ROLLED for (int k = 0; k < n; k++) {
        half4 key = keys[64 * k + THREAD];
        float4 scores = multiply_add(query, key, 0);
        float higher = __builtin_fmaxf(peak, __builtin_fmaxf(scores.x, scores.w));
        sum *= __builtin_amdgcn_exp2f(peak - higher);
        sum = multiply_add(__builtin_convertvector(scores, half4), key, sum);
        peak = higher;
    }
    out[THREAD] = sum;
}

KERNEL shared_bias(global float4 *c, global const half4 *a, global const float *bias)
{
    float4 start = bias[THREAD];
    half4 x = a[THREAD], y = a[64 + THREAD];
    c[THREAD] = multiply_add(x, y, start);
    c[64 + THREAD] = multiply_add(y, x, start).wzyx;
}

KERNEL block_sparse_gemm(global float4 *c, global const half4 *a, constant int *kinds, int n)
{
    float4 left = 0, right = 0;
    ROLLED for (int k = 0; k < n; k++) {
        half4 x = a[64 * k + THREAD];
        if (kinds[k] & 1)
            left = multiply_add(x, x, left);
        if (kinds[k] & 2)
            right = multiply_add(x, x, left);
    }
    c[THREAD] = left + right;
}
