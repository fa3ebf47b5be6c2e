#pragma once

#include "analysis/liveness.h"

/* A point has many ticks, so that the edits in the gap before it can follow one another. Its own
 * instruction executions at the last. */
typedef uint32_t Tick;

enum {
    TICKS = 256
};

static inline Tick first_tick(Point point)
{
    return point * TICKS;
}

static inline Tick last_tick(Point point)
{
    return point * TICKS + TICKS - 1;
}
