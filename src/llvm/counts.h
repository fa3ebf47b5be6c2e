/* The counts of a real run as a function's frequencies.
 *
 * `ralab measure` builds a program once with a mark in every block, and sees in what order the
 * marks run. A later compilation reads the counts back. Both happen just before PHI elimination,
 * where the blocks are the same whichever allocator follows; from there on, edges are only split.
 */
#pragma once

#include "llvm/reading.h"

#include <llvm/ADT/StringMap.h>

namespace llvm
{
class Pass;
}

namespace ralab
{

class MeasuredCounts
{
  public:
    /* From a report of `ralab measure`; an empty path stands for none. */
    void load(const std::string &path);

    /* Finds the function's counts, and makes them LLVM's branch probabilities, so that LLVM's own
     * allocators and later passes know as much as ralab's. False if it never ran. */
    bool adopt(MachineFunction &function);

    /* These two concern the function that was adopted last. */
    bool neverRan() const;
    /* Sets each frequency to its count for one call. Does nothing unless the function ran. */
    void impose(Reading &reading) const;

  private:
    using BlockPair = std::pair<unsigned, unsigned>;

    /* Blocks are numbered in their order. Both are empty for a function that never ran. */
    struct Record {
        std::string source;
        std::vector<uint64_t> blocks;
        llvm::DenseMap<BlockPair, uint64_t> edges;
    };

    bool fits(const Record &record, const MachineFunction &function) const;
    uint64_t countOf(const MachineBasicBlock &block) const;
    uint64_t countOf(const MachineBasicBlock &from, const MachineBasicBlock &to) const;

    std::string file;
    llvm::StringMap<std::vector<Record>> records; /* static functions may share a name */
    const Record *current = nullptr;
    llvm::DenseMap<const MachineBasicBlock *, unsigned> numbers;
};

llvm::Pass *createCountsPass(MeasuredCounts &counts);

/* Puts a nop with the label ralab.enter.BLOCK.N at the start of each block, and one with
 * ralab.return.BLOCK.N after its calls. Writes each function's edges to `path`, as a line of JSON.
 */
llvm::Pass *createMarkingPass(const std::string &path);

} // namespace ralab
