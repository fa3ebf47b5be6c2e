/* Second-chance binpacking (Traub, Holloway and Smith): one pass that assigns and spills together.
 * A value keeps its lane until another needs it more, and gets a new one when it is next read.
 *
 *   %a = LOAD      r0                 With two registers, c evicts a, whose next use is furthest.
 *   %b = LOAD      r1                 The last step brings a back into whichever lane is vacant
 *   %c = LOAD      r0                 then, and realize adds the store and the reload.
 *   USE %b, %c
 *   USE %a         r0
 *
 * Start at state.h, and then at step.c and blocks.c.
 */
#pragma once

#include "alloc/stages.h"

extern const AssignStage SCAN_ASSIGNER;
