/* Iterated register coalescing, after George and Appel. */
#pragma once

#include "alloc/webs/groups.h"

/* It joins two groups only if that cannot make the graph harder to colour. */
extern const CoalesceStage CONSERVATIVE_COALESCER;
