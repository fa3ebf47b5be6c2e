#include "llvm/whole_wave.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/SlotIndexes.h>

namespace ralab
{
namespace
{

/* One for each 32 spilled SGPRs is enough for either size of wave. */
size_t countRegistersWanted(const llvm::MachineFrameInfo &frame)
{
    constexpr size_t BYTES_IN_A_REGISTER = 32 * sizeof(uint32_t);
    size_t bytes = 0;
    for (int object = 0; object < frame.getObjectIndexEnd(); object++)
        if (frame.isSpillSlotObjectIndex(object))
            bytes += frame.getObjectSize(object);
    return llvm::divideCeil(bytes, BYTES_IN_A_REGISTER);
}

void reserve(MachineRegisterInfo &registers, MCRegister reg)
{
    if (registers.isReserved(reg))
        return;
    registers.reserveReg(reg, registers.getTargetRegisterInfo());
    for (MachineOperand &operand : registers.reg_operands(reg))
        operand.setIsRenamable(false);
}

} // namespace

void steerWholeWaveRegisters(MachineFunction &function, const Reading &reading,
                             const Analyses &analyses)
{
    const Machine &machine = *reading.machine;
    const RegisterFile &file = machine.target.files[llvm::Log2_32(machine.threadFiles)];
    ArrayRef masks(reading.masks.items, reading.masks.count);
    size_t wanted = countRegistersWanted(function.getFrameInfo());
    SmallVector<MCRegister> overwritten;
    for (LaneId lane = std::min<LaneId>(machine.secondBank, file.first_lane + file.lane_count);
         wanted && lane-- > file.first_lane;) {
        MCRegister reg = machine.llvmRegister(machine.laneRegister(lane));
        if (function.getRegInfo().isReserved(reg))
            continue;
        if (llvm::any_of(masks, [&](const uint32_t *mask) {
                return MachineOperand::clobbersPhysReg(mask, reg);
            }))
            overwritten.push_back(reg);
        else
            wanted--;
    }
    if (wanted)
        return;

    MachineBasicBlock &entry = function.front();
    for (MCRegister reg : overwritten) {
        if (function.getRegInfo().isPhysRegUsed(reg, true))
            continue;
        MachineInstr *mark = BuildMI(
            entry, entry.begin(), llvm::DebugLoc(),
            function.getSubtarget().getInstrInfo()->get(llvm::TargetOpcode::IMPLICIT_DEF), reg);
        if (analyses.indexes)
            analyses.indexes->insertMachineInstrInMaps(*mark);
        if (analyses.intervals)
            analyses.intervals->removeAllRegUnitsForPhysReg(reg);
    }
}

void revealActiveThreadMasks(MachineFunction &function, Machine &machine)
{
    MachineRegisterInfo &registers = function.getRegInfo();
    for (const MachineInstr &write : registers.def_instructions(machine.execMask[1]))
        if (machine.opcode(write.getOpcode()).execRole == ExecRole::EnterStrictMode &&
            write.getOperand(0).getReg().isVirtual())
            for (MachineOperand &use : registers.use_nodbg_operands(write.getOperand(0).getReg()))
                use.setIsUndef(false);
}

bool startsWholeWaveCopy(const MachineInstr &write, Machine &machine)
{
    auto roleOf = [&](const MachineInstr &of) { return machine.opcode(of.getOpcode()).execRole; };
    if ((roleOf(write) != ExecRole::SaveAndOrMask && roleOf(write) != ExecRole::MoveMask) ||
        !write.getOperand(1).isImm())
        return false;
    /* The copy has gone if it was onto itself. */
    const MachineInstr *restore = write.getNextNode();
    if (restore && (restore->isCopy() || restore->isKill()))
        restore = restore->getNextNode();
    return restore && roleOf(*restore) == ExecRole::MoveMask && !restore->isCopy() &&
           restore->getOperand(1).isReg() && restore->getOperand(0).getReg().isPhysical() &&
           machine.isExecMask(restore->getOperand(0).getReg());
}

void reserveWholeWaveCopies(MachineFunction &function, Machine &machine)
{
    MachineRegisterInfo &registers = function.getRegInfo();
    for (MCRegister mask : machine.execMask)
        for (const MachineInstr &write : registers.def_instructions(mask))
            if (startsWholeWaveCopy(write, machine) && write.getNextNode()->isCopy())
                for (const MachineOperand &operand : write.getNextNode()->explicit_operands())
                    if (operand.getReg().isPhysical())
                        reserve(registers, operand.getReg());
}

} // namespace ralab
