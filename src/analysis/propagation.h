/* Frequencies from branch probabilities, after Wu and Larus: each loop, innermost first, is solved
 * for one entry, and then stands in its parent as one block with several exits.
 *
 * They are then hedged, as their errors are lopsided: a needless save of a register costs once a
 * call, and a needless reload once an iteration. A product of even odds is no evidence that code is
 * rare, so outside loops it is raised to a power below 1, and an outermost loop that is not cold
 * runs a least number of times for each call. */
#pragma once

#include "analysis/branches.h"

/* Sets the frequencies of all blocks and edges. */
void frequencies_propagate(Function *function, const Flow *flow, const Prediction *prediction,
                           Arena *scratch);
