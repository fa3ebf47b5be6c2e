/* Allocated code on a small target, for tests of the checker and of costs.
 *
 *   gpr   w0..w7 of 4 bytes within r0..r7 of 8; r7 is reserved; a call keeps r5, and 4 bytes of r6
 *   vec   v0..v7; aligned pairs p0..p3; accumulators a0 and a1 of four lanes
 *   half  h0..h3, two to each of the native registers n0 and n1; it sets occupancy
 */
#pragma once

#include "support/text.h"

/* `body` is what stands between the function's braces. */
ModuleEntry toy_allocated(const char *body);
