/* The ways in which an instruction may have other forms, a file for each. Each says by the opcode
 * whether it may apply. Some then propose changes, which the workshop tries. The others stand for
 * what LLVM does by itself after allocation, and add their forms to the written one. */
#pragma once

#include "llvm/forms/variant.h"

namespace ralab
{
class Machine;
}

namespace ralab::forms
{

using Changes = SmallVector<Change, 4>;

/* An instruction, with its operands in the model and LLVM's for each of those. */
struct Subject {
    const MachineInstr &instruction;
    ArrayRef<Operand> operands;
    ArrayRef<MachineOperand *> machineOperands;
    Machine &machine;
};

/* commuting.cpp */
void proposeCommutes(const MachineInstr &instruction, Changes &changes);

/* three_address.cpp. How much longer the instruction is without its tie. */
int bytesToUntie(StringRef opcode, const llvm::Triple &triple);

/* siblings.cpp */
bool hasSiblings(StringRef opcode, const llvm::Triple &triple);
void proposeSiblings(const MachineInstr &instruction, Machine &machine, Changes &changes);

/* folding.cpp */
bool mayFold(StringRef opcode, const llvm::MCInstrDesc &descriptor, const llvm::Triple &triple);
bool canBeInMemory(const MachineOperand &operand, const Operand &modelled, Machine &machine);

/* destructive.cpp */
bool isDestructive(StringRef opcode, const llvm::Triple &triple);
void addDestructiveForms(const Subject &subject, Variants &variants);

/* encodings.cpp */
void addCompressedForms(const Subject &subject, Variants &variants);
bool hasCarry(StringRef opcode, const llvm::Triple &triple);
void addCarryInVcc(const Subject &subject, Variants &variants);

} // namespace ralab::forms
