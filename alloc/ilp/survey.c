#include "alloc/ilp/survey.h"

#include "alloc/ilp/reach.h"
#include "constraints/cost.h"

static bool is_usable(const Function *function, const Operand *operand, const Register *reg)
{
    for (uint32_t k = 0; k < reg->lane_count && !(operand->flags & OPERAND_PHYSICAL); k++)
        if (lane_set_has(&function->reserved, reg->lanes[k]))
            return false;
    return true;
}

RegId candidate_on(const Function *function, const Operand *operand, const LaneId *lanes)
{
    const Target *target = function->target;
    if (operand->flags & OPERAND_PHYSICAL) {
        const LaneId *own = target->registers[operand->reg].lanes;
        return memcmp(own, lanes, operand->lane_count * sizeof *own) ? NO_REG : (RegId)operand->reg;
    }
    RegId reg = class_register_on(target, operand->cls, lanes);
    return reg != NO_REG && is_usable(function, operand, &target->registers[reg]) ? reg : NO_REG;
}

void candidate_lanes(const Function *function, const Operand *operand, uint32_t lane, LaneSet *set)
{
    const Target *target = function->target;
    for (uint32_t nth = 0; nth < candidate_count(target, operand); nth++) {
        const Register *reg = &target->registers[candidate_at(target, operand, nth)];
        if (is_usable(function, operand, reg))
            lane_set_add(set, reg->lanes[lane]);
    }
}

bool input_seek(const Liveness *liveness, Input *input)
{
    for (; input->operand < input->end; input->operand++, input->lane = 0) {
        const Operand *operand = &liveness->function->operands.items[input->operand];
        if (operand->flags & OPERAND_DEF || !operand_is_allocated(liveness, input->operand))
            continue;
        for (; input->lane < operand->lane_count; input->lane++)
            if ((input->value = operand_values(liveness, input->operand)[input->lane]) != NONE)
                return true;
    }
    return false;
}

static Lists list_block_intervals(const Liveness *liveness, Arena *arena)
{
    IndexVec blocks = {0};
    for (uint32_t i = 0; i < liveness->first_interval[liveness->value_count]; i++)
        vec_push(arena, &blocks, block_of_point(liveness, liveness->intervals[i].from));
    return lists_build(arena, liveness->function->blocks.count, blocks, NULL);
}

static uint32_t home_of(const Liveness *liveness, ValueId value)
{
    return liveness->steps[liveness->values[value].step].block;
}

static uint32_t argument_count(const Liveness *liveness, ValueId value)
{
    if (liveness->values[value].operand != NONE)
        return 0;
    return liveness->function->blocks.items[home_of(liveness, value)].predecessor_count;
}

static ValueId argument_of(const Liveness *liveness, ValueId merge, uint32_t nth)
{
    return liveness->arguments[liveness->values[merge].first_argument + nth];
}

enum {
    MOST_ASSUMPTIONS = 256
};

typedef struct {
    const Liveness *liveness;
    ValueId pairs[MOST_ASSUMPTIONS][2];
    uint32_t count;
} Sharing;

/* Whether on every path the two are equal or one is undefined. In doubt, yes. */
static bool may_share(Sharing *sharing, ValueId a, ValueId b)
{
    if (a == b || a == NONE || b == NONE)
        return true;
    const Liveness *liveness = sharing->liveness;
    uint32_t rank_a = liveness->flow.rank[home_of(liveness, a)];
    uint32_t rank_b = liveness->flow.rank[home_of(liveness, b)];
    if (rank_a < rank_b ||
        (rank_a == rank_b && liveness->values[a].step < liveness->values[b].step))
        return may_share(sharing, b, a);
    if (liveness->values[a].operand != NONE)
        return false;
    for (uint32_t p = 0; p < sharing->count; p++)
        if (sharing->pairs[p][0] == a && sharing->pairs[p][1] == b)
            return true;
    if (sharing->count == MOST_ASSUMPTIONS)
        return true;
    sharing->pairs[sharing->count][0] = a;
    sharing->pairs[sharing->count++][1] = b;
    for (uint32_t nth = 0; nth < argument_count(liveness, a); nth++) {
        ValueId other = rank_a == rank_b ? argument_of(liveness, b, nth) : b;
        if (!may_share(sharing, argument_of(liveness, a, nth), other))
            return false;
    }
    return true;
}

static bool shares_with(const Survey *survey, ValueId merge, ValueId other)
{
    Sharing sharing;
    sharing.liveness = survey->liveness;
    sharing.count = 0;
    return other != merge && !survey->values[other].ignored &&
           survey->liveness->values[other].file == survey->liveness->values[merge].file &&
           may_share(&sharing, merge, other);
}

static bool has_double(const Survey *survey, ValueId merge)
{
    const Liveness *liveness = survey->liveness;
    uint32_t block = home_of(liveness, merge);
    for_each_in(i, survey->block_intervals, block)
    {
        const Interval *interval = &liveness->intervals[*i];
        if (interval->from == block_start(liveness, block) &&
            shares_with(survey, merge, interval->value))
            return true;
    }
    return false;
}

/* By value: the one definition that it is wherever it is defined. NONE if there is none, and
 * `several` if there are more. */
static ValueId *find_sole_sources(const Liveness *liveness, ValueId several, Arena *arena)
{
    ValueId *sources = arena_nones(arena, ValueId, liveness->value_count);
    for (ValueId v = 0; v < liveness->first_merge[0]; v++)
        sources[v] = v;
    for (bool changed = true; changed;) {
        changed = false;
        for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
            for (uint32_t nth = 0; nth < argument_count(liveness, v) && sources[v] != several;
                 nth++) {
                ValueId argument = argument_of(liveness, v, nth);
                if (argument == NONE || sources[argument] == NONE ||
                    sources[argument] == sources[v])
                    continue;
                sources[v] = sources[v] == NONE ? sources[argument] : several;
                changed = true;
            }
        }
    }
    return sources;
}

static void find_ignored(Survey *survey, Arena *arena)
{
    const Liveness *liveness = survey->liveness;
    ValueId several = liveness->value_count;
    const ValueId *sources = find_sole_sources(liveness, several, arena);
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++)
        survey->values[v].ignored =
            sources[v] == NONE ||
            (sources[v] != several && survey->values[sources[v]].remat != NONE) ||
            has_double(survey, v);
}

/* The fewest meaningful bytes that each variable ever has. */
typedef struct {
    const Function *function;
    uint8_t *virtuals;
    uint8_t *lanes;       /* anywhere in the function */
    uint8_t *block_lanes; /* since their last write in this block; 0 if there was none */
    bool changed;
} Widths;

static uint8_t narrower(uint8_t a, uint8_t b)
{
    return a < b ? a : b;
}

static uint8_t width_read(const Widths *widths, const Operand *use)
{
    const Target *target = widths->function->target;
    uint8_t width = operand_width(target, use);
    if (!(use->flags & OPERAND_PHYSICAL))
        return narrower(width, widths->virtuals[use->reg]);
    for (uint32_t k = 0; k < use->lane_count; k++) {
        LaneId lane = target->registers[use->reg].lanes[k];
        width = narrower(width, widths->block_lanes[lane] ? widths->block_lanes[lane]
                                                          : widths->lanes[lane]);
    }
    return width;
}

static void narrow(Widths *widths, uint8_t *variable, uint8_t width)
{
    widths->changed |= width < *variable;
    *variable = narrower(*variable, width);
}

static void pass_widths(Widths *widths, const Instruction *instruction, uint8_t *read_widths)
{
    const Function *function = widths->function;
    const Operand *operands = instruction_operands(function, instruction);
    uint8_t passed = KEEPS_ALL;
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        if (operands[o].flags & OPERAND_DEF)
            continue;
        uint8_t width = read_widths[instruction->first_operand + o] =
            width_read(widths, &operands[o]);
        if (instruction->kind != INSTRUCTION_ORDINARY && !(operands[o].flags & OPERAND_UNDEF))
            passed = narrower(passed, width);
    }
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        const Operand *def = &operands[o];
        if (!(def->flags & OPERAND_DEF))
            continue;
        if (!(def->flags & OPERAND_PHYSICAL)) {
            ClassId cls = function->virtuals.items[def->reg].cls;
            narrow(widths, &widths->virtuals[def->reg],
                   narrower(passed, function->target->classes[cls].width));
            continue;
        }
        const Register *reg = &function->target->registers[def->reg];
        for (uint32_t k = 0; k < reg->lane_count; k++) {
            widths->block_lanes[reg->lanes[k]] = narrower(passed, reg->width);
            narrow(widths, &widths->lanes[reg->lanes[k]], narrower(passed, reg->width));
        }
    }
}

static uint8_t *find_read_widths(const Function *function, Arena *arena)
{
    uint32_t lane_count = function->target->lane_count;
    uint8_t *read_widths = arena_zeros(arena, uint8_t, function->operands.count);
    Widths widths = {function, arena_nones(arena, uint8_t, function->virtuals.count),
                     arena_nones(arena, uint8_t, lane_count),
                     arena_array(arena, uint8_t, lane_count), true};
    while (widths.changed) {
        widths.changed = false;
        for (uint32_t b = 0; b < function->blocks.count; b++) {
            const Block *block = &function->blocks.items[b];
            memset(widths.block_lanes, 0, lane_count);
            for (uint32_t n = 0; n < block->instruction_count; n++)
                pass_widths(&widths, &function->instructions.items[block->first_instruction + n],
                            read_widths);
        }
    }
    return read_widths;
}

/* A value may arrive in a callee-saved register, and stay there for nothing. */
static LaneSet find_costly_lanes(const Function *function)
{
    const Target *target = function->target;
    LaneSet costly = cost_unpaid_callee_saved(function);
    for (uint32_t index = 0; index < function->instructions.count; index++) {
        const Instruction *instruction = &function->instructions.items[index];
        const Operand *operands = instruction_operands(function, instruction);
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            for (uint32_t k = 0;
                 instruction->flags & INSTRUCTION_LIVE_INS && k < operands[o].lane_count; k++)
                lane_set_remove(&costly, target->registers[operands[o].reg].lanes[k]);
    }
    return costly;
}

typedef struct {
    uint32_t *webs, *families, *groups;
} Kinship;

static void join_webs(Survey *survey, Kinship *kin, ValueId a, ValueId b)
{
    if (a == NONE || b == NONE)
        return;
    sets_join(kin->webs, a, b);
    sets_join(kin->families, a, b);
    sets_join(kin->groups, a, b);
    survey->values[a].solitary = survey->values[b].solitary = false;
}

static void survey_operand(Survey *survey, Kinship *kin, uint32_t step, uint32_t index,
                           ValueId *remat_member)
{
    const Liveness *liveness = survey->liveness;
    const Operand *operand = &survey->function->operands.items[index];
    const ValueId *values = operand_values(liveness, index);
    uint32_t partner = step_operands(liveness, step).first + operand->tied;
    ValueId neighbour = NONE;
    for (uint32_t k = 0; k < operand->lane_count; k++) {
        if (values[k] == NONE)
            continue;
        ValueFacts *facts = &survey->values[values[k]];
        facts->solitary &= operand->lane_count == 1;
        sets_join(kin->families, values[k], neighbour);
        neighbour = values[k];
        if (operand->tied != NOT_TIED && operand_is_allocated(liveness, partner))
            join_webs(survey, kin, values[k], operand_values(liveness, partner)[k]);
        bool defines = operand->flags & OPERAND_DEF;
        if (!defines && survey->read_widths[index] < facts->narrowest)
            facts->narrowest = survey->read_widths[index];
        if (!step_is_erasable(liveness, step))
            continue;
        facts->feeds_remat |= !defines;
        if (defines) {
            facts->remat = liveness->steps[step].instruction;
            for_each_input(input, liveness, step) facts->has_inputs = true;
        }
        sets_join(kin->groups, values[k], *remat_member);
        *remat_member = values[k];
    }
}

static void find_kin(Survey *survey, Arena *arena)
{
    const Liveness *liveness = survey->liveness;
    uint32_t count = liveness->value_count;
    Kinship kin = {sets_apart(count, arena), sets_apart(count, arena), sets_apart(count, arena)};
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        OperandRange range = step_operands(liveness, step);
        ValueId remat_member = NONE;
        for (uint32_t index = range.first; index < range.end; index++) {
            if (!operand_is_allocated(liveness, index))
                continue;
            survey_operand(survey, &kin, step, index, &remat_member);
            uint32_t end =
                liveness->operand_lanes[index] + survey->function->operands.items[index].lane_count;
            if (end > survey->operand_lane_count)
                survey->operand_lane_count = end;
        }
    }
    for (ValueId v = liveness->first_merge[0]; v < count; v++)
        for (uint32_t nth = 0; nth < argument_count(liveness, v); nth++)
            join_webs(survey, &kin, v, argument_of(liveness, v, nth));
    for (ValueId v = 0; v < count; v++) {
        ValueFacts *facts = &survey->values[v];
        facts->web = set_of(kin.webs, v);
        facts->family = set_of(kin.families, v);
        facts->group = set_of(kin.groups, v);
        if (facts->narrowest < survey->values[facts->web].narrowest)
            survey->values[facts->web].narrowest = facts->narrowest;
    }
    for (ValueId v = 0; v < count; v++)
        survey->values[v].narrowest = survey->values[survey->values[v].web].narrowest;
}

bool survey_carry_all(Survey *survey, Arena *arena)
{
    bool differs = false;
    ValueFacts *values = arena_array(arena, ValueFacts, survey->liveness->value_count);
    for (ValueId v = 0; v < survey->liveness->value_count; v++) {
        values[v] = survey->values[v];
        differs |= values[v].ignored;
        values[v].ignored = false;
    }
    survey->values = values;
    return differs;
}

Survey survey_build(const Function *function, Arena *arena)
{
    Liveness *liveness = arena_array(arena, Liveness, 1);
    *liveness = liveness_build(function, LANES_APART, arena);
    Survey survey = {.liveness = liveness, .function = function, .target = function->target};
    survey.reaches_inputs = liveness_reach_inputs(liveness, arena);
    survey.values = arena_array(arena, ValueFacts, liveness->value_count);
    for (ValueId v = 0; v < liveness->value_count; v++)
        survey.values[v] = (ValueFacts){.remat = NONE, .solitary = true, .narrowest = KEEPS_ALL};
    survey.block_intervals = list_block_intervals(liveness, arena);
    survey.read_widths = find_read_widths(function, arena);
    find_kin(&survey, arena);
    find_ignored(&survey, arena);
    survey.costly = find_costly_lanes(function);
    return survey;
}
