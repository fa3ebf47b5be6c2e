/* Takes back the hoisting of cheap values that crowd the registers.
 *
 * Loop-invariant code motion lifts `a + 1`, `a + 2`, ... out of a loop or a switch, though each is
 * needed in one place. A value that is live where lanes run out, and is not needed much more often
 * than it is made, is computed at its uses instead. Its inputs have to be live there anyway, but
 * for one *base* that it shares with another such value. */
#pragma once

#include "alloc/postpone/rewrite.h"
#include "alloc/shared/file_view.h"

/* By virtual register of `original`, from which the views' function is made; NULL if there are
 * none. The views have their pressure. */
const bool *unhoist_choose(const Function *original, FileView *views, uint32_t view_count,
                           Arena *arena);

/* Adds those that can go to their uses to `plan`, or to a new one if that is NULL. */
uint32_t *unhoist_add_to_plan(const Function *function, const bool *chosen, uint32_t *plan,
                              Arena *arena);
