/* Decides whether an instruction that survived in another form still computes the same.
 *
 * The old instruction is built again, with a virtual register of its own in each operand. If LLVM's
 * hooks for commuting, untying and folding can make the new one of it, those registers show where
 * each operand went. Two families without a hook are known by name, and so are stack maps. */
#pragma once

#include "llvm/audit/listing.h"

namespace ralab::audit
{

class FormFinder
{
  public:
    FormFinder(const llvm::MachineFunction &allocated, const llvm::BitVector &reservedRegisters)
        : function(allocated), reserved(reservedRegisters)
    {
    }

    /* Each way to see `now` as a form of `old`: it then has old's operands in old's order, and its
     * others after them. `named` is the first new stack slot that it names, if any. */
    std::vector<Statement> findViews(const Statement &old, const Statement &now,
                                     std::optional<int> named);

  private:
    llvm::MachineInstr &rebuild(const Statement &old, unsigned opcode);
    llvm::MachineInstr &duplicate(const llvm::MachineInstr &instruction);
    void addCommuted(llvm::SmallVectorImpl<llvm::MachineInstr *> &known);
    void tryFolds(const llvm::MachineInstr &unfolded, int target);
    void tryStackMap();
    void tryMultiplyAdd();
    void compare(const llvm::MachineInstr &candidate, llvm::ArrayRef<llvm::Register> inSlot = {});

    const llvm::MachineFunction &function;
    const llvm::BitVector &reserved;
    std::unique_ptr<llvm::MachineFunction> scratch;

    /* Of the instruction at hand. */
    const Statement *before = nullptr, *after = nullptr;
    std::optional<int> object;
    llvm::SmallVector<llvm::Register, 4> names; /* by register operand of `before` */
    std::vector<Statement> views;
};

/* Whether its sources may have changed places though it looks as it did. */
bool mayBeCommuted(const Statement &old);

} // namespace ralab::audit
