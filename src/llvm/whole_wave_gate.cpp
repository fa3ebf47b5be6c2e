/* Spares an AMDGPU function LLVM's allocation of whole-wave registers if it has none. Setting that
 * allocator up takes longer than ralab's two phases together.
 *
 * A pass manager cannot skip passes, but machine passes do nothing to a function that is defined
 * elsewhere. So the function claims to be, from the first of these two passes to the second. */
#include "llvm/passes.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/IR/Function.h>

namespace ralab
{
namespace
{

using Linkage = llvm::GlobalValue::LinkageTypes;

/* Registers for spilled SGPRs have just been made, so one of them would be the last. */
bool needsWholeWaveRegisters(const MachineFunction &function, Machine &machine)
{
    const MachineRegisterInfo &registers = function.getRegInfo();
    unsigned count = registers.getNumVirtRegs();
    if (count && !registers.getTargetRegisterInfo()
                      ->getVRegFlagsOfReg(llvm::Register::index2VirtReg(count - 1), function)
                      .empty())
        return true;
    return llvm::any_of(machine.execMask, [&](MCRegister mask) {
        return llvm::any_of(registers.def_instructions(mask), [&](const MachineInstr &write) {
            return machine.opcode(write.getOpcode()).execRole == ExecRole::EnterWholeWave;
        });
    });
}

class GatePass : public llvm::FunctionPass
{
  public:
    /* The one that opens the gate again is given the one that closed it. */
    GatePass(Session &shared, GatePass *first) : FunctionPass(ID), session(shared), closer(first)
    {
    }

    StringRef getPassName() const override
    {
        return closer ? "ralab: end of whole-wave allocation"
                      : "ralab: skip needless whole-wave allocation";
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.addRequired<llvm::MachineModuleInfoWrapperPass>();
        usage.addUsedIfAvailable<llvm::LiveIntervalsWrapperPass>();
        usage.setPreservesAll();
    }

    bool runOnFunction(llvm::Function &source) override
    {
        if (closer) {
            source.setLinkage(closer->linkage);
            return false;
        }
        linkage = source.getLinkage();
        /* Intervals that are still to be computed would be skipped too, and yet pass for valid. */
        if (!getAnalysisIfAvailable<llvm::LiveIntervalsWrapperPass>())
            return false;
        const MachineFunction *function =
            getAnalysis<llvm::MachineModuleInfoWrapperPass>().getMMI().getMachineFunction(source);
        session.guarded([&] {
            if (function &&
                !needsWholeWaveRegisters(*function, session.machineFor(*function, false)))
                source.setLinkage(Linkage::AvailableExternallyLinkage);
        });
        return false;
    }

  private:
    static inline char ID;
    Session &session;
    const GatePass *closer;
    Linkage linkage = Linkage::ExternalLinkage;
};

} // namespace

std::pair<llvm::Pass *, llvm::Pass *> createWholeWaveGate(Session &session)
{
    auto *first = new GatePass(session, nullptr);
    return {first, new GatePass(session, first)};
}

} // namespace ralab
