/* Builds segments, bundles and the matrix, has the lanes assigned, and starts again for as long as
 * that teaches something: a run to pin, or a value to keep apart. */
#pragma once

#include "alloc/greedy/matrix.h"

/* As AssignStage's `run`. `assign_all` gives every bundle its lanes, or changes the lessons. */
bool assign_bundles(FileView *view, const Residency *residency, void (*assign_all)(LaneMatrix *),
                    Placement *placement, Outcome *outcome);
