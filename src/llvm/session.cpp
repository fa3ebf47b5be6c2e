#include "llvm/session.h"

#include "llvm/branch_clues.h"
#include "llvm/whole_wave.h"

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/WithColor.h>

extern "C" {
#include "constraints/what_if.h"
#include "host/allocators.h"
#include "report/result.h"
#include "target/load.h"
}

namespace ralab
{

/* clang takes even LLVM's errors of usage for crashes, and prints a backtrace. */
void fail(const llvm::Twine &message)
{
    llvm::WithColor::error() << "ralab: " << message << "\n";
    llvm::sys::RunInterruptHandlers(); /* they remove unfinished outputs */
    exit(EXIT_FAILURE);
}

static StringRef causeOf(const Diagnostic &diagnostic)
{
    StringRef text = diagnostic.text;
    text.consume_front("error: ");
    return text;
}

bool Settings::observes() const
{
    return allocator_is_llvms(allocator.c_str());
}

Session::Session(Settings chosen) : settings(std::move(chosen)), filter(settings.filter)
{
    std::string error;
    if (!settings.filter.empty() && !filter.isValid(error))
        fail("-ralab-filter: " + error);
    if (!(settings.timeLimit >= 0))
        fail("-ralab-time-limit must be 0 or more");
    if (settings.registers && settings.observes())
        fail("-ralab-registers cannot limit LLVM's own allocators");

    counts.load(settings.counts);

    Diagnostic diagnostic;
    if (!estimate_find(settings.frequencies.c_str(), &estimate, &diagnostic))
        fail(causeOf(diagnostic));
    allocatorOptions.weights = weights_default();
    allocatorOptions.time_limit = settings.timeLimit;
    if (!settings.weights.empty() &&
        !weights_parse(settings.weights.c_str(), &allocatorOptions.weights, &diagnostic))
        fail(causeOf(diagnostic));
    guarded([&] {
        if (!settings.observes() &&
            !host_find_allocator(settings.allocator.c_str(), &lasting, &allocator, &diagnostic))
            fail(causeOf(diagnostic));
    });
}

Session::~Session()
{
    json_decref(row);
}

void Session::startModule(const llvm::Module &module)
{
    std::vector<std::string> taken{module.getModuleIdentifier(), settings.counts};
    for (const std::string &path :
         {settings.report, settings.dump, settings.dumpAllocated, settings.dumpTarget}) {
        if (path.empty() || path == "-")
            continue;
        for (const std::string &other : taken)
            if (llvm::sys::fs::is_regular_file(path)
                    ? llvm::sys::fs::equivalent(path, other)
                    : path == other && !llvm::sys::fs::exists(path))
                fail("cannot write " + path + ": it is also the input, or another output");
        taken.push_back(path);
    }
    if (!settings.report.empty()) {
        std::error_code error;
        report.emplace(settings.report, error, llvm::sys::fs::OF_Append);
        if (error)
            fail("cannot write " + settings.report + ": " + error.message());
        report->SetUnbuffered();
    }
    inputs.open(settings.dump, module, &lasting);
    allocated.open(settings.dumpAllocated, module, &lasting);
}

void Session::guarded(llvm::function_ref<void()> step)
{
    jmp_buf exhausted;
    if (setjmp(exhausted))
        fail("out of memory");
    arena.on_exhausted = scratch.on_exhausted = lasting.on_exhausted = &exhausted;
    step();
    arena.on_exhausted = scratch.on_exhausted = lasting.on_exhausted = nullptr;
}

void Session::dumpTarget(const Target &target)
{
    if (settings.dumpTarget.empty())
        return;
    char *text = nullptr;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory || !target_write(memory, &target) || fclose(memory) != 0)
        fail("out of memory");
    if (llvm::Error error = llvm::writeToOutput(settings.dumpTarget, [&](llvm::raw_ostream &out) {
            out.write(text, size);
            return llvm::Error::success();
        }))
        fail("cannot write " + llvm::toString(std::move(error)));
    free(text);
}

/* Functions that differ only in attributes have subtargets of their own, but share a Machine. */
Machine &Session::machineFor(const MachineFunction &function, bool halves)
{
    Machine *&known = machinesBySubtarget[{&function.getSubtarget(), halves}];
    if (known)
        return *known;
    Architecture wanted = describeArchitecture(function.getSubtarget(), halves);
    for (const std::unique_ptr<Machine> &machine : machines)
        if (machine->architecture.name == wanted.name &&
            machine->architecture.shortClasses == wanted.shortClasses &&
            machine->architecture.hasZcb == wanted.hasZcb &&
            machine->architecture.unusableClasses == wanted.unusableClasses)
            return *(known = machine.get());
    known = machines.emplace_back(std::make_unique<Machine>(function, std::move(wanted), &lasting))
                .get();
    return *known;
}

bool Session::isWanted(const MachineFunction &function) const
{
    return !counts.neverRan() && (settings.filter.empty() || filter.match(nameOf(function)));
}

/* The hedge was fitted to programs that ran, and no GPU's can be run here. */
Estimate Session::estimateFor(const MachineFunction &function, const Machine &machine) const
{
    if (estimate != ESTIMATE_AUTO)
        return estimate;
    if (machine.threadFiles)
        return ESTIMATE_LLVM;
    if (function.getFunction().hasOptSize())
        return function.getFunction().hasMinSize() ? ESTIMATE_FLAT : ESTIMATE_DAMPED;
    return function.getFunction().hasProfileData() ? ESTIMATE_LLVM : ESTIMATE_HEDGED;
}

/* The whole path, as a build may compile in many folders. LTO's module is none of the sources, but
 * debug information still knows them. */
static std::string sourceFileOf(const llvm::Function &function)
{
    const llvm::DISubprogram *debug = function.getSubprogram();
    llvm::SmallString<256> path(function.getParent()->getSourceFileName());
    if (debug && debug->getUnit()) {
        path = debug->getUnit()->getFilename();
        llvm::sys::path::make_absolute(debug->getUnit()->getDirectory(), path);
    }
    if (!llvm::sys::fs::make_absolute(path))
        llvm::sys::path::remove_dots(path, true);
    return std::string(path);
}

bool Session::read(MachineFunction &function, const llvm::MachineBlockFrequencyInfo &frequencies,
                   const Phase *phase, Reading &reading, bool bypasses)
{
    if (report)
        sourceFile = sourceFileOf(function.getFunction());
    /* On a GPU this takes as long as allocating a small function. Since instruction selection froze
     * them, only a long branch or a stack object can have changed the reserved registers unseen. */
    if (function.getFunctionNumber() != withoutLongBranch ||
        function.getFrameInfo().hasStackObjects())
        function.getRegInfo().freezeReservedRegs();
    Machine &machine = machineFor(function, false);
    if (phase && machine.threadFiles & ~phase->files)
        revealActiveThreadMasks(function, machine);
    if (phase && machine.threadFiles & phase->files && !settings.observes())
        reserveWholeWaveCopies(function, machine);
    ReadOptions options{ALL_FILES, nullptr, true, inputs.isOpen() || allocated.isOpen() || report,
                        settings.observes()};
    options.strictConversions = settings.observes() || settings.keepGoing;
    options.bypasses = bypasses;
    options.registers = settings.registers;
    if (phase) {
        options.files = phase->files;
        options.phase = phase->name;
        options.allInstructions = phase->isLast;
    }
    arena_reset(&arena);
    if (!readFunction(function, frequencies, machine, options, &arena, reading) &&
        reading.needsHalves) {
        arena_reset(&arena);
        readFunction(function, frequencies, machineFor(function, true), options, &arena, reading);
    }
    if (reading.refusal)
        return false;
    Estimate chosen = estimateFor(function, machine);
    frequencies_estimate(&reading.function, chosen,
                         estimate_predicts(chosen) ? findBranchClues(reading, &arena) : nullptr,
                         &scratch);
    reading.function.for_size = estimate_is_for_size(chosen);
    if (auto calls = function.getFunction().getEntryCount(); calls && chosen == ESTIMATE_LLVM) {
        reading.function.has_calls = true;
        reading.function.calls = static_cast<double>(calls->getCount());
    }
    counts.impose(reading);
    if (inputs.isOpen() || allocated.isOpen())
        notes.annotate(function, reading, &arena);
    hasExclusiveSections = reading.exclusiveRegisters;
    hasBypasses = reading.bypasses.count;
    if (settings.registers)
        function_limit_registers(&reading.function,
                                 settings.registers + reading.exclusiveRegisters);
    catalogue.offer(function, reading, &arena);
    if (reading.function.target != dumpedTarget && isWanted(function))
        dumpTarget(*(dumpedTarget = reading.function.target));
    return true;
}

void Session::dumpInput(const Function &function)
{
    inputs.write(function, nullptr);
}

void Session::dumpAllocated(const Function &function, const Allocation *allocation)
{
    allocated.write(function, allocation);
}

void Session::addToReport(json_t *phase)
{
    if (!row) {
        row = phase;
        return;
    }
    result_add_phase(row, phase);
    json_decref(phase);
}

/* One write for each line, so that compilers which run at once can append to one report. */
void Session::finishFunction()
{
    inputs.finishFunction();
    allocated.finishFunction();
    if (row && report) {
        json_object_set_new(row, "file", json_text(sourceFile.c_str()));
        std::string line(json_dumpb(row, nullptr, 0, JSON_COMPACT) + 1, '\n');
        json_dumpb(row, line.data(), line.size() - 1, JSON_COMPACT);
        *report << line;
        if (report->has_error())
            fail("cannot write " + settings.report + ": " + report->error().message());
    }
    json_decref(row);
    row = nullptr;
}

bool Session::hasWork(const MachineFunction &function, const Phase &phase)
{
    if (phase.isLast)
        return true;
    Machine &machine = machineFor(function, false);
    const MachineRegisterInfo &registers = function.getRegInfo();
    for (unsigned index = 0; index < registers.getNumVirtRegs(); index++) {
        llvm::Register reg = llvm::Register::index2VirtReg(index);
        const TargetRegisterClass *cls = registers.getRegClassOrNull(reg);
        if (cls && machine.filesOf(cls) & phase.files && !registers.reg_nodbg_empty(reg))
            return true;
    }
    return false;
}

} // namespace ralab
