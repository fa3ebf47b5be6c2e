/* Keeps the graph from growing with the square of a huge function.
 *
 * It has an edge for each web that is live where another begins. Where far more are live than there
 * are lanes, most will be spilled anyway, and the cheapest can go before the graph is built.
 */
#pragma once

#include "alloc/parameters.h"
#include "alloc/webs/webs.h"

extern const Parameter THIN_ABOVE;

/* By web: whether to spill it first. NULL if there is none, as in all but huge functions. */
const bool *webs_to_thin_out(const Webs *webs);
