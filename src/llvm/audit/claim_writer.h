/* Numbers the cells that one function uses, and writes steps on them. */
#pragma once

#include "llvm/audit/cells.h"
#include "llvm/audit/listing.h"
#include "llvm/audit/proof.h"

#include <llvm/ADT/DenseSet.h>

namespace ralab::audit
{

class ClaimWriter
{
  public:
    /* The last block is the entry. */
    ClaimWriter(Cells &known, size_t blockCount) : cells(known)
    {
        claims.blocks.resize(blockCount);
        claims.entry = blockCount - 1;
    }

    CellList newCells(size_t count);
    CellList temporaries(size_t count); /* the same ones each time */
    /* A slot has other cells for each size of access, so that a reload must match its spill. */
    CellList cellsOfSlot(int object, size_t count);
    /* Then it has one list, of which each access takes the first cells. */
    void allowNarrowReads(int object)
    {
        narrowlyRead.insert(object);
    }
    Footprint footprintOf(llvm::MCRegister reg);
    Footprint footprintOf(const RegisterOperand &operand, unsigned innerIndex = 0);

    void startBlock(size_t number)
    {
        current = number;
    }

    void emit(Action action, uint32_t a = NOWHERE, uint32_t b = NOWHERE)
    {
        claims.blocks[current].push_back({action, a, b, origin});
    }

    /* All at once. A source of NOWHERE is undefined. */
    void copy(Action action, const CellList &to, const CellList &from);
    void forget(const CellList &locations);
    void clobber(const uint32_t *mask);
    void clobberSlots(llvm::ArrayRef<int> objects);

    /* No mask clobbers the `spared` registers. */
    const Claims &finish(llvm::ArrayRef<llvm::MCRegister> spared);

    uint32_t origin = 0; /* of the next steps */

  private:
    Cells &cells;
    Claims claims;
    size_t current = 0;
    llvm::DenseMap<Cell, Cell> physical;
    llvm::DenseMap<llvm::Register, Cell> firstOfVirtual;
    std::map<int, std::map<size_t, CellList>> slots;
    llvm::DenseSet<int> narrowlyRead;
    CellList spare;
    llvm::DenseMap<const uint32_t *, uint32_t> maskLists;
    std::vector<std::pair<uint32_t, llvm::SmallVector<int, 1>>> slotLists;
};

} // namespace ralab::audit
