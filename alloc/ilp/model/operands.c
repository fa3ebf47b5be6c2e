/* What an instruction i asks. Let c(o,s,L) = sum_R u(o,R) lanes(s,R,L), where lanes counts the
 * lanes of operand o that hold the value of node s, and that register R has in location L.
 *
 *   layout          sum_R u(o,R) = k(i)         tied operands share their u
 *   definition      x(s,L) = c(o,s,L)
 *   use             x(s,L) >= c(o,s,L)          y(s) >= k(i)
 *   tie             x(t,L) <= x(s,L) - sum of c(o,s,L) over the tied uses, for t after i
 *   early-clobber   of it and a use, at most one covers each named lane
 *
 * Registers that lie alike over the locations are one R.
 */
#include "alloc/ilp/model/rows.h"

typedef struct {
    Model *model;
    LinearProgram *program;
    const Liveness *liveness;
    const Function *function;
    uint32_t step;
    OperandRange range;
    bool has_early_clobber;
} StepRows;

static const Operand *operand_at(const StepRows *rows, uint32_t index)
{
    return &rows->function->operands.items[index];
}

static ColumnId in_register(const StepRows *rows, uint32_t index)
{
    return rows->model->operands[index].in_register;
}

static bool is_in_named_file(const StepRows *rows, uint32_t index)
{
    return rows->model->scope->named_files >>
               operand_file(rows->function->target, operand_at(rows, index)) &
           1;
}

static const LaneId *lanes_of(const StepRows *rows, RegId reg)
{
    return rows->function->target->registers[reg].lanes;
}

static uint32_t location_under(const StepRows *rows, uint32_t node, RegId reg, uint32_t lane)
{
    return node_web(rows->model, node)->locations.of_lane[lanes_of(rows, reg)[lane]];
}

/* Tied values are of one web, so the definition's lanes speak for both. */
static bool lie_alike(const StepRows *rows, uint32_t index, RegId a, RegId b)
{
    for (uint32_t k = 0; k < operand_at(rows, index)->lane_count; k++) {
        uint32_t node = model_counted_node(rows->model, index, k);
        if (node != NONE && location_under(rows, node, a, k) != location_under(rows, node, b, k))
            return false;
    }
    return true;
}

static OperandLayouts list_layouts(const StepRows *rows, uint32_t index)
{
    const Target *target = rows->function->target;
    const Operand *operand = operand_at(rows, index);
    uint32_t partner = operand_tie(rows->liveness, rows->step, index);
    bool named = is_in_named_file(rows, index);
    VEC(OperandLayout) layouts = {0};
    for (uint32_t nth = 0; nth < candidate_count(target, operand); nth++) {
        RegId reg = candidate_at(target, operand, nth);
        uint32_t known = named ? layouts.count : 0;
        while (known < layouts.count && !lie_alike(rows, index, layouts.items[known].example, reg))
            known++;
        if (known == layouts.count &&
            candidate_on(rows->function, operand, lanes_of(rows, reg)) != NO_REG &&
            (partner == NONE || candidate_on(rows->function, operand_at(rows, partner),
                                             lanes_of(rows, reg)) != NO_REG))
            vec_push(rows->program->arena, &layouts, {ALWAYS_0, reg});
    }
    return (OperandLayouts){layouts.items, layouts.count};
}

/* One copy in any location that the use accepts will do, so it needs no variables of its own. */
static void read_anywhere(StepRows *rows, uint32_t index, uint32_t node, OperandLayouts layouts)
{
    const ColumnId *copies = rows->model->nodes[node].copies;
    if (layouts.count == node_web(rows->model, node)->locations.count)
        return;
    for (uint32_t l = 0; l < layouts.count; l++)
        row_add(rows->program, -1, copies[location_under(rows, node, layouts.items[l].example, 0)]);
    row_add(rows->program, 1, in_register(rows, index));
    row_at_most(rows->program,
                program_name(rows->program, "class(%s,operand%u)", name_of_node(rows->model, node),
                             index - rows->range.first),
                0);
}

static ColumnId layout_column(const StepRows *rows, uint32_t index, OperandLayouts layouts,
                              uint32_t nth)
{
    const Operand *operand = operand_at(rows, index);
    RegId example = layouts.items[nth].example;
    uint32_t node = model_counted_node(rows->model, index, 0);
    if (layouts.count == 1)
        return in_register(rows, index);
    if (operand->flags & OPERAND_DEF && operand->lane_count == 1 && node != NONE)
        return rows->model->nodes[node].copies[location_under(rows, node, example, 0)];
    WebLocation first = {NO_POOL, lanes_of(rows, example)[0], 1, true};
    return program_column(rows->program,
                          program_name(rows->program, "layout(%u,operand%u,%s)",
                                       rows->liveness->steps[rows->step].instruction,
                                       index - rows->range.first,
                                       name_of_location(rows->model, &first)),
                          RANK_DETAIL, 0, 1);
}

static void choose_layout(StepRows *rows, uint32_t index)
{
    const Operand *operand = operand_at(rows, index);
    bool matters = is_in_named_file(rows, index);
    for (uint32_t k = 0; k < operand->lane_count; k++)
        matters |= model_counted_node(rows->model, index, k) != NONE;
    if (!matters)
        return;
    OperandLayouts layouts = list_layouts(rows, index);
    if (!(operand->flags & OPERAND_DEF) && operand->lane_count == 1 && !rows->has_early_clobber) {
        if (model_counted_node(rows->model, index, 0) != NONE)
            read_anywhere(rows, index, model_counted_node(rows->model, index, 0), layouts);
        return;
    }
    for (uint32_t nth = 0; nth < layouts.count; nth++)
        layouts.items[nth].chosen = layout_column(rows, index, layouts, nth);
    for (uint32_t nth = 0; nth < layouts.count; nth++)
        row_add(rows->program, 1, layouts.items[nth].chosen);
    row_add(rows->program, -1, in_register(rows, index));
    row_exactly(rows->program,
                program_name(rows->program, "one_layout(%u,operand%u)",
                             rows->liveness->steps[rows->step].instruction,
                             index - rows->range.first),
                0);
    if (layouts.count > 1)
        row_leads(rows->program, layouts.items[layouts.count - 1].chosen);
    rows->model->layouts[index] = layouts;
    if (operand_tie(rows->liveness, rows->step, index) != NONE)
        rows->model->layouts[operand_tie(rows->liveness, rows->step, index)] = layouts;
}

/* Adds the number of the operand's lanes that are the node's, and lie in the location. */
static void add_cover(const StepRows *rows, uint32_t index, uint32_t node, uint32_t location)
{
    OperandLayouts layouts = rows->model->layouts[index];
    for (uint32_t k = 0; k < operand_at(rows, index)->lane_count && layouts.count; k++) {
        if (operand_node(rows->model->network, index, k) != node)
            continue;
        for (uint32_t nth = 0; nth < layouts.count; nth++)
            if (location_under(rows, node, layouts.items[nth].example, k) == location)
                row_add(rows->program, 1, layouts.items[nth].chosen);
    }
}

/* The same for the uses that are overwritten; or only those that share with no other use. */
static void add_tied_cover(const StepRows *rows, uint32_t node, uint32_t location, bool only_early)
{
    for_each_operand (index, rows->liveness, rows->step) {
        uint32_t def = operand_tie(rows->liveness, rows->step, index);
        if (def != NONE && !(operand_at(rows, index)->flags & OPERAND_DEF) &&
            (!only_early || operand_at(rows, def)->flags & OPERAND_EARLY_CLOBBER))
            add_cover(rows, index, node, location);
    }
}

static void close_cover(const StepRows *rows, const char *rule, uint32_t node, uint32_t location)
{
    const Model *model = rows->model;
    row_add(rows->program, -1, model->nodes[node].copies[location]);
    const char *name =
        program_name(rows->program, "%s(%s,%s)", rule, name_of_node(model, node),
                     name_of_location(model, &node_web(model, node)->locations.items[location]));
    if (model->network->nodes.items[node].flags & NODE_DEFINED) {
        row_exactly(rows->program, name, 0);
        row_leads(rows->program, model->nodes[node].copies[location]);
    } else
        row_at_most(rows->program, name, 0);
}

static bool is_first_lane_at(const StepRows *rows, uint32_t index, uint32_t lane, uint32_t node)
{
    for (uint32_t k = 0; k < lane; k++)
        if (operand_node(rows->model->network, index, k) == node)
            return false;
    return true;
}

static void cover_operand(const StepRows *rows, uint32_t index)
{
    const Operand *operand = operand_at(rows, index);
    bool defines = operand->flags & OPERAND_DEF;
    for (uint32_t k = 0; k < operand->lane_count; k++) {
        uint32_t node = operand_node(rows->model->network, index, k);
        if (!node_is_modelled(rows->model, node) || !is_first_lane_at(rows, index, k, node))
            continue;
        row_add(rows->program, 1, in_register(rows, index));
        row_add(rows->program, -1, rows->model->nodes[node].present);
        row_at_most(rows->program,
                    program_name(rows->program, "read(%s)", name_of_node(rows->model, node)), 0);
        const WebPlan *web = node_web(rows->model, node);
        if (!web->counted || !rows->model->layouts[index].count ||
            (!defines && operand_tie(rows->liveness, rows->step, index) != NONE))
            continue;
        for (uint32_t l = 0; l < web->locations.count; l++) {
            add_cover(rows, index, node, l);
            if (!defines)
                add_tied_cover(rows, node, l, true);
            close_cover(rows, defines ? "defined" : "supplied", node, l);
        }
    }
}

static void take_tied_copies(const StepRows *rows, uint32_t node)
{
    const Model *model = rows->model;
    const WebPlan *web = node_web(model, node);
    for (uint32_t l = 0; l < web->locations.count && web->counted; l++) {
        add_tied_cover(rows, node, l, false);
        row_add_tie_rules(rows->model, node, l);
        for_each_in (arc, model->network->arcs_out, node)
            row_add(rows->program, 1, model->nodes[arc_head(model->network, *arc)].copies[l]);
        close_cover(rows, "tied", node, l);
    }
}

static void add_lane_cover(const StepRows *rows, uint32_t index, LaneId lane)
{
    OperandLayouts layouts = rows->model->layouts[index];
    for (uint32_t nth = 0; nth < layouts.count; nth++)
        for (uint32_t k = 0; k < operand_at(rows, index)->lane_count; k++)
            if (lanes_of(rows, layouts.items[nth].example)[k] == lane)
                row_add(rows->program, 1, layouts.items[nth].chosen);
}

/* Where lanes are named, this covers undefined uses too, which occupy nothing. */
static void keep_apart(const StepRows *rows, uint32_t def)
{
    const Target *target = rows->function->target;
    const RegisterFile *file = &target->files[operand_file(target, operand_at(rows, def))];
    for_each_operand (use, rows->liveness, rows->step) {
        if (!operand_clobbers_early(rows->liveness, rows->step, def, use))
            continue;
        for (LaneId lane = file->first_lane; lane < file->first_lane + file->lane_count; lane++) {
            add_lane_cover(rows, def, lane);
            add_lane_cover(rows, use, lane);
            row_at_most(rows->program,
                        program_name(rows->program, "early_clobber(%u)",
                                     rows->liveness->steps[rows->step].instruction),
                        1);
        }
    }
}

static void add_step(StepRows *rows)
{
    Model *model = rows->model;
    for_each_operand (index, rows->liveness, rows->step)
        if (operand_at(rows, index)->flags & OPERAND_DEF ||
            operand_tie(rows->liveness, rows->step, index) == NONE)
            choose_layout(rows, index);
    for_each_operand (index, rows->liveness, rows->step) {
        cover_operand(rows, index);
        if (operand_at(rows, index)->flags & OPERAND_EARLY_CLOBBER && is_in_named_file(rows, index))
            keep_apart(rows, index);
    }
    for_each_node_at (node, model->network, rows->step)
        if (model->network->nodes.items[*node].flags & NODE_TIED && node_is_modelled(model, *node))
            take_tied_copies(rows, *node);
}

void model_add_operands(Model *model)
{
    const Instance *instance = model->instance;
    model->layouts =
        arena_zeros(model->scope->arena, OperandLayouts, instance->function->operands.count);
    for (uint32_t step = model->scope->first_step; step < model->scope->end_step; step++) {
        StepRows rows = {model,
                         &model->program,
                         instance->liveness,
                         instance->function,
                         step,
                         step_operands(instance->liveness, step),
                         step_has_early_clobber(instance->liveness, step)};
        if (scope_runs_step(model->scope, step))
            add_step(&rows);
    }
}
