/* Decides where values leave their registers, before any register is named. One reload costs twenty
 * moves, so this step counts only lanes, and leaves fitting them together to moves. */
#pragma once

#include "alloc/stages.h"

extern const SpillStage MIN_CUT_SPILLER, FURTHEST_USE_SPILLER, NO_SPILLER;
