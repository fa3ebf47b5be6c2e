/* Turns instructions into the forms that the allocation took, once they have their registers. */
#include "llvm/applier.h"
#include "llvm/forms/stack_maps.h"
#include "llvm/forms/variant.h"

namespace ralab
{

void Applier::takeForm(uint32_t index, std::optional<forms::Workshop> &workshop) const
{
    const Instruction &modelled = function.instructions.items[index];
    MachineInstr &original = *reading.instructions.items[index];
    SmallVector<int, 2> objects;
    for (uint32_t n = 0; allocation.slots && n < modelled.operand_count; n++)
        if (uint32_t slot = allocation.slots[modelled.first_operand + n]; slot != NONE)
            objects.push_back(slots[slot].firstObject);
    uint32_t form = allocation_form(&allocation, index);
    if (!form && objects.empty())
        return;
    if (isStackMap(original))
        return recordInSlots(original, reading, objects);
    const forms::Variant &variant = variantOf(reading, index, form);
    SmallVector<forms::Change, 4> changes(variant.changes.begin(), variant.changes.end());
    if (variant.fold && !objects.empty())
        changes.push_back(*variant.fold);
    if (changes.empty())
        return;

    if (!workshop)
        workshop.emplace(source);
    MachineInstr *changed = &workshop->copy(original);
    for (const forms::Change &change : changes)
        if (changed = workshop->change(*changed, change); !changed)
            fail(nameOf(source) + ": LLVM refuses a form of " + modelled.opcode +
                 " that it had allowed");
    workshop->transplant(*changed, original, objects.empty() ? 0 : objects[0]);
    workshop->clear();
}

void Applier::takeForms() const
{
    std::optional<forms::Workshop> workshop;
    for (uint32_t i = 0; i < function.instructions.count; i++)
        if (function.instructions.items[i].kind == INSTRUCTION_ORDINARY && !allocation.erased[i])
            takeForm(i, workshop);
}

} // namespace ralab
