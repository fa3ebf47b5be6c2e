/* Works down the links that are still broken, dearest first, and tries to mend each by moving the
 * bundle at one end to the lane of the other. A change is kept only if it lowers the total. */
#pragma once

#include "alloc/greedy/split.h"

extern const Parameter NEGLIGIBLE_MOVES, PART_SHARE;

void recolour(Splitter *splitter);
