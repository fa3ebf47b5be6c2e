/* Reads the blocks and edges of a function, and says where no edit may go. */
#include "llvm/frame_needs.h"
#include "llvm/reader.h"

#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/TargetFrameLowering.h>
#include <llvm/Target/TargetMachine.h>

namespace ralab
{
namespace
{

bool leadsTo(const Function &function, uint32_t from, uint32_t to)
{
    const Block &block = function.blocks.items[from];
    return llvm::any_of(
        ArrayRef(function.edges.items + block.first_successor, block.successor_count),
        [&](const Edge &edge) { return edge.to == to; });
}

bool canShrinkWrap(const MachineFunction &function)
{
    return function.getTarget().getOptLevel() != llvm::CodeGenOptLevel::None &&
           function.getSubtarget().getFrameLowering()->enableShrinkWrapping(function);
}

} // namespace

std::string nameOf(const MachineFunction &function)
{
    if (function.getName().empty())
        return "unnamed." + std::to_string(function.getFunctionNumber());
    return function.getName().str();
}

bool endsInPlainJump(const MachineBasicBlock &block)
{
    auto terminator = block.getFirstTerminator();
    return block.succ_size() == 1 &&
           (terminator == block.end() || terminator->isUnconditionalBranch());
}

Reader::Reader(MachineFunction &machineFunction, Machine &derived, const ReadOptions &chosen,
               Hazards known, Arena *owner, Reading &result)
    : source(machineFunction), registers(source.getRegInfo()),
      instructionInfo(*source.getSubtarget().getInstrInfo()),
      registerInfo(*source.getSubtarget().getRegisterInfo()), machine(derived),
      target(derived.target), options(chosen), arena(owner), reading(result),
      function(result.function), exec(source, machine, options, arena, reading), hazards(known)
{
    reading = {};
    reading.machine = &machine;
    reading.files = options.files;
    reading.virtualNumbers = arena_nones(arena, uint32_t, registers.getNumVirtRegs());
    function.name = arena_printf(arena, "%s", nameOf(source).c_str());
    function.phase = options.phase;
    function.target = &target;
    /* GlobalISel does not note it. */
    returnsTwice =
        source.exposesReturnsTwice() || (source.getProperties().hasSelected() &&
                                         source.getFunction().callsFunctionThatReturnsTwice());
    function.private_slots = returnsTwice;

    /* Nearly always enough, as instruction selection makes a register for each instruction. */
    uint32_t expected = registers.getNumVirtRegs() + 2 * source.size() + 16;
    vec_reserve(arena, &function.instructions, expected);
    vec_reserve(arena, &reading.instructions, expected);
    vec_reserve(arena, &function.operands, 2 * expected);
    vec_reserve(arena, &reading.operands, 2 * expected);
    vec_reserve(arena, &function.virtuals, expected);
    vec_reserve(arena, &reading.virtuals, expected);
    vec_reserve(arena, &function.blocks, source.size());
    vec_reserve(arena, &reading.blocks, source.size());
}

void Reader::readRegisterSets()
{
    for (LaneId lane = 0; lane < target.lane_count; lane++)
        if (registers.isReserved(machine.llvmRegister(machine.laneRegister(lane))) ||
            lane_set_has(&machine.withheld, lane))
            lane_set_add(&function.reserved, lane);
    if (options.allInstructions)
        function.short_registers = machine.shortRegisters;
    reading.reservedByLlvm = function.reserved;
    for (const llvm::MCPhysReg *saved = registers.getCalleeSavedRegs(); saved && *saved; saved++)
        if (RegId reg = machine.registerOf(*saved); reg != NO_REG)
            for (LaneId lane : lanesOf(&target, reg))
                lane_set_add(&function.callee_saved, lane);
}

void Reader::startBlock(MachineBasicBlock &block, double frequency)
{
    Block started{};
    started.first_instruction = function.instructions.count;
    started.frequency = frequency;
    vec_push(arena, &function.blocks, started);
    vec_push(arena, &reading.blocks, &block);
}

void Reader::readLiveIns(const MachineBasicBlock &block)
{
    pending.clear();
    physicalDefinitions = 0;
    for (const auto &liveIn : block.getLiveIns()) {
        MachineOperand definition = MachineOperand::CreateReg(liveIn.PhysReg, true);
        uint32_t shadowed = reading.shadowed.count;
        gatherPhysical(definition);
        reading.shadowed.count = shadowed;
    }
    for (Pending &operand : pending)
        operand.machineOperand = nullptr;
    Instruction &added = addInstruction(nullptr, "LIVE_INS", INSTRUCTION_ORDINARY);
    added.flags = INSTRUCTION_LIVE_INS;
    added.no_edit_before = ALL_FILES;
    if (block.isEHPad() || !canShrinkWrap(source))
        added.flags |= INSTRUCTION_NEEDS_FRAME;
    const uint32_t *mask = block.getBeginClobberMask(&registerInfo);
    if (!mask && block.isEHPad())
        mask = registerInfo.getCustomEHPadPreservedMask(source);
    if (mask)
        added.clobber = clobberIndex(mask);
    dropOverlappingDefinitions();
    addPendingOperands();
}

void Reader::readBlock(MachineBasicBlock &block, double frequency)
{
    firstBlocks[block.getNumber()] = function.blocks.count;
    startBlock(block, frequency);
    auto next = block.begin();
    for (; next != block.end() && next->isPHI(); ++next)
        readInstruction(*next, false);
    if (block.isEntryBlock() || block.isEHPad())
        readLiveIns(block);

    Waterfall waterfall = exec.waterfallAt(block);
    const MachineInstr *rejoin = waterfall.latch == &block ? &*block.getFirstTerminator() : nullptr;
    bool narrowed = false;
    /* Up to a landing pad's label, and after the first terminator. */
    bool sealed = block.isEHPad() && !block.isEHFuncletEntry();
    for (MachineInstr &instruction : llvm::make_range(next, block.end())) {
        if (instruction.isDebugOrPseudoInstr()) {
            if (instruction.isDebugValue() ||
                (instruction.isDebugPHI() && instruction.getOperand(0).isReg() &&
                 instruction.getOperand(0).getReg().isVirtual()))
                vec_push(arena, &reading.debugValues,
                         {&instruction, function.blocks.count - 1, function.instructions.count});
            continue;
        }
        if (&instruction == rejoin) {
            startBlock(block, frequency);
            sealed = true;
        }
        uint32_t index = function.instructions.count;
        bool isTerminator = instruction.isTerminator();
        bool exits = !earlyExits.targetsOf(instruction).empty();
        readInstruction(instruction, isTerminator || sealed || exits);
        if ((sealed || exclusive.holdsPlaceBefore(instruction) || restoresFrame(instruction)) &&
            index < function.instructions.count)
            function.instructions.items[index].no_edit_before = ALL_FILES;
        narrowed |= &instruction == waterfall.narrowing;
        sealed = isTerminator || narrowed;
        if (exits) {
            function.blocks.items[function.blocks.count - 1].no_edit_at_end = ALL_FILES;
            startBlock(block, frequency);
        }
    }
    if (sealed || exclusive.holdsEnd(block))
        function.blocks.items[function.blocks.count - 1].no_edit_at_end = ALL_FILES;
}

FileMask Reader::uneditableFiles(const MachineBasicBlock &from, const MachineBasicBlock &to)
{
    if (to.isEHPad() || earlyExits.leavesEarly(from, to) || exclusive.holdsEdge(from, to))
        return ALL_FILES;
    bool hasRoom = to.pred_size() == 1 || endsInPlainJump(from) || from.canSplitCriticalEdge(&to);
    return hasRoom ? 0 : ALL_FILES;
}

void Reader::addEdge(uint32_t from, const MachineBasicBlock &to, double frequency, FileMask noEdit)
{
    vec_push(arena, &function.edges, {from, firstBlocks[to.getNumber()], frequency, noEdit});
}

static double shareOf(const MachineBasicBlock &from, const MachineBasicBlock &to)
{
    auto edge = llvm::find(from.successors(), &to);
    return edge == from.succ_end()
               ? 0
               : static_cast<double>(from.getSuccProbability(edge).getNumerator()) /
                     llvm::BranchProbability::getDenominator();
}

/* For a block that its machine block goes on from: it ends in an early exit, or else where the
 * threads that skipped the body of a waterfall loop come back. */
void Reader::readEarlyEdges(uint32_t block)
{
    const Block &own = function.blocks.items[block];
    const MachineInstr *last =
        own.instruction_count
            ? reading.instructions.items[own.first_instruction + own.instruction_count - 1]
            : nullptr;
    const MachineBasicBlock &from = *reading.blocks.items[block];
    auto targets = last ? earlyExits.targetsOf(*last) : ArrayRef<const MachineBasicBlock *>();
    const MachineInstr *next = last ? last->getNextNode() : nullptr;
    bool isOpen = !targets.empty() && !(next && exclusive.holdsPlaceBefore(*next));
    vec_push(arena, &function.edges,
             {block, block + 1, own.frequency, isOpen ? FileMask{0} : FileMask{ALL_FILES}});
    for (const MachineBasicBlock *to : targets)
        addEdge(block, *to, own.frequency * shareOf(from, *to), ALL_FILES);
}

void Reader::readEdges(uint32_t block)
{
    const MachineBasicBlock &from = *reading.blocks.items[block];
    if (block + 1 < function.blocks.count && reading.blocks.items[block + 1] == &from)
        return readEarlyEdges(block);
    double frequency = function.blocks.items[block].frequency;
    const MachineBasicBlock *threadless = exec.threadlessSuccessor(from);
    for (auto next = from.succ_begin(); next != from.succ_end(); ++next) {
        const MachineBasicBlock &to = **next;
        if (std::find(from.succ_begin(), next, &to) != next || !earlyExits.leavesAtEnd(from, to))
            continue;
        double share = frequency * from.getSuccProbability(next).getNumerator() /
                       llvm::BranchProbability::getDenominator();
        bool isThreadless = *next == threadless;
        addEdge(block, to, share, isThreadless ? FileMask{ALL_FILES} : uneditableFiles(from, to));
        if (isThreadless)
            exec.noteThreadlessEdge();
    }
    if (const MachineBasicBlock *latch = exec.waterfallAt(from).latch; latch && latch != &from)
        vec_push(arena, &function.edges,
                 {block, firstBlocks[latch->getNumber()] + 1, 0, ALL_FILES});
}

/* A PHI's uses hold LLVM's block numbers until the edges are known. */
void Reader::resolvePhis()
{
    for (uint32_t b = 0; b < function.blocks.count; b++) {
        const Block &block = function.blocks.items[b];
        for (const Instruction &phi : ArrayRef(
                 function.instructions.items + block.first_instruction, block.instruction_count)) {
            for (uint32_t o = 1; phi.kind == INSTRUCTION_PHI && o < phi.operand_count; o++) {
                uint32_t &from = function.operands.items[phi.first_operand + o].from_block;
                from = firstBlocks[from];
                while (!leadsTo(function, from, b))
                    from++;
            }
        }
    }
}

void Reader::nameEverything()
{
    for (uint32_t b = 0; b < function.blocks.count; b++) {
        bool isRest = b && reading.blocks.items[b - 1] == reading.blocks.items[b];
        function.blocks.items[b].name = arena_printf(arena, isRest ? "llvm%d_rest" : "llvm%d",
                                                     reading.blocks.items[b]->getNumber());
    }
    for (uint32_t v = 0; v < function.virtuals.count; v++)
        function.virtuals.items[v].name =
            arena_printf(arena, "%u", reading.virtuals.items[v].virtRegIndex());
}

bool Reader::read(const llvm::MachineBlockFrequencyInfo &frequencies)
{
    if (!source.front().pred_empty())
        reading.refusal = "a branch leads to the entry block; put an empty block before it";
    if (const char *refusal = earlyExits.find(source, !source.getProperties().hasNoPHIs()))
        reading.refusal = refusal;
    readRegisterSets();
    if (hazards.hasExclusiveLoad) {
        exclusive = ExclusiveSections(source, machine);
        reading.exclusiveRegisters = exclusive.registersNamed;
    }
    firstBlocks = arena_array(arena, uint32_t, source.getNumBlockIDs());
    double entry = frequencies.getEntryFreq().getFrequency();
    for (MachineBasicBlock &block : source) {
        readBlock(block, frequencies.getBlockFreq(&block).getFrequency() / entry);
        if (reading.needsHalves || reading.refusal)
            return false;
    }
    for (uint32_t b = function.blocks.count, end = function.instructions.count; b--;) {
        Block &block = function.blocks.items[b];
        block.instruction_count = end - block.first_instruction;
        end = block.first_instruction;
    }
    for (uint32_t b = 0; b < function.blocks.count; b++)
        readEdges(b);
    function_link_blocks(&function, arena);

    if (!source.getProperties().hasNoPHIs())
        resolvePhis();
    if (canShrinkWrap(source) && (options.isForLlvm || !hasPrivateFrame(source)))
        markFrameNeeds(source, reading);
    readFrameSaves(source, reading);
    if (hasAccumulators)
        markPriming(reading, options.strictConversions);
    if (!exec.finish())
        return false;
    if (options.named)
        nameEverything();
    return true;
}

bool readFunction(MachineFunction &source, const llvm::MachineBlockFrequencyInfo &frequencies,
                  Machine &machine, const ReadOptions &options, Arena *arena, Reading &reading)
{
    /* Hazards are rare, so they are looked for on the way, at the price of a second reading. */
    Reader first(source, machine, options, {}, arena, reading);
    bool isRead = first.read(frequencies);
    if (!isRead || !first.met.any())
        return isRead;
    return Reader(source, machine, options, first.met, arena, reading).read(frequencies);
}

} // namespace ralab
