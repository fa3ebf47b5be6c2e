/* The ways in which an instruction may have other forms, a file for each. Each says by the opcode
 * whether it may apply, and then proposes changes, which the workshop tries. */
#pragma once

#include "llvm/forms/workshop.h"

namespace ralab
{
class Machine;
}

namespace ralab::forms
{

using Changes = SmallVector<Change, 4>;

/* commuting.cpp */
void proposeCommutes(const MachineInstr &instruction, Changes &changes);

/* three_address.cpp. How much longer the instruction is without its tie. */
int bytesToUntie(StringRef opcode, const llvm::Triple &triple);

/* siblings.cpp */
bool hasSiblings(StringRef opcode, const llvm::Triple &triple);
void proposeSiblings(const MachineInstr &instruction, Machine &machine, Changes &changes);

/* destructive.cpp. The position of the first source that spares the instruction a move by sharing
 * the result's register, as each later one does; 0 if there is no such move. */
unsigned firstDestructibleSource(StringRef opcode, const llvm::Triple &triple);

/* folding.cpp */
bool mayFold(StringRef opcode, const llvm::MCInstrDesc &descriptor, const llvm::Triple &triple);
bool canBeInMemory(const MachineOperand &operand, const Operand &modelled, Machine &machine);

} // namespace ralab::forms
