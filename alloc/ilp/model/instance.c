#include "alloc/ilp/model/instance.h"

#include "alloc/ilp/model/remat_liveness.h"
#include "constraints/cost.h"
#include "support/sets.h"

static Lists list_block_intervals(const Liveness *liveness, Arena *arena)
{
    IndexVec blocks = {0};
    for (uint32_t i = 0; i < liveness->first_interval[liveness->value_count]; i++)
        vec_push(arena, &blocks, block_of_point(liveness, liveness->intervals[i].from));
    return lists_build(arena, liveness->function->blocks.count, blocks, NULL);
}

static void find_repeatable_merges(Instance *instance, Arena *arena)
{
    const Liveness *liveness = instance->liveness;
    ValueId several = liveness->value_count;
    const ValueId *sources = find_sole_sources(liveness, arena);
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
        ValueFacts *facts = &instance->values[v];
        facts->ignored = sources[v] == NONE;
        if (facts->ignored || sources[v] == several || instance->values[sources[v]].remat == NONE)
            continue;
        facts->source = sources[v];
        facts->remat = instance->values[sources[v]].remat;
        facts->shares_repeats = instance->values[sources[v]].shares_repeats = true;
    }
}

/* The fewest meaningful bytes that each variable ever has. */
typedef struct {
    const Function *function;
    uint8_t *virtuals;
    uint8_t *lanes;       /* anywhere in the function */
    uint8_t *block_lanes; /* since their last write in this block; 0 if there was none */
    bool changed;
} VariableWidths;

static uint8_t narrower(uint8_t a, uint8_t b)
{
    return a < b ? a : b;
}

static uint8_t width_read(const VariableWidths *widths, const Operand *use)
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

static void narrow(VariableWidths *widths, uint8_t *variable, uint8_t width)
{
    widths->changed |= width < *variable;
    *variable = narrower(*variable, width);
}

static void pass_widths(VariableWidths *widths, const Instruction *instruction,
                        uint8_t *read_widths)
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
    VariableWidths widths = {function, arena_nones(arena, uint8_t, function->virtuals.count),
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
static LaneSet without_live_ins(const Function *function, LaneSet lanes)
{
    const Target *target = function->target;

    for (uint32_t index = 0; index < function->instructions.count; index++) {
        const Instruction *instruction = &function->instructions.items[index];
        const Operand *operands = instruction_operands(function, instruction);
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            for (uint32_t k = 0;
                 instruction->flags & INSTRUCTION_LIVE_INS && k < operands[o].lane_count; k++)
                lane_set_remove(&lanes, target->registers[operands[o].reg].lanes[k]);
    }
    return lanes;
}

typedef struct {
    uint32_t *webs, *families, *groups;
} Relatives;

static void join_webs(Relatives *relatives, ValueId a, ValueId b)
{
    if (a == NONE || b == NONE)
        return;
    sets_join(relatives->webs, a, b);
    sets_join(relatives->families, a, b);
    sets_join(relatives->groups, a, b);
}

static void relate_operand(Instance *instance, Relatives *relatives, uint32_t step, uint32_t index,
                           ValueId *remat_member)
{
    const Liveness *liveness = instance->liveness;
    const Operand *operand = &instance->function->operands.items[index];
    const ValueId *values = operand_values(liveness, index);
    uint32_t partner = operand_tie(liveness, step, index);
    ValueId neighbour = NONE;
    for (uint32_t k = 0; k < operand->lane_count; k++) {
        if (values[k] == NONE)
            continue;
        ValueFacts *facts = &instance->values[values[k]];

        sets_join(relatives->families, values[k], neighbour);
        neighbour = values[k];
        if (partner != NONE)
            join_webs(relatives, values[k], operand_values(liveness, partner)[k]);
        bool defines = operand->flags & OPERAND_DEF;
        if (!defines && instance->read_widths[index] < facts->narrowest)
            facts->narrowest = instance->read_widths[index];
        if (!defines && instance->read_widths[index] > facts->widest)
            facts->widest = instance->read_widths[index];
        facts->uses += !defines;
        facts->tuple_uses += !defines && operand->lane_count > 1;
        if (!step_is_erasable(liveness, step))
            continue;
        facts->feeds_remat |= !defines;
        if (defines) {
            facts->shares_repeats = operand->lane_count > 1;
            facts->remat = liveness->steps[step].instruction;
            for_each_input (input, liveness, step)
                instance->repeats_from_inputs = facts->has_inputs = true;
        }
        sets_join(relatives->groups, values[k], *remat_member);
        *remat_member = values[k];
    }
}

/* A tuple with a value that arrives in a register wants the lanes beside that. Its family takes in
 * the values that arrive there. */
static void relate_by_fixed_lanes(Instance *instance, Relatives *relatives, Arena *arena)
{
    const Liveness *liveness = instance->liveness;
    ValueId *arriving = arena_nones(arena, ValueId, instance->target->lane_count);
    LaneId *lane_of = arena_nones(arena, LaneId, liveness->value_count);
    for (ValueId v = 0; v < liveness->first_merge[0]; v++) {
        const Value *value = &liveness->values[v];
        const Operand *def = &instance->function->operands.items[value->operand];
        if (def->flags & OPERAND_PHYSICAL && liveness->steps[value->step].block == 0 &&
            step_instruction(liveness, value->step)->flags & INSTRUCTION_LIVE_INS)
            arriving[lane_of[v] =
                         instance->target->registers[def->reg].lanes[value->operand_lane]] = v;
    }
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        for_each_input (input, liveness, step) {
            const Operand *use = &instance->function->operands.items[input.operand];
            for (uint32_t k = 0; lane_of[input.value] != NO_LANE &&
                                 !(use->flags & OPERAND_PHYSICAL) && k < use->lane_count;
                 k++) {
                uint32_t lane = lane_of[input.value] + k - input.lane;
                ValueId other = lane < instance->target->lane_count ? arriving[lane] : NONE;
                if (other == NONE || other == operand_values(liveness, input.operand)[k] ||
                    liveness->values[other].file != liveness->values[input.value].file)
                    continue;
                sets_join(relatives->families, input.value, other);
                instance->values[other].meets_fixed_lanes = true;
            }
        }
    }
}

static void find_relatives(Instance *instance, Arena *arena)
{
    const Liveness *liveness = instance->liveness;
    uint32_t count = liveness->value_count;
    Relatives relatives = {sets_apart(count, arena), sets_apart(count, arena),
                           sets_apart(count, arena)};
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        ValueId remat_member = NONE;
        for_each_operand (index, liveness, step) {
            relate_operand(instance, &relatives, step, index, &remat_member);
            uint32_t end = liveness->operand_lanes[index] +
                           instance->function->operands.items[index].lane_count;
            if (end > instance->operand_lane_count)
                instance->operand_lane_count = end;
        }
    }
    for (uint32_t r = 0; r < instance->choices.rules.count; r++) {
        const FormRule *rule = &instance->choices.rules.items[r];
        for (uint32_t k = 0; k < instance->function->operands.items[rule->def].lane_count; k++)
            if (rule->is_tie && rule_is_allocated(instance, r))
                join_webs(&relatives, operand_values(liveness, rule->def)[k],
                          operand_values(liveness, rule->use)[k]);
    }
    for (ValueId v = liveness->first_merge[0]; v < count; v++)
        for (uint32_t nth = 0; nth < argument_count(liveness, v); nth++)
            join_webs(&relatives, v, argument_of(liveness, v, nth));
    relate_by_fixed_lanes(instance, &relatives, arena);
    for (ValueId v = 0; v < count; v++) {
        ValueFacts *facts = &instance->values[v];
        facts->web = set_of(relatives.webs, v);
        facts->family = set_of(relatives.families, v);
        facts->group = set_of(relatives.groups, v);
        instance->values[facts->web].web_size++;
        instance->values[facts->web].uses += facts->web == v ? 0 : facts->uses;
        instance->values[facts->web].tuple_uses += facts->web == v ? 0 : facts->tuple_uses;
        instance->values[facts->family].meets_fixed_lanes |= facts->meets_fixed_lanes;
        if (facts->narrowest < instance->values[facts->web].narrowest)
            instance->values[facts->web].narrowest = facts->narrowest;
        if (facts->widest > instance->values[facts->web].widest)
            instance->values[facts->web].widest = facts->widest;
    }
    for (ValueId v = 0; v < count; v++) {
        instance->values[v].narrowest = instance->values[instance->values[v].web].narrowest;
        instance->values[v].widest = instance->values[instance->values[v].web].widest;
        instance->values[v].uses = instance->values[instance->values[v].web].uses;
        instance->values[v].tuple_uses = instance->values[instance->values[v].web].tuple_uses;
        instance->values[v].web_size = instance->values[instance->values[v].web].web_size;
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
            lane_set_and_at(&overwritten[call->clobber], &written, 0);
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

static const Function *without_repeats_from_inputs(const Function *function, Arena *arena)
{
    Function *copy = memcpy(arena_array(arena, Function, 1), function, sizeof *function);
    copy->instructions.items = arena_array(arena, Instruction, function->instructions.count);
    for (uint32_t index = 0; index < function->instructions.count; index++) {
        Instruction instruction = function->instructions.items[index];
        const Operand *operands = instruction_operands(function, &instruction);
        for (uint32_t o = 0; o < instruction.operand_count; o++)
            if (!(operands[o].flags & (OPERAND_DEF | OPERAND_UNDEF | OPERAND_PHYSICAL)))
                instruction.flags &= ~INSTRUCTION_REMAT;
        copy->instructions.items[index] = instruction;
    }
    return copy;
}

Instance instance_build(const Function *function, const Prices *prices, LaneGrouping grouping,
                        RepeatInputs inputs, Arena *arena)
{
    const Function *input = function;
    function = with_true_clobbers(function, arena);
    if (inputs == INPUTS_FORBID)
        function = without_repeats_from_inputs(function, arena);
    Liveness *liveness = arena_array(arena, Liveness, 1);
    *liveness = liveness_build(function, grouping, arena);
    Instance instance = {.liveness = liveness, .choices = choices_find(function, prices, arena)};
    instance.function = liveness->function = instance.choices.loose;
    instance.target = instance.function->target;
    instance.keeps_values_whole = grouping == LANES_JOINED;
    instance.reaches_inputs = inputs == INPUTS_FOLLOWED && liveness_reach_inputs(liveness, arena);
    instance.values = arena_array(arena, ValueFacts, liveness->value_count);
    for (ValueId v = 0; v < liveness->value_count; v++)
        instance.values[v] = (ValueFacts){.remat = NONE, .source = v, .narrowest = KEEPS_ALL};
    instance.block_intervals = list_block_intervals(liveness, arena);
    instance.read_widths = find_read_widths(function, arena);
    find_relatives(&instance, arena);
    if (grouping == LANES_APART)
        find_repeatable_merges(&instance, arena);
    instance.sharing = sharing_find(liveness, instance.block_intervals, arena);
    instance.sites = prologue_sites_find(input, &liveness->flow, prices, arena);
    instance.needs_frame = without_live_ins(input, input->callee_saved);
    instance.costly = without_live_ins(input, cost_unpaid_callee_saved(input));
    return instance;
}
