/* `llc -run-pass=ralab-read-allocated`: dumps MIR that is allocated already, with all its files at
 * once, so that it can be checked and its copies scored. */
#include "llvm/observation.h"
#include "llvm/session.h"

#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>

namespace ralab
{
namespace
{

/* Without virtual registers, the register's name and the opcode say whether it is primed. */
bool isPrimed(Machine &machine, const MachineInstr *instruction, const Operand &operand)
{
    if (machine.accumulators == NO_CLASS ||
        !class_has_register(&machine.target, machine.accumulators, operand.reg))
        return false;
    if (!instruction)
        return true;
    Role role = machine.opcode(instruction->getOpcode()).role;
    if (role == Role::Prime || role == Role::Unprime)
        return (role == Role::Prime) == static_cast<bool>(operand.flags & OPERAND_DEF);
    return role == Role::Plain || instruction->isCopy();
}

/* The rewriter lists a whole tuple beside the part that an instruction names, only to keep it live.
 * Such an operand neither reads nor writes, and a KILL does neither at all. */
bool isBookkeeping(const MachineOperand &operand)
{
    const MachineInstr &instruction = *operand.getParent();
    const TargetRegisterInfo &registers = *instruction.getMF()->getSubtarget().getRegisterInfo();
    if (instruction.isKill() || instruction.isBundle() || operand.isInternalRead())
        return operand.isUse();
    return operand.isImplicit() && operand.isUse() && !operand.isTied() &&
           llvm::any_of(instruction.explicit_operands(), [&](const MachineOperand &named) {
               return named.isReg() && !named.isImplicit() && named.getReg() &&
                      registers.isSuperRegister(named.getReg(), operand.getReg());
           });
}

/* Every instruction gets the operands that it really has, in the state that it needs them. */
void describeOperands(Reading &reading, uint32_t index)
{
    Instruction &instruction = reading.function.instructions.items[index];
    const MachineInstr *source = reading.instructions.items[index];
    for (uint32_t o = instruction.first_operand;
         o < instruction.first_operand + instruction.operand_count; o++) {
        Operand &operand = reading.function.operands.items[o];
        const MachineOperand *own = reading.operands.items[o];
        bool primed = isPrimed(*reading.machine, source, operand);
        if (primed) {
            operand.flags |= OPERAND_PRIMED;
            instruction.kind = INSTRUCTION_ORDINARY;
        }
        /* A call or a return may pass an accumulator in either state. */
        if (own && (isBookkeeping(*own) || (primed && own->isImplicit() && own->isUse())))
            operand.flags |= OPERAND_UNDEF;
    }
}

class ReadAllocatedPass : public llvm::MachineFunctionPass
{
  public:
    static inline char ID;

    ReadAllocatedPass() : MachineFunctionPass(ID), session(readSettings())
    {
    }

    bool doInitialization(llvm::Module &module) override
    {
        session.guarded([&] { session.startModule(module); });
        return MachineFunctionPass::doInitialization(module);
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.addRequired<llvm::MachineBlockFrequencyInfoWrapperPass>();
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        if (phasesOf(function.getSubtarget().getTargetTriple()).empty())
            fail("the plugin does not know " + function.getSubtarget().getTargetTriple().str());
        if (!function.empty() && session.isWanted(function))
            session.guarded([&] { dump(function); });
        return false;
    }

  private:
    void dump(MachineFunction &function)
    {
        auto &frequencies = getAnalysis<llvm::MachineBlockFrequencyInfoWrapperPass>().getMBFI();
        Reading reading;
        if (!session.read(function, frequencies, nullptr, reading))
            fail(nameOf(function) + ": " + reading.refusal);
        if (reading.function.virtuals.count)
            fail(nameOf(function) + " has virtual registers, so it is not allocated; 'ralab " +
                 "compare' checks what an allocator makes of it");
        for (uint32_t i = 0; i < reading.function.instructions.count; i++)
            describeOperands(reading, i);
        Followed followed = Observation(function, reading, &session.arena).finish();
        session.dumpAllocated(reading.function, &followed.allocation);
    }

    Session session;
};

const llvm::RegisterPass<ReadAllocatedPass> registration("ralab-read-allocated",
                                                         "ralab: read allocated code");

} // namespace
} // namespace ralab
