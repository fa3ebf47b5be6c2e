/* Finds an instruction's forms by trial.
 *
 * A copy gets a different register in each operand. It goes through every change that a mechanism
 * proposes, again and again, and then each operand is tried in memory. Where its registers end up
 * says what the result asks of them, so no mechanism has to. */
#pragma once

#include "llvm/forms/variant.h"
#include "llvm/reading.h"

namespace ralab::forms
{

/* The mechanisms that may apply to an opcode. */
struct Prospects {
    bool known = false, restructures = false, folds = false;
    bool isDestructive = false, compresses = false, hasCarry = false;
    bool immediatesMatter = false; /* beyond whether they are zero */

    bool needTrials() const
    {
        return restructures || folds;
    }

    bool any() const
    {
        return needTrials() || isDestructive || compresses || hasCarry;
    }
};

/* For instruction `index` of the reading, whose followers are given. Empty if it has no other form,
 * and no operand that may be in memory. The workshop is opened if there is need. */
Variants explore(const Reading &reading, uint32_t index, ArrayRef<Follower> followers,
                 Prospects prospects, std::optional<Workshop> &workshop);

} // namespace ralab::forms
