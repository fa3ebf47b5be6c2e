#include "llvm/frozen.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Target/TargetMachine.h>

namespace ralab
{
namespace
{

bool isUndefined(const llvm::Value &value)
{
    const auto *constant = llvm::dyn_cast<llvm::Constant>(&value);
    if (!constant || llvm::isa<llvm::GlobalValue>(constant))
        return false;
    return llvm::isa<llvm::UndefValue>(constant) ||
           llvm::any_of(constant->operand_values(), [](auto *part) { return isUndefined(*part); });
}

/* Whether its result may be an operand's register, with no instruction in between. */
bool mayForward(const llvm::Instruction &instruction)
{
    return llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::CastInst, llvm::InsertElementInst,
                     llvm::ExtractElementInst, llvm::ShuffleVectorInst, llvm::InsertValueInst,
                     llvm::ExtractValueInst, llvm::IntrinsicInst>(instruction);
}

} // namespace

/* Instruction selection folds an operation whose operand is undefined, and a chain of them, which
 * only the optimizer would have done before. So a block's own arithmetic is followed too. */
bool mayFreezeUndefined(const MachineFunction &function)
{
    if (function.getTarget().getOptLevel() == llvm::CodeGenOptLevel::None)
        return true;
    SmallVector<const llvm::Instruction *> pending;
    for (const llvm::Instruction &instruction : llvm::instructions(function.getFunction()))
        if (llvm::isa<llvm::FreezeInst>(instruction))
            pending.push_back(&instruction);
    llvm::SmallPtrSet<const llvm::Instruction *, 16> seen;
    while (!pending.empty()) {
        const llvm::Instruction *user = pending.pop_back_val();
        bool forwards = mayForward(*user) || llvm::isa<llvm::FreezeInst>(user);
        for (const llvm::Value *operand : user->operand_values()) {
            if (isUndefined(*operand))
                return true;
            const auto *source = llvm::dyn_cast<llvm::Instruction>(operand);
            if (!source || source->mayReadFromMemory() ||
                (!forwards && source->getParent() != user->getParent()))
                continue;
            if (seen.insert(source).second)
                pending.push_back(source);
        }
    }
    return false;
}

} // namespace ralab
