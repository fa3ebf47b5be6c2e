/* Walks the blocks and edges of the window, with an open arc for each live value. */
#include "alloc/ilp/model/network_build.h"

#include "alloc/ilp/model/needs.h"
#include "alloc/ilp/model/network_steps.h"

static uint32_t entry_node(NetworkBuilder *builder, uint32_t interval)
{
    const Interval *entered = &builder->liveness->intervals[interval];
    uint32_t step = entered->from / 2;
    if (builder->entry_node[interval] != NONE)
        return builder->entry_node[interval];
    if (!scope_has_step(builder->scope, step))
        return builder_add_node(builder, entered->value, entered->from, entered->from, NODE_LEAVES);
    uint32_t node =
        builder_add_node(builder, entered->value, entered->from, entered->from + 2,
                         builder_shortage_flags(builder, entered->value, step, ANY_SHORTAGE));
    builder_note_visit(builder, step, node);
    return builder->entry_node[interval] = node;
}

static OpenArc entering(NetworkBuilder *builder, ValueId value, Point last_outside)
{
    OpenArc arc = {.value = value};
    open_arc_restart(&arc,
                     builder_add_node(builder, value, last_outside, last_outside, NODE_ENTERS),
                     last_outside + 1);
    return arc;
}

/* Returns the first step that the open arcs have yet to pass. */
static uint32_t enter_block(NetworkBuilder *builder, uint32_t block)
{
    const Liveness *liveness = builder->liveness;
    const Instance *instance = builder->instance;
    uint32_t entry = liveness->entry_step[block];
    uint32_t first = entry > builder->scope->first_step ? entry : builder->scope->first_step;
    builder->live.count = 0;
    for_each_in (i, instance->block_intervals, block) {
        uint32_t index = *i;
        const Interval *interval = &liveness->intervals[index];
        if (interval->from > read_point(first) || interval->to <= read_point(first))
            continue;
        OpenArc arc = {.value = interval->value};
        if (first > entry)
            arc = entering(builder, interval->value, read_point(first) - 1);
        else if (builder->arriving[index])
            arc = *builder->arriving[index];
        else
            open_arc_restart(&arc, entry_node(builder, index), read_point(entry) + 2);
        arc.end = interval->to;
        vec_push(builder->arena, &builder->live, arc);
    }
    return first > entry ? first : entry + 1;
}

static void list_targets(NetworkBuilder *builder, ValueId value, uint32_t block)
{
    const Liveness *liveness = builder->liveness;
    Point start = block_start(liveness, block);
    builder->targets.count = 0;
    uint32_t own = liveness_interval_at(liveness, value, start);
    if (own != NONE && liveness->values[value].step != start / 2)
        vec_push(builder->arena, &builder->targets, own);
    for (ValueId merge = builder->first_feed[value]; merge != NONE;
         merge = builder->next_feed[merge])
        vec_push(builder->arena, &builder->targets, liveness_interval_at(liveness, merge, start));
}

/* Whether a gap of the block that is no warmer takes all edits that the edge could, with nothing
 * between the two. `step` goes inward from the edge. */
static bool gap_stands_in(const NetworkBuilder *builder, const Edge *edge, uint32_t step,
                          int inward)
{
    const Liveness *liveness = builder->liveness;
    uint32_t block = liveness->steps[step].block;
    if (!scope_spans_function(builder->scope) || builder->scope->least_frequency > 0 ||
        liveness->function->blocks.items[block].frequency > edge->frequency)
        return false;
    while (liveness->files & ~liveness->steps[step].editable) {
        uint32_t passed = inward > 0 ? step : step - 1;
        if (liveness->steps[passed].instruction == NONE || step_clobber(liveness, passed))
            return false;
        for_each_operand (index, liveness, passed)
            return false;
        step += (uint32_t)inward;
    }
    return true;
}

static bool is_left_to_target(const NetworkBuilder *builder, const Edge *edge)
{
    return builder->liveness->function->blocks.items[edge->to].predecessor_count == 1 && edge->to &&
           gap_stands_in(builder, edge, builder->liveness->entry_step[edge->to] + 1, 1);
}

static bool is_left_to_source(const NetworkBuilder *builder, const Edge *edge)
{
    const Liveness *liveness = builder->liveness;
    return liveness->function->blocks.items[edge->from].successor_count == 1 &&
           liveness->function->blocks.items[edge->to].predecessor_count > 1 &&
           gap_stands_in(builder, edge, liveness->entry_step[edge->from + 1] - 1, -1);
}

/* `arc` is at the end of the edge's source. */
static void cross_edge(NetworkBuilder *builder, OpenArc arc, uint32_t index)
{
    const Liveness *liveness = builder->liveness;
    const Function *function = liveness->function;
    const Edge *edge = &function->edges.items[index];
    Point start = block_start(liveness, edge->to);
    Point end = block_end(liveness, edge->from);
    Point own_point = edge_point(liveness, index);
    vec_push(builder->arena, &arc.spans, {arc.open, end});
    vec_push(builder->arena, &arc.spans, {own_point, own_point + 1});
    arc.open = start;
    arc.may_grow = false;
    bool waits = is_left_to_target(builder, edge);
    bool editable = !(edge->no_edit >> liveness->values[arc.value].file & 1) && !waits &&
                    !is_left_to_source(builder, edge);
    if (editable)
        arc.site = builder->instance->sites.of_block[frame_block_of_edge(function, edge)];
    /* An edit here needs a new block, so it has to save something. */
    if (editable && edge->frequency < arc.frequency)
        open_arc_pass_gap(&arc, place_on_edge(function, index), edge->frequency, own_point);
    if (!builder->targets.count) {
        if (builder->instance->values[arc.value].feeds_remat)
            builder_add_arc(builder, &arc,
                            builder_add_node(builder, arc.value, start, start, NODE_LAST), start);
        return;
    }
    uint32_t target = builder->targets.items[0];
    bool runs_on = builder->targets.count == 1 && liveness->intervals[target].value == arc.value &&
                   function->blocks.items[edge->to].predecessor_count == 1 &&
                   scope_has_step(builder->scope, end / 2 - 1) &&
                   scope_has_step(builder->scope, start / 2) &&
                   !builder_keeps_to_blocks(builder, arc.value) &&
                   !builder_shortage_flags(builder, arc.value, start / 2, 0);
    if (runs_on) {
        *(builder->arriving[target] = arena_array(builder->arena, OpenArc, 1)) = arc;
        return;
    }
    arc.is_idle_edge = waits;
    if (builder->targets.count > 1) {
        uint32_t fan = builder_add_node(builder, arc.value, start, start, NODE_FANS_OUT);
        builder_add_arc(builder, &arc, fan, start);
        open_arc_restart(&arc, fan, start);
    }
    for (uint32_t t = 0; t < builder->targets.count; t++)
        builder_add_arc(builder, &arc, entry_node(builder, builder->targets.items[t]), start);
}

static void set_feeds(NetworkBuilder *builder, uint32_t edge, bool on)
{
    const Liveness *liveness = builder->liveness;
    uint32_t to = liveness->function->edges.items[edge].to;
    uint32_t nth = 0;
    while (block_incoming(liveness->function, &liveness->function->blocks.items[to], nth) != edge)
        nth++;
    for (ValueId merge = liveness->first_merge[to]; merge < liveness->first_merge[to + 1];
         merge++) {
        ValueId argument = liveness->arguments[liveness->values[merge].first_argument + nth];
        if (argument == NONE)
            continue;
        builder->next_feed[merge] = builder->first_feed[argument];
        builder->first_feed[argument] = on ? merge : NONE;
    }
}

static void leave_block(NetworkBuilder *builder, const Block *block)
{
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++) {
        set_feeds(builder, e, true);
        for (uint32_t c = 0; c < builder->live.count; c++) {
            list_targets(builder, builder->live.items[c].value,
                         builder->instance->function->edges.items[e].to);
            cross_edge(builder, builder->live.items[c], e);
        }
        set_feeds(builder, e, false);
    }
}

/* From a block whose end is outside the window. */
static void enter_window(NetworkBuilder *builder, uint32_t block)
{
    const Liveness *liveness = builder->liveness;
    const Instance *instance = builder->instance;
    const Block *source = &instance->function->blocks.items[block];
    Point end = block_end(liveness, block);
    for (uint32_t e = source->first_successor;
         e < source->first_successor + source->successor_count; e++) {
        uint32_t to = instance->function->edges.items[e].to;
        if (!scope_has_step(builder->scope, liveness->entry_step[to]))
            continue;
        set_feeds(builder, e, true);
        for_each_in (i, instance->block_intervals, block) {
            const Interval *interval = &liveness->intervals[*i];
            list_targets(builder, interval->value, to);
            if (interval->to == end)
                cross_edge(builder, entering(builder, interval->value, end - 1), e);
        }
        set_feeds(builder, e, false);
    }
}

static void leave_window(NetworkBuilder *builder)
{
    Point border = read_point(builder->scope->end_step);
    for (uint32_t c = 0; c < builder->live.count; c++) {
        OpenArc *arc = &builder->live.items[c];
        builder_pass_gap_before(builder, arc, builder->scope->end_step);
        builder_add_arc(builder, arc,
                        builder_add_node(builder, arc->value, border, border, NODE_LEAVES), border);
    }
}

static bool walk_block(NetworkBuilder *builder, uint32_t index, uint32_t most_nodes)
{
    const Block *block = &builder->instance->function->blocks.items[index];
    uint32_t exit = builder->liveness->entry_step[index + 1] - 1;
    uint32_t step = enter_block(builder, index);
    for (; step <= exit && step < builder->scope->end_step; step++) {
        builder_pass_step(builder, step);
        if (builder->network->nodes.count > most_nodes)
            return false;
    }
    if (step > exit)
        leave_block(builder, block);
    else
        leave_window(builder);
    return true;
}

static void index_network(NetworkBuilder *builder)
{
    Network *network = builder->network;
    IndexVec sources = {0};
    IndexVec targets = {0};
    IndexVec values = {0};
    for (uint32_t l = 0; l < network->arcs.count; l++) {
        vec_push(builder->arena, &sources, arc_tail(network, l));
        vec_push(builder->arena, &targets, arc_head(network, l));
        vec_push(builder->arena, &values, arc_value(network, l));
    }
    network->arcs_out = lists_build(builder->arena, network->nodes.count, sources, NULL);
    network->value_arcs = lists_build(builder->arena, builder->liveness->value_count, values, NULL);
    network->arcs_in = lists_build(builder->arena, network->nodes.count, targets, NULL);
    network->step_nodes =
        lists_build(builder->arena, builder->scope->end_step - builder->scope->first_step,
                    builder->visit_steps, builder->visit_nodes.items);
}

bool network_build(Network *network, const LanePools *pools, const bool *conflicted,
                   uint32_t most_nodes)
{
    const Scope *scope = pools->scope;
    const Liveness *liveness = scope->instance->liveness;
    Arena *arena = scope->arena;
    uint32_t interval_count = liveness->first_interval[liveness->value_count];
    *network = (Network){
        .scope = scope,
        .pools = pools,
        .conflicted = conflicted,
        .lane_nodes = arena_nones(arena, uint32_t, scope->instance->operand_lane_count),
    };
    NetworkBuilder builder = {
        .network = network,
        .scope = scope,
        .instance = scope->instance,
        .liveness = liveness,
        .arena = arena,
        .arriving = arena_zeros(arena, OpenArc *, interval_count),
        .entry_node = arena_nones(arena, uint32_t, interval_count),
        .family_touched = arena_zeros(arena, uint32_t, liveness->value_count),
        .value_read = arena_zeros(arena, uint32_t, liveness->value_count),
        .weighed = arena_zeros(arena, uint32_t, liveness->value_count),
        .concerned = arena_array(arena, bool, liveness->value_count),
        .read_node = arena_array(arena, uint32_t, liveness->value_count),
        .first_feed = arena_nones(arena, uint32_t, liveness->value_count),
        .next_feed = arena_array(arena, uint32_t, liveness->value_count),
    };
    for (uint32_t r = 0; r < liveness->flow.reachable_count; r++) {
        uint32_t block = liveness->flow.order[r];
        uint32_t end = liveness->entry_step[block + 1];
        bool overlaps = liveness->entry_step[block] < scope->end_step && end > scope->first_step &&
                        liveness->function->blocks.items[block].frequency >= scope->least_frequency;
        if (overlaps && !walk_block(&builder, block, most_nodes))
            return false;
        if (!scope_has_step(scope, end - 1))
            enter_window(&builder, block);
    }
    index_network(&builder);
    network_find_needs(network);
    return true;
}
