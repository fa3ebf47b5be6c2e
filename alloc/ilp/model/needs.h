/* What later uses ask of a value at each of its nodes. */
#pragma once

#include "alloc/ilp/model/network.h"

/* Sets each node's width, and what wants it. */
void network_find_needs(Network *network);

/* By node: the most copies that are of any use in one location, or in slots. In the families
 * that are `doubled` it must show whether there are several. */
uint32_t *network_count_copies(const Network *network, const bool *doubled);
