#include "explain/facts.h"

static void add_lanes(LaneSet *set, const Register *reg)
{
    for (uint32_t lane = 0; lane < reg->lane_count; lane++)
        lane_set_add(set, reg->lanes[lane]);
}

static void gather_classes(Facts *facts)
{
    const Target *target = facts->function->target;
    facts->class_lanes = arena_zeros(facts->arena, LaneSet, target->class_count);
    for (uint32_t c = 0; c < target->class_count; c++)
        for (uint32_t m = 0; m < target->classes[c].member_count; m++)
            add_lanes(&facts->class_lanes[c], &target->registers[target->classes[c].members[m]]);
}

static uint32_t lanes_in(const LaneSet *set)
{
    uint32_t count = 0;
    for (uint32_t word = 0; word < LANE_SET_WORDS; word++)
        count += (uint32_t)__builtin_popcountll(set->words[word]);
    return count;
}

uint32_t facts_class_size(const Facts *facts, uint32_t operand)
{
    return lanes_in(&facts->class_lanes[facts->function->operands.items[operand].cls]);
}

static void gather_operands(Facts *facts)
{
    const Function *function = facts->function;
    facts->instruction_of = arena_array(facts->arena, uint32_t, function->operands.count);
    facts->strictest_operand = arena_nones(facts->arena, uint32_t, function->virtuals.count);
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        for (uint32_t n = 0; n < instruction->operand_count; n++) {
            uint32_t o = instruction->first_operand + n;
            const Operand *operand = &function->operands.items[o];
            facts->instruction_of[o] = i;
            if (instruction->kind != INSTRUCTION_ORDINARY || operand->flags & OPERAND_PHYSICAL)
                continue;
            uint32_t *strictest = &facts->strictest_operand[operand->reg];
            if (*strictest == NONE ||
                facts_class_size(facts, o) < facts_class_size(facts, *strictest))
                *strictest = o;
        }
    }
}

static void gather_pressure(Facts *facts)
{
    const Liveness *liveness = &facts->liveness;
    uint32_t points = 2 * liveness->step_count;
    FileId files = facts->function->target->file_count;
    for (FileId f = 0; f < files; f++)
        facts->live_lanes[f] = arena_zeros(facts->arena, int32_t, points + 1);
    for (uint32_t i = 0; i < liveness->first_interval[liveness->value_count]; i++) {
        const Interval *interval = &liveness->intervals[i];
        const Value *value = &liveness->values[interval->value];
        facts->live_lanes[value->file][interval->from] += value->lane_count;
        facts->live_lanes[value->file][interval->to] -= value->lane_count;
    }
    for (FileId f = 0; f < files; f++)
        for (Point point = 1; point < points; point++)
            facts->live_lanes[f][point] += facts->live_lanes[f][point - 1];
}

void facts_gather(Facts *facts, const Function *function, Arena *arena)
{
    *facts = (Facts){
        .function = function,
        .liveness = liveness_build(function, LANES_APART, arena),
        .arena = arena,
        .step_of = arena_nones(arena, uint32_t, function->instructions.count),
    };
    for (uint32_t s = 0; s < facts->liveness.step_count; s++)
        if (facts->liveness.steps[s].instruction != NONE)
            facts->step_of[facts->liveness.steps[s].instruction] = s;
    facts->hardships = arena_zeros(arena, Hardship, facts->liveness.value_count);
    gather_classes(facts);
    gather_operands(facts);
    gather_pressure(facts);
}

ValueId facts_value(const Facts *facts, uint32_t operand, uint32_t lane)
{
    if (operand == NONE || facts->liveness.operand_lanes[operand] == NONE ||
        lane >= facts->function->operands.items[operand].lane_count)
        return NONE;
    return operand_values(&facts->liveness, operand)[lane];
}

bool facts_outlives(const Facts *facts, ValueId value, uint32_t instruction)
{
    uint32_t step = facts->step_of[instruction];
    return value != NONE && step != NONE &&
           liveness_interval_at(&facts->liveness, value, write_point(step)) != NONE;
}

static void meet_point(const Facts *facts, const Interval *interval, Point point, Hardship *worst)
{
    const Liveness *liveness = &facts->liveness;
    uint32_t step = point / 2;
    uint32_t live = (uint32_t)facts->live_lanes[liveness->values[interval->value].file][point];
    if (live > worst->peak_lanes) {
        worst->peak_lanes = live;
        worst->peak_step = step;
    }
    uint32_t instruction = liveness->steps[step].instruction;
    bool crosses = point == write_point(step) && point > interval->from;
    if (crosses && instruction != NONE &&
        facts->function->instructions.items[instruction].clobber != NO_CLOBBER &&
        (worst->call == NONE ||
         step_frequency(&facts->liveness, step) > step_frequency(&facts->liveness, worst->call)))
        worst->call = step;
}

const Hardship *facts_hardship(Facts *facts, ValueId value)
{
    const Liveness *liveness = &facts->liveness;
    Hardship *hardship = &facts->hardships[value];
    if (hardship->peak_lanes)
        return hardship;
    hardship->call = NONE;
    for (uint32_t i = liveness->first_interval[value]; i < liveness->first_interval[value + 1]; i++)
        for (Point point = liveness->intervals[i].from; point < liveness->intervals[i].to; point++)
            meet_point(facts, &liveness->intervals[i], point, hardship);
    return hardship;
}

LaneSet facts_accepted_lanes(const Facts *facts, uint32_t operand)
{
    const Operand *accepting = &facts->function->operands.items[operand];
    if (!(accepting->flags & OPERAND_PHYSICAL))
        return facts->class_lanes[accepting->cls];
    LaneSet lanes = {0};
    add_lanes(&lanes, &facts->function->target->registers[accepting->reg]);
    return lanes;
}

uint32_t facts_room(const Facts *facts, ValueId value)
{
    const Function *function = facts->function;
    const RegisterFile *file = &function->target->files[facts->liveness.values[value].file];
    uint32_t room = 0;
    for (uint32_t lane = 0; lane < file->lane_count; lane++)
        room += !lane_set_has(&function->reserved, file->first_lane + lane);
    return room;
}

const char *operand_name(const Function *function, uint32_t operand, Arena *arena)
{
    const Operand *named = &function->operands.items[operand];
    if (named->flags & OPERAND_PHYSICAL)
        return arena_printf(arena, "$%s", function->target->registers[named->reg].name);
    const char *name = function->virtuals.items[named->reg].name;
    return name ? arena_printf(arena, "%%%s", name) : arena_printf(arena, "%%%u", named->reg);
}
