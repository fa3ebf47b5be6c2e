#pragma once

#include "analysis/liveness.h"

/* A point has many ticks, so that the edits in the gap before it can follow one another. Its own
 * instruction executions at the last. */
typedef uint32_t Tick;

enum {
    TICKS = 512
};

static inline Tick first_tick(Point point)
{
    return point * TICKS;
}

static inline Tick last_tick(Point point)
{
    return point * TICKS + TICKS - 1;
}

/* After the repeats of the gap before the point. What comes then can still be copied. */
static inline Tick late_tick(Point point)
{
    return last_tick(point) - 2;
}
