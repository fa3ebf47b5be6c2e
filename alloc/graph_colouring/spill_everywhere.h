/* Chaitin's spilling: a web that found no colour keeps a register only at its operands.
 *
 *   v live in [3, 21), read by steps 6 and 10      becomes      [3, 4), [12, 13) and [20, 21)
 */
#pragma once

#include "alloc/webs/webs.h"

/* The webs' residency less those that `goes` marks, in the view's scratch arena. */
Residency spill_everywhere(const Webs *webs, const bool *goes);
