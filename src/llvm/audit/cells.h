/* Cuts registers into cells, the smallest pieces that an instruction can name or a call can keep.
 *
 * A register unit has one cell for each width at which it can be named: two for w0 and x0, and six
 * for b0 to z0. Reading takes only the cells that are named. Writing changes all of the unit's.
 * A general register of x86 has four, of which a write of 8 or 16 bits changes only those named. */
#pragma once

#include <llvm/CodeGen/MachineOperand.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>

#include <map>
#include <unordered_map>

namespace ralab::audit
{

using Cell = uint32_t;
using CellList = llvm::SmallVector<Cell, 8>;

/* In an order that is the same for all registers of one build, so that a copy goes by position. */
struct Footprint {
    CellList named, written;
};

class Cells
{
  public:
    explicit Cells(const llvm::TargetRegisterInfo &registerInfo);

    const Footprint &ofRegister(llvm::MCRegister reg);
    /* Numbered from 0 within a virtual register of the class. */
    const Footprint &ofPart(const llvm::TargetRegisterClass &cls, unsigned subIndex);
    bool isPreserved(Cell cell, const uint32_t *mask);

    const llvm::TargetRegisterInfo &info;

  private:
    struct View {
        llvm::MCRegister reg;
        unsigned depth; /* how many of the unit's cells it names */
    };

    llvm::ArrayRef<View> viewsOf(llvm::MCRegUnit unit);
    llvm::MCRegister generalRegisterOf(llvm::MCRegister reg) const;
    Footprint ofGeneralPart(llvm::MCRegister reg, llvm::MCRegister whole) const;
    bool isWider(llvm::MCRegister outer, llvm::MCRegister inner) const;

    const llvm::TargetRegisterClass *generalRegisters = nullptr; /* x86's */
    std::unordered_map<unsigned, std::vector<View>> views;
    std::unordered_map<unsigned, Footprint> registers;
    std::map<std::pair<unsigned, unsigned>, Footprint> parts;
};

} // namespace ralab::audit
