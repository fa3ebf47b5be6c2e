#include "alloc/ilp/round/plan.h"

static uint32_t chosen_site(const RoundingPlan *plan)
{
    const Model *model = plan->model;
    const PrologueSites *sites = &model->instance->sites;
    uint32_t site = 0;
    while (site < sites->count && !plan_count(plan, model->sites[site].chosen))
        site++;
    if (site == sites->count)
        return NONE;
    bool saves = model->scope->outside || sites->items[0].own_price > 0;
    for (uint32_t p = 0; p < model->network->pools->pools.count; p++)
        saves |= plan_count(plan, model->sites[site].saved[p]) > 0;
    return saves ? site : NONE;
}

/* Lanes that are apart in the model have a slot each, so they cannot be one operand there. */
static bool is_in_memory(const RoundingPlan *plan, uint32_t index)
{
    const Liveness *liveness = plan->model->instance->liveness;
    return plan_count(plan, plan->model->operands[index].in_memory) &&
           value_lanes(liveness, operand_values(liveness, index)[0]) ==
               liveness->function->operands.items[index].lane_count;
}

/* Whether the form costs no more, takes those operands in memory, and ties only what dies here. */
static bool could_take(const RoundingPlan *plan, uint32_t step, uint32_t form, uint32_t instead)
{
    const Model *model = plan->model;
    const FormChoices *choices = &model->instance->choices;
    const Liveness *liveness = model->instance->liveness;
    const Instruction *instruction =
        &choices->written->instructions.items[liveness->steps[step].instruction];
    for_each_operand (index, liveness, step) {
        Operand operand = operand_in_form(choices->written, instruction, form,
                                          index - instruction->first_operand);
        uint32_t node = operand_node(model->network, index, 0);
        bool lives_on = node != NONE && (model->network->nodes.items[node].flags &
                                         (NODE_READ | NODE_LAST)) == NODE_READ;
        if (choices->operands[index].class_varies ||
            (plan->in_memory[index] &&
             (!(operand.flags & OPERAND_MEMORY) || operand.tied != NOT_TIED)) ||
            (operand.tied != NOT_TIED && lives_on))
            return false;
    }
    return price_form_difference(choices->prices, choices->written, instruction, form) <=
           price_form_difference(choices->prices, choices->written, instruction, instead);
}

static void take_form(RoundingPlan *plan, uint32_t step, const Allocation *example)
{
    const Model *model = plan->model;
    const Instance *instance = model->instance;
    uint32_t instruction = instance->liveness->steps[step].instruction;
    const ColumnId *columns = model->forms[step - model->scope->first_step];
    uint64_t positions = 0;
    for_each_operand (index, instance->liveness, step) {
        plan->in_memory[index] = is_in_memory(plan, index);
        positions |= (uint64_t)plan->in_memory[index]
                     << (index - step_operands(instance->liveness, step).first) % MAX_FORM_OPERANDS;
    }
    uint32_t taken = 0;
    for_each_form (form, instance->choices.forms[instruction])
        taken = plan_count(plan, columns[form]) ? (uint32_t)form : taken;
    if (example && could_take(plan, step, allocation_form(example, instruction), taken))
        taken = allocation_form(example, instruction);
    if (plan_count(plan, model_kept(model, step)))
        plan->forms[instruction] =
            (uint8_t)choices_loosest(&instance->choices, instruction, taken, positions);
}

static const Liveness *liveness_of(const Instance *instance, Function function, Arena *arena)
{
    Liveness *liveness = arena_array(arena, Liveness, 1);
    *liveness = *instance->liveness;
    liveness->function = memcpy(arena_array(arena, Function, 1), &function, sizeof function);
    return liveness;
}

void plan_take_forms(RoundingPlan *plan, const Allocation *example, Arena *arena)
{
    const Scope *scope = plan->model->scope;
    const Function *written = scope->instance->choices.written;
    plan->forms = arena_zeros(arena, uint8_t, written->instructions.count);
    plan->in_memory = arena_zeros(arena, bool, written->operands.count);
    for (uint32_t step = scope->first_step; step < scope->end_step; step++)
        if (plan->model->forms[step - scope->first_step])
            take_form(plan, step, example);
    plan->as_written = liveness_of(scope->instance, *written, arena);
    plan->in_forms =
        liveness_of(scope->instance,
                    function_in_forms(written, &(Allocation){.forms = plan->forms}, arena), arena);
}

RoundingPlan plan_build(const Model *model, const double *solution, uint64_t seed, Arena *arena)
{
    const Network *network = model->network;
    RoundingPlan plan = {
        .model = model,
        .solution = solution,
        .gaps = arena_array(arena, Point, network->arcs.count),
        .places = arena_array(arena, Place, network->arcs.count),
        .reload_ticks = arena_nones(arena, Tick, network->arcs.count),
        .is_crowded = arena_zeros(arena, bool, network->arcs.count),
        .evicted = arena_zeros(arena, bool, network->arcs.count),
        .remat_ticks = arena_nones(arena, Tick, network->arcs.count),
        .urgency = arena_zeros(arena, double, model->instance->operand_lane_count),
        .random = {seed},
    };
    for (uint32_t l = 0; l < network->arcs.count; l++) {
        plan.gaps[l] = network->arcs.items[l].gap;
        plan.places[l] = network->arcs.items[l].place;
    }
    plan.site = chosen_site(&plan);
    return plan;
}
