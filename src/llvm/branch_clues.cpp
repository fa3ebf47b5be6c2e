#include "llvm/branch_clues.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <cmath>

namespace ralab
{

namespace
{

using llvm::BasicBlock;
using llvm::ConstantInt;
using llvm::dyn_cast;
using llvm::ICmpInst;
using llvm::isa;
namespace pattern = llvm::PatternMatch;

/* Adds traits to one way of a branch: the first, or with a negative share the second. */
struct Way {
    BranchClues *clues;
    double share;

    void add(BranchTrait trait, double amount = 1) const
    {
        clues_add(clues, trait, share * amount);
    }

    Way scaled(double factor) const
    {
        return {clues, share * factor};
    }

    /* The other way, unless the condition holds. */
    Way given(bool condition) const
    {
        return scaled(condition ? 1 : -1);
    }
};

const llvm::Value *withoutCasts(const llvm::Value *value)
{
    while (const auto *cast = dyn_cast<llvm::CastInst>(value))
        value = cast->getOperand(0);
    return value;
}

/* A constant that is too wide counts as a large one. */
int64_t valueOf(const ConstantInt &constant)
{
    return constant.getValue().trySExtValue().value_or(INT32_MAX);
}

struct Counter {
    const llvm::PHINode *merge;
    int64_t step;
};

/* Null unless the value is the next of a loop's counter or pointer. */
Counter counterOf(const llvm::Value *next)
{
    const llvm::Value *previous = nullptr;
    ConstantInt *step = nullptr;
    if (const auto *address = dyn_cast<llvm::GetElementPtrInst>(next))
        previous = address->getPointerOperand();
    else if (!match(next, pattern::m_Add(pattern::m_Value(previous), pattern::m_ConstantInt(step))))
        return {};
    const auto *merge = dyn_cast<llvm::PHINode>(previous);
    if (!merge || !llvm::is_contained(merge->incoming_values(), next))
        return {};
    return {merge, step ? valueOf(*step) : 1};
}

bool isBelow(const ICmpInst &compare)
{
    return ICmpInst::isLT(compare.getPredicate()) || ICmpInst::isLE(compare.getPredicate());
}

void noteCounter(const ICmpInst &compare, Way holds)
{
    Counter counter = counterOf(withoutCasts(compare.getOperand(0)));
    bool isLeft = counter.merge;
    if (!isLeft)
        counter = counterOf(withoutCasts(compare.getOperand(1)));
    if (!counter.merge)
        return;
    Way goesOn =
        holds.given(compare.isEquality() ? compare.getPredicate() == ICmpInst::ICMP_NE
                                         : isBelow(compare) == ((counter.step > 0) == isLeft));
    goesOn.add(TRAIT_COUNTS_ON);
    const auto *end = dyn_cast<ConstantInt>(compare.getOperand(1));
    for (const llvm::Value *incoming : counter.merge->incoming_values()) {
        const auto *start = dyn_cast<ConstantInt>(incoming);
        if (!end || !start || !counter.step)
            continue;
        double distance = static_cast<double>(valueOf(*end)) - static_cast<double>(valueOf(*start));
        goesOn.add(TRAIT_LOG_TRIPS,
                   log_trips_beyond_usual(std::fabs(distance / static_cast<double>(counter.step))));
        return;
    }
}

void noteEquality(const ICmpInst &compare, Way equal)
{
    const auto *constant = dyn_cast<llvm::Constant>(compare.getOperand(1));
    const auto *load = dyn_cast<llvm::LoadInst>(withoutCasts(compare.getOperand(0)));
    bool isPointer = compare.getOperand(0)->getType()->isPointerTy();
    equal.add(TRAIT_EQUAL);
    if (!constant || !constant->isNullValue()) {
        bool isNumber = isa<ConstantInt>(compare.getOperand(1));
        equal.add(TRAIT_EQUAL_VARIABLES, !isNumber && !isPointer);
        equal.add(TRAIT_EQUAL_CHARACTER, isNumber && load && load->getType()->isIntegerTy(8));
        return;
    }
    equal.add(TRAIT_EQUAL_ZERO, !isPointer);
    equal.add(TRAIT_LOADED_NULL, isPointer && load);
    equal.add(TRAIT_ZERO_FIELD,
              load &&
                  isa<llvm::Argument>(load->getPointerOperand()->stripInBoundsConstantOffsets()));
}

void noteOrder(const ICmpInst &compare, Way holds)
{
    Way below = holds.given(isBelow(compare));
    const auto *constant = dyn_cast<ConstantInt>(compare.getOperand(1));
    if (!constant) {
        holds.given(compare.isStrictPredicate()).add(TRAIT_STRICT);
        if (compare.getOperand(0)->getType()->isPointerTy())
            below.add(TRAIT_BELOW_POINTER);
        else if (!compare.isSigned())
            below.add(TRAIT_BELOW_VARIABLE);
        return;
    }
    int64_t bound = valueOf(*constant);
    if (bound >= -1 && bound <= 1)
        below.add(TRAIT_NEGATIVE, compare.isSigned());
    else if (bound > 1 && bound < 16)
        below.add(compare.isSigned() ? TRAIT_SIGNED_BELOW_FEW : TRAIT_BELOW_FEW);
    else if (bound >= 16 && bound < 256)
        below.add(TRAIT_BELOW_BYTE, !compare.isSigned());
}

void noteCondition(const llvm::Value *condition, Way holds)
{
    constexpr double LEAST_SHARE = 0.25; /* of a part of a compound condition */
    const llvm::Value *left = nullptr;
    const llvm::Value *right = nullptr;
    while (const auto *frozen = dyn_cast<llvm::FreezeInst>(condition))
        condition = frozen->getOperand(0);
    if (match(condition, pattern::m_Not(pattern::m_Value(left)))) {
        condition = left;
        holds = holds.given(false);
    }
    if (const auto *compare = dyn_cast<ICmpInst>(condition)) {
        noteCounter(*compare, holds);
        if (compare->isEquality())
            noteEquality(*compare, holds.given(compare->getPredicate() == ICmpInst::ICMP_EQ));
        else
            noteOrder(*compare, holds);
    } else if (match(condition,
                     pattern::m_LogicalOp(pattern::m_Value(left), pattern::m_Value(right)))) {
        holds.given(match(condition, pattern::m_LogicalAnd())).add(TRAIT_BOTH_HOLD);
        for (const llvm::Value *part : {left, right})
            if (std::fabs(holds.share) > LEAST_SHARE)
                noteCondition(part, holds.scaled(0.5));
    } else if (!isa<llvm::FCmpInst>(condition)) {
        holds.add(TRAIT_FLAG_SET);
    }
}

/* Counting all the ways into the end of a huge switch, once for each, would take quadratic time. */
constexpr unsigned MOST_JOINING = 64;

unsigned waysInto(const BasicBlock &block)
{
    unsigned count = 0;
    for (auto way = llvm::pred_begin(&block); way != llvm::pred_end(&block) && count < MOST_JOINING;
         ++way)
        count++;
    return count;
}

void noteJoin(const BasicBlock &from, const BasicBlock &join, Way way)
{
    unsigned joining = waysInto(join);
    bool givesConstant = false;
    bool givesNegative = false;
    for (const llvm::PHINode &merge : join.phis()) {
        if (joining == MOST_JOINING)
            break;
        const llvm::Value *given = merge.getIncomingValueForBlock(&from);
        const auto *number = dyn_cast<ConstantInt>(given);
        givesConstant |= isa<llvm::Constant>(given);
        givesNegative |= number && number->isNegative() && number->getBitWidth() > 1;
    }
    way.add(TRAIT_JOINS);
    way.add(TRAIT_LOG_JOINING, std::log(joining));
    way.add(TRAIT_GIVES_CONSTANT, givesConstant);
    way.add(TRAIT_GIVES_NEGATIVE, givesNegative);
}

void noteContents(const BasicBlock &block, const llvm::Value *compared, Way way)
{
    unsigned size = 0;
    unsigned operations = 0;
    uint64_t found = 0; /* a bit for each trait */
    auto note = [&](BranchTrait trait, bool has) { found |= uint64_t{has} << trait; };
    for (const llvm::Instruction &instruction : block) {
        size++;
        operations += isa<llvm::BinaryOperator>(instruction);
        note(TRAIT_LOADS, isa<llvm::LoadInst>(instruction));
        note(TRAIT_USES_COMPARED, llvm::is_contained(instruction.operand_values(), compared));
        if (const auto *store = dyn_cast<llvm::StoreInst>(&instruction)) {
            note(TRAIT_STORES, true);
            note(TRAIT_STORES_CONSTANT, isa<llvm::Constant>(store->getValueOperand()));
        }
        const auto *call = dyn_cast<llvm::CallBase>(&instruction);
        const llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
        if (callee && !callee->isIntrinsic())
            note(callee->isDeclaration() ? TRAIT_CALLS_OUTSIDE : TRAIT_CALLS_INSIDE, true);
    }
    for (; found; found &= found - 1)
        way.add(static_cast<BranchTrait>(llvm::countr_zero(found)));
    way.add(TRAIT_LOG_SIZE, std::log(size));
    way.add(TRAIT_LOG_ARITHMETIC, std::log(1 + operations));
}

void noteWay(const BasicBlock &from, const BasicBlock &to, const llvm::Value *condition, Way way)
{
    if (!to.getSinglePredecessor())
        return noteJoin(from, to, way);
    const auto *compare = dyn_cast<llvm::CmpInst>(condition);
    noteContents(to, compare ? compare->getOperand(0) : nullptr, way);
    way.add(TRAIT_BRANCHES_AGAIN, to.getTerminator()->getNumSuccessors() > 1);
    if (const BasicBlock *next = to.getSingleSuccessor()) {
        way.add(TRAIT_REJOINS_OTHER_WAY, llvm::is_contained(llvm::successors(&from), next));
        way.add(TRAIT_LOG_JOINING_NEXT, std::log(waysInto(*next)));
    }
}

/* It looks through a block that only splits the edge. */
const BasicBlock *destinationOf(const MachineBasicBlock *to, const BasicBlock *from)
{
    bool splits = (!to->getBasicBlock() || to->getBasicBlock() == from) && to->succ_size() == 1 &&
                  to->pred_size() == 1;
    return (splits ? *to->succ_begin() : to)->getBasicBlock();
}

/* Instruction selection may give the parts of a compound condition a branch each. */
const llvm::Value *partDecidedBy(const MachineBasicBlock &block, const llvm::Value *condition,
                                 bool isLast)
{
    const llvm::Value *left = nullptr;
    const llvm::Value *right = nullptr;
    auto compound = pattern::m_LogicalOp(pattern::m_Value(left), pattern::m_Value(right));
    while (!isLast && match(condition, compound) && left != condition)
        condition = left;
    bool followsPart =
        block.pred_size() == 1 && (*block.pred_begin())->getBasicBlock() == block.getBasicBlock();
    return isLast && followsPart && match(condition, compound) ? right : condition;
}

void noteBranch(const MachineBasicBlock &block, const MachineBasicBlock &first,
                const MachineBasicBlock &second, BranchClues &clues)
{
    const BasicBlock *source = block.getBasicBlock();
    const auto *branch =
        source ? llvm::dyn_cast_or_null<llvm::BranchInst>(source->getTerminator()) : nullptr;
    if (!branch || !branch->isConditional())
        return;
    const BasicBlock *ways[] = {destinationOf(&first, source), destinationOf(&second, source)};
    bool isSwapped = ways[0] == branch->getSuccessor(1) || ways[1] == branch->getSuccessor(0);
    bool endsIfTrue = ways[isSwapped] == branch->getSuccessor(0);
    bool endsIfFalse = ways[!isSwapped] == branch->getSuccessor(1);
    if (!endsIfTrue && !endsIfFalse)
        return;
    clues.are_known = true;
    Way holds = Way{&clues, 1}.given(!isSwapped);
    if (endsIfTrue != endsIfFalse)
        holds.add(endsIfTrue ? TRAIT_FIRST_OF_EITHER : TRAIT_FIRST_OF_BOTH);
    const llvm::Value *condition =
        partDecidedBy(block, branch->getCondition(), endsIfTrue && endsIfFalse);
    noteCondition(condition, holds);
    noteWay(*source, *branch->getSuccessor(0), condition, holds);
    noteWay(*source, *branch->getSuccessor(1), condition, holds.given(false));
}

} // namespace

const BranchClues *findBranchClues(const Reading &reading, Arena *arena)
{
    const Function &function = reading.function;
    auto *clues = arena_zeros(arena, BranchClues, function.blocks.count);
    MachineBasicBlock *const *blocks = reading.blocks.items;
    for (uint32_t b = 0; b < function.blocks.count; b++) {
        const Edge *edges = function.edges.items + function.blocks.items[b].first_successor;
        bool isCut = b + 1 < function.blocks.count && blocks[b + 1] == blocks[b];
        if (function.blocks.items[b].successor_count == 2 && !isCut)
            noteBranch(*blocks[b], *blocks[edges[0].to], *blocks[edges[1].to], clues[b]);
    }
    return clues;
}

} // namespace ralab
