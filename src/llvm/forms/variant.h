/* A form of the model, with the way to make it of LLVM's instruction. */
#pragma once

#include "llvm/forms/workshop.h"

namespace ralab::forms
{

struct Variant {
    SmallVector<Change, 2> changes;
    std::optional<Change> fold; /* after those, if the operand that may be in memory is there */
    unsigned opcode;
    SmallVector<Constraint, 4> constraints;
    int16_t moves = 0, bytes = 0;
};

inline Variant withTie(Variant variant, unsigned source)
{
    variant.constraints[0].tied = source;
    variant.constraints[source].tied = 0;
    return variant;
}

/* The first is the instruction as written. */
using Variants = SmallVector<Variant, 0>;

} // namespace ralab::forms
