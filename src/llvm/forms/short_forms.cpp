#include "llvm/forms/short_forms.h"

#include <llvm/ADT/StringSwitch.h>

namespace ralab
{

enum class ShortKind : uint8_t {
    None,
    Add,
    AddImmediate,
    ShiftLeft,
    Unary, /* also with any immediate */
    AndImmediate,
    Subtract,
    Commutative,
    Branch,
    Byte,
    Half,
    Word,
    Double,
};

ShortKind shortKindOf(StringRef opcode, bool hasZcb)
{
    using Switch = llvm::StringSwitch<ShortKind>;
    ShortKind added =
        Switch(opcode)
            .Cases({"LBU", "SB"}, ShortKind::Byte)
            .Cases({"LH", "LHU", "SH"}, ShortKind::Half)
            .Cases({"SEXT_B", "SEXT_H", "ZEXT_H_RV32", "ZEXT_H_RV64"}, ShortKind::Unary)
            .Case("MUL", ShortKind::Commutative)
            .Default(ShortKind::None);
    return Switch(opcode)
        .Case("ADD", ShortKind::Add)
        .Cases({"ADDI", "ADDIW"}, ShortKind::AddImmediate)
        .Case("SLLI", ShortKind::ShiftLeft)
        .Cases({"SRLI", "SRAI"}, ShortKind::Unary)
        .Case("ANDI", ShortKind::AndImmediate)
        .Cases({"SUB", "SUBW"}, ShortKind::Subtract)
        .Cases({"AND", "OR", "XOR", "ADDW"}, ShortKind::Commutative)
        .Cases({"BEQ", "BNE"}, ShortKind::Branch)
        .Cases({"LW", "SW"}, ShortKind::Word)
        .Cases({"LD", "SD", "FLD", "FSD"}, ShortKind::Double)
        .Default(hasZcb ? added : ShortKind::None);
}

namespace
{

bool hasImmediate(const MachineInstr &instruction, int64_t least, int64_t most, int64_t step = 1)
{
    const MachineOperand &operand = instruction.getOperand(2);
    return operand.isImm() && operand.getImm() >= least && operand.getImm() <= most &&
           operand.getImm() % step == 0;
}

ShortForm access(const MachineInstr &instruction, int64_t size, int64_t offsets)
{
    return hasImmediate(instruction, 0, size * (offsets - 1), size) ? ShortForm{0b11, 0}
                                                                    : ShortForm{};
}

} // namespace

ShortForm shortFormOf(const MachineInstr &instruction, ShortKind kind)
{
    auto isVirtual = [&](unsigned n) {
        return instruction.getOperand(n).isReg() && instruction.getOperand(n).getReg().isVirtual();
    };
    if (kind == ShortKind::Branch)
        return isVirtual(0) && !isVirtual(1) ? ShortForm{0b1, 0} : ShortForm{};
    if (!isVirtual(0) || !isVirtual(1))
        return {};
    switch (kind) {
    case ShortKind::Add:
        return {0, 0b110};
    case ShortKind::AddImmediate:
        return hasImmediate(instruction, -32, 31) ? ShortForm{0, 0b10} : ShortForm{};
    case ShortKind::ShiftLeft:
        return {0, 0b10};
    case ShortKind::AndImmediate:
        return hasImmediate(instruction, -32, 31) ? ShortForm{0b11, 0b10} : ShortForm{};
    case ShortKind::Unary:
        return {0b11, 0b10};
    case ShortKind::Subtract:
        return isVirtual(2) ? ShortForm{0b111, 0b10} : ShortForm{};
    case ShortKind::Commutative:
        return isVirtual(2) ? ShortForm{0b111, 0b110} : ShortForm{};
    case ShortKind::Byte:
        return access(instruction, 1, 4);
    case ShortKind::Half:
        return access(instruction, 2, 2);
    case ShortKind::Word:
        return access(instruction, 4, 32);
    case ShortKind::Double:
        return access(instruction, 8, 32);
    default:
        return {};
    }
}

} // namespace ralab
