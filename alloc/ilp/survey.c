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

static void find_ignored(Survey *survey, Arena *arena)
{
    const Liveness *liveness = survey->liveness;
    ValueId several = liveness->value_count;
    const ValueId *sources = find_sole_sources(liveness, arena);
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++)
        survey->values[v].ignored =
            sources[v] == NONE ||
            (sources[v] != several && survey->values[sources[v]].remat != NONE);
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

static void join_webs(Kinship *kin, ValueId a, ValueId b)
{
    if (a == NONE || b == NONE)
        return;
    sets_join(kin->webs, a, b);
    sets_join(kin->families, a, b);
    sets_join(kin->groups, a, b);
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

        sets_join(kin->families, values[k], neighbour);
        neighbour = values[k];
        if (operand->tied != NOT_TIED && operand_is_allocated(liveness, partner))
            join_webs(kin, values[k], operand_values(liveness, partner)[k]);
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
            join_webs(&kin, v, argument_of(liveness, v, nth));
    for (ValueId v = 0; v < count; v++) {
        ValueFacts *facts = &survey->values[v];
        facts->web = set_of(kin.webs, v);
        facts->family = set_of(kin.families, v);
        facts->group = set_of(kin.groups, v);
        survey->values[facts->web].web_size++;
        if (facts->narrowest < survey->values[facts->web].narrowest)
            survey->values[facts->web].narrowest = facts->narrowest;
    }
    for (ValueId v = 0; v < count; v++) {
        survey->values[v].narrowest = survey->values[survey->values[v].web].narrowest;
        survey->values[v].web_size = survey->values[survey->values[v].web].web_size;
    }
}

/* A call's mask may keep the very register in which the call leaves its return address. */
static const Function *with_true_clobbers(const Function *function, Arena *arena)
{
    const Target *target = function->target;
    LaneSet *overwritten = arena_nones(arena, LaneSet, function->clobbers.count);
    for (const Block *block = function->blocks.items;
         block < function->blocks.items + function->blocks.count; block++) {
        /* Nothing needs to survive a tail call. */
        for (uint32_t n = 0; n + !block->successor_count < block->instruction_count; n++) {
            const Instruction *call = &function->instructions.items[block->first_instruction + n];
            if (call->clobber == NO_CLOBBER)
                continue;
            const Operand *operands = instruction_operands(function, call);
            LaneSet written = {{0}};
            for (uint32_t o = 0; o < call->operand_count; o++)
                for (uint32_t k = 0;
                     operands[o].flags & OPERAND_DEF && operands[o].flags & OPERAND_PHYSICAL &&
                     k < operands[o].lane_count;
                     k++)
                    candidate_lanes(function, &operands[o], k, &written);
            bases_restrict(&overwritten[call->clobber], &written, 0);
        }
    }
    Function *copy = memcpy(arena_array(arena, Function, 1), function, sizeof *function);
    copy->clobbers.items = arena_array(arena, Clobber, function->clobbers.count);
    for (uint32_t c = 0; c < function->clobbers.count; c++) {
        uint8_t *keeps = arena_array(arena, uint8_t, target->lane_count);
        for (uint32_t lane = 0; lane < target->lane_count; lane++)
            keeps[lane] =
                lane_set_has(&overwritten[c], lane) ? 0 : function->clobbers.items[c].keeps[lane];
        copy->clobbers.items[c] = (Clobber){function->clobbers.items[c].name, keeps};
    }
    return copy;
}

Survey survey_build(const Function *function, SurveyPurpose purpose, Arena *arena)
{
    LaneSet costly = find_costly_lanes(function);
    function = with_true_clobbers(function, arena);
    Liveness *liveness = arena_array(arena, Liveness, 1);
    *liveness =
        liveness_build(function, purpose == SURVEY_FOR_GUIDE ? LANES_JOINED : LANES_APART, arena);
    Survey survey = {.liveness = liveness, .function = function, .target = function->target};
    survey.keeps_values_whole = purpose == SURVEY_FOR_GUIDE;
    survey.reaches_inputs =
        purpose != SURVEY_FOR_COARSE_BOUND && liveness_reach_inputs(liveness, arena);
    survey.values = arena_array(arena, ValueFacts, liveness->value_count);
    for (ValueId v = 0; v < liveness->value_count; v++)
        survey.values[v] = (ValueFacts){.remat = NONE, .narrowest = KEEPS_ALL};
    survey.block_intervals = list_block_intervals(liveness, arena);
    survey.read_widths = find_read_widths(function, arena);
    find_kin(&survey, arena);
    if (purpose != SURVEY_FOR_GUIDE)
        find_ignored(&survey, arena);
    survey.sharing = sharing_find(liveness, survey.block_intervals, arena);
    survey.costly = costly;
    return survey;
}
