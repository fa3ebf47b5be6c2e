/* Gives the instructions of a reading their forms. What is found for one instruction serves all
 * that look alike, in any function of the module. */
#pragma once

#include "llvm/forms/explorer.h"

#include <deque>

namespace ralab::forms
{

class Catalogue
{
  public:
    void offer(MachineFunction &source, Reading &reading, Arena *arena);

  private:
    struct Entry {
        Variants variants;
        /* Where the function of that reading has its forms; NONE if it cannot use them. */
        uint32_t reading = 0, firstForm = 0;
        uint8_t formCount = 0;
    };

    Prospects prospectsOf(const MachineInstr &instruction, Machine &machine);
    static void list(Entry &entry, Reading &reading, Arena *arena);

    std::vector<Prospects> prospects; /* by opcode */
    std::deque<Entry> entries;
    llvm::DenseMap<uint64_t, Entry *> bySignature;
    uint32_t readings = 0;
};

} // namespace ralab::forms
