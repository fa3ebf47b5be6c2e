/* From segments with lanes to pieces, and to a register for each operand. */
#pragma once

#include "alloc/greedy/matrix.h"
#include "alloc/placement.h"

void matrix_add_results(LaneMatrix *matrix, Placement *placement);
