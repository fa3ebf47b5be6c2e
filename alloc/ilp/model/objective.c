/* The project's cost function, or less where lanes might share an edit. With f a frequency and c
 * the prices:
 *
 *   minimize   sum_e f(e) (c_move m(e) + c_load l(e) + c_store w(e))  +  B  +  that of frame.c
 *   balance    B >= 0,   B >= sum_e f(e) c_remat r(e) - sum_i f(i) c_remat (1 - k(i))
 *
 * Where one edit can serve several arcs, a column counts the edits of each block and is paid for in
 * their place: for the lanes of a native register, the sides, and the lanes of one repeat.
 */
#include "alloc/ilp/model/objective.h"

#include "alloc/ilp/model/names.h"

#include <math.h>
#include <stdlib.h>

/* A copy may also be made through a slot, should the weights favour that. */
static double price_of_native(const Model *model, FileId file, EditKind kind)
{
    const FilePrices *prices = &model->scope->prices->files[file];
    if (kind == EDIT_MOVE)
        return fmin(prices->move, fmin(prices->spill, prices->reload));
    return kind == EDIT_SPILL ? prices->spill : prices->reload;
}

static double price_of_instruction(const Model *model, uint32_t instruction)
{
    return price_remat(model->scope->prices,
                       &model->instance->function->instructions.items[instruction]);
}

bool model_repeat_is_as_cheap(const Model *model, ValueId value, EditKind kind)
{
    return price_of_instruction(model, model->instance->values[value].remat) <=
           price_of_native(model, model->instance->liveness->values[value].file, kind);
}

static Place block_or_edge(const Model *model, const NetArc *arc)
{
    const Function *function = model->instance->function;
    if (arc->place >= place_at_end(function, 0))
        return arc->place;
    Point arrival = model->network->nodes.items[arc->to].from;
    return place_at_end(function, block_of_point(model->instance->liveness, arrival));
}

static const char *const EDIT_NAMES[] = {
    [EDIT_MOVE] = "moves",   [EDIT_SPILL] = "stores", [EDIT_RELOAD] = "reloads",
    [EDIT_REMAT] = "remats", [EDIT_PRIME] = "primes", [EDIT_UNPRIME] = "unprimes",
};

/* A new column, or that of the lane before if the two go together. */
static ColumnId column_for(Model *model, EditKind kind, uint32_t arc, double cost, double upper)
{
    LinearProgram *program = &model->program;
    if (!model->instance->keeps_values_whole ||
        !model->network->nodes.items[arc_tail(model->network, arc)].lane)
        return program_column(
            program, program_name(program, "%s(%s)", EDIT_NAMES[kind], name_of_arc(model, arc)),
            RANK_CHOICE, cost, upper);
    ColumnId before = arc_edits(&model->arcs[arc - 1], kind);
    if (before != ALWAYS_0)
        program->variables.items[before].cost += cost;
    return before;
}

ColumnId model_edit_column(Model *model, EditKind kind, uint32_t arc, double upper)
{
    LinearProgram *program = &model->program;
    const NetArc *edited = &model->network->arcs.items[arc];
    ValueId id = model->network->nodes.items[edited->from].value;
    const Value *value = &model->instance->liveness->values[id];

    uint32_t side = model->instance->sharing.side[id];
    if (kind == EDIT_PRIME || kind == EDIT_UNPRIME)
        return column_for(model, kind, arc,
                          side > 1 ? 0 : edited->frequency * model->scope->prices->priming, upper);
    if (kind != EDIT_REMAT && !edits_may_be_shared(model->instance, id))
        return column_for(model, kind, arc,
                          edited->frequency * price_of_native(model, value->file, kind), upper);
    ColumnId column = column_for(model, kind, arc, 0, upper);
    if (column != ALWAYS_0)
        program->variables.items[column].tie_break =
            edited->frequency *
            (kind == EDIT_REMAT ? price_of_instruction(model, model->instance->values[id].remat)
                                : price_of_native(model, value->file, kind));
    const ValueFacts *facts = &model->instance->values[id];
    SharedEdit edit = {.kind = kind,
                       .payer = value->file,
                       .group = model->scope->prices->files[value->file].lanes_per_native > 1
                                    ? 0
                                    : model->instance->sharing.group[id],
                       .where = block_or_edge(model, edited),
                       .lane = side,
                       .arc = arc,
                       .column = column,
                       .frequency = edited->frequency};
    if (kind == EDIT_REMAT) {
        edit.payer = facts->remat;
        edit.group = model->instance->liveness->values[facts->source].step;
        edit.lane = id * MAX_REGISTER_LANES + model->network->nodes.items[edited->from].lane;
    }
    if (kind == EDIT_REMAT && !facts->shares_repeats)
        vec_push(program->arena, &model->remat_balance,
                 {column, edited->frequency * price_of_instruction(model, edit.payer)});
    else
        vec_push(program->arena, &model->shared_edits, edit);
    return column;
}

static int compare_edits(const void *a, const void *b)
{
    const SharedEdit *left = a;
    const SharedEdit *right = b;
    const uint32_t keys[][2] = {{left->kind, right->kind},   {left->payer, right->payer},
                                {left->group, right->group}, {left->where, right->where},
                                {left->lane, right->lane},   {left->column, right->column}};
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
        if (keys[k][0] != keys[k][1])
            return keys[k][0] < keys[k][1] ? -1 : 1;
    return 0;
}

static double most_edits(const LinearProgram *program, const SharedEdit *edits, uint32_t count)
{
    double most = 0;
    for (uint32_t e = 0; e < count; e++)
        most += column_upper(program, edits[e].column);
    return most;
}

/* One repeat of an instruction gives each of its lanes. */
static void price_remats(Model *model, const SharedEdit *edits, uint32_t count)
{
    LinearProgram *program = &model->program;
    const char *name = program_name(program, "repeats(%u,place%u)", edits->payer, edits->where);
    ColumnId repeats =
        program_column(program, name, RANK_CHOICE, 0, most_edits(program, edits, count));
    vec_push(program->arena, &model->remat_balance,
             {repeats, edits->frequency * price_of_instruction(model, edits->payer)});
    const Liveness *liveness = model->instance->liveness;
    if (scope_has_step(model->scope, edits->group) &&
        edits->where == place_at_end(liveness->function, liveness->steps[edits->group].block))
        model->home_repeats[edits->group - model->scope->first_step] = repeats;
    for (uint32_t e = 0; e < count; e++) {
        row_add(program, 1, edits[e].column);
        if (e + 1 < count && edits[e + 1].lane == edits[e].lane)
            continue;
        row_add(program, -1, repeats);
        row_at_most(program, name, 0);
    }
}

/* An arc that brings one lane needs a whole edit, where the sums ask only for its share of one. */
static void need_a_native(Model *model, const SharedEdit *edit, ColumnId whole, ColumnId partial,
                          const char *name)
{
    LinearProgram *program = &model->program;
    const ArcColumns *edits = &model->arcs[edit->arc];
    const NodeColumns *from = &model->nodes[arc_tail(model->network, edit->arc)];
    const NodeColumns *to = &model->nodes[arc_head(model->network, edit->arc)];
    uint32_t locations = node_web(model, arc_head(model->network, edit->arc))->locations.count;
    for (uint32_t l = 0; l < (edit->kind == EDIT_MOVE ? locations : 1); l++) {
        if (column_upper(program, edit->column) == 1) {
            row_add(program, 1, edit->column);
        } else if (edit->kind == EDIT_RELOAD) {
            row_add(program, 1, to->present);
            row_add(program, -1, from->present);
            row_add(program, -1, edits->repeated);
        } else if (edit->kind == EDIT_MOVE && column_upper(program, to->copies[l]) == 1) {
            row_add(program, 1, to->copies[l]);
            row_add(program, -1, from->copies[l]);
            row_add(program, -1, edits->reload);
            row_add(program, -1, edits->remats);
        }
        row_add(program, -1, whole);
        row_add(program, -1, partial);
        row_at_most(program, name, 0);
    }
}

/* One edit of a native register carries any of its lanes, and values of every side in each. */
static void price_natives(Model *model, const SharedEdit *edits, uint32_t count)
{
    LinearProgram *program = &model->program;

    const RegisterFile *file = &model->instance->target->files[edits->payer];
    double most = most_edits(program, edits, count);
    double price = price_of_native(model, (FileId)edits->payer, edits->kind);
    double partial_price = model->scope->prices->files[edits->payer].partial_move;
    const char *name = program_name(program, "native_%s(%s,place%u)", EDIT_NAMES[edits->kind],
                                    file->name, edits->where);
    ColumnId whole =
        program_column(program, name, RANK_INSTRUCTION, edits->frequency * price, most);
    ColumnId partial = program_column(program, program_name(program, "partial_%s", name),
                                      RANK_CHOICE, edits->frequency * partial_price,
                                      edits->kind == EDIT_MOVE && partial_price < price ? most : 0);
    for (uint32_t e = 0; e < count && file->lanes_per_native > 1; e++)
        need_a_native(model, &edits[e], whole, partial, name);
    for (uint32_t last = 0; last < count; last++) {
        if (last + 1 < count && (edits[last + 1].lane == edits[last].lane || !edits[last].lane))
            continue;
        for (uint32_t e = 0; e <= last; e++)
            if (!edits[e].lane || edits[e].lane == edits[last].lane)
                row_add(program, 1, edits[e].column);
        row_add(program, -file->lanes_per_native, whole);
        row_add(program, 1 - file->lanes_per_native, partial);
        row_at_most(program, name, 0);
    }
}

/* Erased originals pay for rematerializations, but earn nothing beyond that. */
static void price_remat_balance(Model *model)
{
    LinearProgram *program = &model->program;
    const Liveness *liveness = model->instance->liveness;
    double most = fmax(model->scope->outside_balance, 0);
    for (uint32_t t = 0; t < model->remat_balance.count; t++) {
        LinearTerm term = model->remat_balance.items[t];
        row_add(program, term.factor, term.column);
        most += term.factor * column_upper(program, term.column);
    }
    double credit = -model->scope->outside_balance;
    for (uint32_t step = model->scope->first_step; step < model->scope->end_step; step++) {
        if (model_kept(model, step) == ALWAYS_1)
            continue;
        double price = liveness->function->blocks.items[liveness->steps[step].block].frequency *
                       price_of_instruction(model, liveness->steps[step].instruction);
        row_add(program, price, model_kept(model, step));
        credit += price;
    }
    const char *name = program_name(program, "remat_balance");
    row_add(program, -1,
            program_column(program, name, RANK_REAL, 1, fmin(most, 2 * program->ceiling)));
    row_at_most(program, name, credit);
}

void model_add_shared_prices(Model *model)
{
    SharedEdit *edits = model->shared_edits.items;
    uint32_t count = model->shared_edits.count;
    model->home_repeats = arena_nones(model->scope->arena, ColumnId,
                                      model->scope->end_step - model->scope->first_step);
    if (count)
        qsort(edits, count, sizeof *edits, compare_edits);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && edits[end].kind == edits[first].kind &&
               edits[end].payer == edits[first].payer && edits[end].group == edits[first].group &&
               edits[end].where == edits[first].where)
            end++;
        (edits[first].kind == EDIT_REMAT ? price_remats : price_natives)(model, edits + first,
                                                                         end - first);
    }
    if (!model->scope->free_remats)
        price_remat_balance(model);
}
