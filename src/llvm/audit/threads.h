/* On AMDGPU a vector move, spill, reload or repeat touches only the threads in the exec mask.
 *
 * LLVM does not say what the mask is at each point, so these rules go by the instructions that
 * write it, and speak only of the stretches where its state is certain. */
#pragma once

#include "llvm/audit/placement.h"

namespace ralab::audit
{

bool isPerThread(const RegisterOperand &operand, const llvm::TargetRegisterInfo &info);
bool isVectorEdit(const Alignment &code, const Line &line);

/* Stops the compiler at a vector edit before the mask is set up, while threads wait for a branch to
 * end, or with the whole wave switched on. */
void checkVectorEdits(const Alignment &code);

/* Whether it takes derivatives, and so reads its operands in the helper threads too. */
bool readsHelpers(const Statement &after);

/* Where a function with whole-quad mode runs without it. Empty unless a vector edit is there. */
LineSet findLinesWithoutHelpers(const Alignment &code);

} // namespace ralab::audit
