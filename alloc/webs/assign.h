/* What the assign stages on webs share: webs come first, and legalize last. */
#pragma once

#include "alloc/placement.h"
#include "alloc/webs/webs.h"

/* Gives a range, or a part of one, its home in `lane`. */
void webs_add_home(const Webs *webs, const LiveRange *range, LaneId lane, Pieces *homes);

/* Lists homes for the webs, or says in `outcome` why it cannot. */
typedef bool WebColourer(Webs *webs, Pieces *homes, Outcome *outcome);

/* As AssignStage.run. */
bool webs_assign(FileView *view, const Residency *residency, WebColourer *colour,
                 Placement *placement, Outcome *outcome);
