/* Source lines and names of variables for a dump, from debug information. */
#pragma once

#include "llvm/reading.h"

#include <llvm/ADT/SetVector.h>

namespace ralab
{

class SourceNotes
{
  public:
    /* LLVM's allocators take the debug values away in the first phase, even if that has nothing to
     * allocate. So this must see the function before that, and keeps what it found for the rest. */
    void gatherVariables(const MachineFunction &function);

    void annotate(const MachineFunction &function, Reading &reading, Arena *arena);

  private:
    const MachineFunction *gathered = nullptr;
    unsigned gatheredNumber = 0;
    llvm::DenseMap<llvm::Register, llvm::SmallSetVector<StringRef, 2>> names;
};

} // namespace ralab
