/* Decides where values leave their registers, before any register is named. One reload costs twenty
 * moves, so this step counts only lanes, and leaves fitting them together to moves. */
#pragma once

#include "alloc/stages.h"

extern const SpillStage MIN_CUT_SPILLER, FURTHEST_USE_SPILLER, NO_SPILLER;

/* By point, and one more: the places before it where even the callee-saved lanes are not enough.
 * Without calls, and outside loops, those that need any such lane count too. NULL if there are
 * none. The view has its pressure. */
const uint32_t *spill_count_crowded(FileView *view);
