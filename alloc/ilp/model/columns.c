/* The variables of nodes and arcs. Where one choice is never worse than another, the other gets no
 * variable, and where a quantity cannot change, nodes share one. Two rules are constants here:
 *
 *   calls     x(s,L) = 0 if the call at s keeps less of L than a later use reads
 *   borders   x, y and z are those of the allocation outside the window, if there is one
 */
#include "alloc/ilp/model/rows.h"

#include "alloc/ilp/model/names_in_reach.h"
#include "alloc/ilp/model/objective.h"

#include <math.h>

/* A value can be stored on its first arc, so later arcs that are no colder need no stores. A primed
 * one is best stored where it is de-primed anyway. */
typedef struct {
    uint32_t first_arc; /* of lane 0, or NONE */
    bool varies;        /* slots are made or handed on elsewhere too */
} StorePlan;

typedef struct {
    Model *model;
    const Network *network;
    LinearProgram *program;
    StorePlan *storing;           /* by value */
    const uint64_t *out_of_reach; /* by node */
} ColumnBuilder;

static bool is_origin(const ColumnBuilder *builder, const NetNode *node)
{
    return node->from < node->to &&
           builder->model->instance->liveness->values[node->value].step == node->from / 2 &&
           !(node->flags & NODE_READ);
}

static bool changes_its_slot(const NetNode *node)
{
    return node->flags & NODE_IN_MEMORY && node->flags & (NODE_DEFINED | NODE_TIED);
}

static const OperandColumns *definition_of(const Model *model, const NetNode *node)
{
    return &model->operands[model->instance->liveness->values[node->value].operand];
}

/* A store needs the frame, so an early one may pull the prologue up. */
static bool may_be_cheaper(const NetArc *later, const NetArc *first)
{
    return later->frequency < first->frequency || later->site != first->site;
}

static void plan_stores(ColumnBuilder *builder)
{
    const Network *network = builder->network;
    const Instance *instance = builder->model->instance;
    builder->storing =
        arena_array(builder->program->arena, StorePlan, instance->liveness->value_count);
    for (ValueId v = 0; v < instance->liveness->value_count; v++)
        builder->storing[v] = (StorePlan){NONE, true};
    for (uint32_t s = 0; s < network->nodes.count; s++) {
        const NetNode *node = &network->nodes.items[s];
        uint32_t arc = only_arc(network->arcs_out, s);
        if (!node->lane && is_origin(builder, node) && arc != NONE &&
            network->arcs.items[arc].place != NONE && instance->values[node->value].remat == NONE &&
            !instance->liveness->values[node->value].primed &&
            !edits_may_be_shared(instance, node->value))
            builder->storing[node->value] = (StorePlan){arc, false};
    }
    for (uint32_t s = 0; s < network->nodes.count; s++)
        if (changes_its_slot(&network->nodes.items[s]))
            builder->storing[network->nodes.items[s].value] = (StorePlan){NONE, true};
    for (uint32_t l = 0; l < network->arcs.count; l++) {
        const NetArc *arc = &network->arcs.items[l];
        const NetNode *from = &network->nodes.items[arc->from];
        StorePlan *storing = &builder->storing[from->value];
        storing->varies = storing->varies || from->flags & (NODE_FANS_OUT | NODE_ENTERS) ||
                          may_be_cheaper(arc, &network->arcs.items[storing->first_arc]);
    }
}

static bool may_store(const ColumnBuilder *builder, uint32_t index)
{
    const NetArc *arc = &builder->network->arcs.items[index];
    const NetNode *from = &builder->network->nodes.items[arc->from];
    uint32_t first = builder->storing[from->value].first_arc;
    return arc->place != NONE && (first == NONE || index == first + from->lane ||
                                  may_be_cheaper(arc, &builder->network->arcs.items[first]));
}

static bool is_pinned(const Model *model, const NetNode *node)
{
    return model->scope->outside && node->flags & (NODE_ENTERS | NODE_LEAVES);
}

/* Whether the outside has the node in a slot; or in a register, of any location or of one. */
static ColumnId held(const Model *model, const NetNode *node, bool in_slot, uint32_t location)
{
    Holds holds = node_holds(model->network, node, model->scope->arena);
    for (const Hold *hold = holds.items; hold != holds.items + holds.count; hold++)
        if (hold->in_slot == in_slot &&
            (location == NONE ||
             model_web(model, node->value)->locations.of_lane[hold->cell] == location))
            return ALWAYS_1;
    return ALWAYS_0;
}

static ColumnId stored_column(ColumnBuilder *builder, uint32_t index)
{
    Model *model = builder->model;
    const Network *network = builder->network;
    const NetNode *node = &network->nodes.items[index];
    if (!node_web(model, index)->spills || node_web(model, index)->never_reloaded)
        return ALWAYS_0;
    if (is_pinned(model, node))
        return held(model, node, true, NONE);
    if (node->flags & NODE_DEFINED)
        return definition_of(model, node)->in_memory;
    const StorePlan *storing = &builder->storing[node->value];
    uint32_t arc = only_arc(network->arcs_in, index);
    uint32_t like = NONE;
    if (!storing->varies && !is_origin(builder, node))
        like = network->arcs.items[storing->first_arc + node->lane].to;
    else if (arc != NONE && !may_store(builder, arc))
        like = arc_tail(network, arc);
    if (like < index && network->nodes.items[like].value == node->value &&
        !(network->nodes.items[like].flags & NODE_FANS_OUT) &&
        !changes_its_slot(&network->nodes.items[like]) && !is_origin(builder, node))
        return model->nodes[like].stored;
    return program_column(builder->program,
                          program_name(builder->program, "stored(%s)", name_of_node(model, index)),
                          RANK_DETAIL, 0, model->most_copies[index]);
}

static ColumnId present_column(ColumnBuilder *builder, uint32_t index)
{
    Model *model = builder->model;
    const NetNode *node = &builder->network->nodes.items[index];
    if (is_pinned(model, node))
        return held(model, node, false, NONE);
    if (node->flags & NODE_DEFINED)
        return definition_of(model, node)->in_register;
    if (((node->flags & (NODE_READ | NODE_IN_MEMORY)) == NODE_READ &&
         model_kept(model, node->from / 2) == ALWAYS_1) ||
        (node->flags & NODE_REQUIRED && !node_web(model, index)->spills))
        return ALWAYS_1;
    return program_column(builder->program,
                          program_name(builder->program, "present(%s)", name_of_node(model, index)),
                          RANK_DETAIL, 0, 1);
}

bool model_keeps(const Model *model, uint32_t index, uint32_t l, uint8_t width)
{
    const NetNode *node = &model->network->nodes.items[index];
    const WebLocation *location = &node_web(model, index)->locations.items[l];
    if (!(node->flags & NODE_CALL))
        return true;
    const uint8_t *keeps = step_clobber(model->instance->liveness, node->from / 2)->keeps;
    const LanePools *pools = model->network->pools;
    bool anywhere = false;
    for (const LanePool *pool = pools->pools.items;
         pool < pools->pools.items + pools->pools.count && location->pool == NO_POOL; pool++)
        anywhere |= pool->file == model->instance->liveness->values[node->value].file &&
                    keeps[pool->example] >= width;
    return anywhere || keeps[location->example] >= width;
}

static ColumnId copies_column(ColumnBuilder *builder, uint32_t index, uint32_t l)
{
    Model *model = builder->model;
    const NetNode *node = &builder->network->nodes.items[index];
    const WebPlan *web = node_web(model, index);
    const WebLocation *location = &web->locations.items[l];
    if (is_pinned(model, node))
        return held(model, node, false, l);
    if (!model_keeps(model, index, l, node->width) ||
        (l < 64 && builder->out_of_reach[index] >> l & 1))
        return ALWAYS_0;
    bool single = location->exact || node->flags & NODE_DEFINED;
    return program_column(builder->program,
                          program_name(builder->program, "copies(%s,%s)",
                                       name_of_node(model, index),
                                       name_of_location(model, location)),
                          RANK_DETAIL, 0, single ? 1 : model->most_copies[index]);
}

/* The node before, if no gap parts them and its state may as well be this one's; or NONE. That
 * is so if it asks for nothing, or if this one limits nothing. */
static uint32_t twin_of(const ColumnBuilder *builder, uint32_t index)
{
    const Network *network = builder->network;
    const NetNode *node = &network->nodes.items[index];
    uint32_t arc = only_arc(network->arcs_in, index);
    if (arc == NONE || network->arcs.items[arc].place != NONE || arc_tail(network, arc) > index)
        return NONE;
    uint32_t before = arc_tail(network, arc);
    uint32_t flags = network->nodes.items[before].flags;
    if (network->nodes.items[before].value != node->value ||
        flags & (NODE_FANS_OUT | NODE_TIED | NODE_ENTERS) ||
        node->flags & (NODE_READ | NODE_CALL | NODE_LEAVES | NODE_LAST))
        return NONE;
    if (network->arcs.items[arc].is_idle_edge)
        return before;
    const WebPlan *web = node_web(builder->model, index);
    bool asks = flags & (NODE_READ | NODE_DEFINED) || only_arc(network->arcs_out, before) == NONE ||
                (flags ^ node->flags) & NODE_WANTED || !(flags & NODE_WANTED);
    bool limits = web->spills || web->conflicted ||
                  pools_web_needs(network->pools, node->value)->last_named != NONE ||
                  node->flags != (NODE_REQUIRED | NODE_WANTED);
    return asks && limits ? NONE : before;
}

static void add_node(ColumnBuilder *builder, uint32_t index)
{
    Model *model = builder->model;
    const NetNode *node = &builder->network->nodes.items[index];
    const WebPlan *web = node_web(model, index);
    NodeColumns *columns = &model->nodes[index];
    *columns = (NodeColumns){ALWAYS_1, ALWAYS_0, ALWAYS_1, NULL, ALWAYS_0, ALWAYS_0};
    if (!web->locations.of_lane || model->instance->values[node->value].ignored)
        return;
    uint32_t twin = twin_of(builder, index);
    if (twin != NONE) {
        *columns = model->nodes[twin];
        return;
    }
    bool follows = model->instance->keeps_values_whole && node->lane;
    columns->present = follows ? columns[-1].present : present_column(builder, index);
    columns->stored = follows ? columns[-1].stored : stored_column(builder, index);
    if (follows)
        columns->obtainable = columns[-1].obtainable;
    else if (model->instance->values[node->value].has_inputs && !(node->flags & NODE_WANTED))
        columns->obtainable = program_column(
            builder->program,
            program_name(builder->program, "obtainable(%s)", name_of_node(model, index)), RANK_REAL,
            0, node->to % 2 == 0 && node->from < node->to);
    columns->copies = arena_array(builder->program->arena, ColumnId, web->locations.count);
    for (uint32_t l = 0; l < web->locations.count; l++)
        columns->copies[l] = web->counted ? copies_column(builder, index, l) : columns->present;
    if (!web->counted && !model_keeps(model, index, 0, node->width)) {
        row_add(builder->program, 1, columns->present);
        row_at_most(builder->program, NULL, 0);
    }
}

/* Bringing a value in just before a transparent node gains nothing over doing so just after it. */
static bool can_wait(const Network *network, const NetArc *arc)
{
    uint32_t next = only_arc(network->arcs_out, arc->to);
    if (!(network->nodes.items[arc->to].flags & NODE_TRANSPARENT) || next == NONE)
        return false;
    const NetArc *later = &network->arcs.items[next];
    return later->place != NONE && later->frequency <= arc->frequency &&
           !edits_may_be_shared(network->scope->instance, network->nodes.items[arc->to].value);
}

static void add_arrivals(ColumnBuilder *builder, uint32_t index)
{
    Model *model = builder->model;
    const NetArc *arc = &builder->network->arcs.items[index];
    const WebLocations *locations = &node_web(model, arc->to)->locations;
    ColumnId *arrivals = arena_array(builder->program->arena, ColumnId, locations->count);
    for (uint32_t l = 0; l < locations->count; l++)
        arrivals[l] = program_column(
            builder->program,
            program_name(builder->program, "arrivals(%s,%s)", name_of_arc(model, index),
                         name_of_location(model, &locations->items[l])),
            RANK_DETAIL, 0, column_upper(builder->program, model->nodes[arc->to].copies[l]));
    model->arcs[index].arrivals = arrivals;
}

/* Where only an allocation is sought, a repeat whose inputs are not followed is of no use. */
static bool may_repeat(const Model *model, ValueId value)
{
    const ValueFacts *facts = &model->instance->values[value];
    return facts->remat != NONE &&
           (!facts->has_inputs || model->instance->reaches_inputs || !model->scope->outside);
}

static void add_remats(ColumnBuilder *builder, uint32_t index, double most)
{
    Model *model = builder->model;
    ArcColumns *columns = &model->arcs[index];
    ValueId value = arc_value(builder->network, index);
    columns->repeated = columns->remats = model_edit_column(model, EDIT_REMAT, index, most);
    if (model->instance->keeps_values_whole &&
        builder->network->nodes.items[arc_tail(builder->network, index)].lane)
        columns->repeated = columns[-1].repeated;
    else if (most > 1 && model->instance->values[value].has_inputs)
        columns->repeated = program_column(
            builder->program,
            program_name(builder->program, "repeated(%s)", name_of_arc(model, index)), RANK_CHOICE,
            0, 1);
}

static void add_arc(ColumnBuilder *builder, uint32_t index)
{
    Model *model = builder->model;
    const NetArc *arc = &builder->network->arcs.items[index];
    ArcColumns *columns = &model->arcs[index];
    *columns = (ArcColumns){ALWAYS_0, ALWAYS_0, ALWAYS_0, ALWAYS_0, ALWAYS_0, NULL};
    if (arc->place == NONE || !node_is_modelled(model, arc->from) ||
        !node_is_modelled(model, arc->to))
        return;
    ValueId value = builder->network->nodes.items[arc->from].value;
    const WebPlan *web = model_web(model, value);

    double wanted = model->most_copies[arc->to];
    double most = wanted * web->locations.count;
    if (web->conflicted)
        most = fmax(most, fmin(model->instance->values[value].tuple_uses, MOST_TUPLE_COPIES));
    bool waits = can_wait(builder->network, arc);
    if (web->counted && !web->never_moved)
        columns->moves =
            model_edit_column(model, EDIT_MOVE, index, most + (web->locations.count > 1));
    /* Otherwise a second reload counts as a move, and so does a reload of what was just stored. */
    if (edits_may_be_shared(model->instance, value) && web->spills)
        columns->reload = model_edit_column(model, EDIT_RELOAD, index, most);
    else if (!waits && model->nodes[arc->from].stored != ALWAYS_0)
        columns->reload = model_edit_column(model, EDIT_RELOAD, index, 1);
    if (may_repeat(model, value))
        add_remats(builder, index, most);
    if (web->spills && !web->never_reloaded && may_store(builder, index))
        columns->stores = model_edit_column(model, EDIT_SPILL, index, wanted);
    bool edited =
        columns->moves != ALWAYS_0 || columns->reload != ALWAYS_0 || columns->remats != ALWAYS_0;
    if (edited && web->locations.count > 1)
        add_arrivals(builder, index);
}

static ColumnId kept_column(Model *model, uint32_t step)
{
    const Liveness *liveness = model->instance->liveness;
    if (!step_is_erasable(liveness, step))
        return ALWAYS_1;
    if (!scope_runs_step(model->scope, step))
        return ALWAYS_0;
    for_each_operand (index, liveness, step)
        if (liveness->function->operands.items[index].flags & OPERAND_DEF &&

            (!model_web(model, operand_values(liveness, index)[0])->locations.of_lane ||
             !may_repeat(model, operand_values(liveness, index)[0])))
            return ALWAYS_1;
    ColumnId kept =
        program_column(&model->program,
                       program_name(&model->program, "kept(%u)", liveness->steps[step].instruction),
                       RANK_INSTRUCTION, 0, 1);
    model->program.variables.items[kept].usually_high = true;
    return kept;
}

void model_add_columns(Model *model)
{
    const Network *network = model->network;
    const Scope *scope = model->scope;
    ColumnBuilder builder = {model, network, &model->program, NULL, locations_out_of_reach(model)};
    model->kept = arena_array(scope->arena, ColumnId, scope->end_step - scope->first_step);
    model->nodes = arena_array(scope->arena, NodeColumns, network->nodes.count);
    model->arcs = arena_array(scope->arena, ArcColumns, network->arcs.count);
    for (uint32_t step = scope->first_step; step < scope->end_step; step++)
        model->kept[step - scope->first_step] = kept_column(model, step);
    model_choose_forms(model);
    plan_stores(&builder);
    for (uint32_t s = 0; s < network->nodes.count; s++)
        add_node(&builder, s);
    for (uint32_t l = 0; l < network->arcs.count; l++)
        add_arc(&builder, l);
}
