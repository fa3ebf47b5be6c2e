/* Keeps some of LLVM's passes from some AMDGPU functions.
 *
 * A pass manager cannot skip passes, but machine passes do nothing to a function that is defined
 * elsewhere. So the function claims to be, from the first of a gate's two passes to the second. */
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
            return machine.opcode(write.getOpcode()).execRole == ExecRole::EnterStrictMode;
        });
    });
}

class GatePass : public llvm::FunctionPass
{
  public:
    using Condition = std::function<bool(const MachineFunction &, const llvm::Pass &)>;

    /* The one that opens the gate again is given the one that closed it. */
    GatePass(StringRef title, Condition when, GatePass *first)
        : FunctionPass(ID), name(title), skips(std::move(when)), closer(first)
    {
    }

    StringRef getPassName() const override
    {
        return name;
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
        const MachineFunction *function =
            getAnalysis<llvm::MachineModuleInfoWrapperPass>().getMMI().getMachineFunction(source);
        if (function && skips(*function, *this))
            source.setLinkage(Linkage::AvailableExternallyLinkage);
        return false;
    }

  private:
    static inline char ID;
    StringRef name;
    Condition skips;
    const GatePass *closer;
    Linkage linkage = Linkage::ExternalLinkage;
};

Gate createGate(StringRef name, GatePass::Condition skips)
{
    auto *first = new GatePass(name, std::move(skips), nullptr);
    return {first, new GatePass("ralab: end of skipping", nullptr, first)};
}

} // namespace

Gate createWholeWaveGate(Session &session)
{
    return createGate("ralab: skip needless whole-wave allocation",
                      [&session](const MachineFunction &function, const llvm::Pass &gate) {
                          /* Intervals that are still to be computed would be skipped too, and yet
                           * pass for valid. */
                          bool skips =
                              gate.getAnalysisIfAvailable<llvm::LiveIntervalsWrapperPass>();
                          session.guarded([&] {
                              skips = skips && !needsWholeWaveRegisters(
                                                   function, session.machineFor(function, false));
                          });
                          return skips;
                      });
}

Gate createCopyPropagationGate(Session &session)
{
    return createGate("ralab: skip copy propagation across changes of the exec mask",
                      [&session](const MachineFunction & /*function*/,
                                 const llvm::Pass & /*gate*/) { return session.hasBypasses; });
}

} // namespace ralab
