/* The pass that stands in for one run of LLVM's allocator and its rewriter. */
#include "llvm/apply.h"
#include "llvm/passes.h"
#include "llvm/whole_wave.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineBranchProbabilityInfo.h>
#include <llvm/CodeGen/MachineDominators.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/Support/WithColor.h>

extern "C" {
#include "report/result.h"
#include "support/clock.h"
#include "llvm/second_return.h"
}

namespace ralab
{
namespace
{

using llvm::AnalysisUsage;
using llvm::MachineFunctionProperties;

class AllocatingPass : public llvm::MachineFunctionPass
{
  public:
    AllocatingPass(Session &shared, const Phase &chosen)
        : MachineFunctionPass(ID), session(shared), phase(chosen)
    {
    }

    StringRef getPassName() const override
    {
        return "ralab: allocate registers";
    }

    void getAnalysisUsage(AnalysisUsage &usage) const override
    {
        usage.addRequired<llvm::MachineBlockFrequencyInfoWrapperPass>();
        usage.addRequired<llvm::MachineBranchProbabilityInfoWrapperPass>();
        usage.addPreserved<llvm::MachineBlockFrequencyInfoWrapperPass>();
        keep<llvm::MachineLoopInfoWrapperPass>(usage);
        keep<llvm::MachineDominatorTreeWrapperPass>(usage);
        if (!phase.isLast) {
            keep<llvm::SlotIndexesWrapperPass>(usage);
            keep<llvm::LiveIntervalsWrapperPass>(usage);
        }
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    MachineFunctionProperties getRequiredProperties() const override
    {
        return MachineFunctionProperties().setNoPHIs();
    }

    MachineFunctionProperties getClearedProperties() const override
    {
        return MachineFunctionProperties().setIsSSA();
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        session.guarded([&] {
            if (session.hasWork(function, phase))
                allocate(function);
        });
        if (phase.isLast) {
            function.getRegInfo().clearVirtRegs();
            function.getProperties().setNoVRegs();
            session.finishFunction();
        }
        return true;
    }

  private:
    template <typename Wrapper> static void keep(AnalysisUsage &usage)
    {
        usage.addUsedIfAvailable<Wrapper>();
        usage.addPreserved<Wrapper>();
    }

    Analyses findAnalyses()
    {
        Analyses found{};
        found.frequencies = &getAnalysis<llvm::MachineBlockFrequencyInfoWrapperPass>().getMBFI();
        found.probabilities =
            &getAnalysis<llvm::MachineBranchProbabilityInfoWrapperPass>().getMBPI();
        if (auto *wrapper = getAnalysisIfAvailable<llvm::MachineLoopInfoWrapperPass>())
            found.loops = &wrapper->getLI();
        if (auto *wrapper = getAnalysisIfAvailable<llvm::MachineDominatorTreeWrapperPass>())
            found.dominators = &wrapper->getDomTree();
        if (phase.isLast)
            return found;
        if (auto *wrapper = getAnalysisIfAvailable<llvm::SlotIndexesWrapperPass>())
            found.indexes = &wrapper->getSI();
        if (auto *wrapper = getAnalysisIfAvailable<llvm::LiveIntervalsWrapperPass>())
            found.intervals = &wrapper->getLIS();
        return found;
    }

    /* The time limit is the function's: a first phase may use half, and the last has the rest. */
    Outcome search(const Function &problem, bool isWanted)
    {
        AllocatorOptions options = session.allocatorOptions;
        double start = clock_wall_seconds();
        options.time_limit =
            phase.isLast ? options.time_limit - session.secondsSpent : options.time_limit / 2;
        if (!isWanted || options.time_limit < 0)
            options.time_limit = 0;
        Outcome outcome =
            allocator_run(&session.allocator, &problem, &options, &session.arena, &session.scratch);
        session.secondsSpent = phase.isLast ? 0 : clock_wall_seconds() - start;
        return outcome;
    }

    /* Why the outcome must not be applied; empty if it may. */
    std::string findFault(const Function &problem, const Outcome &outcome)
    {
        if (outcome.status != OUTCOME_ALLOCATED)
            return outcome.message ? outcome.message : "the allocator gave up";
        if (!session.settings.check)
            return "";
        Violations violations =
            check_allocation(&problem, &outcome.allocation, &session.arena, &session.scratch);
        if (!violations.count)
            return "";
        const Violation &first = violations.items[0];
        return std::string(violation_kind_name(first.kind)) + " at " +
               place_describe(&problem, first.place, &session.arena) + ": " + first.message;
    }

    void apply(MachineFunction &function, const Reading &reading, Outcome &outcome,
               const Analyses &analyses)
    {
        if (reading.callsReturningTwice.count &&
            !second_return_protect(&reading.function, &reading.callsReturningTwice,
                                   &reading.reservedByLlvm, &outcome.allocation, &session.arena))
            fail(nameOf(function) + ": the calling convention of a call that returns twice leaves "
                                    "no register through which to protect its stack slots");
        LaneFlow flow = findLaneFlow(reading, outcome.allocation, &session.arena);
        if (reading.machine->architecture.followsHints &&
            followHints(function, reading, flow, outcome.allocation, &session.arena))
            if (std::string fault = findFault(reading.function, outcome); !fault.empty())
                fail(nameOf(function) + ", after taking LLVM's hints: " + fault);
        applyAllocation(function, reading, outcome.allocation, flow, analyses, &session.arena);
        if (!phase.isLast && reading.machine->threadFiles)
            steerWholeWaveRegisters(function, reading, analyses);
    }

    void allocate(MachineFunction &function)
    {
        Analyses analyses = findAnalyses();
        if (phase.isLast)
            insertDebugPhis(function);
        Reading reading;
        if (!session.read(function, *analyses.frequencies, &phase, reading))
            fail(nameOf(function) + ": " + reading.refusal);
        const Function &problem = reading.function;
        bool isWanted = session.isWanted(function);
        if (isWanted && !session.settings.dumpSsa)
            session.dumpInput(problem);
        Outcome outcome = search(problem, isWanted);
        if (isWanted && outcome.status == OUTCOME_ALLOCATED)
            session.dumpAllocated(problem, &outcome.allocation);

        bool reports = isWanted && !session.settings.report.empty();
        std::string fault;
        if (reports) {
            json_t *row = result_of_phase(&problem, session.allocator.name, &outcome,
                                          &session.allocatorOptions.weights, session.settings.check,
                                          &session.scratch);
            if (result_failed(row))
                fault = result_trouble(row, &session.arena);
            session.addToReport(row);
        } else {
            fault = findFault(problem, outcome);
        }
        if (fault.empty())
            return apply(function, reading, outcome, analyses);
        if (!reports || !session.settings.keepGoing) {
            session.finishFunction();
            fail(nameOf(function) + ": " + fault);
        }
        llvm::WithColor::warning()
            << "ralab: " << problem.name << " will trap, as it has no valid allocation: " << fault
            << "\n";
        applyTrap(function, reading, analyses, &session.arena);
    }

    static inline char ID;
    Session &session;
    const Phase phase;
};

} // namespace

llvm::Pass *createAllocatingPass(Session &session, const Phase &phase)
{
    return new AllocatingPass(session, phase);
}

} // namespace ralab
