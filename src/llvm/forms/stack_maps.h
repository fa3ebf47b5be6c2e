/* Stack maps, patch points and statepoints only record where their live values are, and a stack
 * slot serves as well as a register, for any number of them.
 *
 * An allocator must be able to give every operand a register, so those that outnumber the registers
 * are put in memory before the function is read. The rest are its choice, unless a statepoint
 * relocates pointers in registers. */
#pragma once

#include "llvm/reading.h"

namespace ralab
{

inline bool isStackMap(const MachineInstr &instruction)
{
    using namespace llvm::TargetOpcode;
    return llvm::is_contained({STACKMAP, PATCHPOINT, STATEPOINT}, instruction.getOpcode());
}

/* Lets the live values of instruction `index` be in memory. */
void offerStackMapSlots(Reading &reading, uint32_t index);

/* The operands that are still this phase's virtual registers go to these stack objects, in order.
 */
void recordInSlots(MachineInstr &stackMap, const Reading &reading, ArrayRef<int> objects);

/* True if the function changed. */
bool foldExcessStackMapOperands(MachineFunction &function, Machine &machine);

} // namespace ralab
