/* One phase of a machine function as ralab's Function, with the way back to LLVM's objects. */
#pragma once

#include "llvm/machine.h"

extern "C" {
#include "llvm/bypasses.h"
}

namespace llvm
{
class MachineBlockFrequencyInfo;
}

namespace ralab
{

namespace forms
{
struct Variant;
}

/* An operand of LLVM's whose register follows from that of an operand of the model: a tied use that
 * is undefined, a part of an implicit operand, or a repeat. */
struct Follower {
    uint32_t operand;
    unsigned subIndex; /* within that operand's register; 0 for all of it */
    MachineOperand *machineOperand;
};

/* A write to a part of a lane, as to al in eax. In the model it writes the whole lane, and is tied
 * to a use of what the lane held. */
struct PartialWrite {
    uint32_t instruction, operand;
};

/* A DBG_VALUE or DBG_PHI, which the model leaves out. */
struct DebugValue {
    MachineInstr *machineInstruction;
    uint32_t block, before; /* the next instruction, which may lie past the block */
};

struct Reading {
    Function function;
    Machine *machine;
    FileMask files;
    /* By instruction; null for the live-ins. A bundle is one instruction. */
    VEC(MachineInstr *) instructions;
    /* By operand; null for a live-in, and for a lane of a register that is modelled only in part.
     */
    VEC(MachineOperand *) operands;
    /* By block. A machine block is cut after each of its early exits, and where threads that
     * skipped the body of a waterfall loop come back. */
    VEC(MachineBasicBlock *) blocks;
    Bypasses bypasses; /* they cut machine blocks too; sorted by their starts */
    VEC(llvm::Register) virtuals;
    uint32_t *virtualNumbers; /* by LLVM's index; NONE for those that do not appear */
    VEC(Follower) followers;  /* in the order of the instructions */
    /* Physical operands on this phase's lanes that have no operand of their own in the model. */
    VEC(MachineOperand *) shadowed;
    VEC(PartialWrite) partialWrites;
    VEC(const forms::Variant *) variants; /* by form */
    /* By instruction, where an operand may be in memory as it is written. Null if there is none. */
    const forms::Variant **writtenVariants;
    VEC(DebugValue) debugValues;
    VEC(const uint32_t *) masks; /* LLVM's, by the function's clobber */
    IndexVec callsReturningTwice;
    LaneSet reservedByLlvm; /* the function's, before any limit on registers */
    /* What its exclusive sections need beyond any such limit; 0 without them. */
    unsigned exclusiveRegisters;
    /* Why it could not be read, if so. Only the function's name, phase and target are then valid.
     */
    const char *refusal;
    bool needsHalves; /* it must be read again, for the variant of the target that has them */
};

/* Form 0 has one only if an operand may be in memory. */
inline const forms::Variant &variantOf(const Reading &reading, uint32_t index, uint32_t form)
{
    uint32_t first = reading.function.instructions.items[index].first_form;
    return *(form ? reading.variants.items[first + form - 1] : reading.writtenVariants[index]);
}

/* Whether this phase may hand out all of the register. */
inline bool isAllocatable(const Reading &reading, RegId reg)
{
    const Target *target = reading.function.target;
    return reading.files >> target->registers[reg].file & 1 &&
           llvm::none_of(lanesOf(target, reg), [&](LaneId lane) {
               return lane_set_has(&reading.function.reserved, lane);
           });
}

struct ReadOptions {
    FileMask files;
    const char *phase;
    /* Whether to list instructions that have nothing to do with these files. */
    bool allInstructions;
    bool named;     /* blocks and virtual registers get LLVM's numbers as names */
    bool isForLlvm; /* whose allocators treat every undefined value alike */
    /* Whether priming or de-priming twice is a violation. C's builtins lead to it, so a compiler
     * must take it as LLVM does. */
    bool strictConversions = false;
    bool bypasses = true;   /* for a GPU's threads that are off; LLVM's allocators know of none */
    unsigned registers = 0; /* the limit that will be set, if any */
};

/* Reads a function without changing it. Its reserved registers must be frozen. The result lives in
 * `arena`. False with a `refusal`, or with `needsHalves`. */
bool readFunction(MachineFunction &source, const llvm::MachineBlockFrequencyInfo &frequencies,
                  Machine &machine, const ReadOptions &options, Arena *arena, Reading &reading);

/* LLVM's name, or one made from its number if it has none. */
std::string nameOf(const MachineFunction &function);

/* So x86 gets its base pointer back after __builtin_longjmp. No slot can be reached before. */
inline bool restoresFrame(const MachineInstr &instruction)
{
    return instruction.getFlag(MachineInstr::FrameSetup) && instruction.mayLoad() &&
           instruction.getParent()->isMachineBlockAddressTaken();
}

/* Whether edits for the only edge out of `block` can go before its terminators. */
bool endsInPlainJump(const MachineBasicBlock &block);

} // namespace ralab
