#include "llvm/counts.h"

#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineBranchProbabilityInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace ralab
{
namespace
{

using BlockNumbers = llvm::DenseMap<const MachineBasicBlock *, unsigned>;

BlockNumbers numberInOrder(const MachineFunction &function)
{
    BlockNumbers numbers;
    for (const auto &[number, block] : llvm::enumerate(function))
        numbers[&block] = number;
    return numbers;
}

llvm::SmallSetVector<const MachineBasicBlock *, 4>
distinctSuccessors(const MachineBasicBlock &block)
{
    return {block.succ_begin(), block.succ_end()};
}

std::string asUtf8(StringRef text)
{
    return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

std::string sourceOf(const MachineFunction &function)
{
    return asUtf8(function.getFunction().getParent()->getSourceFileName());
}

/* How many components two paths have in common at their ends. */
size_t commonTail(StringRef a, StringRef b)
{
    namespace path = llvm::sys::path;
    size_t common = 0;
    for (auto x = path::rbegin(a), y = path::rbegin(b);
         x != path::rend(a) && y != path::rend(b) && *x == *y; ++x, ++y)
        common++;
    return common;
}

class CountsPass : public llvm::MachineFunctionPass
{
  public:
    explicit CountsPass(MeasuredCounts &shared) : MachineFunctionPass(ID), counts(shared)
    {
    }

    StringRef getPassName() const override
    {
        return "ralab: take measured counts";
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.addRequired<llvm::MachineBranchProbabilityInfoWrapperPass>();
        usage.addRequired<llvm::MachineLoopInfoWrapperPass>();
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        if (!counts.adopt(function))
            return false;
        if (auto *stale = getAnalysisIfAvailable<llvm::MachineBlockFrequencyInfoWrapperPass>())
            stale->getMBFI().calculate(
                function, getAnalysis<llvm::MachineBranchProbabilityInfoWrapperPass>().getMBPI(),
                getAnalysis<llvm::MachineLoopInfoWrapperPass>().getLI());
        return true;
    }

  private:
    static inline char ID;
    MeasuredCounts &counts;
};

class MarkingPass : public llvm::MachineFunctionPass
{
  public:
    explicit MarkingPass(const std::string &path) : MachineFunctionPass(ID), out(path, error)
    {
        if (error)
            fail("cannot write " + path + ": " + error.message());
    }

    StringRef getPassName() const override
    {
        return "ralab: mark the blocks";
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        BlockNumbers numbers = numberInOrder(function);
        llvm::json::Array edges, pads;
        for (MachineBasicBlock &block : function) {
            unsigned number = numbers[&block];
            for (const MachineBasicBlock *next : distinctSuccessors(block))
                edges.push_back(llvm::json::Array{number, numbers[next]});
            if (block.isEHPad())
                pads.push_back(number);
            mark(block, block.SkipPHIsLabelsAndDebug(block.begin()), "enter", number);
            auto end = block.getFirstTerminator();
            if (std::any_of(block.begin(), end, [](auto &own) { return own.isCall(); }))
                mark(block, end, "return", number);
        }
        out << llvm::json::Value(llvm::json::Object{{"source", sourceOf(function)},
                                                    {"function", asUtf8(nameOf(function))},
                                                    {"blocks", function.size()},
                                                    {"edges", std::move(edges)},
                                                    {"pads", std::move(pads)}})
            << '\n';
        out.flush();
        return true;
    }

  private:
    /* No pass moves or drops inline assembly with side effects. If one copies it, as tail
     * duplication does, each copy gets a label of its own. */
    static void mark(MachineBasicBlock &block, MachineBasicBlock::iterator place, StringRef kind,
                     unsigned number)
    {
        MachineFunction &function = *block.getParent();
        std::string text = ("ralab." + kind + "." + llvm::Twine(number) + ".${:uid}: nop").str();
        llvm::BuildMI(block, place, {},
                      function.getSubtarget().getInstrInfo()->get(llvm::TargetOpcode::INLINEASM))
            .addExternalSymbol(function.createExternalSymbolName(text))
            .addImm(llvm::InlineAsm::Extra_HasSideEffects);
    }

    static inline char ID;
    std::error_code error;
    llvm::raw_fd_ostream out;
};

} // namespace

void MeasuredCounts::load(const std::string &path)
{
    if ((file = path).empty())
        return;
    auto text = llvm::MemoryBuffer::getFile(path);
    if (!text)
        fail("cannot read " + path + ": " + text.getError().message());
    auto report = llvm::json::parse((*text)->getBuffer());
    if (!report)
        fail(path + " is not JSON: " + llvm::toString(report.takeError()));
    const llvm::json::Array *list =
        report->getAsObject() ? report->getAsObject()->getArray("counts") : nullptr;
    if (!list)
        fail(path + " has no counts; `ralab measure --json FILE` writes them");
    for (const llvm::json::Value &entry : *list) {
        llvm::json::Path::Root root("counts");
        llvm::json::ObjectMapper members(entry, root);
        std::string name;
        std::vector<std::vector<uint64_t>> edges;
        Record record;
        if (!members || !members.map("function", name) || !members.map("source", record.source) ||
            !members.map("blocks", record.blocks) || !members.map("edges", edges))
            fail(path + ": " + llvm::toString(root.getError()));
        for (const std::vector<uint64_t> &edge : edges) {
            if (edge.size() != 3 || std::max(edge[0], edge[1]) >= record.blocks.size())
                fail((path + llvm::Twine(": an edge of ") + name + " is not [from, to, count]")
                         .str());
            record.edges[{edge[0], edge[1]}] = edge[2];
        }
        if (!record.blocks.empty() && !record.blocks.front())
            fail((path + llvm::Twine(": ") + name + " has counts, but no call").str());
        records[name].push_back(std::move(record));
    }
}

bool MeasuredCounts::fits(const Record &record, const MachineFunction &function) const
{
    size_t edges = 0;
    for (const MachineBasicBlock &block : function)
        for (const MachineBasicBlock *next : distinctSuccessors(block)) {
            edges++;
            if (!record.edges.contains({numbers.at(&block), numbers.at(next)}))
                return false;
        }
    return edges == record.edges.size() && function.size() == record.blocks.size();
}

bool MeasuredCounts::adopt(MachineFunction &function)
{
    std::string name = asUtf8(nameOf(function)), source = sourceOf(function);
    auto named = records.find(name);
    if (named == records.end())
        fail(name + " is not in the program whose counts " + file + " holds");
    current = &*llvm::max_element(named->second, [&](const Record &a, const Record &b) {
        return commonTail(a.source, source) < commonTail(b.source, source);
    });
    if (neverRan())
        return false;
    numbers = numberInOrder(function);
    if (!fits(*current, function))
        fail(name + " has other blocks than when " + file +
             " was measured; give the same source, target and arguments, or measure again");
    for (MachineBasicBlock &block : function) {
        uint64_t total = 0;
        for (const MachineBasicBlock *next : block.successors())
            total += countOf(block, *next);
        for (auto next = block.succ_begin(); total && next != block.succ_end(); ++next)
            block.setSuccProbability(
                next, llvm::BranchProbability::getBranchProbability(countOf(block, **next), total));
        block.normalizeSuccProbs();
    }
    return true;
}

bool MeasuredCounts::neverRan() const
{
    return current && current->blocks.empty();
}

/* A block without a number lies on an edge that has been split since. */
uint64_t MeasuredCounts::countOf(const MachineBasicBlock &from, const MachineBasicBlock &to) const
{
    const MachineBasicBlock *first = &from, *last = &to;
    while (!numbers.contains(first) && first->pred_size() == 1)
        first = *first->pred_begin();
    while (!numbers.contains(last) && last->succ_size() == 1)
        last = *last->succ_begin();
    if (!numbers.contains(first) || !numbers.contains(last))
        fail(nameOf(*from.getParent()) + " has gained a branch for which there is no count");
    return current->edges.lookup({numbers.at(first), numbers.at(last)});
}

uint64_t MeasuredCounts::countOf(const MachineBasicBlock &block) const
{
    auto known = numbers.find(&block);
    return known == numbers.end() ? countOf(block, block) : current->blocks[known->second];
}

/* Where a machine block is cut after an early exit, the rest runs as often as that is not taken. */
void MeasuredCounts::impose(Reading &reading) const
{
    if (!current || neverRan())
        return;
    Function &function = reading.function;
    auto calls = static_cast<double>(current->blocks.front());
    function.has_calls = true;
    function.calls = calls;
    uint64_t remaining = 0;
    for (uint32_t b = 0; b < function.blocks.count; b++) {
        Block &block = function.blocks.items[b];
        const MachineBasicBlock *own = reading.blocks.items[b];
        if (!b || own != reading.blocks.items[b - 1])
            remaining = countOf(*own);
        block.frequency = static_cast<double>(remaining) / calls;
        Edge *toRest = nullptr;
        for (Edge &edge : llvm::MutableArrayRef(function.edges.items + block.first_successor,
                                                block.successor_count)) {
            const MachineBasicBlock *next = reading.blocks.items[edge.to];
            if (edge.to == b + 1 && next == own) {
                toRest = &edge;
                continue;
            }
            uint64_t taken = std::min(remaining, countOf(*own, *next));
            edge.frequency = static_cast<double>(taken) / calls;
            remaining -= taken;
        }
        if (toRest)
            toRest->frequency = static_cast<double>(remaining) / calls;
    }
}

llvm::Pass *createCountsPass(MeasuredCounts &counts)
{
    return new CountsPass(counts);
}

llvm::Pass *createMarkingPass(const std::string &path)
{
    return new MarkingPass(path);
}

} // namespace ralab
