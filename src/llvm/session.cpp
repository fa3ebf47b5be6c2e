#include "llvm/session.h"

#include "llvm/whole_wave.h"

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

void Session::Output::open(const std::string &chosen, const char *mode)
{
    path = chosen;
    if (path.empty())
        return;
    file = path == "-" ? stdout : fopen(path.c_str(), mode);
    if (!file)
        fail("cannot write " + path + ": " + strerror(errno));
}

void Session::Output::flush() const
{
    if (fflush(file) != 0 || ferror(file))
        fail("cannot write " + path + ": " + strerror(errno));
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

    Diagnostic diagnostic;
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

    report.open(settings.report, "ae");
    if (report.file && report.file != stdout)
        setvbuf(report.file, nullptr, _IONBF, 0);
    inputs.open(settings.dump, "we");
    allocated.open(settings.dumpAllocated, "we");
    for (Output *output : {&inputs, &allocated})
        if (output->file) {
            output->printer.out = output->file;
            output->printer.arena = &lasting;
            text_print_header(output->file);
            output->flush();
        }
}

Session::~Session()
{
    json_decref(row);
    for (Output *output : {&report, &inputs, &allocated})
        if (output->file && output->file != stdout)
            fclose(output->file);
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
    Output output;
    output.open(settings.dumpTarget, "we");
    if (!output.file)
        return;
    if (!target_write(output.file, &target))
        fail("cannot write " + output.path + ": " + strerror(errno));
    output.flush();
    if (output.file != stdout)
        fclose(output.file);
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
            machine->architecture.unusableClasses == wanted.unusableClasses)
            return *(known = machine.get());
    known = machines.emplace_back(std::make_unique<Machine>(function, std::move(wanted), &lasting))
                .get();
    return *known;
}

bool Session::isWanted(const MachineFunction &function) const
{
    return settings.filter.empty() || filter.match(nameOf(function));
}

bool Session::read(MachineFunction &function, const llvm::MachineBlockFrequencyInfo &frequencies,
                   const Phase *phase, Reading &reading)
{
    function.getRegInfo().freezeReservedRegs();
    Machine &machine = machineFor(function, false);
    if (phase && machine.threadFiles & phase->files && !settings.observes())
        reserveWholeWaveCopies(function, machine);
    ReadOptions options{ALL_FILES, nullptr, true, inputs.file || allocated.file || report.file};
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
    if (settings.registers)
        function_limit_registers(&reading.function, settings.registers);
    if (reading.function.target != dumpedTarget && isWanted(function))
        dumpTarget(*(dumpedTarget = reading.function.target));
    return true;
}

void Session::dumpTo(Output &output, const Function &function, const Allocation *allocation)
{
    if (!output.file)
        return;
    module_print_function(&output.printer, &function, allocation);
    output.flush();
}

void Session::dumpInput(const Function &function)
{
    dumpTo(inputs, function, nullptr);
}

void Session::dumpAllocated(const Function &function, const Allocation *allocation)
{
    dumpTo(allocated, function, allocation);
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
    if (row && report.file) {
        std::string line(json_dumpb(row, nullptr, 0, JSON_COMPACT) + 1, '\n');
        json_dumpb(row, line.data(), line.size() - 1, JSON_COMPACT);
        fwrite(line.data(), 1, line.size(), report.file);
        report.flush();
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
