#include "alloc/spill/spiller.h"
#include "analysis/step_operands.h"

#include <math.h>

/* A cheap repeat costs little, but is still an instruction, where a callee-saved register is two
 * for a whole call. */
const Parameter REMAT_WEIGHT =
    NUMBER_PARAMETER("remat-weight", 2, 0, 100, "factor on a repeat when choosing what to evict");
/* The repeat may yet be impossible, as where an input changes its register. */
const Parameter DERIVED_SHARE = NUMBER_PARAMETER(
    "derived-share", 0.05, 0, 1,
    "how likely a value is to be reloaded after all, if it can be repeated from live inputs");
const Parameter SPLIT_EDGE_RELOAD =
    NUMBER_PARAMETER("split-edge-reload", 1.1, 1, 100,
                     "factor on a reload on a split edge, which may also cost a jump");

typedef struct {
    Spiller *spiller;
    const Liveness *liveness;
    const FileView *view;
    uint32_t *head_of, *tail_of; /* by interval: its ranges at the block's start and end */
    uint32_t *interval_in;       /* by block, for the value in hand */
    ValueId *loop_seen;          /* by loop: the value for which `idle_around` holds */
    uint32_t *idle_around;       /* by loop: as SpillRange.idle_loop */
    float *edge_weights;
    double remat_weight, derived_share;
    VEC(Chain) derived;
    bool any_frozen; /* among the arcs */
} Builder;

static bool is_physical(const Liveness *liveness, uint32_t operand)
{
    return operand != NONE && liveness->function->operands.items[operand].flags & OPERAND_PHYSICAL;
}

/* Storing straight from a fixed register, or loading straight into one, saves a move. */
static inline float saved_move(const FileView *view, uint32_t operand, uint32_t lanes, float price)
{
    if (!is_physical(view->liveness, operand))
        return 0;
    float move = (float)(view->price->move * view_natives(view, lanes));
    return (float)lesser(move, 0.9F * price);
}

/* A read of the slot also saves an instruction, which is worth about a move. */
static float folded_price(const FileView *view, ValueId v, float reload)
{
    uint32_t natives = view_natives(view, view->liveness->values[v].lane_count);
    return (float)lesser(view->price->memory_use * natives,
                         greater(reload - view->price->move * natives, 0.5 * reload));
}

static void price_value(Builder *builder, ValueId v)
{
    const FileView *view = builder->view;
    const Value *value = &builder->liveness->values[v];
    SpillValue *prices = &builder->spiller->values[v];
    uint32_t natives = view_natives(view, value->lane_count);
    Chain chain;
    prices->partner = NONE;
    double priming = value->primed ? view->prices->priming : 0;
    double remat = view_remat_price(view, v);
    prices->reload = (float)(view->price->reload * natives + priming);
    prices->store = (float)(view->price->spill * natives + priming);
    if (remat >= 0 && remat <= prices->reload + prices->store) {
        prices->reload =
            (float)lesser(prices->reload + prices->store, builder->remat_weight * remat);
        prices->store = 0;
    } else if (value->repeatable && builder->derived_share < 1 &&
               value_find_chain(builder->spiller, v, &chain)) {
        double repeat = builder->remat_weight * chain.price;
        prices->reload -=
            (float)((1 - builder->derived_share) * greater(prices->reload - repeat, 0));
        prices->store *= (float)builder->derived_share;
        prices->is_derived = true;
        vec_push(builder->spiller->scratch, &builder->derived, chain);
    }
    prices->store_at_definition =
        (prices->store - saved_move(view, value->operand, value->lane_count, prices->store)) *
        bounded(step_frequency(builder->liveness, value->step));
}

static inline void mark_busy_loops(Builder *builder, ValueId v, uint32_t step)
{
    const Flow *flow = &builder->liveness->flow;
    uint32_t loop = flow->loop_of[builder->liveness->steps[step].block];
    if (loop == NONE || builder->loop_seen[loop] == v)
        return;
    /* Loops that no interval of the value reaches do not matter. */
    const Liveness *liveness = builder->liveness;
    uint32_t levels =
        1 +
        block_of_point(liveness, liveness->intervals[liveness->first_interval[v + 1] - 1].to - 1) -
        block_of_point(liveness, liveness->intervals[liveness->first_interval[v]].from);
    for (; levels-- && loop != NONE && builder->loop_seen[loop] != v;
         loop = flow->loops.items[loop].parent) {
        builder->loop_seen[loop] = v;
        builder->idle_around[loop] = NONE;
    }
}

static uint32_t loop_depth(const Flow *flow, uint32_t block)
{
    return flow->loop_of[block] == NONE ? 0 : flow->loops.items[flow->loop_of[block]].depth;
}

/* A loop does not ignore a value that it passes to a merge, as to start an inner loop's variable.
 */
static void mark_loops_of_feeds(Builder *builder, ValueId v)
{
    const Liveness *liveness = builder->liveness;
    for (uint32_t f = liveness->first_feed[v]; f != NONE; f = liveness->feeds[f].next) {
        const Edge *edge = &liveness->function->edges.items[liveness->feeds[f].edge];
        bool enters =
            loop_depth(&liveness->flow, edge->from) < loop_depth(&liveness->flow, edge->to);
        if (liveness->feeds[f].merge != v)
            mark_busy_loops(builder, v, liveness->entry_step[enters ? edge->from : edge->to]);
    }
}

static uint32_t idle_loop_of(Builder *builder, ValueId v, uint32_t block)
{
    const Flow *flow = &builder->liveness->flow;
    uint32_t idle = NONE;
    uint32_t top = flow->loop_of[block];
    for (; top != NONE && builder->loop_seen[top] != v; top = flow->loops.items[top].parent)
        idle = top;
    if (top != NONE && builder->idle_around[top] != NONE)
        idle = builder->idle_around[top];
    for (uint32_t loop = flow->loop_of[block]; loop != top; loop = flow->loops.items[loop].parent) {
        builder->loop_seen[loop] = v;
        builder->idle_around[loop] = idle;
    }
    return idle;
}

static inline uint32_t add_range(Builder *builder, ValueId v, Point from, Point to, float reload,
                                 bool after_operand)
{
    Spiller *spiller = builder->spiller;
    *vec_add(spiller->scratch, &spiller->ranges) = (SpillRange){
        .value = v,
        .from = from,
        .to = to > from ? to : from,
        .first_in = NONE,
        .first_out = NONE,
        .first_reliance = NONE,
        .region = NONE,
        .idle_loop = NONE,
        .reload = reload,
        .lanes = builder->liveness->values[v].lane_count,
        .after_operand = after_operand,
        .stuck = to <= from,
    };
    return spiller->ranges.count - 1;
}

static inline void pass_through(Builder *builder, uint32_t index, uint32_t block)
{
    const Interval *interval = &builder->liveness->intervals[index];
    uint32_t range = add_range(builder, interval->value, interval->from, interval->to, 0, false);
    builder->head_of[index] = builder->tail_of[index] = range;
    uint32_t last = block_of_point(builder->liveness, interval->to - 1);
    builder->spiller->ranges.items[range].is_passage = last != block;
    while (last > block)
        builder->interval_in[last--] = index;
    if (builder->liveness->flow.loop_of[block] != NONE)
        builder->spiller->ranges.items[range].idle_loop =
            idle_loop_of(builder, interval->value, block);
}

/* Returns the first use after the interval. */
static uint32_t split_interval(Builder *builder, uint32_t index, uint32_t use)
{
    const Liveness *liveness = builder->liveness;
    const Gaps *gaps = &builder->view->gaps;
    const Interval *interval = &liveness->intervals[index];
    ValueId v = interval->value;
    uint32_t block = block_of_point(liveness, interval->from);
    float frequency = bounded(liveness->function->blocks.items[block].frequency);
    float reload = builder->spiller->values[v].reload;
    bool at_head = interval->from % 2 == 0;
    Point from = interval->from;
    bool after_tie = false;

    builder->head_of[index] = builder->spiller->ranges.count;
    if (!at_head)
        from = held_until(gaps, from / 2, interval->to);
    for (; use < liveness->first_use[v + 1] && read_point(liveness->uses[use].step) < interval->to;
         use++) {
        const Use *reader = &liveness->uses[use];
        uint32_t gap = gap_at_or_before(gaps, reader->step);
        Point to = gap == NONE ? interval->from : read_point(gap);
        float price = reload - saved_move(builder->view, reader->operand,
                                          liveness->values[v].lane_count, reload);
        if (at_head || to > from) {
            bool folds = to > from && use_is_worth_folding(liveness, v, *reader);
            if (folds)
                price = folded_price(builder->view, v, reload);
            uint32_t range = add_range(builder, v, from, to + folds, price * frequency, !at_head);
            builder->spiller->ranges.items[range].spans_use = folds;
            builder->spiller->ranges.items[range].before_use = true;
            builder->spiller->ranges.items[range].after_tie = after_tie;
        }
        at_head = false;
        Point free_from =
            gap == NONE ? held_until(gaps, reader->step, interval->to) : write_point(reader->step);
        from = from > free_from ? from : free_from;
        after_tie = from == write_point(reader->step) &&
                    liveness->function->operands.items[reader->operand].tied != NOT_TIED;
    }
    if (interval->to == block_end(liveness, block)) {
        builder->tail_of[index] = add_range(builder, v, from, interval->to, 0, true);
        builder->spiller->ranges.items[builder->tail_of[index]].after_tie = after_tie;
    }
    return use;
}

static inline void add_arc(Builder *builder, uint32_t from, uint32_t to, uint32_t edge,
                           bool into_merge)
{
    Spiller *spiller = builder->spiller;
    SpillRange *ranges = spiller->ranges.items;
    float frequency = builder->edge_weights[edge];
    bool frozen = builder->view->gaps.edge_access[edge] == EDGE_FROZEN;
    float reload = frozen ? INFINITY : frequency * spiller->values[ranges[from].value].reload;
    float store = into_merge ? frequency * spiller->values[ranges[to].value].store : 0;
    builder->any_frozen |= frozen;
    if (ranges[to].first_in != NONE && spiller->arcs.items[ranges[to].first_in].from == from) {
        SpillArc *same = &spiller->arcs.items[ranges[to].first_in];
        same->reload += reload;
        same->store += store;
        same->frequency += frequency;
        return;
    }
    *vec_add(spiller->scratch, &spiller->arcs) = (SpillArc){
        from, to, 0, ranges[to].first_in, ranges[from].first_out, reload, store, frequency};
    ranges[to].first_in = ranges[from].first_out = spiller->arcs.count - 1;
}

static void connect_blocks(Builder *builder, ValueId v)
{
    const Liveness *liveness = builder->liveness;
    const Function *function = liveness->function;
    for (uint32_t i = liveness->first_interval[v]; i < liveness->first_interval[v + 1]; i++) {
        Point from = liveness->intervals[i].from;
        if (from / 2 == liveness->values[v].step)
            continue;
        const Block *block = &function->blocks.items[block_of_point(liveness, from)];
        for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
            uint32_t edge = block_incoming(function, block, nth);
            uint32_t source = function->edges.items[edge].from;
            if (flow_reaches(&liveness->flow, source) &&
                builder->tail_of[builder->interval_in[source]] != builder->head_of[i])
                add_arc(builder, builder->tail_of[builder->interval_in[source]],
                        builder->head_of[i], edge, false);
        }
    }
}

static void split_value(Builder *builder, ValueId v)
{
    const Liveness *liveness = builder->liveness;
    SpillValue *record = &builder->spiller->values[v];
    bool global = liveness->first_interval[v + 1] - liveness->first_interval[v] > 1;
    price_value(builder, v);

    if (liveness->flow.loops.count && (global || v >= liveness->first_merge[0])) {
        mark_busy_loops(builder, v, liveness->values[v].step);
        for (uint32_t u = liveness->first_use[v]; global && u < liveness->first_use[v + 1]; u++)
            mark_busy_loops(builder, v, liveness->uses[u].step);
        if (global)
            mark_loops_of_feeds(builder, v);
    }
    record->first_range = builder->spiller->ranges.count;
    uint32_t use = liveness->first_use[v];
    for (uint32_t i = liveness->first_interval[v]; i < liveness->first_interval[v + 1]; i++) {
        const Interval *interval = &liveness->intervals[i];
        uint32_t block = block_of_point(liveness, interval->from);
        bool unused = use == liveness->first_use[v + 1] ||
                      read_point(liveness->uses[use].step) >= interval->to;
        builder->interval_in[block] = i;
        if (unused && interval->from % 2 == 0)
            pass_through(builder, i, block);
        else
            use = split_interval(builder, i, use);
    }
    record->end_range = builder->spiller->ranges.count;
    if (global)
        connect_blocks(builder, v);
}

/* The merges of one block are all live at once, so an argument shares with at most one of them. */
static bool can_share_slot(Builder *builder, ValueId merge, ValueId argument)
{
    const Liveness *liveness = builder->liveness;
    const Value *values = liveness->values;
    ValueId *partner = &builder->spiller->values[argument].partner;
    if (argument == merge)
        return true;
    if (builder->spiller->values[argument].store == 0 ||
        values[argument].width != values[merge].width ||
        (*partner != NONE && *partner != merge && values[*partner].step == values[merge].step) ||
        liveness_interval_at(liveness, argument, read_point(values[merge].step)) != NONE ||
        liveness_interval_at(liveness, merge, write_point(values[argument].step)) != NONE)
        return false;
    *partner = merge;
    return true;
}

/* With a slot each, the argument is reloaded and the merge stored whatever the other does. */
static void connect_merge(Builder *builder, ValueId v)
{
    const Liveness *liveness = builder->liveness;
    const Function *function = liveness->function;
    const Value *merge = &liveness->values[v];
    const Block *block = &function->blocks.items[liveness->steps[merge->step].block];
    uint32_t head = builder->head_of[liveness_interval_at(liveness, v, read_point(merge->step))];
    builder->spiller->ranges.items[head].stuck |=
        !merge_can_start_in_memory(&builder->view->gaps, v, builder->spiller->scratch);
    for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
        ValueId argument = liveness->arguments[merge->first_argument + nth];
        uint32_t edge = block_incoming(function, block, nth);
        if (argument == NONE)
            continue;
        Point end = block_end(liveness, function->edges.items[edge].from) - 1;
        uint32_t tail = builder->tail_of[liveness_interval_at(liveness, argument, end)];
        if (can_share_slot(builder, v, argument) ||
            is_defined_in_tail(&builder->view->gaps, argument, function->edges.items[edge].from) ||
            gap_last_of_block(&builder->view->gaps, function->edges.items[edge].from) == NONE) {
            add_arc(builder, tail, head, edge, argument != v);
            continue;
        }
        float frequency = bounded(function->edges.items[edge].frequency);
        builder->spiller->ranges.items[tail].reload +=
            frequency * builder->spiller->values[argument].reload;
        builder->spiller->ranges.items[head].reload +=
            frequency * builder->spiller->values[v].store;
    }
}

static void spread_stuck(Spiller *spiller, uint32_t range)
{
    if (spiller->ranges.items[range].stuck)
        return;
    spiller->ranges.items[range].stuck = true;
    vec_push(spiller->scratch, &spiller->pending, range);
}

/* A definition with no gap after it stays in its register over frozen edges until it can be stored;
 * and what has to be in after a frozen edge has to be in before it. */
static void hold_over_frozen_edges(Spiller *spiller)
{
    const SpillRange *ranges = spiller->ranges.items;
    const SpillArc *arcs = spiller->arcs.items;
    const Gaps *gaps = &spiller->view->gaps;
    for (uint32_t a = 0; a < spiller->arcs.count; a++)
        if (isinf(arcs[a].reload) && ranges[arcs[a].from].stuck &&
            ranges[arcs[a].from].after_operand)
            spread_stuck(spiller, arcs[a].to);
    for (uint32_t next = 0; next < spiller->pending.count; next++) {
        const SpillRange *held = &ranges[spiller->pending.items[next]];
        if (gap_first_of_block(gaps, block_of_point(spiller->liveness, held->from)) == NONE)
            for (uint32_t a = held->first_out; a != NONE; a = arcs[a].next_out)
                if (isinf(arcs[a].reload))
                    spread_stuck(spiller, arcs[a].to);
    }
    for (uint32_t a = 0; a < spiller->arcs.count; a++)
        if (isinf(arcs[a].reload) && ranges[arcs[a].to].stuck)
            spread_stuck(spiller, arcs[a].from);
    while (spiller->pending.count) {
        const SpillRange *held = &ranges[spiller->pending.items[--spiller->pending.count]];
        for (uint32_t a = held->first_in; a != NONE; a = arcs[a].next_in)
            if (isinf(arcs[a].reload))
                spread_stuck(spiller, arcs[a].from);
    }
}

/* A store before the frame is set up would undo shrink-wrapping, and there is room there anyway. */
static void hold_in_frameless_blocks(Spiller *spiller)
{
    const bool *frameless = spiller->view->frameless;
    for (SpillRange *range = spiller->ranges.items;
         range < spiller->ranges.items + spiller->ranges.count; range++)
        range->stuck |= spiller->values[range->value].store > 0 && range->from < range->to &&
                        frameless[block_of_point(spiller->liveness, range->to - 1)];
}

void spiller_build_ranges(Spiller *spiller, const IndexVec *values)
{
    const Liveness *liveness = spiller->liveness;
    Arena *scratch = spiller->scratch;
    uint32_t interval_count = liveness->first_interval[liveness->value_count];
    Builder builder = {
        spiller,
        liveness,
        spiller->view,
        .remat_weight = parameter_value(spiller->view->configuration, &REMAT_WEIGHT),
        .derived_share = parameter_value(spiller->view->configuration, &DERIVED_SHARE),
        .head_of = arena_array(scratch, uint32_t, interval_count),
        .tail_of = arena_array(scratch, uint32_t, interval_count),
        .interval_in = arena_array(scratch, uint32_t, liveness->function->blocks.count),
        .loop_seen = arena_nones(scratch, ValueId, liveness->flow.loops.count),
        .idle_around = arena_array(scratch, uint32_t, liveness->flow.loops.count),
    };
    const Edge *edges = liveness->function->edges.items;
    float per_new_block = (float)parameter_value(spiller->view->configuration, &SPLIT_EDGE_RELOAD);
    builder.edge_weights = arena_array(scratch, float, liveness->function->edges.count);
    for (uint32_t e = 0; e < liveness->function->edges.count; e++)
        builder.edge_weights[e] =
            bounded(edges[e].frequency) *
            (spiller->view->gaps.edge_access[e] == EDGE_SPLIT ? per_new_block : 1);
    spiller->values = arena_zeros(scratch, SpillValue, liveness->value_count);
    vec_reserve(scratch, &spiller->ranges,
                spiller->view->interval_count + liveness->first_use[liveness->value_count]);
    vec_reserve(scratch, &spiller->arcs,
                2 * (spiller->view->interval_count - spiller->view->work->values.count) +
                    liveness->argument_count);
    for (uint32_t n = 0; n < values->count; n++)
        split_value(&builder, values->items[n]);
    for (uint32_t n = 0; n < values->count; n++)
        if (values->items[n] >= liveness->first_merge[0])
            connect_merge(&builder, values->items[n]);
    for (uint32_t n = 0; n < builder.derived.count; n++)
        spiller_link_to_roots(spiller, &builder.derived.items[n]);
    if (spiller->view->frameless)
        hold_in_frameless_blocks(spiller);
    if (builder.any_frozen)
        hold_over_frozen_edges(spiller);
    if (spiller->goes_by_distance)
        spiller_measure_next_uses(spiller);
    if (!spiller->makes_cuts)
        return;
    spiller_find_regions(spiller);
    vec_reserve(scratch, &spiller->cut.nodes, spiller->ranges.count);
    vec_reserve(scratch, &spiller->cut.arcs, 2 * spiller->arcs.count);
}
