/* Plain GPU code: 64-bit carries, wide scalar loads, divergence and calls.
 * targets: gfx900 */
#include "gpu.h"

KERNEL fibonacci_64(global ulong2 *pairs, int n)
{
    ulong2 p = pairs[THREAD];
    ROLLED for (int k = 0; k < n; k++)
        p = (ulong2)(p.y, p.x + p.y);
    pairs[THREAD] = p;
}

KERNEL transform_vertices(global float4 *vertices, constant float16 *matrix)
{
    float16 m = *matrix;
    float4 v = vertices[THREAD];
    vertices[THREAD] = m.lo.lo * v.x + m.lo.hi * v.y + m.hi.lo * v.z + m.hi.hi * v.w;
}

KERNEL divergent_search(global uint *keys, global const uint *sorted, uint n)
{
    uint key = keys[THREAD], low = 0, high = n;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (sorted[middle] == key)
            break;
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    keys[THREAD] = low + high;
}

float shade(float4 colour);

float4 shade_twice(float4 colour, global const float *weights)
{
    float first = shade(colour);
    return colour * (weights[0] * first + weights[1] * shade(colour.wzyx));
}
