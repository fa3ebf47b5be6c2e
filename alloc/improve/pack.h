/* Wins back a wave of a GPU kernel whose registers have holes between them. */
#pragma once

#include "alloc/shared/file_view.h"

/* The lanes to give up for one more wave. False if the file's pressure or the function rules that
 * out. `registers` is by operand of the view's function. */
bool pack_find_lanes(FileView *view, const RegId *registers, LaneSet *given_up);

/* Whether `packed` pays for its wave with moves alone, and with at most `share` of the instructions
 * that the function runs. */
bool pack_is_worth_it(const Problem *problem, const Allocation *loose, const Allocation *packed,
                      double share);
