/* Where an instruction is turned into another of its forms.
 *
 * LLVM's hooks want an instruction in a function, and may add registers and stack objects to that.
 * So they run on a copy in a function of its own, and a trial leaves no trace. The real change is
 * made there too, so that it goes as its trial did. */
#pragma once

#include "llvm/bridge.h"

namespace ralab::forms
{

/* One step from an instruction toward another form. `a` and `b` are positions of its operands. */
struct Change {
    enum Kind : uint8_t {
        Commute,  /* `a` and `b` */
        Untie,    /* to the opcode with three addresses */
        Exchange, /* to `opcode`, with `a` and `b` swapped */
        Fold, /* `a`, what is tied to it, and `b` unless 0, are a slot for a register of `cls` */
    } kind;
    uint8_t a = 0, b = 0;
    unsigned opcode = 0;
    const TargetRegisterClass *cls = nullptr;
};

class Workshop
{
  public:
    explicit Workshop(MachineFunction &real);

    /* Of an instruction of the real function, or of the workshop. */
    MachineInstr &copy(const MachineInstr &instruction);
    /* Uses up the copy. Null if LLVM refuses. */
    MachineInstr *change(MachineInstr &copy, const Change &how);
    /* Gives an instruction of the real function the opcode and operands of a changed copy. It keeps
     * its address, and all that LLVM knows by that. `object` is the slot of a fold. */
    void transplant(const MachineInstr &changed, MachineInstr &original, int object);
    void clear();

    const TargetInstrInfo &instructionInfo;
    const TargetRegisterInfo &registerInfo;

  private:
    MachineInstr *commute(MachineInstr &copy, const Change &how) const; /* commuting.cpp */
    MachineInstr *untie(MachineInstr &copy);                            /* three_address.cpp */
    MachineInstr *exchange(MachineInstr &copy, const Change &how);      /* siblings.cpp */
    MachineInstr *fold(MachineInstr &copy, const Change &how);          /* folding.cpp */
    MachineInstr &start(unsigned opcode);

    MachineFunction &source;
    MachineFunction function;
    MachineBasicBlock *block;
    int slot;
    SmallVector<llvm::Register, 8> realRegisters; /* by the workshop's virtual register */
};

} // namespace ralab::forms
