#include "llvm/audit/listing.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace ralab::audit
{

using namespace llvm;

bool isOneOf(StringRef name, std::initializer_list<StringRef> patterns)
{
    return any_of(patterns, [&](StringRef pattern) {
        return pattern.consume_back("*") ? name.starts_with(pattern) : name == pattern;
    });
}

namespace
{

bool isRegister(const MachineOperand &operand)
{
    return operand.isReg() && operand.getReg();
}

RegisterOperand listOperand(const MachineOperand &operand, const BitVector &reserved)
{
    const MachineInstr &instruction = *operand.getParent();
    const MachineRegisterInfo &registers = instruction.getMF()->getRegInfo();
    const TargetRegisterInfo *info = registers.getTargetRegisterInfo();
    const TargetInstrInfo *opcodes = instruction.getMF()->getSubtarget().getInstrInfo();
    unsigned index = operand.getOperandNo();
    RegisterOperand listed{};
    listed.reg = operand.getReg();
    listed.subIndex = operand.getSubReg();
    listed.isDef = operand.isDef();
    listed.isUndef = operand.isUndef();
    listed.isImplicit = operand.isImplicit();
    listed.isEarlyClobber = operand.isEarlyClobber();
    listed.tiedTo = -1;
    if (operand.isTied())
        listed.tiedTo = static_cast<int>(std::count_if(
            instruction.operands_begin(),
            instruction.operands_begin() + instruction.findTiedOperandIdx(index), isRegister));
    listed.allowed = instruction.getRegClassConstraint(index, opcodes, info);
    if (listed.reg.isVirtual()) {
        listed.cls = registers.getRegClass(listed.reg);
        /* Instruction selection breaks a few descriptions itself, as for 32-bit Power. */
        if (listed.allowed && !listed.subIndex &&
            !info->getCommonSubClass(listed.cls, listed.allowed))
            listed.allowed = nullptr;
        return listed;
    }
    listed.isReserved = reserved[listed.reg.id()];
    listed.isAmbient = info->isConstantPhysReg(listed.reg) ||
                       (operand.isUse() && opcodes->isIgnorableUse(operand));
    return listed;
}

bool copiesOperands(const MachineInstr &instruction, const Statement &statement)
{
    ArrayRef operands = statement.operands;
    if (operands.size() < 2 || !operands[0].isDef ||
        any_of(operands, [](const auto &own) { return own.isReserved && !own.isImplicit; }))
        return false;
    if (instruction.isCopyLike() || instruction.isKill())
        return true;
    if (isOneOf(statement.name, {"OR", "OR8", "XXLOR", "VOR"}))
        return operands[1].reg == operands[2].reg && operands[1].subIndex == operands[2].subIndex;
    /* Priming changes how Power holds an accumulator, and not what it holds. */
    return isOneOf(statement.name, {"BUILD_UACC", "KILL_PAIR", "XXMTACC", "XXMFACC",
                                    "FORM_TRANSPOSED_REG_TUPLE_*"});
}

SmallVector<unsigned, 1> partsOf(const MachineInstr &copy, StringRef name)
{
    if (copy.isSubregToReg())
        return {static_cast<unsigned>(copy.getOperand(3).getImm())};
    if (!name.starts_with("FORM_"))
        return {0};
    const TargetRegisterInfo &info = *copy.getMF()->getSubtarget().getRegisterInfo();
    SmallVector<unsigned, 1> parts;
    for (unsigned index = 1; parts.size() + 1 < copy.getNumExplicitOperands(); index++)
        if (info.getSubRegIndexName(index) == "zsub" + std::to_string(parts.size()))
            parts.push_back(index);
    return parts;
}

Kind kindOf(const MachineInstr &instruction, const Statement &statement)
{
    if (instruction.isImplicitDef() || instruction.getOpcode() == TargetOpcode::INIT_UNDEF)
        return Kind::Undefine;
    if (copiesOperands(instruction, statement))
        return Kind::Copy;
    if (instruction.isKill() && instruction.all_defs().empty())
        return Kind::Marker;
    if (instruction.isUnconditionalBranch() && statement.operands.empty())
        return Kind::Jump;
    return instruction.isBranch() && instruction.isTerminator() ? Kind::Branch : Kind::Other;
}

bool hasEffects(const MachineInstr &instruction)
{
    return instruction.mayStore() || instruction.isCall() || instruction.isTerminator() ||
           instruction.isPosition() || instruction.isInlineAsm() || instruction.isBundled() ||
           instruction.hasUnmodeledSideEffects() || instruction.mayRaiseFPException() ||
           instruction.getPreInstrSymbol() || instruction.getPostInstrSymbol() ||
           (instruction.hasOrderedMemoryRef() && !instruction.isDereferenceableInvariantLoad());
}

/* Whether the result follows from the operands alone. The descriptions of the instructions that
 * read special registers, such as Power's time base, do not all list them. */
bool dependsOnlyOnOperands(const MachineInstr &instruction, StringRef name)
{
    if (instruction.isNotDuplicable() || instruction.isConvergent() ||
        (instruction.mayLoad() && !instruction.isDereferenceableInvariantLoad()))
        return false;
    return instruction.getDesc().isRematerializable() ||
           !isOneOf(name, {"MF*", "DARN", "MRS*", "CSRR*", "S_GET*", "S_MEM*"});
}

/* How often the whole register is read, itself or through copies, while it has one definition. */
unsigned countReads(const MachineRegisterInfo &registers, Register reg)
{
    unsigned reads = 0;
    for (SmallVector<Register> pending{reg}; !pending.empty();) {
        Register next = pending.pop_back_val();
        if (!registers.hasOneDef(next))
            continue;
        for (const MachineOperand &use : registers.use_nodbg_operands(next)) {
            const MachineInstr &reader = *use.getParent();
            if (use.isUndef() || use.getSubReg() || reader.isMetaInstruction())
                continue;
            if (!reader.isCopyLike() || reader.getOperand(0).getReg().isPhysical())
                reads++;
            else if (reader.isFullCopy())
                pending.push_back(reader.getOperand(0).getReg());
        }
    }
    return reads;
}

/* x86 has two spellings of some constants. */
void unifyConstant(const MachineInstr &instruction, Statement &statement)
{
    std::optional<int64_t> constant = StringSwitch<std::optional<int64_t>>(statement.name)
                                          .Case("MOV32r0", 0)
                                          .Case("MOV32r1", 1)
                                          .Case("MOV32r_1", -1)
                                          .Default(std::nullopt);
    if (statement.name == "MOV32ri" && instruction.getOperand(1).isImm())
        constant = instruction.getOperand(1).getImm();
    if (constant)
        statement.shape = hash_combine(StringRef("MOV32ri"), *constant);
}

/* The block's last label ends the range that the unwinder knows, which may begin in an earlier
 * block. Calls to the compiler's own helpers may stand there too, and do not throw. */
SmallVector<Statement *> findThrowingCalls(std::vector<Passage> &blocks,
                                           const MachineBasicBlock &last)
{
    SmallVector<Statement *> calls, helpers;
    auto isLabel = std::mem_fn(&MachineInstr::isEHLabel);
    bool isLabelled = count_if(last, isLabel) > (last.isEHPad() && !last.isEHFuncletEntry());
    unsigned labelsLeft = isLabelled ? 2 : 1;
    for (const MachineBasicBlock *block = &last; block && labelsLeft;
         block = isLabelled ? block->getPrevNode() : nullptr)
        for (Statement &statement : reverse(blocks[block->getNumber()].statements)) {
            const MachineInstr &instruction = *statement.source;
            if (instruction.isEHLabel() && !--labelsLeft)
                break;
            bool isHelper = instruction.isCall() &&
                            any_of(instruction.operands(), std::mem_fn(&MachineOperand::isSymbol));
            if (labelsLeft == 1 && (instruction.isCall() || instruction.isInlineAsm()))
                (isHelper ? helpers : calls).push_back(&statement);
        }
    return calls.empty() ? helpers : calls;
}

bool namesBlock(const MachineInstr &instruction, const MachineBasicBlock &block)
{
    return any_of(instruction.operands(), [&](const MachineOperand &operand) {
        return operand.isMBB() && operand.getMBB() == &block;
    });
}

void listEdges(std::vector<Passage> &blocks, const MachineBasicBlock &from)
{
    Passage &block = blocks[from.getNumber()];
    for (const MachineBasicBlock *to : from.successors()) {
        SmallVector<Statement *> early;
        if (to->isEHPad())
            early = findThrowingCalls(blocks, from);
        bool isBranchedTo = false;
        for (Statement &statement : block.statements) {
            const MachineInstr &instruction = *statement.source;
            if (statement.kind == Kind::Jump || statement.kind == Kind::Branch)
                isBranchedTo |= namesBlock(instruction, *to);
            else if ((instruction.isInlineAsm() || instruction.isCall()) &&
                     namesBlock(instruction, *to))
                early.push_back(&statement);
        }
        for (Statement *statement : early)
            statement->exits.push_back(to->getNumber());
        if (early.empty() || isBranchedTo)
            block.successors.push_back(to->getNumber());
    }
    /* Assembly may jump to the block that it would fall into anyway. */
    if (const MachineBasicBlock *next = from.getNextNode();
        block.successors.empty() && next && from.isSuccessor(next) && !next->isEHPad())
        block.successors.push_back(next->getNumber());
}

} // namespace

Statement listStatement(const MachineInstr &instruction, const BitVector &reserved)
{
    const MachineFunction &function = *instruction.getMF();
    Statement statement{};
    statement.source = &instruction;
    statement.name = function.getSubtarget().getInstrInfo()->getName(instruction.getOpcode());
    statement.descriptor = &instruction.getDesc();
    statement.shape = instruction.getOpcode();
    for (const MachineOperand &operand : instruction.operands())
        if (isRegister(operand))
            statement.operands.push_back(listOperand(operand, reserved));
        else if (operand.isRegMask())
            statement.mask = operand.getRegMask();
        else if (!operand.isMBB() && !operand.isReg())
            statement.shape = hash_combine(statement.shape, operand);
    unifyConstant(instruction, statement);
    statement.kind = kindOf(instruction, statement);
    if (statement.kind == Kind::Copy)
        statement.parts = partsOf(instruction, statement.name);
    statement.isRemovable =
        !hasEffects(instruction) && none_of(statement.operands, [](const RegisterOperand &own) {
            return own.isDef && own.isReserved && !own.isAmbient;
        });
    statement.isRepeatable =
        statement.isRemovable && dependsOnlyOnOperands(instruction, statement.name);
    if (instruction.isImplicitDef())
        if (const RegisterOperand &result = statement.operands[0]; result.cls && !result.subIndex)
            statement.isFrozen = countReads(function.getRegInfo(), result.reg) > 1;
    return statement;
}

Listing::Listing(const MachineFunction &function, Identify identify, const Listing *earlier)
    : blocks(function.getNumBlockIDs()),
      reserved(earlier ? earlier->reserved
                       : function.getSubtarget().getRegisterInfo()->getReservedRegs(function)),
      entry(function.front().getNumber()),
      firstFreeObject(function.getFrameInfo().getObjectIndexEnd())
{
    bool freezes = any_of(instructions(function.getFunction()), IsaPred<FreezeInst>);
    for (const MachineBasicBlock &source : function) {
        Passage &block = blocks[source.getNumber()];
        block.source = &source;
        block.statements.reserve(source.size());
        for (const MachineInstr &instruction : source.instrs()) {
            if (instruction.isDebugOrPseudoInstr() || instruction.isBundle())
                continue;
            block.statements.push_back(listStatement(instruction, reserved));
            block.statements.back().identity = identify(instruction);
            block.statements.back().isFrozen &= freezes;
            if (!earlier)
                append_range(block.statements.back().written, instruction.operands());
        }
        listEdges(blocks, source);
        if (source.isEntryBlock() || source.isEHPad())
            for (const auto &liveIn : source.liveins_dbg())
                block.arrivals.push_back(liveIn.PhysReg);
    }
}

} // namespace ralab::audit
