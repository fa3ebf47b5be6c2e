#include "llvm/passes.h"

#include "llvm/exclusive.h"
#include "llvm/forms/stack_maps.h"
#include "llvm/frame_needs.h"
#include "llvm/zero_extensions.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/TargetFrameLowering.h>

namespace ralab
{
namespace
{

/* A step that needs no analysis, and seldom changes the function's instructions. */
template <typename Step> class StepPass : public llvm::MachineFunctionPass
{
  public:
    StepPass(Session &shared, const char *title, Step chosen)
        : MachineFunctionPass(ID), session(shared), name(title), step(std::move(chosen))
    {
    }

    StringRef getPassName() const override
    {
        return name;
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        bool changed = false;
        session.guarded([&] { changed = step(function); });
        auto *intervals = getAnalysisIfAvailable<llvm::LiveIntervalsWrapperPass>();
        if (auto *indexes = getAnalysisIfAvailable<llvm::SlotIndexesWrapperPass>();
            changed && indexes)
            indexes->getSI().reanalyze(function);
        if (changed && intervals)
            intervals->getLIS().reanalyze(function);
        return changed;
    }

  private:
    static inline char ID;
    Session &session;
    const char *name;
    Step step;
};

bool keepFrameOutOfExclusiveSections(MachineFunction &function, Machine &machine)
{
    llvm::MachineFrameInfo &frame = function.getFrameInfo();
    if (frame.getSavePoints().empty())
        return false;
    ExclusiveSections sections(function, machine);
    if (llvm::none_of(frame.getSavePoints(),
                      [&](auto &at) { return sections.holdsStart(*at.first); }) &&
        llvm::none_of(frame.getRestorePoints(),
                      [&](auto &at) { return sections.holdsEnd(*at.first); }))
        return false;
    frame.clearSavePoints();
    frame.clearRestorePoints();
    return true;
}

/* Only the result of the pass tells whether it reserved anything, and the manager keeps that. This
 * one has the other's identity, so that options which name it still work. */
class LongBranchWatch : public llvm::FunctionPass
{
  public:
    LongBranchWatch(Session &shared, llvm::FunctionPass *pass)
        : FunctionPass(*static_cast<char *>(const_cast<void *>(pass->getPassID()))),
          session(shared), reserving(pass)
    {
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        reserving->getAnalysisUsage(usage);
    }

    llvm::Pass *createPrinterPass(llvm::raw_ostream &out, const std::string &banner) const override
    {
        return reserving->createPrinterPass(out, banner);
    }

    bool doInitialization(llvm::Module &module) override
    {
        return reserving->doInitialization(module);
    }

    bool runOnFunction(llvm::Function &source) override
    {
        auto &modules = getAnalysis<llvm::MachineModuleInfoWrapperPass>();
        if (!reserving->getResolver()) {
            reserving->setResolver(new llvm::AnalysisResolver(getResolver()->getPMDataManager()));
            reserving->getResolver()->addAnalysisImplsPair(modules.getPassID(), &modules);
        }
        bool hasReserved = reserving->runOnFunction(source);
        const MachineFunction *function = modules.getMMI().getMachineFunction(source);
        session.withoutLongBranch = function && !hasReserved ? function->getFunctionNumber() : NONE;
        return hasReserved;
    }

  private:
    Session &session;
    std::unique_ptr<llvm::FunctionPass> reserving;
};

class ExtensionPass : public llvm::MachineFunctionPass
{
  public:
    explicit ExtensionPass(Session &shared) : MachineFunctionPass(ID), session(shared)
    {
    }

    StringRef getPassName() const override
    {
        return "ralab: turn needless extensions into copies";
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.addRequired<llvm::MachineBlockFrequencyInfoWrapperPass>();
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        auto &frequencies = getAnalysis<llvm::MachineBlockFrequencyInfoWrapperPass>().getMBFI();
        bool changed = false;
        session.guarded([&] {
            changed = turnExtensionsIntoCopies(function, session.machineFor(function, false),
                                               frequencies);
        });
        return changed;
    }

  private:
    static inline char ID;
    Session &session;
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
    const TargetSubtargetInfo *prepared = nullptr;
    return new StepPass(session, "ralab: derive the target",
                        [&session, prepared](MachineFunction &function) mutable {
                            if (std::exchange(prepared, &function.getSubtarget()) !=
                                    &function.getSubtarget() &&
                                session.machineFor(function, false).architecture.canHaveHalves &&
                                prepared->checkFeatures("+real-true16"))
                                session.machineFor(function, true);
                            return false;
                        });
}

llvm::Pass *createStackMapPass(Session &session)
{
    return new StepPass(session, "ralab: put operands of stack maps in memory",
                        [&session](MachineFunction &function) {
                            return foldExcessStackMapOperands(function,
                                                              session.machineFor(function, false));
                        });
}

std::pair<llvm::Pass *, llvm::Pass *> createShrinkWrapSteps(Session &session)
{
    auto accesses = std::make_shared<DisguisedAccesses>();
    auto before = [accesses](MachineFunction &function) {
        if (function.getSubtarget().getFrameLowering()->enableShrinkWrapping(function))
            accesses->disguise(function);
        return false;
    };
    auto after = [accesses, &session](MachineFunction &function) {
        accesses->reveal(function);
        return std::exchange(session.hasExclusiveSections, false) &&
               keepFrameOutOfExclusiveSections(function, session.machineFor(function, false));
    };
    return {new StepPass(session, "ralab: prepare for shrink-wrapping", before),
            new StepPass(session, "ralab: keep the frame out of exclusive sections", after)};
}

llvm::Pass *createLongBranchWatch(Session &session, llvm::Pass *reserving)
{
    return new LongBranchWatch(session, static_cast<llvm::FunctionPass *>(reserving));
}

llvm::Pass *createExtensionPass(Session &session)
{
    return new ExtensionPass(session);
}

llvm::Pass *createDumpingPass(Session &session, std::vector<Phase> phases)
{
    return new DumpingPass(session, std::move(phases));
}

} // namespace ralab
