/* Lists the live lanes at the start of each block, as LLVM's later passes require. */
#include "llvm/applier.h"

namespace ralab
{
namespace
{

template <typename Visit> void forEachLane(const uint64_t *lanes, uint32_t words, Visit visit)
{
    for (uint32_t w = 0; w < words; w++)
        for (uint64_t rest = lanes[w]; rest; rest &= rest - 1)
            visit(static_cast<LaneId>(64 * w + llvm::countr_zero(rest)));
}

} // namespace

/* As wide as any operand of its file in this function: too wide is safe, and too narrow is not. */
MCRegister Applier::liveInRegister(LaneId lane) const
{
    return machine.llvmRegister(narrowed(machine.laneRegister(lane)));
}

void Applier::listLiveIns(MachineBasicBlock &block, const uint64_t *lanes) const
{
    std::vector<MachineBasicBlock::RegisterMaskPair> listed;
    size_t count = block.getLiveIns().size();
    for (uint32_t w = 0; w < flow.words; w++)
        count += llvm::popcount(lanes[w]);
    /* The block takes this room in exchange for its old list. */
    listed.reserve(count + count / 2);
    block.clearLiveIns(listed);
    for (const auto &liveIn : listed) {
        RegId reg = machine.registerOf(liveIn.PhysReg);
        if (block.isEHPad() || reg == NO_REG || !isAllocatable(reading, reg))
            block.addLiveIn(liveIn);
    }
    forEachLane(lanes, flow.words, [&](LaneId lane) {
        block.addLiveIn(liveInRegister(lane));
        if (!machine.architecture.files[target.lane_file[lane]].listsPairs || lane % 2 ||
            !bits_has(lanes, lane + 1))
            return;
        if (RegId pair = target_register_at(&target, lane, 2, 0); pair != NO_REG)
            block.addLiveIn(machine.llvmRegister(pair));
    });
    if (block.isEHPad())
        block.sortUniqueLiveIns();
}

void Applier::removeResults(uint32_t instruction, LaneSet &lanes) const
{
    const Instruction &own = function.instructions.items[instruction];
    for (uint32_t o = own.first_operand;
         own.kind == INSTRUCTION_ORDINARY && !allocation.erased[instruction] &&
         o < own.first_operand + own.operand_count;
         o++)
        if (const Operand &operand = function.operands.items[o];
            operand.flags & OPERAND_DEF && allocation_slot(&allocation, o) == NONE)
            for (LaneId lane :
                 lanesOf(&target,
                         operand.flags & OPERAND_PHYSICAL ? operand.reg : allocation.registers[o]))
                lane_set_remove(&lanes, lane);
    for (const UndefinedLane &undefined : ArrayRef(flow.undefined.items, flow.undefined.count))
        if (undefined.after == instruction)
            lane_set_remove(&lanes, undefined.lane);
}

/* LLVM takes every edge to leave from the end of a block. Where one leaves from a call, the rest of
 * the block may reuse a register that the landing pad needs, and what filled it would seem dead. */
void Applier::keepLiveUntilExit(uint32_t index) const
{
    const Block &block = function.blocks.items[index];
    /* Other edges from within a block are bypasses, which have markers of their own. */
    if (block.successor_count == 1 ||
        (reading.bypasses.count &&
         !reading.instructions.items[block.first_instruction + block.instruction_count - 1]
              ->isInlineAsm()))
        return;
    LaneSet needed{};
    for (const Edge &edge :
         ArrayRef(function.edges.items + block.first_successor, block.successor_count))
        for (uint32_t w = 0; edge.to != index + 1 && w < flow.words; w++)
            needed.words[w] |= lane_flow_at_block(&flow, edge.to)[w];
    uint32_t last = block.first_instruction + block.instruction_count - 1;
    removeResults(last, needed);
    forEachLane(needed.words, flow.words, [&](LaneId lane) {
        reading.instructions.items[last]->addOperand(
            source, MachineOperand::CreateReg(liveInRegister(lane), false, true));
    });
}

void Applier::listAllLiveIns()
{
    for (uint32_t b = 1; b < function.blocks.count; b++) {
        const Block &block = function.blocks.items[b];
        const uint64_t *onEdge = block.predecessor_count == 1
                                     ? flow.edge_sets[block_incoming(&function, &block, 0)]
                                     : nullptr;
        if (reading.blocks.items[b] == reading.blocks.items[b - 1])
            keepLiveUntilExit(b - 1);
        else
            listLiveIns(*reading.blocks.items[b], onEdge ? onEdge : lane_flow_at_block(&flow, b));
    }
}

} // namespace ralab
