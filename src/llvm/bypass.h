/* Some ways of running llc and clang never reach the pipeline that the plugin hooks. The plugin is
 * not called there at all, so it has to tell from the command line that it would be passed by. */
#pragma once

#include "llvm/bridge.h"

namespace ralab
{

/* Stops the compiler if it would emit code that `allocator` has not allocated. */
void refuseBypass(StringRef allocator);

} // namespace ralab
