/* What the plugin's passes share while one module is compiled: the options, the derived targets,
 * and the files that they write. */
#pragma once

#include "llvm/counts.h"
#include "llvm/dump_file.h"
#include "llvm/forms/catalogue.h"
#include "llvm/source_notes.h"

#include <llvm/Support/Regex.h>

#include <jansson.h>

extern "C" {
#include "alloc/allocator.h"
#include "analysis/estimate.h"
}

namespace ralab
{

struct Settings {
    std::string allocator; /* empty if the plugin is only loaded */
    std::string report, dump, dumpAllocated, dumpTarget, filter, weights;
    bool check, dumpSsa, keepGoing;
    double timeLimit;
    unsigned registers;
    std::string counts, frequencies;

    /* LLVM allocates, and the plugin only watches. */
    bool observes() const;
};

/* From the command line. */
Settings readSettings();

class Session
{
  public:
    explicit Session(Settings chosen);
    ~Session();

    const Settings settings;
    AllocatorOptions allocatorOptions{};
    Allocator allocator{}; /* unless LLVM allocates */
    OwnedArena arena;      /* for one phase of one function */
    OwnedArena scratch;
    MeasuredCounts counts;
    SourceNotes notes;

    double secondsSpent = 0;           /* on the earlier phases of this function */
    unsigned withoutLongBranch = NONE; /* the last function found so, by its number */
    bool hasExclusiveSections = false, hasBypasses = false; /* as it was last read */

    /* Opens the report and the dumps. */
    void startModule(const llvm::Module &module);

    /* Runs one step with `arena` and `scratch` able to report that memory ran out. */
    void guarded(llvm::function_ref<void()> step);

    Machine &machineFor(const MachineFunction &function, bool halves);

    /* Whether the function goes into the report and the dumps: it passes the filter, and with
     * measured counts, it ran. */
    bool isWanted(const MachineFunction &function) const;

    /* A phase before the last is left out for a function with no virtual register in its files. */
    bool hasWork(const MachineFunction &function, const Phase &phase);

    /* Empties `arena` and reads a phase into it, with halves as lanes if the function has any. A
     * null phase stands for all files at once. False with the reading's `refusal`. */
    bool read(MachineFunction &function, const llvm::MachineBlockFrequencyInfo &frequencies,
              const Phase *phase, Reading &reading, bool bypasses = true);

    void dumpInput(const Function &function);
    void dumpAllocated(const Function &function, const Allocation *allocation); /* null: unknown */

    /* Takes a row from result_of_phase, and adds it to those of the function's earlier phases. */
    void addToReport(json_t *phase);
    /* Writes the function's row, if it has one. */
    void finishFunction();

  private:
    Estimate estimateFor(const MachineFunction &function, const Machine &machine) const;
    void dumpTarget(const Target &target);

    OwnedArena lasting;
    forms::Catalogue catalogue;
    llvm::Regex filter;
    Estimate estimate = ESTIMATE_AUTO;
    std::optional<llvm::raw_fd_ostream> report;
    DumpFile inputs, allocated;
    json_t *row = nullptr;
    std::string sourceFile; /* of the function that was read last */
    const Target *dumpedTarget = nullptr;
    std::vector<std::unique_ptr<Machine>> machines;
    llvm::DenseMap<std::pair<const TargetSubtargetInfo *, unsigned>, Machine *> machinesBySubtarget;
};

} // namespace ralab
