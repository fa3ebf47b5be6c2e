/* Shorter encodings, which LLVM takes by itself after allocation wherever the registers allow. So
 * these forms change nothing, and only say what the registers are worth in bytes. */
#include "llvm/forms/mechanisms.h"
#include "llvm/machine.h"

namespace ralab::forms
{
namespace
{

/* The largest class within `outer` whose members all pass the test, or NO_CLASS. */
ClassId largestWithin(const Target &target, ClassId outer, llvm::function_ref<bool(RegId)> isFit)
{
    ClassId best = NO_CLASS;
    for (ClassId c = 0; c < target.class_count; c++)
        if ((best == NO_CLASS ||
             target.classes[c].member_count > target.classes[best].member_count) &&
            llvm::all_of(membersOf(target.classes[c]), [&](RegId reg) {
                return class_has_register(&target, outer, reg) && isFit(reg);
            }))
            best = c;
    return best;
}

} // namespace

/* RISC-V's, from the wishes that short_forms.cpp has put on the operands. */
void addCompressedForms(const Subject &subject, Variants &variants)
{
    const Target &target = subject.machine.target;
    Variant compressed{{}, {}, variants[0].opcode, variants[0].constraints, 0, -2};
    for (auto [operand, constraint] : llvm::zip_equal(subject.operands, compressed.constraints)) {
        constraint.flags &= ~OPERAND_MEMORY;
        if (!(operand.flags & OPERAND_SHORT))
            continue;
        constraint.cls = largestWithin(target, operand.cls, [&](RegId reg) {
            return lane_set_has(&subject.machine.shortRegisters, target.registers[reg].lanes[0]);
        });
        if (constraint.cls == NO_CLASS)
            return;
    }
    auto has = [&](unsigned flag) {
        return llvm::any_of(subject.operands, [&](const Operand &own) { return own.flags & flag; });
    };
    if (has(OPERAND_SHORT) && !has(OPERAND_SHORT_TIE))
        variants.push_back(compressed);
    for (auto [n, operand] : llvm::enumerate(subject.operands))
        if ((operand.flags & (OPERAND_SHORT_TIE | OPERAND_UNDEF)) == OPERAND_SHORT_TIE)
            variants.push_back(withTie(compressed, n));
}

bool hasCarry(StringRef opcode, const llvm::Triple &triple)
{
    return triple.isAMDGCN() && opcode.ends_with("_e64") &&
           matchesAny(opcode,
                      {"V_CMP_*", "V_CNDMASK_B32_*", "V_ADD_CO_U32_*", "V_SUB_CO_U32_*",
                       "V_SUBREV_CO_U32_*", "V_ADDC_U32_*", "V_SUBB_U32_*", "V_SUBBREV_U32_*"});
}

/* AMDGPU's encodings of four bytes have no modifiers, a VGPR as their second source, and VCC as
 * their carry or condition. */
void addCarryInVcc(const Subject &subject, Variants &variants)
{
    const MachineInstr &instruction = subject.instruction;
    const TargetSubtargetInfo &subtarget = instruction.getMF()->getSubtarget();
    Machine &machine = subject.machine;
    SmallVector<const MachineOperand *, 3> sources;
    for (const MachineOperand &operand : instruction.explicit_uses())
        if (subtarget.getInstrInfo()->getRegClass(instruction.getDesc(), operand.getOperandNo()))
            sources.push_back(&operand);
        else if (operand.isImm() && operand.getImm())
            return;
    auto isVgpr = [&](const MachineOperand *source) {
        llvm::Register reg = source->isReg() ? source->getReg() : llvm::Register();
        return reg && machine.threadFiles &
                          (reg.isVirtual()
                               ? machine.filesOf(instruction.getMF()->getRegInfo().getRegClass(reg))
                               : machine.filesOf(reg));
    };
    /* From gfx10 on, only an addition that takes a carry in has the short encoding. */
    bool onlyCarriesOut = instruction.getNumExplicitDefs() == 2 && sources.size() == 2;
    if (!(isVgpr(sources[1]) || (instruction.isCommutable() && isVgpr(sources[0]))) ||
        (onlyCarriesOut && subtarget.checkFeatures("+gfx10-insts")))
        return;

    Variant shrunk = variants[0];
    shrunk.bytes = -4;
    bool hasMask = false;
    for (auto [n, operand] : llvm::enumerate(subject.operands)) {
        const MachineOperand *own = subject.machineOperands[n];
        if (own->isImplicit() || own == sources[0] || own == sources[1] || isVgpr(own))
            continue;
        if (operand.flags & OPERAND_PHYSICAL)
            return;
        shrunk.constraints[n].cls = largestWithin(machine.target, operand.cls, [&](RegId reg) {
            return isCarryRegister(machine.target.registers[reg].name);
        });
        if (shrunk.constraints[n].cls == NO_CLASS)
            return;
        hasMask = true;
    }
    if (hasMask)
        variants.push_back(shrunk);
}

} // namespace ralab::forms
