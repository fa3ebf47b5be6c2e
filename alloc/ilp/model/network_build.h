#pragma once

#include "alloc/ilp/model/network.h"

/* Only the families that are `conflicted`, or all with NULL, get nodes at each other's operands.
 * False if it would take more than `most_nodes`. */
bool network_build(Network *network, const LanePools *pools, const bool *conflicted,
                   uint32_t most_nodes);
