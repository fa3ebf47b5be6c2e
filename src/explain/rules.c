/* A move either brings a value to where its reader needs it, or gets it out of the way of the next
 * thing in its register. The rules look at both ends, from the hardest constraint to the softest,
 * and the first that fits names the cause. Memory traffic is due to a call or to pressure. */
#include "explain/rules.h"

#include <stdarg.h>
#include <stdio.h>

typedef bool Rule(const Journey *journey, Cause *cause);

bool blame(const Journey *journey, Cause *cause, CauseKind kind, uint32_t instruction,
           const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cause->kind = kind;
    cause->instruction = instruction;
    cause->text = arena_string(journey->arena, text, strlen(text));
    return true;
}

static const char *opcode_at(const Journey *journey, uint32_t instruction)
{
    return journey_instruction(journey, instruction)->opcode;
}

static const char *name_of(const Journey *journey, uint32_t operand)
{
    return operand_name(journey->facts->function, operand, journey->facts->arena);
}

static bool has_flag(const Journey *journey, Touch touch, OperandFlag flag)
{
    return touch.operand != NONE && journey_operand(journey, touch.operand)->flags & flag;
}

static bool holds_lane(const Journey *journey, uint32_t operand, LaneId lane)
{
    RegId id = journey->allocation->registers[operand];
    const Register *registers = journey->facts->function->target->registers;
    for (uint32_t i = 0; id != NO_REG && i < registers[id].lane_count; i++)
        if (registers[id].lanes[i] == lane)
            return true;
    return false;
}

static bool carries(const Journey *journey, ValueId value)
{
    return value != NONE && (value == journey->read || value == journey->written);
}

static bool ties_live_value(const Journey *journey, Touch touch)
{
    if (touch.operand == NONE || journey_operand(journey, touch.operand)->tied == NOT_TIED)
        return false;
    uint32_t use = touch.operand;
    if (has_flag(journey, touch, OPERAND_DEF))
        use = journey_instruction(journey, touch.instruction)->first_operand +
              journey_operand(journey, touch.operand)->tied;
    ValueId value = facts_value(journey->facts, use, touch.lane);
    return carries(journey, value) && facts_outlives(journey->facts, value, touch.instruction);
}

static bool rule_tie(const Journey *journey, Cause *cause)
{
    bool at_reader = journey->reader.direct && ties_live_value(journey, journey->reader);
    Touch tied = at_reader ? journey->reader : journey->successor;
    return ties_live_value(journey, tied) &&
           blame(journey, cause, CAUSE_TIE, tied.instruction,
                 "%s overwrites its tied source %s, which is still needed",
                 opcode_at(journey, tied.instruction), journey->name);
}

static bool is_filled_later(const Journey *journey, LaneId lane)
{
    const Allocation *allocation = journey->allocation;
    const Register *registers = journey->facts->function->target->registers;
    for (const Edit *edit = journey->edit;
         edit < allocation->edits.items + allocation->edits.count &&
         edit->place <= journey->reader.instruction;
         edit++)
        for (uint32_t i = 0;
             edit->to != NO_REG && edit->kind < EDIT_PRIME && i < registers[edit->to].lane_count;
             i++)
            if (registers[edit->to].lanes[i] == lane)
                return true;
    return false;
}

/* The first lane to receive the value is no repeat: it has some other cause. */
static bool rule_repeated_lane(const Journey *journey, Cause *cause)
{
    const Facts *facts = journey->facts;
    Touch reader = journey->reader;
    RegId reg = journey->allocation->registers[reader.operand];
    if (reg == NO_REG || facts->liveness.values[journey->read].primed)
        return false;
    const Register *tuple = &facts->function->target->registers[reg];
    for (uint32_t lane = 0; reader.direct && lane < tuple->lane_count; lane++)
        if (lane != reader.lane && facts_value(facts, reader.operand, lane) == journey->read &&
            !is_filled_later(journey, tuple->lanes[lane]))
            return blame(journey, cause, CAUSE_REPEATED_LANE, reader.instruction,
                         "%s needs %s in lanes %u and %u of %s",
                         opcode_at(journey, reader.instruction), journey->name, lane, reader.lane,
                         name_of(journey, reader.operand));
    return false;
}

/* Whether an operand of the instruction with exactly these of the two flags is on `lane`. */
static bool has_operand_on(const Journey *journey, uint32_t index, uint8_t flags, LaneId lane)
{
    const Instruction *instruction = journey_instruction(journey, index);
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t o = instruction->first_operand + n;
        uint8_t own = journey_operand(journey, o)->flags & (OPERAND_DEF | OPERAND_EARLY_CLOBBER);
        if (own == flags && holds_lane(journey, o, lane))
            return true;
    }
    return false;
}

static bool rule_early_clobber(const Journey *journey, Cause *cause)
{
    uint32_t reader = journey->reader.instruction;
    uint32_t writer = journey->writer.instruction;
    if (has_operand_on(journey, reader, OPERAND_DEF | OPERAND_EARLY_CLOBBER, journey->from) &&
        !facts_outlives(journey->facts, journey->read, reader))
        return blame(journey, cause, CAUSE_EARLY_CLOBBER, reader,
                     "the result of %s takes the register of %s, and may not overlap it",
                     opcode_at(journey, reader), journey->name);
    return has_flag(journey, journey->writer, OPERAND_EARLY_CLOBBER) &&
           has_operand_on(journey, writer, 0, journey->to) &&
           blame(journey, cause, CAUSE_EARLY_CLOBBER, writer,
                 "%s is wanted in the register of a source of %s, which it may not overlap",
                 journey->name, opcode_at(journey, writer));
}

static bool is_interface(const Function *function, const Facts *facts, uint32_t index)
{
    const Instruction *instruction = &function->instructions.items[index];
    const Block *block =
        &function->blocks.items[facts->liveness.steps[facts->step_of[index]].block];
    bool returns =
        !block->successor_count && index + 1 == block->first_instruction + block->instruction_count;
    return returns || instruction->clobber != NO_CLOBBER ||
           instruction->flags & INSTRUCTION_LIVE_INS;
}

static bool blame_fixed(const Journey *journey, Cause *cause, Touch fixed, const char *relation)
{
    if (!has_flag(journey, fixed, OPERAND_PHYSICAL))
        return false;
    bool abi = is_interface(journey->facts->function, journey->facts, fixed.instruction);
    bool arrives = journey_instruction(journey, fixed.instruction)->flags & INSTRUCTION_LIVE_INS;
    const char *reg = name_of(journey, fixed.operand);
    if (arrives)
        return blame(journey, cause, CAUSE_ABI, fixed.instruction, "the value arrives in %s", reg);
    return blame(journey, cause, abi ? CAUSE_ABI : CAUSE_FIXED_REGISTER, fixed.instruction,
                 "%s %s %s%s", opcode_at(journey, fixed.instruction),
                 has_flag(journey, fixed, OPERAND_DEF) ? "writes" : "reads", reg, relation);
}

static bool rule_fixed_reader(const Journey *journey, Cause *cause)
{
    return journey->reader.direct && blame_fixed(journey, cause, journey->reader, "");
}

static bool rule_fixed_successor(const Journey *journey, Cause *cause)
{
    Touch next = journey->successor;
    bool displaces = next.operand != NONE && next.instruction != journey->writer.instruction &&
                     (facts_outlives(journey->facts, journey->read, next.instruction) ||
                      next.instruction == journey->reader.instruction);
    return displaces && blame_fixed(journey, cause, next, ", so the value there must leave");
}

static bool rule_fixed_writer(const Journey *journey, Cause *cause)
{
    return journey->writer.direct && blame_fixed(journey, cause, journey->writer, "");
}

static bool survives(const Journey *journey, uint32_t call, LaneId lane)
{
    const Facts *facts = journey->facts;
    const Clobber *clobber =
        &facts->function->clobbers.items[journey_instruction(journey, call)->clobber];
    return lane == NO_LANE || clobber->keeps[lane] >= facts->liveness.values[journey->read].width;
}

static uint32_t crossed_call(const Journey *journey)
{
    uint32_t step = facts_hardship(journey->facts, journey->read)->call;
    if (step == NONE && journey->written != NONE)
        step = facts_hardship(journey->facts, journey->written)->call;
    return step == NONE ? NONE : journey->facts->liveness.steps[step].instruction;
}

static bool rule_call(const Journey *journey, Cause *cause)
{
    uint32_t call = crossed_call(journey);
    if (call == NONE ||
        (journey->edit->kind == EDIT_MOVE &&
         survives(journey, call, journey->from) == survives(journey, call, journey->to)))
        return false;
    return blame(journey, cause, CAUSE_CALL, call, "%s is live across the call %s", journey->name,
                 opcode_at(journey, call));
}

static bool is_tuple(const Journey *journey, Touch touch)
{
    const Target *target = journey->facts->function->target;
    FileId file = journey->facts->liveness.values[journey->read].file;
    return touch.operand != NONE && journey_operand(journey, touch.operand)->lane_count >
                                        target->files[file].lanes_per_native;
}

static bool blame_tuple(const Journey *journey, Cause *cause, Touch touch)
{
    return is_tuple(journey, touch) &&
           blame(journey, cause, CAUSE_TUPLE_PLACEMENT, touch.instruction,
                 "%s %s it as lane %u of the tuple %s", opcode_at(journey, touch.instruction),
                 has_flag(journey, touch, OPERAND_DEF) ? "writes" : "reads", touch.lane,
                 name_of(journey, touch.operand));
}

static bool rule_tuple_reader(const Journey *journey, Cause *cause)
{
    bool same_tuple = journey->read != journey->written && is_tuple(journey, journey->writer) &&
                      journey->writer.lane == journey->reader.lane;
    return !same_tuple && blame_tuple(journey, cause, journey->reader);
}

static bool rule_merge(const Journey *journey, Cause *cause)
{
    const Liveness *liveness = &journey->facts->liveness;
    const Value *value = &liveness->values[journey->read];
    return value->operand == NONE && journey->written != journey->read &&
           blame(journey, cause, CAUSE_MERGE, NONE,
                 "%s joins other values in block %u, which expects them all in one register",
                 journey->name, liveness->steps[value->step].block);
}

static bool rule_tuple_elsewhere(const Journey *journey, Cause *cause)
{
    Touch next = journey->successor;
    if (is_tuple(journey, next) && facts_outlives(journey->facts, journey->read, next.instruction))
        return blame(journey, cause, CAUSE_TUPLE_PLACEMENT, next.instruction,
                     "%s makes way for the tuple %s of %s", journey->name,
                     name_of(journey, next.operand), opcode_at(journey, next.instruction));
    return blame_tuple(journey, cause, journey->writer);
}

static bool blame_pressure(const Journey *journey, Cause *cause, const char *conjunction)
{
    const Hardship *hardship = facts_hardship(journey->facts, journey->read);
    return blame(journey, cause, CAUSE_PRESSURE,
                 journey->facts->liveness.steps[hardship->peak_step].instruction,
                 "%s gives up its register %s %u lanes are live at once, in a file of %u",
                 journey->name, conjunction, hardship->peak_lanes,
                 facts_room(journey->facts, journey->read));
}

static bool rule_overflow(const Journey *journey, Cause *cause)
{
    return facts_hardship(journey->facts, journey->read)->peak_lanes >
               facts_room(journey->facts, journey->read) &&
           blame_pressure(journey, cause, "because");
}

/* With registers to spare, it still counts as pressure once half of its class is taken. */
static bool rule_displaced(const Journey *journey, Cause *cause)
{
    uint32_t next = journey->successor.instruction;
    bool displaced = journey->edit->kind == EDIT_SPILL || journey->edit->kind == EDIT_RELOAD ||
                     (next != NONE && facts_outlives(journey->facts, journey->read, next));
    Facts *facts = journey->facts;
    uint32_t room = facts_room(facts, journey->read);
    if (!has_flag(journey, journey->reader, OPERAND_PHYSICAL))
        room = facts_class_size(facts, journey->reader.operand);
    bool crowded = 2 * facts_hardship(facts, journey->read)->peak_lanes >= room;
    return displaced && crowded && blame_pressure(journey, cause, "although at most");
}

void rules_apply(const Journey *journey, Cause *cause)
{
    static Rule *const FOR_MOVES[] = {rule_tie,
                                      rule_repeated_lane,
                                      rule_early_clobber,
                                      rule_disjoint_classes,
                                      rule_fixed_reader,
                                      rule_call,
                                      rule_fixed_successor,
                                      rule_tuple_reader,
                                      rule_merge,
                                      rule_tuple_elsewhere,
                                      rule_fixed_writer,
                                      rule_displaced,
                                      NULL};
    static Rule *const FOR_REMATS[] = {rule_repeated_lane, rule_tie,  rule_fixed_reader,
                                       rule_overflow,      rule_call, rule_tuple_reader,
                                       rule_merge,         NULL};
    static Rule *const FOR_MEMORY[] = {rule_overflow,      rule_call,      rule_tie,
                                       rule_repeated_lane, rule_displaced, NULL};
    uint8_t kind = journey->edit->kind;
    Rule *const *rule = kind == EDIT_REMAT ? FOR_REMATS : FOR_MEMORY;
    for (rule = kind == EDIT_MOVE ? FOR_MOVES : rule; *rule; rule++)
        if ((*rule)(journey, cause))
            return;
    blame(journey, cause, CAUSE_CHOICE, NONE, "no constraint keeps %s from staying where it was",
          journey->name);
}
