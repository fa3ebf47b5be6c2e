/* Checks, scores and times LLVM's own allocators, and leaves their code as it is. */
#pragma once

#include "llvm/session.h"

#include <set>

namespace llvm
{
class Pass;
}

namespace ralab
{

struct ObservingPasses {
    llvm::Pass *before;  /* goes just before the allocator */
    llvm::Pass *between; /* goes just before its rewriter; null if it has none */
    llvm::Pass *after;   /* goes just after its rewriter */
};

/* Shared by the phases of a function. */
struct Watch {
    double unreported = 0; /* seconds spent in a phase that had nothing to allocate */
    std::set<std::string> freedoms;
};

ObservingPasses createObservingPasses(Session &session, Watch &watch, const Phase &phase,
                                      const llvm::Pass &allocator);

} // namespace ralab
