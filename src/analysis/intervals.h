/* The last part of building a Liveness: its intervals, from its values and uses. */
#pragma once

#include "analysis/values.h"

void intervals_build(Liveness *liveness, Arena *arena, Arena *scratch);
