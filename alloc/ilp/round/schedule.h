/* The order of the edits within a gap that has repeats. The model does not see it, and counts no
 * lane for what lives only there. */
#pragma once

#include "alloc/ilp/round/plan.h"

/* Sets the plan's gaps and ticks. Each repeat follows those that it reads, and those that free
 * lanes go first. A reload comes as late as it can. */
void schedule_repeats(RoundingPlan *plan, Arena *arena);
