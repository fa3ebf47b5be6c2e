/* The second check: it compares the machine code before a phase of allocation with the code after.
 *
 * The checker proves that an allocation fits the plugin's reading of a function, and so cannot see
 * what that reading leaves out. This folder takes its facts from LLVM, and none from the plugin. */
#pragma once

#include <llvm/Pass.h>

namespace ralab::audit
{

/* They go around the pass that allocates. The second stops the compiler if it finds a fault. */
struct Passes {
    llvm::Pass *before, *after;
};

Passes createPasses();

} // namespace ralab::audit
