/* The plugin's way in: its options, and its changes to the pipeline of passes.
 *
 * LLVM lets a plugin insert passes but not replace an allocator, and RISC-V and AMDGPU keep theirs
 * in private registries. So the plugin stands between the target, which lists its passes, and the
 * pass manager, and edits the list on its way through. */
#include "llvm/audit/audit.h"
#include "llvm/bypass.h"
#include "llvm/observer.h"
#include "llvm/passes.h"
#include "llvm/whole_quad.h"

#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/PassInfo.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

namespace ralab
{
namespace
{

namespace cl = llvm::cl;

enum class DumpStage {
    Coalesced,
    Ssa
};

cl::OptionCategory category("ralab");

template <typename T> struct Option : cl::opt<T> {
    template <typename... Modifiers>
    Option(const char *name, const char *value, const char *help, const Modifiers &...modifiers)
        : cl::opt<T>(StringRef(name), cl::value_desc(value), cl::desc(help), cl::cat(category),
                     modifiers...)
    {
    }
};

Option<std::string>
    allocatorOption("ralab", "allocator",
                    "Allocate with one of ralab's allocators, or watch LLVM's: "
                    "llvm-greedy, llvm-basic, llvm-pbqp, llvm-tuned",
                    cl::callback([](const std::string &name) { refuseBypass(name); }));
Option<bool> checkOption("ralab-check", "", "Check each allocation", cl::init(true));
Option<bool> auditOption("ralab-audit", "", "Compare the machine code before and after each phase");
Option<std::string> reportOption("ralab-report", "file", "Append a line of JSON for each function");
Option<std::string> dumpOption("ralab-dump", "file", "Write the input of each phase as .ra text");
Option<std::string> dumpAllocatedOption("ralab-dump-allocated", "file",
                                        "Write each allocated phase as .ra text");
Option<std::string> dumpTargetOption("ralab-dump-target", "file",
                                     "Write the target, as derived from LLVM, as JSON");
Option<DumpStage>
    stageOption("ralab-stage", "stage", "Where -ralab-dump reads the function",
                cl::values(clEnumValN(DumpStage::Coalesced, "coalesced", "at the allocator"),
                           clEnumValN(DumpStage::Ssa, "ssa", "before PHI elimination")));
Option<double> timeLimitOption("ralab-time-limit", "seconds",
                               "For each function, for allocators that search", cl::init(5.0));
Option<std::string> weightsOption("ralab-weights", "text", "Cost weights, as in load=3,move=0.5");
Option<unsigned> registersOption("ralab-registers", "count",
                                 "Cut each register file to about this many registers");
Option<std::string> filterOption("ralab-filter", "regex",
                                 "Report, dump and search only these functions");
Option<std::string>
    frequenciesOption("ralab-frequencies", "name",
                      "The estimate of frequencies: auto, llvm, hedged, damped or flat",
                      cl::init("auto"));
Option<std::string> countsOption("ralab-counts", "file",
                                 "Take frequencies from this report of `ralab measure`");
/* For `ralab measure`, which counts blocks and edges; see counts.h. */
Option<std::string> marksOption("ralab-mark-blocks", "file", "", cl::ReallyHidden);
/* For `ralab compare`, which wants every function's row and discards the code. */
Option<bool> keepGoingOption("ralab-trap-on-failure", "", "", cl::ReallyHidden);

/* Sets one of LLVM's own options, unless the user has. */
void setLlvmOption(StringRef name, StringRef value)
{
    cl::Option *option = cl::getRegisteredOptions().lookup(name);
    if (!option || (!option->getNumOccurrences() && option->addOccurrence(0, name, value)))
        fail("this LLVM does not take -" + name + "=" + value);
}

void chooseLlvmAllocator(StringRef name, const llvm::Triple &triple)
{
    name.consume_front("llvm-");
    if (name == "pbqp" && triple.isAMDGCN())
        fail("LLVM has no PBQP allocator for AMDGPU");
    if (name == "tuned")
        setLlvmOption("regalloc-csr-first-time-cost", "80000");
    else if (name != "greedy")
        for (const Phase &phase : phasesOf(triple))
            /* PBQP cannot be kept to some classes, so RISC-V's vectors stay with greedy. */
            if (name != "pbqp" || phase.isLast)
                setLlvmOption(phase.option, name);
}

/* Beside ralab, LLVM's greedy runs only for AMDGPU's whole-wave registers. It would take the
 * DBG_VALUEs away. And after splitting a region, LLVM 22 may hoist a spill to where its register is
 * no longer live, which can store the wrong value; splitting by blocks alone leaves it no such
 * spill. */
void tameWholeWaveAllocator()
{
    setLlvmOption("live-debug-variables", "false");
    setLlvmOption("grow-region-complexity-budget", "0");
}

/* The passes that llc's -start-before=greedy,2 and the like skip never reach the plugin. */
unsigned countSkippedAllocators()
{
    for (StringRef name : {"start-before", "start-after"}) {
        const auto *option =
            static_cast<cl::opt<std::string> *>(cl::getRegisteredOptions().lookup(name));
        auto [pass, instance] = StringRef(option->getValue()).split(',');
        unsigned earlier = 0;
        instance.consumeInteger(10, earlier);
        if (pass == "greedy" || pass == "virtregrewriter")
            return earlier + (pass != "greedy" || name == "start-after");
    }
    return 0;
}

StringRef argumentOf(const llvm::Pass &pass)
{
    const llvm::PassInfo *info = llvm::Pass::lookupPassInfo(pass.getPassID());
    return info ? info->getPassArgument() : "";
}

/* It is a pass only so that the pass manager owns it, and the session with it. */
class Pipeline : public llvm::ImmutablePass, public llvm::legacy::PassManagerBase
{
  public:
    Pipeline(PassManagerBase &real, Settings settings, std::vector<Phase> all,
             const llvm::TargetMachine &target)
        : ImmutablePass(ID), manager(real), session(std::move(settings)), phases(std::move(all)),
          isGpu(target.getTargetTriple().isAMDGCN()),
          dropsExtensions(target.getTargetTriple().isX86_64() &&
                          target.getOptLevel() != llvm::CodeGenOptLevel::None)
    {
    }

    StringRef getPassName() const override
    {
        return "ralab: session";
    }

    bool doInitialization(llvm::Module &module) override
    {
        session.guarded([&] { session.startModule(module); });
        return false;
    }

    void add(llvm::Pass *pass) override
    {
        StringRef argument = argumentOf(*pass);
        if (argument == "phi-node-elimination")
            addBeforePhiElimination();
        if (!session.settings.observes())
            addGate(argument);
        if (argument == "shrink-wrap" && !session.settings.observes()) {
            auto [before, after] = createShrinkWrapSteps(session);
            for (llvm::Pass *step : {before, pass, after})
                manager.add(step);
            return;
        }
        if (argument == "virtregrewriter" && beforeRewriter)
            manager.add(std::exchange(beforeRewriter, nullptr));
        if (pass->getPassName().ends_with("Register Allocator"))
            addAllocator(pass);
        else if (isReplaced(argument))
            delete pass;
        else if (argument == "amdgpu-pre-ra-long-branch-reg" && !session.settings.observes())
            manager.add(createLongBranchWatch(session, pass));
        else
            manager.add(pass);
        if (argument == "si-wqm" && !session.settings.observes())
            manager.add(createWaterfallMaskPass(session));
        if (argument == "prologepilog" && allocators && allocators <= phases.back().position)
            fail("starting between the phases of allocation is not supported, but for "
                 "-start-before=greedy,N");
        if (argument == "machine-cp")
            openGate();
        if (argument == "virtregrewriter" || argument == "regallocfast")
            if (llvm::Pass *concluding = std::exchange(afterRewriter, nullptr))
                manager.add(concluding);
    }

  private:
    void addBeforePhiElimination()
    {
        manager.add(createPreparingPass(session));
        if (!session.settings.counts.empty())
            manager.add(createCountsPass(session.counts));
        if (session.settings.dumpSsa)
            manager.add(createDumpingPass(session, phases));
    }

    void addGate(StringRef next)
    {
        if (next == "si-wqm") {
            manager.add(createCrowdedSamplesPass(session));
        } else if (next == "si-pre-allocate-wwm-regs") {
            closeGate(createWholeWaveGate(session));
        } else if (next == "amdgpu-reserve-wwm-regs") {
            openGate();
        } else if (next == "machine-cp" && isGpu) {
            closeGate(createCopyPropagationGate(session));
        }
    }

    void closeGate(Gate gate)
    {
        manager.add(gate.first);
        gateEnd = gate.second;
    }

    void openGate()
    {
        if (gateEnd)
            manager.add(std::exchange(gateEnd, nullptr));
    }

    /* These work on what LLVM's allocator leaves. ralab rewrites and shares slots by itself. */
    bool isReplaced(StringRef argument) const
    {
        return phase && !session.settings.observes() &&
               llvm::is_contained({"virtregrewriter", "regallocscoringpass", "stack-slot-coloring",
                                   "amdgpu-nsa-reassign", "amdgpu-rewrite-agpr-copy-mfma",
                                   "amdgpu-mark-last-scratch-load"},
                                  argument);
    }

    void addAudited(llvm::Pass *allocating)
    {
        if (!auditOption)
            return manager.add(allocating);
        audit::Passes auditing = audit::createPasses();
        for (llvm::Pass *pass : {auditing.before, allocating, auditing.after})
            manager.add(pass);
    }

    void addAllocator(llvm::Pass *allocator)
    {
        auto found =
            llvm::find_if(phases, [&](const Phase &p) { return p.position == allocators; });
        allocators++;
        phase = found == phases.end() ? nullptr : &*found;
        if (phase && phase->isLast)
            manager.add(createStackMapPass(session));
        if (phase && !session.settings.observes()) {
            delete allocator;
            if (dropsExtensions)
                manager.add(createExtensionPass(session));
            return addAudited(createAllocatingPass(session, *phase));
        }
        if (phase) {
            ObservingPasses observing = createObservingPasses(session, watch, *phase, *allocator);
            manager.add(observing.before);
            beforeRewriter = observing.between;
            afterRewriter = observing.after;
        }
        manager.add(allocator);
    }

    static inline char ID;
    PassManagerBase &manager;
    Session session;
    const std::vector<Phase> phases;
    const bool isGpu, dropsExtensions;
    Watch watch;
    llvm::Pass *beforeRewriter = nullptr, *afterRewriter = nullptr, *gateEnd = nullptr;
    unsigned allocators = countSkippedAllocators(); /* how many LLVM has listed so far */
    const Phase *phase = nullptr; /* that of the latest, unless it is one that ralab leaves alone */
};

/* LLVM's own pipeline on any processor, with marks in the blocks that `Pipeline` gives counts to.
 */
class MarkingPipeline : public llvm::ImmutablePass, public llvm::legacy::PassManagerBase
{
  public:
    explicit MarkingPipeline(PassManagerBase &real) : ImmutablePass(ID), manager(real)
    {
    }

    void add(llvm::Pass *pass) override
    {
        if (argumentOf(*pass) == "phi-node-elimination")
            manager.add(createMarkingPass(marksOption));
        manager.add(pass);
    }

  private:
    static inline char ID;
    PassManagerBase &manager;
};

/* TargetPassConfig keeps its pass manager private. An explicit instantiation may name it. */
using ManagerMember = llvm::PassManagerBase *llvm::TargetPassConfig::*;
ManagerMember managerMember();

template <ManagerMember Member> struct Expose {
    friend ManagerMember managerMember()
    {
        return Member;
    }
};
template struct Expose<&llvm::TargetPassConfig::PM>;

void install(llvm::TargetMachine &machine, llvm::PassManagerBase &manager,
             llvm::TargetPassConfig *config)
{
    if (!marksOption.empty()) {
        auto *marking = new MarkingPipeline(manager);
        manager.add(marking);
        config->*managerMember() = marking;
        return;
    }
    Settings settings = readSettings();
    if (settings.allocator.empty()) {
        if (!(settings.counts + settings.report + settings.dump + settings.dumpAllocated +
              settings.dumpTarget)
                 .empty())
            fail("choose an allocator with -ralab=NAME, or -ralab=llvm-greedy to keep LLVM's");
        return;
    }
    const llvm::Triple &triple = machine.getTargetTriple();
    std::vector<Phase> phases = phasesOf(triple);
    if (phases.empty())
        fail("the plugin knows x86-64, PowerPC, RISC-V, AArch64 and AMDGPU, but not " +
             triple.str() + "; give clang --target=..., or llc -mtriple=...");
    if (settings.observes() && auditOption)
        fail("-ralab-audit is for ralab's allocators, and does not follow " + settings.allocator);
    if (settings.observes())
        chooseLlvmAllocator(settings.allocator, triple);
    else if (triple.isX86_64())
        setLlvmOption("x86-tile-ra", "false"); /* a run of greedy for AMX's tiles alone */
    else
        tameWholeWaveAllocator();
    auto *pipeline = new Pipeline(manager, std::move(settings), std::move(phases), machine);
    manager.add(pipeline);
    config->*managerMember() = pipeline;
}

llvm::RegisterTargetPassConfigCallback callback(install);

} // namespace

Settings readSettings()
{
    return {allocatorOption,     reportOption,     dumpOption,
            dumpAllocatedOption, dumpTargetOption, filterOption,
            weightsOption,       checkOption,      stageOption == DumpStage::Ssa,
            keepGoingOption,     timeLimitOption,  registersOption,
            countsOption,        frequenciesOption};
}

} // namespace ralab
