/* The parts of an instruction's operands. */
#include "alloc/ilp/weave.h"

#include <math.h>

/* Owners that no value is. */
static const uint32_t SHADOW_OF_USE = NONE, SHADOW_OF_DEFINITION = NONE - 1;

static const Survey *survey_of(const Weave *weave)
{
    return weave->routes->scope->survey;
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
static RegId named_register(const Weave *weave, const Run *run, uint32_t index)
{
    const Model *model = weave->guide->model;
    const Operand *operand = &model->survey->function->operands.items[index];
    if (operand->flags & OPERAND_PHYSICAL)
        return (RegId)operand->reg;
    if (run->place != NONE ||
        !(model->scope->named_files >> operand_file(model->survey->target, operand) & 1))
        return NO_REG;
    for (uint32_t l = 0; l < model->layouts[index].count; l++)
        if (guide_count(weave->guide, model->layouts[index].items[l].chosen))
            return model->layouts[index].items[l].example;
    return NO_REG;
}

/* `like` has the lanes that it must follow, or is NO_REG. NONE if the class has no such shape. */
static uint32_t choose_shape(Weave *weave, ClassId id, RegId like)
{
    const Target *target = survey_of(weave)->target;
    const RegisterClass *cls = &target->classes[id];
    for (uint32_t s = 0; s < cls->shape_count && like != NO_REG; s++)
        if (has_shape(&cls->shapes[s], &target->registers[like]))
            return s;
    if (like != NO_REG)
        return NONE;
    if (cls->shape_count == 1)
        return 0;
    Random *random = &weave->guide->random;
    /* Half the attempts keep to one shape for the class, as its operands are apt to want. */
    if (!weave->shape_of_class[id])
        weave->shape_of_class[id] =
            (uint8_t)(1 + (random_chance(random, 50) ? draw_shape(random, cls) : cls->shape_count));
    return weave->shape_of_class[id] <= cls->shape_count ? weave->shape_of_class[id] - 1U
                                                         : draw_shape(random, cls);
}

static const LaneSet *usable_bases(Weave *weave, const Operand *operand, uint32_t shape)
{
    const Function *function = survey_of(weave)->function;
    const RegisterClass *cls = &function->target->classes[operand->cls];
    LaneSet **cached = &weave->shape_bases[operand->cls];
    if (*cached)
        return *cached + shape;
    *cached = arena_array(weave->arena, LaneSet, cls->shape_count);
    LaneSet usable;
    for (uint32_t word = 0; word < LANE_SET_WORDS; word++)
        usable.words[word] = ~function->reserved.words[word];
    for (uint32_t s = 0; s < cls->shape_count; s++) {
        (*cached)[s] = cls->shapes[s].bases;
        for (uint32_t k = 0; k < cls->lane_count; k++)
            bases_restrict(*cached + s, &usable, cls->shapes[s].offsets[k]);
    }
    return *cached + shape;
}

static RegId example_of(const Weave *weave, const Run *run, uint32_t index)
{
    const Function *function = survey_of(weave)->function;
    const Operand *operand = &function->operands.items[index];
    const Shape *shape =
        run->berths[index - step_operands(survey_of(weave)->liveness, run->step).first].shape;
    if (!shape)
        return (RegId)operand->reg;
    const RegId *reg = shape->at_base;
    while (*reg == NO_REG)
        reg++;
    return *reg;
}

static bool add_berth(Weave *weave, Run *run, uint32_t index)
{
    const Survey *survey = survey_of(weave);
    uint32_t first = step_operands(survey->liveness, run->step).first;
    const Operand *operand = &survey->function->operands.items[index];
    Berth *berth = &run->berths[index - first];
    bool tied =
        operand->tied != NOT_TIED && operand_is_allocated(survey->liveness, first + operand->tied);
    bool follows = tied && first + operand->tied < index;
    RegId named = named_register(weave, run, index);
    if (named == NO_REG && tied)
        named = named_register(weave, run, first + operand->tied);
    LaneSet bases = {{0}};
    if (named != NO_REG)
        lane_set_add(&bases, survey->target->registers[named].lanes[0]);
    if (!(operand->flags & OPERAND_PHYSICAL)) {
        uint32_t shape = choose_shape(
            weave, operand->cls, follows ? example_of(weave, run, first + operand->tied) : named);
        if (shape == NONE)
            return false;
        berth->shape = &survey->target->classes[operand->cls].shapes[shape];
        if (named == NO_REG)
            bases = *usable_bases(weave, operand, shape);
    }
    berth->part = fabric_add_part(&weave->fabric, operand_file(survey->target, operand), &bases);
    return (named == NO_REG || fabric_ground(&weave->fabric, berth->part,
                                             survey->target->registers[named].lanes[0])) &&
           (!follows || fabric_join(&weave->fabric, (Joint){run->berths[operand->tied].part,
                                                            berth->part, 0, INFINITY}));
}

Spot run_spot(const Weave *weave, const Run *run, uint32_t operand, uint32_t lane)
{
    const Survey *survey = survey_of(weave);
    const Berth *berth = &run->berths[operand - step_operands(survey->liveness, run->step).first];
    if (berth->shape)
        return (Spot){berth->part, berth->shape->offsets[lane]};
    const LaneId *lanes =
        survey->target->registers[survey->function->operands.items[operand].reg].lanes;
    return (Spot){berth->part, lanes[lane] - lanes[0]};
}

static bool claim_lanes(Weave *weave, const Run *run, uint32_t index, bool has_early_clobber)
{
    const Liveness *liveness = survey_of(weave)->liveness;
    const Operand *operands = liveness->function->operands.items;
    const Operand *operand = &operands[index];
    bool defines = operand->flags & OPERAND_DEF;
    bool early = operand->flags & OPERAND_EARLY_CLOBBER;
    bool under_early = !defines && operand->tied != NOT_TIED &&
                       operands[step_operands(liveness, run->step).first + operand->tied].flags &
                           OPERAND_EARLY_CLOBBER;
    Tick shadow = first_tick(weave->first_shadow + weave->runs.count);
    Tick write = run->read + (run->place == NONE ? TICKS : 1);
    for (uint32_t k = 0; k < operand->lane_count; k++) {
        Spot spot = run_spot(weave, run, index, k);
        ValueId value = operand_values(liveness, index)[k];
        uint32_t owner = defines && value != NONE
                             ? claim_owner(value, k - liveness->values[value].operand_lane)
                             : SHADOW_OF_USE - 2 - index;
        if (defines && !fabric_claim(&weave->fabric, (Claim){write, write + 1, spot.part, owner,
                                                             spot.offset, NONE, NONE}))
            return false;
        if (has_early_clobber && (defines ? early : !under_early) &&
            !fabric_claim(&weave->fabric, (Claim){shadow, shadow + 1, spot.part,
                                                  defines ? SHADOW_OF_DEFINITION : SHADOW_OF_USE,
                                                  spot.offset, NONE, NONE}))
            return false;
    }
    return true;
}

bool weave_add_run(Weave *weave, uint32_t step, Place place, Tick read)
{
    const Liveness *liveness = survey_of(weave)->liveness;
    OperandRange range = step_operands(liveness, step);
    Run run = {step, place, read, arena_array(weave->arena, Berth, range.end - range.first)};
    bool has_early_clobber = false;
    for (uint32_t index = range.first; index < range.end; index++) {
        run.berths[index - range.first] = (Berth){NONE, NULL};
        has_early_clobber |=
            !!(liveness->function->operands.items[index].flags & OPERAND_EARLY_CLOBBER);
    }
    if (weave->runs.count == weave->most_runs)
        return false;
    for (uint32_t index = range.first; index < range.end; index++)
        if (operand_is_allocated(liveness, index) &&
            !(add_berth(weave, &run, index) && claim_lanes(weave, &run, index, has_early_clobber)))
            return false;
    vec_push(weave->arena, &weave->runs, run);
    return true;
}
