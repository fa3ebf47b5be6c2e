/* Cuts the register files down, but leaves room for the operands of every instruction. */
#include "constraints/what_if.h"

static void add_native(const Target *target, LaneSet *set, LaneId lane)
{
    const RegisterFile *file = &target->files[target->lane_file[lane]];
    uint32_t first = lane - (uint32_t)(lane - file->first_lane) % file->lanes_per_native;
    for (uint32_t i = 0; i < file->lanes_per_native; i++)
        lane_set_add(set, first + i);
}

static void add_register(const Target *target, LaneSet *set, RegId reg)
{
    for (uint32_t i = 0; i < target->registers[reg].lane_count; i++)
        add_native(target, set, target->registers[reg].lanes[i]);
}

static uint32_t lanes_within(const Register *reg, const LaneSet *set)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < reg->lane_count; i++)
        count += lane_set_has(set, reg->lanes[i]);
    return count;
}

static void keep_preferred(const Function *function, uint32_t count, LaneSet *kept)
{
    const Target *target = function->target;
    for (const RegisterFile *file = target->files; file < target->files + target->file_count;
         file++) {
        uint32_t natives = 0;
        for (uint32_t i = 0; i < file->lane_count && natives < count; i++) {
            LaneId lane = file->order[i];
            if (lane_set_has(&function->reserved, lane) || lane_set_has(kept, lane))
                continue;
            add_native(target, kept, lane);
            natives++;
        }
    }
}

/* The member outside `taken` that has the most lanes in `kept`, or NO_REG. */
static RegId best_kept_member(const Target *target, const RegisterClass *cls, const LaneSet *taken,
                              const LaneSet *kept)
{
    RegId best = NO_REG;
    uint32_t best_lanes = 0;
    for (uint32_t m = 0; m < cls->member_count && best_lanes < cls->lane_count; m++) {
        const Register *reg = &target->registers[cls->members[m]];
        uint32_t lanes = lanes_within(reg, kept);
        if ((best == NO_REG || lanes > best_lanes) && !lanes_within(reg, taken)) {
            best = cls->members[m];
            best_lanes = lanes;
        }
    }
    return best;
}

/* Gives each operand a register of its own, and keeps those. */
static void keep_room_for(const Function *function, const Instruction *instruction, LaneSet *kept)
{
    const Target *target = function->target;
    const Operand *operands = instruction_operands(function, instruction);
    LaneSet taken = function->reserved;
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        if (operands[o].flags & OPERAND_PHYSICAL)
            add_register(target, &taken, (RegId)operands[o].reg);
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        bool shares = operands[o].tied != NOT_TIED && !(operands[o].flags & OPERAND_DEF);
        if (shares || operands[o].flags & OPERAND_PHYSICAL)
            continue;
        RegId reg = best_kept_member(target, &target->classes[operands[o].cls], &taken, kept);
        if (reg != NO_REG) {
            add_register(target, &taken, reg);
            add_register(target, kept, reg);
        }
    }
}

void function_limit_registers(Function *function, uint32_t count)
{
    LaneSet kept = {0};
    keep_preferred(function, count, &kept);
    for (uint32_t o = 0; o < function->operands.count; o++)
        if (function->operands.items[o].flags & OPERAND_PHYSICAL)
            add_register(function->target, &kept, (RegId)function->operands.items[o].reg);
    for (uint32_t i = 0; i < function->instructions.count; i++)
        if (function->instructions.items[i].kind == INSTRUCTION_ORDINARY)
            keep_room_for(function, &function->instructions.items[i], &kept);
    for (uint32_t lane = 0; lane < function->target->lane_count; lane++)
        if (!lane_set_has(&kept, lane))
            lane_set_add(&function->reserved, lane);
}
