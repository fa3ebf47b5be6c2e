/* A value that was spilled only because its class ran out can wait in a lane outside that class,
 * for the price of moves. The lane stands in for its stack slot, so it is held throughout. */
#pragma once

#include "alloc/greedy/matrix.h"

/* Gives spilled values a lane outside the scarce ones in place of their slot, where one is free. */
void park_spilled(LaneMatrix *matrix);
