#pragma once

#include <llvm/ADT/Twine.h>

namespace ralab
{

/* Stops the compiler with a message, and without asking for a bug report to LLVM. */
[[noreturn]] void fail(const llvm::Twine &message);

} // namespace ralab
