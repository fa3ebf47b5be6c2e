#include "llvm/passes.h"

#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>

namespace ralab
{
namespace
{

class PreparingPass : public llvm::MachineFunctionPass
{
  public:
    explicit PreparingPass(Session &shared) : MachineFunctionPass(ID), session(shared)
    {
    }

    StringRef getPassName() const override
    {
        return "ralab: derive the target";
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        if (std::exchange(prepared, &function.getSubtarget()) == &function.getSubtarget())
            return false;
        session.guarded([&] {
            if (session.machineFor(function, false).architecture.canHaveHalves &&
                prepared->checkFeatures("+real-true16"))
                session.machineFor(function, true);
        });
        return false;
    }

  private:
    static inline char ID;
    Session &session;
    const TargetSubtargetInfo *prepared = nullptr;
};

class DumpingPass : public llvm::MachineFunctionPass
{
  public:
    DumpingPass(Session &shared, std::vector<Phase> chosen)
        : MachineFunctionPass(ID), session(shared), phases(std::move(chosen))
    {
    }

    StringRef getPassName() const override
    {
        return "ralab: dump the input";
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.addRequired<llvm::MachineBlockFrequencyInfoWrapperPass>();
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        if (!session.isWanted(function))
            return false;
        auto &frequencies = getAnalysis<llvm::MachineBlockFrequencyInfoWrapperPass>().getMBFI();
        session.guarded([&] {
            for (const Phase &phase : phases) {
                if (!session.hasWork(function, phase))
                    continue;
                Reading reading;
                if (session.read(function, frequencies, &phase, reading))
                    session.dumpInput(reading.function);
            }
        });
        return false;
    }

  private:
    static inline char ID;
    Session &session;
    std::vector<Phase> phases;
};

} // namespace

llvm::Pass *createPreparingPass(Session &session)
{
    return new PreparingPass(session);
}

llvm::Pass *createDumpingPass(Session &session, std::vector<Phase> phases)
{
    return new DumpingPass(session, std::move(phases));
}

} // namespace ralab
