/* The clock runs from the end of one pass to the start of the other. So it takes in the allocator,
 * the rewriter, and the analyses that the pass manager runs for them alone. */
#include "llvm/observer.h"

#include "llvm/dead_lanes.h"
#include "llvm/observation.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/VirtRegMap.h>
#include <llvm/Support/WithColor.h>

extern "C" {
#include "report/result.h"
#include "support/clock.h"
}

namespace ralab
{
namespace
{

class SnapshotPass : public llvm::MachineFunctionPass
{
  public:
    SnapshotPass(Session &shared, Watch &common, const Phase &own, std::string other)
        : MachineFunctionPass(ID), session(shared), watch(common), phase(own),
          substitute(std::move(other))
    {
    }

    StringRef getPassName() const override
    {
        return "ralab: read the input of LLVM's allocator";
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.addRequired<llvm::MachineBlockFrequencyInfoWrapperPass>();
        usage.addUsedIfAvailable<llvm::LiveIntervalsWrapperPass>();
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        session.guarded([&] {
            isRead = session.isWanted(function) && session.hasWork(function, phase);
            if (isRead)
                read(function);
            else if (session.isWanted(function))
                session.notes.gatherVariables(function);
        });
        started = clock_thread_seconds();
        return false;
    }

    void trace(const llvm::VirtRegMap &map, const llvm::SlotIndexes &indexes)
    {
        double paused = clock_thread_seconds();
        if (observation)
            observation->traceAdded(map, indexes);
        started += clock_thread_seconds() - paused;
    }

    void conclude()
    {
        watch.unreported += clock_thread_seconds() - started;
        if (isRead)
            session.guarded([&] { report(std::exchange(watch.unreported, 0)); });
        observation.reset();
        if (phase.isLast) {
            watch = {};
            session.finishFunction();
        }
    }

  private:
    void read(MachineFunction &function)
    {
        auto &frequencies = getAnalysis<llvm::MachineBlockFrequencyInfoWrapperPass>().getMBFI();
        auto *intervals = getAnalysisIfAvailable<llvm::LiveIntervalsWrapperPass>();
        std::vector<MachineInstr *> marks;
        if (intervals && function.getRegInfo().subRegLivenessEnabled())
            marks = markDeadLanes(function, intervals->getLIS());
        if (session.read(function, frequencies, &phase, reading)) {
            if (!session.settings.dumpSsa)
                session.dumpInput(reading.function);
            if (reading.bypasses.count)
                session.read(function, frequencies, &phase, reading, false);
            observation.emplace(function, reading, &session.arena);
            if (intervals)
                observation->noteOrder(*intervals->getLIS().getSlotIndexes());
        }
        for (MachineInstr *mark : marks)
            mark->eraseFromParent();
    }

    json_t *rowOf(const Allocation &allocation, double seconds, bool check, const char *message)
    {
        Outcome outcome{};
        outcome.allocation = allocation;
        outcome.seconds = seconds;
        outcome.message = message;
        outcome.fallback = substitute.empty() ? nullptr : substitute.c_str();
        return result_of_phase(&reading.function, session.settings.allocator.c_str(), &outcome,
                               &session.allocatorOptions.weights, check, &session.scratch);
    }

    /* An allocation that is not even well formed was misread here, and is no fault of LLVM's. */
    void check(Followed &followed, json_t *row)
    {
        json_t *checked = rowOf(followed.allocation, 0, true, nullptr);
        json_t *violations = json_object_get(checked, "violations");
        if (json_is_number(json_object_get(checked, "cost"))) {
            json_object_set(row, "status", json_object_get(checked, "status"));
            json_object_set(row, "violations", violations);
        } else {
            followed.obstacle = arena_printf(&session.arena, "cannot follow LLVM: %s",
                                             result_text(json_array_get(violations, 0), "message"));
            json_object_set_new(row, "message", json_text(followed.obstacle));
        }
        json_decref(checked);
    }

    void addFreedoms(const Followed &followed, json_t *row)
    {
        watch.freedoms.insert(followed.freedoms.begin(), followed.freedoms.end());
        if (!phase.isLast || watch.freedoms.empty())
            return;
        json_t *names = json_array();
        for (const std::string &freedom : watch.freedoms)
            json_array_append_new(names, json_string(freedom.c_str()));
        json_object_set_new(row, "freedoms", names);
    }

    void report(double seconds)
    {
        if (!observation)
            return session.addToReport(result_without_score(&reading.function,
                                                            session.settings.allocator.c_str(),
                                                            "unchecked", reading.refusal, seconds));
        Followed followed = observation->finish();
        json_t *row = rowOf(followed.scored, seconds, false, followed.obstacle);
        if (session.settings.check && !followed.obstacle)
            check(followed, row);
        addFreedoms(followed, row);
        session.dumpAllocated(reading.function, followed.obstacle ? nullptr : &followed.allocation);
        if (result_failed(row) && session.settings.report.empty()) {
            const json_t *first = json_array_get(json_object_get(row, "violations"), 0);
            llvm::WithColor::warning()
                << "ralab: LLVM's allocation of " << reading.function.name
                << " is wrong: " << result_text(first, "kind") << " at "
                << result_text(first, "place") << ": " << result_text(first, "message") << "\n";
        }
        session.addToReport(row);
    }

    static inline char ID;
    Session &session;
    Watch &watch;
    const Phase phase;
    const std::string substitute; /* the allocator at work, if not the one that was asked for */
    bool isRead = false;
    double started = 0;
    Reading reading{};
    std::optional<Observation> observation;
};

class TracingPass : public llvm::MachineFunctionPass
{
  public:
    explicit TracingPass(SnapshotPass &first) : MachineFunctionPass(ID), snapshot(first)
    {
    }

    StringRef getPassName() const override
    {
        return "ralab: trace what LLVM's allocator added";
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.addRequired<llvm::VirtRegMapWrapperLegacy>();
        usage.addRequired<llvm::SlotIndexesWrapperPass>();
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction & /*function*/) override
    {
        snapshot.trace(getAnalysis<llvm::VirtRegMapWrapperLegacy>().getVRM(),
                       getAnalysis<llvm::SlotIndexesWrapperPass>().getSI());
        return false;
    }

  private:
    static inline char ID;
    SnapshotPass &snapshot;
};

class ConcludingPass : public llvm::MachineFunctionPass
{
  public:
    explicit ConcludingPass(SnapshotPass &first) : MachineFunctionPass(ID), snapshot(first)
    {
    }

    StringRef getPassName() const override
    {
        return "ralab: check and score LLVM's allocation";
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction & /*function*/) override
    {
        snapshot.conclude();
        return false;
    }

  private:
    static inline char ID;
    SnapshotPass &snapshot;
};

} // namespace

ObservingPasses createObservingPasses(Session &session, Watch &watch, const Phase &phase,
                                      const llvm::Pass &allocator)
{
    /* "Greedy Register Allocator". PBQP leaves RISC-V's vectors to it, and -O0 takes "Fast". */
    std::string actual = "llvm-" + allocator.getPassName().split(' ').first.lower();
    const std::string &asked = session.settings.allocator;
    bool isAsked = actual == (asked == "llvm-tuned" ? "llvm-greedy" : asked);
    auto *before = new SnapshotPass(session, watch, phase, isAsked ? "" : actual);
    return {before, actual == "llvm-fast" ? nullptr : new TracingPass(*before),
            new ConcludingPass(*before)};
}

} // namespace ralab
