/* Numbers the stack slots so that those which are stored or loaded together lie side by side. A
 * processor with paired accesses, as AArch64 has, then needs one instruction for two. */
#pragma once

#include "ir/allocation.h"

/* The edits must be sorted. */
void allocation_pair_slots(const Function *function, Allocation *allocation, Arena *scratch);
