/* Which values unhoist.h takes back. */
#pragma once

#include "constraints/prices.h"

/* By virtual register: the instruction to copy before each of its uses, or NONE. NULL for none. */
const uint32_t *unhoist_choose(const Function *function, const Prices *prices, Arena *arena);
