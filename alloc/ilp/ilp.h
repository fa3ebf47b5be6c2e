/* The optimal allocation, or as good a one as time allows, with a bound on what any can cost.
 * docs/ilp.md has the model and the argument. */
#pragma once

#include "alloc/allocator.h"
#include "alloc/ilp/settings.h"

/* The time limit is on the wall clock. */
void ilp_run(const Allocator *allocator, Problem *problem, Outcome *outcome);

/* The time limit counts processor time, so that results do not depend on the machine's load. */
void ilp_run_on_cpu_time(const Allocator *allocator, Problem *problem, Outcome *outcome);

/* False if a model was asked for and could not be written: `outcome->message` then says why. */
bool ilp_solve(Problem *problem, const IlpSettings *settings, Outcome *outcome);
