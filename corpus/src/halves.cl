/* 16-bit GPU code. On gfx1100 each half of a VGPR is a register of its own.
 * targets: gfx900 gfx1100 */
#include "gpu.h"

KERNEL swap_halves(global half4 *data)
{
    half4 x = data[THREAD];
    data[THREAD] = (half4)(x.y, x.x + x.w, x.w, x.z);
}

KERNEL transpose_halves(global half4 *rows)
{
    half4 a = rows[THREAD], b = rows[64 + THREAD];
    rows[THREAD] = (half4)(a.x, b.x, a.y, b.y);
    rows[64 + THREAD] = (half4)(a.z, b.z, a.w, b.w);
}

KERNEL biquad_filter(global half *samples, half4 taps, int n)
{
    half x1 = 0, x2 = 0, y1 = 0, y2 = 0;
    ROLLED for (int k = 0; k < n; k++) {
        half x = samples[64 * k + THREAD];
        half y = x + taps.x * x1 + taps.y * x2 - taps.z * y1 - taps.w * y2;
        samples[64 * k + THREAD] = y;
        x2 = x1, x1 = x, y2 = y1, y1 = y;
    }
}

KERNEL divergent_orbit(global half2 *points)
{
    half2 c = points[THREAD], z = c;
    ROLLED for (int k = 0; k < 50 && z.x * z.x + z.y * z.y < 4.0H; k++)
        z = (half2)(z.x * z.x - z.y * z.y, 2.0H * z.x * z.y) + c;
    points[THREAD] = z;
}

KERNEL short_greatest_divisor(global ushort2 *pairs)
{
    ushort2 p = pairs[THREAD];
    ROLLED while (p.y)
        p = p.x < p.y ? p.yx : (ushort2)(p.x - p.y, p.y);
    pairs[THREAD] = p;
}

half3 normalize_halves(half3 v)
{
    half scale = __builtin_amdgcn_rsqh(v.x * v.x + v.y * v.y + v.z * v.z);
    return (half3)(v.z * scale, v.y * scale, v.x * scale);
}
