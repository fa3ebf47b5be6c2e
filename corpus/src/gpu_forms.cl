/* Forms on a GPU: multiply-adds with their result apart, and MFMAs on either kind of register.
 * targets: gfx90a */
#include "gpu.h"

/* The addend of the last step cannot sit in the result's register. */
double refine_reciprocal(double x)
{
    double r = __builtin_amdgcn_rcp(x);
    double e = __builtin_fma(-x, r, 1.0);
    return __builtin_fma(e * e + x, e, r);
}

/* The results must lie side by side, and the addends do so in the other order. */
KERNEL swap_and_scale(global float2 *points, global const float *scales)
{
    float2 p = points[THREAD];
    float a = scales[THREAD], b = scales[THREAD + 64];
    float x = __builtin_fmaf(a, b, p.y);
    points[THREAD] = (float2)(x, __builtin_fmaf(x, b, p.x));
}

/* Vector arithmetic reads the tile in each round, so it is best in VGPRs. */
KERNEL decaying_tile(global float16 *c, global const half4 *a, global const half4 *b, int n)
{
    float16 sum = c[THREAD];
    __asm__ volatile("" ::"a"(n));
    ROLLED for (int k = 0; k < n; k++)
        sum = __builtin_amdgcn_mfma_f32_32x32x8f16(a[64 * k + THREAD], b[64 * k + THREAD],
                                                   sum * 0.5f, 0, 0, 0);
    c[THREAD] = sum;
}

/* The old tile is stored after the new one is made, so their registers must differ. */
KERNEL tile_and_its_addend(global float16 *c, global const half4 *a, global const half4 *b)
{
    float16 old = c[THREAD];
    c[THREAD] = __builtin_amdgcn_mfma_f32_32x32x8f16(a[THREAD], b[THREAD], old, 0, 0, 0);
    c[THREAD + 64] = old;
}
