/* Which value carries on from which, so that a reader can follow a variable: a result from the use
 * that it is tied to or that it redefines, and a merge from its arguments. */
#pragma once

#include "analysis/values.h"

typedef struct {
    ValueId earlier, later;
} Succession;

typedef VEC(Succession) Successions;

Successions successions_find(const Liveness *liveness, Arena *arena);
