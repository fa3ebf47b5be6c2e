/* Leads the ascent from the middle of its optimal solutions to a nearly whole one.
 *
 * Many places for an edit cost the same, and the ascent gives a fraction to each. So round by round
 * an edit pays a surcharge for how far it is from whole. The largest fraction then takes all, and
 * no row can become impossible on the way, as it can when columns are fixed.
 */
#pragma once

#include "alloc/ilp/solver/solver_state.h"

/* Sets the solver's surcharges from its solution, at up to `rate` times each edit's price. `noise`
 * breaks ties. */
void sharpening_charge(LinearSolver *solver, double rate, uint64_t noise);
