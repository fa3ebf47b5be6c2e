/* Finds the traits of each two-way branch in the IR that it was made from. */
#pragma once

#include "llvm/reading.h"

extern "C" {
#include "analysis/clues.h"
}

namespace ralab
{

/* By block. */
const BranchClues *findBranchClues(const Reading &reading, Arena *arena);

} // namespace ralab
