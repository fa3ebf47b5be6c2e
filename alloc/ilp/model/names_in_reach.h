/* A lane's name matters only near an operand that is fixed in it. A call that destroys the lane
 * ends that, and beyond it a copy there may as well count among the rest of the pool. */
#pragma once

#include "alloc/ilp/model/model.h"

/* By node: a bit for each of the web's first 64 locations that needs no column there. */
uint64_t *locations_out_of_reach(const Model *model);
