/* Lets instructions read spilled values where they are, so that these take no register at all.
 *
 * It runs between spilling and assigning. Where the residency has a value in a register for one
 * instruction alone, that instruction's form is chosen again. If the use may then be in memory, it
 * is struck from the liveness and the residency, and the assigner never sees it. */
#pragma once

#include "alloc/forms/choose.h"
#include "alloc/placement.h"
#include "alloc/shared/file_view.h"

/* Before spilling: the same for every use that may be in memory, of the instructions marked. */
void forms_fold_all(Liveness *liveness, const bool *marked, Placement *placement, Arena *arena);

/* Adds those uses to the placement. True if operands changed, so that the survey is out of date. */
bool forms_fold(FormChoice *choice, FileView *view, Residency *residency, Placement *placement);
