/* What ssa does with a web for which no one lane is free throughout. */
#pragma once

#include "alloc/shared/lane_order.h"
#include "alloc/webs/webs.h"

/* Keeps the web in each lane for as long as that is free, and then moves it on. It opens no
 * callee-saved register, and has no home where no lane is free. Its lanes are added to `taken`. */
void split_web(const Webs *webs, uint32_t web, const LaneOrder *order, Occupancy *taken,
               Pieces *homes);
