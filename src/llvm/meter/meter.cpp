/* An llc plugin that measures what register allocation added to each function, whichever allocator
 * ran. It shares no code with ralab, so that it checks ralab's own figures from outside.
 *
 * It prints one line of JSON for each function on standard output.
 */
#include "tally.h"

#include <llvm/CodeGen/MachineBranchProbabilityInfo.h>
#include <llvm/CodeGen/MachineDominators.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/PassRegistry.h>
#include <llvm/Support/JSON.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

#include <ctime>

using namespace llvm;

namespace meter
{
namespace
{

enum Stage {
    BeforeAllocation,
    AfterAllocation,
    BeforeFrameLayout,
    AfterFrameLayout,
    Emitted,
    StageCount
};

double threadSeconds()
{
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

/* Of the function that is passing through. */
struct Readings : ImmutablePass {
    static inline char ID;
    Tally tallies[StageCount];
    double times[StageCount] = {};

    Readings() : ImmutablePass(ID)
    {
    }

    void print(const MachineFunction &function) const
    {
        const Tally &before = tallies[BeforeAllocation];
        const Tally &after = tallies[AfterFrameLayout];
        double spills = after.spills + tallies[BeforeFrameLayout].spills;
        double reloads = after.reloads + tallies[BeforeFrameLayout].reloads;
        double moves = after.copies + std::max(0.0, after.loweredMoves - before.loweredMoves);
        double cost = MOVE_COST * moves + STORE_COST * spills + LOAD_COST * reloads +
                      std::max(0.0, after.otherCost - before.otherCost);
        StringRef name = function.getName();
        outs() << json::Value(json::Object{
                      {"function", json::isUTF8(name) ? name.str() : json::fixUTF8(name)},
                      {"instructions", before.instructions},
                      {"static_moves", after.staticCopies},
                      {"moves", moves},
                      {"spills", spills},
                      {"reloads", reloads},
                      {"cost", cost},
                      {"executed", tallies[Emitted].executed},
                      {"vgprs", vectorRegisterSpan(function)},
                      {"seconds", times[AfterAllocation] - times[BeforeAllocation]},
                  })
               << '\n';
    }
};

template <Stage stage> struct Meter : MachineFunctionPass {
    static inline char ID;

    Meter() : MachineFunctionPass(ID)
    {
    }

    void getAnalysisUsage(AnalysisUsage &usage) const override
    {
        usage.addRequired<Readings>();
        usage.addRequired<MachineBranchProbabilityInfoWrapperPass>();
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        auto &readings = getAnalysis<Readings>();
        /* Counting there would add to the allocator's time. */
        if (stage != AfterAllocation) {
            /* LLVM's own frequencies lack the block that shrink-wrapping adds for the epilogue. */
            MachineDominatorTree dominators(function);
            MachineLoopInfo loops(dominators);
            MachineBlockFrequencyInfo frequencies(
                function, getAnalysis<MachineBranchProbabilityInfoWrapperPass>().getMBPI(), loops);
            readings.tallies[stage] =
                tally(function, frequencies,
                      stage == BeforeFrameLayout ? Scope::PowerSpillPseudos : Scope::Everything);
        }
        readings.times[stage] = threadSeconds();
        if (stage == Emitted)
            readings.print(function);
        return false;
    }
};

template <Stage stage> void insertMeter(TargetPassConfig &config, StringRef after)
{
    static const std::string name = "ralab-meter-" + std::to_string(stage);
    static const RegisterPass<Meter<stage>> registration(name, name);
    config.insertPass(PassRegistry::getPassRegistry()->getPassInfo(after)->getTypeInfo(),
                      &Meter<stage>::ID);
}

StringRef lastPassBeforeAllocation(const Triple &triple)
{
    if (triple.isPPC())
        return "ppc-vsx-fma-mutate";
    if (triple.isAArch64())
        return "aarch64-post-coalescer-pass";
    return triple.isAMDGCN() ? "amdgpu-pre-ra-long-branch-reg" : "machine-scheduler";
}

void insertMeters(TargetMachine &machine, PassManagerBase & /*passes*/, TargetPassConfig *config)
{
    insertMeter<BeforeAllocation>(*config, lastPassBeforeAllocation(machine.getTargetTriple()));
    insertMeter<AfterAllocation>(*config, "stack-slot-coloring");
    insertMeter<BeforeFrameLayout>(*config, "shrink-wrap");
    insertMeter<AfterFrameLayout>(*config, "prologepilog");
    insertMeter<Emitted>(*config, "livedebugvalues");
}

const RegisterPass<Readings> readingsRegistration("ralab-meter-readings", "The meter's readings",
                                                  false, true);
const RegisterTargetPassConfigCallback hook(insertMeters);

} // namespace
} // namespace meter
