/* Moves short-lived results into the register that the compiler hints at, where that changes no
 * cost. It works on a finished allocation, so it serves every allocator.
 *
 * AMDGPU has short encodings for a compare or carry in VCC. So if VCC is free,
 *
 *   s[4:5] = V_CMP ...                 vcc = V_CMP ...
 *   V_CNDMASK ..., s[4:5]    becomes   V_CNDMASK ..., vcc
 *
 * Only results that die in their block are moved, so the lane flow stays right. */
#pragma once

#include "analysis/lane_flow.h"

/* `hints` is by virtual register: NO_REG, or a register that is not reserved. True if any was
 * taken. */
bool hints_follow(const Function *function, const LaneFlow *flow, const RegId *hints,
                  Allocation *allocation);
