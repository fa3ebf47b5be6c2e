/* An instruction i takes one form f, and some of its operands o may be in memory. For a tie T that
 * only some forms have, s(T) = 1 if it holds in a slot, and t(T,L) = 1 if it holds in location L.
 *
 *   minimize   the prices of h(i,f) and v(o)
 *   one form   sum_f h(i,f) = k(i)
 *   memory     v(o) <= sum_T s(T)  +  sum of h(i,f) where it may be there untied
 *              v(o) >= sum_T s(T),   v(o) <= g(its site)
 *              z(s) >= v(o) at a use,   z(s) = v(o) at a definition
 *   tie        s(T) + sum_L t(T,L) = sum of h(i,f) where it is tied
 *              x(s,L) >= sum_T t(T,L) at the definition
 *              z(t) <= z(s) - sum_T s(T) over the use
 *   class      sum of x(s,L) over a class's L  >=  sum of h(i,f) with that class - v(o)
 *
 * In operands.c an operand then lies in registers k(i) - v(o) times, and t(T,L) takes a use's copy.
 * Early-clobbers that only some forms have are left to the conflict cuts.
 */
#include "alloc/ilp/model/rows.h"

static const Instruction *written_at(const Model *model, uint32_t step)
{
    const Instance *instance = model->instance;
    return &instance->choices.written->instructions
                .items[instance->liveness->steps[step].instruction];
}

/* The forms of the step's instruction, or none if the model has no choice to make. */
static FormSet forms_at(const Model *model, uint32_t step)
{
    uint32_t instruction = model->instance->liveness->steps[step].instruction;
    return instruction != NONE && scope_runs_step(model->scope, step)
               ? model->instance->choices.forms[instruction]
               : 0;
}

void row_add_forms(Model *model, double factor, uint32_t step, FormSet forms)
{
    for_each_form (form, forms & forms_at(model, step))
        row_add(&model->program, factor, model->forms[step - model->scope->first_step][form]);
}

static void choose_form(Model *model, uint32_t step)
{
    LinearProgram *program = &model->program;
    const Instruction *instruction = written_at(model, step);
    uint32_t index = model->instance->liveness->steps[step].instruction;
    FormSet forms = forms_at(model, step);
    ColumnId *columns = model->forms[step - model->scope->first_step] =
        arena_array(program->arena, ColumnId, instruction->form_count + 1U);
    ColumnId cheapest = ALWAYS_0;
    for_each_form (form, forms) {
        double price = price_form(model->scope->prices, model->instance->choices.written,
                                  instruction, (uint32_t)form);
        columns[form] =
            forms & (forms - 1)
                ? program_column(
                      program, program_name(program, "form(%u,%u)", index, (uint32_t)form),
                      RANK_CHOICE, step_frequency(model->instance->liveness, step) * price, 1)
                : model_kept(model, step);
        cheapest = price == 0 ? columns[form] : cheapest;
    }
    row_add_forms(model, 1, step, forms);
    row_add(program, -1, model_kept(model, step));
    row_exactly(program, program_name(program, "one_form(%u)", index), 0);
    row_leads(program, cheapest);
}

/* A value that the model leaves alone has a register for nothing. */
static bool may_gain_by_memory(const Model *model, uint32_t index)
{
    const Liveness *liveness = model->instance->liveness;
    for (uint32_t k = 0; k < liveness->function->operands.items[index].lane_count; k++) {
        ValueId value = operand_values(liveness, index)[k];
        if (value != NONE && model_web(model, value)->locations.of_lane)
            return true;
    }
    return operand_is_undefined(liveness, index);
}

static void choose_memory(Model *model, uint32_t step, uint32_t index)
{
    LinearProgram *program = &model->program;
    const Instance *instance = model->instance;
    const Operand *operand = &instance->function->operands.items[index];
    if (!instance->choices.operands[index].in_memory || !may_gain_by_memory(model, index))
        return;
    const char *at =
        program_name(program, "%u,operand%u", instance->liveness->steps[step].instruction,
                     index - written_at(model, step)->first_operand);
    double price = price_memory_operand(
        &model->scope->prices->files[operand_file(instance->target, operand)], operand);
    ColumnId in_memory =
        program_column(program, program_name(program, "in_memory(%s)", at), RANK_CHOICE,
                       step_frequency(instance->liveness, step) * price, 1);
    if (in_memory == ALWAYS_0)
        return;
    const char *name = program_name(program, "in_register(%s)", at);
    model->operands[index] =
        (OperandColumns){program_column(program, name, RANK_DETAIL, 0, 1), in_memory};
    row_add(program, 1, model->operands[index].in_register);
    row_add(program, 1, in_memory);
    row_add(program, -1, model_kept(model, step));
    row_exactly(program, name, 0);
    row_leads(program, model->operands[index].in_register);
}

void model_choose_forms(Model *model)
{
    const Scope *scope = model->scope;
    const Instance *instance = model->instance;
    model->forms = arena_zeros(scope->arena, ColumnId *, scope->end_step - scope->first_step);
    model->operands = arena_array(scope->arena, OperandColumns, instance->function->operands.count);
    model->ties = arena_zeros(scope->arena, TieColumns, instance->choices.rules.count);
    for (uint32_t step = scope->first_step; step < scope->end_step; step++) {
        for_each_operand (index, instance->liveness, step)
            model->operands[index] = (OperandColumns){model_kept(model, step), ALWAYS_0};
        if (!forms_at(model, step))
            continue;
        choose_form(model, step);
        for_each_operand (index, instance->liveness, step)
            choose_memory(model, step, index);
    }
}

static ColumnId *tie_lane(Model *model, uint32_t step, uint32_t number, uint32_t lane)
{
    LinearProgram *program = &model->program;
    const FormRule *rule = &model->instance->choices.rules.items[number];
    uint32_t use = model_counted_node(model, rule->use, lane);
    if (use == NONE)
        return NULL;
    const WebLocations *locations = &node_web(model, use)->locations;
    ColumnId *columns = arena_array(program->arena, ColumnId, locations->count);
    const char *at = name_of_node(model, use);
    for (uint32_t l = 0; l < locations->count; l++)
        columns[l] = program_column(
            program,
            program_name(program, "tie(%s,%s)", at, name_of_location(model, &locations->items[l])),
            RANK_DETAIL, 0, 1);
    for (uint32_t l = 0; l < locations->count; l++)
        row_add(program, 1, columns[l]);
    row_add(program, 1, model->ties[number].in_slot);
    row_add_forms(model, -1, step, rule->forms);
    row_exactly(program, program_name(program, "tied_somewhere(%s)", at), 0);
    row_leads(program, columns[locations->count - 1]);
    return columns;
}

static void add_tie(Model *model, uint32_t step, uint32_t number)
{
    LinearProgram *program = &model->program;
    const Instance *instance = model->instance;
    const FormRule *rule = &instance->choices.rules.items[number];
    TieColumns *tie = &model->ties[number];
    const char *name =
        program_name(program, "tie_in_slot(%u)", instance->liveness->steps[step].instruction);
    FormSet in_memory = rule->forms & instance->choices.operands[rule->def].in_memory;
    tie->in_slot = program_column(program, name, RANK_DETAIL, 0,
                                  in_memory && model->operands[rule->def].in_memory != ALWAYS_0);
    row_add(program, 1, tie->in_slot);
    row_add_forms(model, -1, step, in_memory);
    row_at_most(program, name, 0);
    uint32_t lanes = instance->function->operands.items[rule->def].lane_count;
    tie->in_location = arena_array(program->arena, ColumnId *, lanes);
    for (uint32_t k = 0; k < lanes; k++)
        tie->in_location[k] = tie_lane(model, step, number, k);
}

/* Adds s(T) for the operand's ties, and returns the forms that have any of them. */
static FormSet add_ties_in_slots(Model *model, double factor, uint32_t step, uint32_t operand)
{
    const FormChoices *choices = &model->instance->choices;
    FormSet forms = 0;
    for_each_rule (r, choices, model->instance->liveness->steps[step].instruction) {
        const FormRule *rule = &choices->rules.items[r];
        if (!model->ties[r].in_location || (rule->def != operand && rule->use != operand))
            continue;
        row_add(&model->program, factor, model->ties[r].in_slot);
        forms |= rule->forms;
    }
    return forms;
}

static void limit_memory(Model *model, uint32_t step, uint32_t index)
{
    LinearProgram *program = &model->program;
    ColumnId in_memory = model->operands[index].in_memory;
    const char *name =
        program_name(program, "memory(%u)", model->instance->liveness->steps[step].instruction);
    row_add(program, -1, in_memory);
    add_ties_in_slots(model, 1, step, index);
    row_at_most(program, name, 0);
    row_add(program, 1, in_memory);
    FormSet tied = add_ties_in_slots(model, -1, step, index);
    row_add_forms(model, -1, step, model->instance->choices.operands[index].in_memory & ~tied);
    row_at_most(program, name, 0);
    for (uint32_t k = 0; k < model->instance->function->operands.items[index].lane_count; k++) {
        uint32_t node = operand_node(model->network, index, k);
        if (!node_is_modelled(model, node))
            continue;
        row_add(program, 1, in_memory);
        row_add(program, -1, model->nodes[node].stored);
        row_at_most(program, name, 0);
    }
}

void row_add_tie_rules(Model *model, uint32_t node, uint32_t location)
{
    const FormChoices *choices = &model->instance->choices;
    const NetNode *own = &model->network->nodes.items[node];
    for_each_rule (r, choices, model->instance->liveness->steps[own->from / 2].instruction) {
        const TieColumns *tie = &model->ties[r];
        const FormRule *rule = &choices->rules.items[r];
        uint32_t operand = own->flags & NODE_DEFINED ? rule->def : rule->use;
        for (uint32_t k = 0;
             tie->in_location && k < choices->loose->operands.items[operand].lane_count; k++)
            if (operand_node(model->network, operand, k) == node &&
                (location == NONE || tie->in_location[k]))
                row_add(&model->program, 1,
                        location == NONE ? tie->in_slot : tie->in_location[k][location]);
    }
}

static void follow_ties(Model *model, uint32_t node)
{
    LinearProgram *program = &model->program;
    const WebPlan *web = node_web(model, node);
    const char *name = program_name(program, "tied(%s)", name_of_node(model, node));
    if (!(model->network->nodes.items[node].flags & NODE_DEFINED)) {
        row_add_tie_rules(model, node, NONE);
        for_each_in (arc, model->network->arcs_out, node)
            row_add(program, 1, model->nodes[arc_head(model->network, *arc)].stored);
        row_add(program, -1, model->nodes[node].stored);
        row_at_most(program, name, 0);
        return;
    }
    for (uint32_t l = 0; l < web->locations.count && web->counted; l++) {
        row_add_tie_rules(model, node, l);
        row_add(program, -1, model->nodes[node].copies[l]);
        row_at_most(program, name, 0);
    }
}

static void require_class(Model *model, uint32_t step, uint32_t index, const Operand *operand,
                          FormSet forms)
{
    LinearProgram *program = &model->program;
    const RegisterFile *file =
        &model->instance->target->files[operand_file(model->instance->target, operand)];
    for (uint32_t k = 0; k < operand->lane_count; k++) {
        uint32_t node = model_counted_node(model, index, k);
        if (node == NONE)
            continue;
        const WebLocations *locations = &node_web(model, node)->locations;
        LaneSet lanes = {{0}};
        LaneSet met = {{0}};
        candidate_lanes(model->instance->function, operand, k, &lanes);
        for (uint32_t lane = file->first_lane; lane < file->first_lane + file->lane_count; lane++)
            if (lane_set_has(&lanes, lane) && locations->of_lane[lane] != NO_LOCATION)
                lane_set_add(&met, locations->of_lane[lane]);
        for (uint32_t l = 0; l < locations->count; l++)
            row_add(program, -lane_set_has(&met, l), model->nodes[node].copies[l]);
        row_add_forms(model, 1, step, forms);
        row_add(program, -1, model->operands[index].in_memory);
        row_at_most(program, program_name(program, "form_class(%s)", name_of_node(model, node)), 0);
    }
}

static void require_classes(Model *model, uint32_t step, uint32_t index)
{
    const Function *written = model->instance->choices.written;
    const Instruction *instruction = written_at(model, step);
    uint32_t position = index - instruction->first_operand;
    for (FormSet rest = forms_at(model, step); rest;) {
        Operand operand =
            operand_in_form(written, instruction, (uint32_t)__builtin_ctzll(rest), position);
        FormSet alike = 0;
        for_each_form (form, rest)
            if (operand_in_form(written, instruction, (uint32_t)form, position).cls == operand.cls)
                alike |= (FormSet)1 << form;
        if (operand.cls != model->instance->function->operands.items[index].cls)
            require_class(model, step, index, &operand, alike);
        rest &= ~alike;
    }
}

static void add_step(Model *model, uint32_t step)
{
    const Liveness *liveness = model->instance->liveness;
    const FormChoices *choices = &model->instance->choices;
    for_each_rule (r, choices, liveness->steps[step].instruction)
        if (rule_is_allocated(model->instance, r) && choices->rules.items[r].is_tie)
            add_tie(model, step, r);
    for_each_operand (index, liveness, step) {
        if (choices->operands[index].in_memory)
            limit_memory(model, step, index);
        if (choices->operands[index].class_varies)
            require_classes(model, step, index);
        for (uint32_t k = 0; k < liveness->function->operands.items[index].lane_count; k++)
            if (choices->operands[index].has_tie_rule &&
                node_is_modelled(model, operand_node(model->network, index, k)))
                follow_ties(model, operand_node(model->network, index, k));
    }
}

void model_add_forms(Model *model)
{
    for (uint32_t step = model->scope->first_step; step < model->scope->end_step; step++)
        if (forms_at(model, step))
            add_step(model, step);
}
