#include "gen/witness.h"

Witness witness_start(const Function *function, Random *random, Arena *arena)
{
    uint32_t lane_count = function->target->lane_count;
    Witness witness = {.function = function,
                       .random = random,
                       .loaded_in = arena_zeros(arena, uint32_t, lane_count),
                       .defined_in = arena_zeros(arena, uint32_t, lane_count),
                       .read_by = arena_zeros(arena, uint32_t, lane_count)};
    witness_advance(&witness, ALL_FILES);
    return witness;
}

void witness_add_virtual(Witness *witness, ClassId cls, Arena *arena)
{
    vec_push(arena, &witness->first_pin, witness->pins.count);
    for (uint32_t k = 0; k < witness->function->target->classes[cls].lane_count; k++)
        vec_push(arena, &witness->pins, (Pin){0});
}

void witness_advance(Witness *witness, FileMask editable)
{
    witness->instruction++;
    witness->defining &= (FileMask)~editable;
    for (uint32_t f = 0; f < MAX_FILES; f++)
        if (editable >> f & 1)
            witness->run_of_file[f] = ++witness->run_count;
}

static uint32_t run_of(const Witness *witness, LaneId lane)
{
    return witness->run_of_file[witness->function->target->lane_file[lane]];
}

static bool is_defined(const Witness *witness, LaneId lane)
{
    return witness->defined_in[lane] == run_of(witness, lane);
}

static bool is_writable(const Witness *witness, LaneId lane)
{
    return !lane_set_has(&witness->function->reserved, lane) && !is_defined(witness, lane);
}

static Pin *pins_of(const Witness *witness, const Operand *operand)
{
    return witness->pins.items + witness->first_pin.items[operand->reg] + operand->first_lane;
}

static bool can_read(const Witness *witness, const Operand *use, const Register *reg)
{
    const Pin *pins = pins_of(witness, use);
    uint32_t run = witness->run_of_file[reg->file];
    for (uint32_t k = 0; k < reg->lane_count; k++) {
        LaneId lane = reg->lanes[k];
        bool pinned = pins[k].run == run && !(use->flags & OPERAND_UNDEF);
        if (pinned ? pins[k].lane != lane
                   : !is_writable(witness, lane) || witness->loaded_in[lane] == run)
            return false;
    }
    return true;
}

RegId witness_use(Witness *witness, const Operand *use)
{
    const Target *target = witness->function->target;
    const RegisterClass *cls = &target->classes[use->cls];
    uint32_t start = random_below(witness->random, cls->member_count);
    for (uint32_t m = 0; m < cls->member_count; m++) {
        RegId id = cls->members[(start + m) % cls->member_count];
        const Register *reg = &target->registers[id];
        if (!can_read(witness, use, reg))
            continue;
        for (uint32_t k = 0; k < reg->lane_count; k++) {
            witness->loaded_in[reg->lanes[k]] = witness->run_of_file[reg->file];
            witness->read_by[reg->lanes[k]] = witness->instruction;
        }
        return id;
    }
    return NO_REG;
}

bool witness_define_in(Witness *witness, RegId id)
{
    const Register *reg = &witness->function->target->registers[id];
    for (uint32_t k = 0; k < reg->lane_count; k++)
        if (!is_writable(witness, reg->lanes[k]))
            return false;
    for (uint32_t k = 0; k < reg->lane_count; k++)
        witness->defined_in[reg->lanes[k]] = witness->run_of_file[reg->file];
    witness->defining |= (FileMask)(1U << reg->file);
    return true;
}

static bool is_being_read(const Witness *witness, const Register *reg)
{
    for (uint32_t k = 0; k < reg->lane_count; k++)
        if (witness->read_by[reg->lanes[k]] == witness->instruction)
            return true;
    return false;
}

RegId witness_define(Witness *witness, ClassId id, bool early_clobber)
{
    const Target *target = witness->function->target;
    const RegisterClass *cls = &target->classes[id];
    uint32_t start = random_below(witness->random, cls->member_count);
    for (uint32_t m = 0; m < cls->member_count; m++) {
        RegId reg = cls->members[(start + m) % cls->member_count];
        if (!(early_clobber && is_being_read(witness, &target->registers[reg])) &&
            witness_define_in(witness, reg))
            return reg;
    }
    return NO_REG;
}

void witness_pin(Witness *witness, const Operand *definition, RegId id)
{
    const Register *reg = &witness->function->target->registers[id];
    for (uint32_t k = 0; k < reg->lane_count; k++)
        pins_of(witness, definition)[k] = (Pin){reg->lanes[k], witness->run_of_file[reg->file]};
}

void witness_rename(Witness *witness, const Operand *operands, uint32_t count)
{
    Pin pins[MAX_REGISTER_LANES];
    memset(pins, 0, operands[0].lane_count * sizeof *pins);
    for (const Operand *use = operands + 1; use < operands + count; use++)
        memcpy(pins + use->into_lane, pins_of(witness, use), use->lane_count * sizeof *pins);
    memcpy(pins_of(witness, operands), pins, operands[0].lane_count * sizeof *pins);
}

bool witness_allows_clobber(const Witness *witness, const Clobber *clobber)
{
    for (LaneId lane = 0; witness->defining && lane < witness->function->target->lane_count; lane++)
        if (clobber->keeps[lane] != KEEPS_ALL && is_defined(witness, lane))
            return false;
    return true;
}

void witness_clobber(Witness *witness, const Clobber *clobber)
{
    for (LaneId lane = 0; lane < witness->function->target->lane_count; lane++)
        if (clobber->keeps[lane] != KEEPS_ALL)
            witness->loaded_in[lane] = run_of(witness, lane);
}

bool class_is_usable(const Function *function, ClassId id)
{
    const RegisterClass *cls = &function->target->classes[id];
    for (uint32_t m = 0; m < cls->member_count; m++) {
        const Register *reg = &function->target->registers[cls->members[m]];
        uint32_t k = 0;
        while (k < reg->lane_count && !lane_set_has(&function->reserved, reg->lanes[k]))
            k++;
        if (k == reg->lane_count)
            return true;
    }
    return false;
}
