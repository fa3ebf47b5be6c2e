/* Lines up the code before allocation with the code after, and judges each instruction by itself.
 */
#pragma once

#include "llvm/audit/forms.h"

#include <deque>

namespace ralab::audit
{

/* An instruction that survived has both sides, a removed one `before`, and a new one `after`. */
struct Line {
    const Statement *before, *after;
    std::optional<int> slot; /* the stack object of a new spill or reload */
    /* For a survivor in another form: the ways to line it up with `before`, of which one must read
     * the right values. `after` is the first. */
    llvm::ArrayRef<Statement> views = {};
    bool isFolded = false; /* it has operands in memory */

    bool isNew() const
    {
        return !before;
    }

    bool isSpill() const
    {
        return slot && after->source->mayStore();
    }

    std::optional<int> writtenSlot() const
    {
        if (isSpill())
            return slot;
        for (const RegisterOperand &operand :
             isFolded ? after->operands : llvm::ArrayRef<RegisterOperand>())
            if (operand.isDef && operand.slot)
                return operand.slot;
        return std::nullopt;
    }

    bool isRepeat() const
    {
        return isNew() && !slot && after->kind == Kind::Other;
    }
};

/* Between two survivors, removed instructions come before new ones. */
struct Alignment {
    Alignment(const Listing &old, const Listing &changed, const llvm::MachineFunction &allocated);

    /* Stops the compiler. */
    [[noreturn]] void reject(const Statement &statement, const llvm::Twine &cause) const;
    [[noreturn]] void reject(int block, const llvm::Twine &cause) const;

    std::string nameOf(const RegisterOperand &operand) const;

    const Listing &before, &after;
    const llvm::MachineFunction &function;
    const llvm::TargetRegisterInfo &info;
    std::vector<std::vector<Line>> blocks; /* by number */

  private:
    void alignBlock(int number);
    void checkEdges(int number) const;
    int skipNewBlocks(int number) const;
    void addRemoved(int number, const Statement &statement);
    void addNew(int number, const Statement &statement);
    std::optional<int> findSlot(const Statement &statement) const;
    const llvm::MachineOperand *findNewObject(const Statement &statement) const;
    void addSurvivor(int number, const Statement &old, const Statement &now);
    void checkOwnConstraints(const Statement &now) const;
    void checkRegisters(const Statement &old, const Statement &now) const;
    void checkSurvivor(const Statement &old, const Statement &now) const;
    void checkOverlaps(const Statement &old, const Statement &now) const;

    FormFinder forms;
    std::deque<std::vector<Statement>> views;
};

std::string textOf(const Statement &after);

} // namespace ralab::audit
