#include "alloc/ilp/round/executions.h"

#include <math.h>

/* Owners that no value is. */
static const uint32_t SHADOW_OF_USE = NONE, SHADOW_OF_DEFINITION = NONE - 1;

static const Instance *instance_of(const Rounding *rounding)
{
    return rounding->network->scope->instance;
}

static bool has_shape(const Shape *shape, const Register *reg)
{
    for (uint32_t k = 0; k < reg->lane_count; k++)
        if (reg->lanes[k] - reg->lanes[0] != shape->offsets[k])
            return false;
    return true;
}

/* Large shapes are much the likelier, so that one which wraps is tried only now and then. */
static uint32_t draw_shape(Random *random, const RegisterClass *cls)
{
    uint32_t drawn = 0;
    uint32_t total = 0;
    for (uint32_t s = 0; s < cls->shape_count; s++) {
        uint32_t weight = (uint32_t)cls->shapes[s].member_count * cls->shapes[s].member_count;
        total += weight;
        drawn = random_below(random, total) < weight ? s : drawn;
    }
    return drawn;
}

/* The register that the solution gives the operand, if it names one. */
static RegId named_register(const Rounding *rounding, const Execution *execution, uint32_t index)
{
    const Model *model = rounding->plan->model;
    const Operand *operand = &execution->liveness->function->operands.items[index];
    if (operand->flags & OPERAND_PHYSICAL)
        return (RegId)operand->reg;
    if (execution->place != NONE || model->instance->choices.operands[index].class_varies ||
        !(model->scope->named_files >> operand_file(model->instance->target, operand) & 1))
        return NO_REG;
    for (uint32_t l = 0; l < model->layouts[index].count; l++)
        if (plan_count(rounding->plan, model->layouts[index].items[l].chosen))
            return model->layouts[index].items[l].example;
    return NO_REG;
}

/* `like` has the lanes that it must follow, or is NO_REG. NONE if the class has no such shape. */
static uint32_t choose_shape(Rounding *rounding, ClassId id, RegId like)
{
    const Target *target = instance_of(rounding)->target;
    const RegisterClass *cls = &target->classes[id];
    for (uint32_t s = 0; s < cls->shape_count && like != NO_REG; s++)
        if (has_shape(&cls->shapes[s], &target->registers[like]))
            return s;
    if (like != NO_REG)
        return NONE;
    if (cls->shape_count == 1)
        return 0;
    Random *random = &rounding->plan->random;
    /* Half the attempts keep to one shape for the class, as its operands are apt to want. */
    if (!rounding->shape_of_class[id])
        rounding->shape_of_class[id] =
            (uint8_t)(1 + (random_chance(random, 50) ? draw_shape(random, cls) : cls->shape_count));
    return rounding->shape_of_class[id] <= cls->shape_count ? rounding->shape_of_class[id] - 1U
                                                            : draw_shape(random, cls);
}

static const LaneSet *usable_bases(Rounding *rounding, const Operand *operand, uint32_t shape)
{
    const Function *function = instance_of(rounding)->function;
    const RegisterClass *cls = &function->target->classes[operand->cls];
    LaneSet **cached = &rounding->shape_bases[operand->cls];
    if (*cached)
        return *cached + shape;
    *cached = arena_array(rounding->arena, LaneSet, cls->shape_count);
    LaneSet usable;
    for (uint32_t word = 0; word < LANE_SET_WORDS; word++)
        usable.words[word] = ~function->reserved.words[word];
    for (uint32_t s = 0; s < cls->shape_count; s++) {
        (*cached)[s] = cls->shapes[s].bases;
        for (uint32_t k = 0; k < cls->lane_count; k++)
            lane_set_and_at(*cached + s, &usable, cls->shapes[s].offsets[k]);
    }
    return *cached + shape;
}

static RegId example_of(const Rounding *rounding, const Execution *execution, uint32_t index)
{
    const Operand *operand = &execution->liveness->function->operands.items[index];
    const Shape *shape =
        execution
            ->operands[index -
                       step_operands(instance_of(rounding)->liveness, execution->step).first]
            .shape;
    if (!shape)
        return (RegId)operand->reg;
    const RegId *reg = shape->at_base;
    while (*reg == NO_REG)
        reg++;
    return *reg;
}

static bool tie(Rounding *rounding, const Execution *execution, uint32_t a, uint32_t b)
{
    return ranges_join(&rounding->graph, (RangeLink){execution->operands[a].range,
                                                     execution->operands[b].range, 0, INFINITY});
}

static bool add_operand(Rounding *rounding, Execution *execution, uint32_t index)
{
    const Instance *instance = instance_of(rounding);
    uint32_t first = step_operands(instance->liveness, execution->step).first;
    const Operand *operand = &execution->liveness->function->operands.items[index];
    OperandShape *placed = &execution->operands[index - first];
    uint32_t partner = operand_tie(execution->liveness, execution->step, index);
    bool follows = partner < index;
    bool in_memory = execution_has_in_memory(rounding, execution, index);
    if (follows && in_memory != execution_has_in_memory(rounding, execution, partner))
        return false;
    if (in_memory) {
        placed->range = ranges_add(&rounding->graph, operand_file(instance->target, operand), NULL);
        return !follows || tie(rounding, execution, partner - first, index - first);
    }
    RegId named = named_register(rounding, execution, index);
    if (named == NO_REG && partner != NONE)
        named = named_register(rounding, execution, partner);
    LaneSet bases = {{0}};
    if (named != NO_REG)
        lane_set_add(&bases, instance->target->registers[named].lanes[0]);
    if (!(operand->flags & OPERAND_PHYSICAL)) {
        uint32_t shape = choose_shape(rounding, operand->cls,
                                      follows ? example_of(rounding, execution, partner) : named);
        if (shape == NONE)
            return false;
        placed->shape = &instance->target->classes[operand->cls].shapes[shape];
        if (named == NO_REG)
            bases = *usable_bases(rounding, operand, shape);
    }
    placed->range = ranges_add(&rounding->graph, operand_file(instance->target, operand), &bases);
    return (named == NO_REG || ranges_precolour(&rounding->graph, placed->range,
                                                instance->target->registers[named].lanes[0])) &&
           (!follows || tie(rounding, execution, partner - first, index - first));
}

RangeLane execution_lane(const Rounding *rounding, const Execution *execution, uint32_t operand,
                         uint32_t lane)
{
    const Instance *instance = instance_of(rounding);
    const OperandShape *placed =
        &execution->operands[operand - step_operands(instance->liveness, execution->step).first];
    if (execution_has_in_memory(rounding, execution, operand))
        return (RangeLane){placed->range, 0};
    if (placed->shape)
        return (RangeLane){placed->range, placed->shape->offsets[lane]};
    const LaneId *lanes =
        instance->target->registers[instance->function->operands.items[operand].reg].lanes;
    return (RangeLane){placed->range, lanes[lane] - lanes[0]};
}

static bool occupy_operand(Rounding *rounding, const Execution *execution, uint32_t index,
                           bool has_early_clobber)
{
    const Liveness *liveness = execution->liveness;
    bool in_memory = execution_has_in_memory(rounding, execution, index);
    const Operand *operands = liveness->function->operands.items;
    const Operand *operand = &operands[index];
    bool defines = operand->flags & OPERAND_DEF;
    bool early = operand->flags & OPERAND_EARLY_CLOBBER;
    uint32_t partner = operand_tie(liveness, execution->step, index);
    bool under_early =
        !defines && partner != NONE && operands[partner].flags & OPERAND_EARLY_CLOBBER;
    Tick shadow = first_tick(rounding->first_shadow + rounding->executions.count);
    Tick write = execution->read + (execution->place == NONE ? TICKS : 1);
    for (uint32_t k = 0; k < (in_memory ? 1U : operand->lane_count); k++) {
        RangeLane at = execution_lane(rounding, execution, index, k);
        ValueId value = operand_values(liveness, index)[k];
        uint32_t owner = defines && value != NONE
                             ? segment_owner(value, k - liveness->values[value].operand_lane)
                             : SHADOW_OF_USE - 2 - index;
        if (defines &&
            !ranges_add_segment(&rounding->graph, (RangeSegment){write, write + 1, at.range, owner,
                                                                 at.offset, NONE, NONE}))
            return false;
        if (has_early_clobber && !in_memory && (defines ? early : !under_early) &&
            !ranges_add_segment(&rounding->graph,
                                (RangeSegment){shadow, shadow + 1, at.range,
                                               defines ? SHADOW_OF_DEFINITION : SHADOW_OF_USE,
                                               at.offset, NONE, NONE}))
            return false;
    }
    return true;
}

bool rounding_add_execution(Rounding *rounding, uint32_t step, Place place, Tick read)
{
    const Liveness *liveness =
        place == NONE ? rounding->plan->in_forms : rounding->plan->as_written;
    OperandRange own = step_operands(liveness, step);
    Execution execution = {step, place, read, liveness,
                           arena_array(rounding->arena, OperandShape, own.end - own.first)};
    bool has_early_clobber = step_has_early_clobber(liveness, step);
    for (uint32_t nth = 0; nth < own.end - own.first; nth++)
        execution.operands[nth] = (OperandShape){NONE, NULL};
    if (rounding->executions.count == rounding->most_executions)
        return false;
    for_each_operand (index, liveness, step)
        if (!(add_operand(rounding, &execution, index) &&
              occupy_operand(rounding, &execution, index, has_early_clobber)))
            return false;
    vec_push(rounding->arena, &rounding->executions, execution);
    return true;
}
