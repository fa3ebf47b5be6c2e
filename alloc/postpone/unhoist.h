/* Takes back the hoisting of cheap values that crowd the registers.
 *
 * Loop-invariant code motion lifts `a + 1`, `a + 2`, ... out of a loop or a switch, though each is
 * needed in one place. A value that is live where lanes run out, and is not needed much more often
 * than it is made, is computed at its uses instead. Its inputs have to be live there anyway, but
 * for one *base* that it shares with another such value. */
#pragma once

#include "alloc/shared/file_view.h"

/* `crowded_before` is as spill_count_crowded gives it. */
IndexVec unhoist_find(const FileView *view, const uint32_t *crowded_before);
