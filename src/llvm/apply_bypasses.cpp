/* LLVM's later passes know of no bypasses, so to them a register may look free where only the
 * threads that are off still need it. One of them would move a write of it to before those threads
 * go off, to make a swap of three moves. So a KILL, which emits nothing, reads such registers
 * there. */
#include "llvm/applier.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>

namespace ralab
{

LaneSet Applier::lanesMovedTo() const
{
    LaneSet moved{};
    for (const Edit &edit : ArrayRef(allocation.edits.items, allocation.edits.count))
        for (LaneId lane : edit.kind == EDIT_MOVE ? lanesOf(&target, edit.to) : ArrayRef<LaneId>())
            lane_set_add(&moved, lane);
    return moved;
}

void Applier::markBypasses() const
{
    LaneSet moved = lanesMovedTo();
    ArrayRef bypasses(reading.bypasses.items, reading.bypasses.count);
    while (!bypasses.empty()) {
        uint32_t from = bypasses.front().from_block;
        LaneSet carried{};
        for (; !bypasses.empty() && bypasses.front().from_block == from;
             bypasses = bypasses.drop_front())
            for (uint32_t w = 0; w < flow.words; w++)
                carried.words[w] |=
                    moved.words[w] & lane_flow_at_block(&flow, bypasses.front().to_block)[w];
        const Block &block = function.blocks.items[from];
        uint32_t last = block.first_instruction + block.instruction_count - 1;
        removeResults(last, carried);

        MachineInstr &next = *reading.instructions.items[last];
        MachineBasicBlock &parent = *next.getParent();
        /* Nothing is moved across a branch. */
        if (next.isTerminator() && parent.succ_size() > 1)
            continue;
        llvm::MachineInstrBuilder marker;
        for (LaneId lane = 0; lane < target.lane_count; lane++) {
            if (!lane_set_has(&carried, lane))
                continue;
            if (!marker)
                marker = BuildMI(parent,
                                 next.isTerminator() ? parent.getFirstTerminator()
                                                     : MachineBasicBlock::iterator(next),
                                 llvm::DebugLoc(), instructionInfo.get(llvm::TargetOpcode::KILL));
            marker.addReg(liveInRegister(lane), llvm::RegState::Implicit);
        }
    }
}

} // namespace ralab
