/* Names the form in which LLVM has left each instruction. Its allocators neither commute nor untie,
 * so a form that the registers only happen to fit is not LLVM's. */
#include "llvm/forms/variant.h"
#include "llvm/observation.h"

extern "C" {
#include "ir/forms.h"
}

namespace ralab
{

/* A pass before the rewriter turns MFMAs to their AGPR form. */
void Observation::followOpcode(const MachineInstr &instruction, uint32_t index)
{
    const Instruction &modelled = function.instructions.items[index];
    for (uint32_t form = 1; form <= modelled.form_count; form++)
        if (variantOf(reading, index, form).opcode == instruction.getOpcode())
            return allocation_take_form(&followed.allocation, &function, index, form, arena);
}

bool Observation::fitsForm(uint32_t index, uint32_t form) const
{
    const Instruction &modelled = function.instructions.items[index];
    const RegId *registers = followed.allocation.registers + modelled.first_operand;
    return llvm::all_of(llvm::seq<uint32_t>(modelled.operand_count), [&](uint32_t n) {
        Operand operand = operand_in_form(&function, &modelled, form, n);
        bool hasClass =
            operand.cls == instruction_operands(&function, &modelled)[n].cls ||
            (registers[n] != NO_REG && class_has_register(&target, operand.cls, registers[n]));
        return hasClass && (operand.tied == NOT_TIED || registers[operand.tied] == registers[n]) &&
               (operand.flags & OPERAND_MEMORY ||
                allocation_slot(&followed.allocation, modelled.first_operand + n) == NONE);
    });
}

/* Among the forms that differ only in what is in memory, or in what LLVM will make of the
 * registers. */
void Observation::followForm(uint32_t index)
{
    const Instruction &modelled = function.instructions.items[index];
    bool fits = fitsForm(index, 0);
    for (uint32_t form = 1; form <= modelled.form_count; form++)
        if (const forms::Variant &variant = variantOf(reading, index, form);
            variant.changes.empty() && (!fits || variant.moves < 0 || variant.bytes < 0) &&
            fitsForm(index, form))
            return allocation_take_form(&followed.allocation, &function, index, form, arena);
    for (uint32_t o = modelled.first_operand; o < modelled.first_operand + modelled.operand_count;
         o++)
        if (!fits && allocation_slot(&followed.allocation, o) != NONE) {
            function.operands.items[o].flags |= OPERAND_MEMORY;
            followed.freedoms.insert("folding");
        }
}

} // namespace ralab
