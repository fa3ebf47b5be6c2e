#include "alloc/realize/stores.h"

const Parameter STORE_AT_ONCE =
    NUMBER_PARAMETER("store-at-once", 3, 0, 1e9,
                     "reloads for each definition from which a value is stored right after it");
const Parameter LONG_STORE_AT_ONCE = NUMBER_PARAMETER(
    "long-store-at-once", 0.7, 0, 1e9, "the same for a value that is live in many blocks");

enum {
    MANY_INTERVALS = 16
};

static uint32_t reach_node(Stores *stores, ValueId value, Point point)
{
    uint32_t interval = liveness_interval_at(stores->liveness, value, point);
    uint32_t *index = &stores->node_of[interval];
    if (*index == NONE) {
        *index = stores->nodes.count;
        vec_push(stores->realizer->scratch, &stores->nodes,
                 {.interval = interval, .first_need = point});
    }
    StoreNode *node = &stores->nodes.items[*index];
    node->first_need = point < node->first_need ? point : node->first_need;
    node->changed = true;
    return *index;
}

/* A merge in a block with no gap cannot be staged, so it keeps its slot to itself. */
static bool may_share_slot(const Stores *stores, ValueId v)
{
    const Value *value = &stores->liveness->values[v];
    if (value->operand == NONE)
        return gap_first_of_block(gaps_of(stores, v), stores->liveness->steps[value->step].block) !=
               NONE;
    return value_rematerializable(stores->liveness, v) != REMAT_ANYWHERE;
}

static void join_arguments(Stores *stores, const Interval *interval)
{
    for (uint32_t nth = 0; nth < inflow_count(stores->liveness, interval); nth++) {
        ValueId argument = inflow_to(stores->liveness, interval, nth).value;
        if (argument != NONE && may_share_slot(stores, argument) &&
            may_share_slot(stores, interval->value))
            slot_groups_try_to_join(&stores->groups, interval->value, argument);
    }
}

/* Lists where the arguments have to be stored for a merge that starts in memory. */
static void trace_own_stores(Stores *stores, const Interval *interval, bool staged)
{
    const Gaps *gaps = gaps_of(stores, interval->value);
    stores->traced.count = 0;
    for (uint32_t nth = 0; nth < inflow_count(stores->liveness, interval); nth++) {
        Inflow inflow = inflow_to(stores->liveness, interval, nth);
        if (staged ? inflow.value == NONE : !needs_own_store(stores, interval->value, inflow))
            continue;
        stores->has_own_store[stores->liveness->values[interval->value].first_argument + nth] =
            true;
        inflows_trace(gaps, inflow, &stores->traced, stores->realizer->scratch);
    }
    /* Through blocks with no gap the merge may come round to itself, and is then in its slot. */
    uint32_t kept = 0;
    for (uint32_t i = 0; i < stores->traced.count; i++) {
        Inflow inflow = stores->traced.items[i];
        if (staged || inflow.value != interval->value)
            stores->traced.items[kept++] = inflow;
        else
            reach_node(stores, inflow.value, block_end(stores->liveness, inflow.from) - 1);
    }
    stores->traced.count = kept;
}

/* Over a frozen edge the store goes before the branch, where the slot may still be in use. A merge
 * that has its slot to itself, and comes round through blocks with no gap, is not in its own way.
 */
static bool claim_tails(Stores *stores, ValueId merge)
{
    const Gaps *gaps = gaps_of(stores, merge);
    PointRanges tails = {0};
    for (const Inflow *inflow = stores->traced.items;
         inflow < stores->traced.items + stores->traced.count; inflow++)
        if (gaps->edge_access[inflow->edge] == EDGE_FROZEN &&
            (inflow->value != merge || may_share_slot(stores, merge)))
            point_ranges_add(&tails,
                             (PointRange){read_point(tail_step(gaps, inflow->from)),
                                          block_end(stores->liveness, inflow->from)},
                             stores->realizer->scratch);
    return slot_groups_claim(&stores->groups, merge, &tails);
}

static void store_argument(Stores *stores, ValueId merge, Location slot, Inflow inflow)
{
    const Gaps *gaps = gaps_of(stores, merge);
    uint32_t gap = gap_last_of_block(gaps, inflow.from);
    if (gaps->edge_access[inflow.edge] != EDGE_FROZEN)
        realizer_bring(stores->realizer, inflow.value, block_end(stores->liveness, inflow.from) - 1,
                       merge, slot, (TransferSite){inflow.edge, SITE_EDGE});
    else if (gap != NONE)
        realizer_bring(stores->realizer, inflow.value, read_point(gap) - 1, merge, slot,
                       (TransferSite){gap, SITE_GAP});
}

/* If its slot is busy where the stores must go, they go to another, which is copied over later. */
static void start_merge_in_memory(Stores *stores, const Interval *interval)
{
    const Liveness *liveness = stores->liveness;
    ValueId merge = interval->value;
    Location slot = {merge, AT_SLOT};
    trace_own_stores(stores, interval, false);
    if (!claim_tails(stores, merge)) {
        trace_own_stores(stores, interval, true);
        slot.index += liveness->value_count;
        uint32_t gap =
            gap_first_of_block(gaps_of(stores, merge), block_of_point(liveness, interval->from));
        realizer_add_transfer(stores->realizer, merge, (Location){merge, AT_SLOT}, slot,
                              (TransferSite){gap, SITE_BEFORE_GAP});
    }
    for (uint32_t i = 0; i < stores->traced.count; i++)
        store_argument(stores, merge, slot, stores->traced.items[i]);
}

static bool every_exit_takes_edits(const Gaps *gaps, uint32_t index)
{
    const Block *block = &gaps->liveness->function->blocks.items[index];
    for (uint32_t n = 0; n < block->successor_count; n++)
        if (gaps->edge_access[block->first_successor + n] == EDGE_FROZEN)
            return false;
    return true;
}

/* A merge that leaves its register before the first chance of an edit cannot be stored from there.
 */
static bool needs_stores_on_entry(const Stores *stores, const Interval *interval)
{
    const Gaps *gaps = gaps_of(stores, interval->value);
    uint32_t gap = gap_after(gaps, interval->from / 2);
    uint32_t block = block_of_point(stores->liveness, interval->from);
    Point chance = gap == NONE ? block_end(stores->liveness, block) : read_point(gap);
    if ((gap != NONE || every_exit_takes_edits(gaps, block)) &&
        realizer_piece_at(stores->realizer, interval->value, chance - 1, NO_LANE) != NONE)
        return false;
    return merge_can_start_in_memory(gaps, interval->value, stores->realizer->scratch);
}

static void explore_node(Stores *stores, const Interval *interval)
{
    const Liveness *liveness = stores->liveness;
    ValueId v = interval->value;
    if (interval->from == read_point(liveness->values[v].step)) {
        join_arguments(stores, interval);
        if (needs_stores_on_entry(stores, interval))
            start_merge_in_memory(stores, interval);
    }
    for (uint32_t nth = 0; nth < inflow_count(liveness, interval); nth++) {
        Inflow inflow = inflow_to(liveness, interval, nth);
        if (inflow.value != NONE && !has_own_store(stores, interval, nth) &&
            !needs_own_store(stores, v, inflow))
            reach_node(stores, inflow.value, block_end(liveness, inflow.from) - 1);
    }
}

/* Adds how often a path from the definition comes to this need, counting each loop once. */
static void weigh_need(Stores *stores, SlotNeed need)
{
    const Liveness *liveness = stores->liveness;
    const Flow *flow = &liveness->flow;
    uint32_t home = liveness->steps[liveness->values[need.value].step].block;
    uint32_t block = block_of_point(liveness, need.point);
    double frequency = liveness->function->blocks.items[block].frequency;
    for (uint32_t loop = flow->loop_of[block];
         loop != NONE && !flow_dominates(flow, flow->loops.items[loop].header, home);
         loop = flow->loops.items[loop].parent)
        if (flow->loops.items[loop].entry_frequency < frequency)
            frequency = flow->loops.items[loop].entry_frequency;
    stores->demand[need.value] += frequency < 1e30 ? (float)frequency : 1e30F;
}

/* Where reloads are about as frequent as the definition, a search could gain little: the store goes
 * right after it, and the value's other intervals stay out of the graph. */
static bool is_stored_at_birth(Stores *stores, ValueId v)
{
    const Liveness *liveness = stores->liveness;
    const Value *value = &liveness->values[v];
    const bool *frameless = stores->realizer->placement->frameless;
    uint32_t home = liveness->steps[value->step].block;
    uint32_t gap = gap_after(gaps_of(stores, v), value->step);
    const Parameter *share =
        liveness->first_interval[v + 1] - liveness->first_interval[v] > MANY_INTERVALS
            ? &LONG_STORE_AT_ONCE
            : &STORE_AT_ONCE;
    if (value->operand == NONE || value->primed || gap == NONE || (frameless && frameless[home]) ||
        stores->demand[v] < parameter_value(stores->realizer->configuration, share) *
                                liveness->function->blocks.items[home].frequency)
        return false;
    uint32_t node = reach_node(stores, v, read_point(gap));
    stores->nodes.items[node].needed = true;
    return true;
}

static void explore_new_nodes(Stores *stores)
{
    while (stores->nodes_seen < stores->nodes.count) {
        uint32_t interval = stores->nodes.items[stores->nodes_seen++].interval;
        explore_node(stores, &stores->liveness->intervals[interval]);
    }
}

static void explore(Stores *stores)
{
    Realizer *realizer = stores->realizer;
    for (uint32_t seen = 0; seen < realizer->slot_needs.count;) {
        uint32_t end = realizer->slot_needs.count;
        for (uint32_t n = seen; n < end; n++)
            weigh_need(stores, realizer->slot_needs.items[n]);
        for (; seen < end; seen++) {
            SlotNeed need = realizer->slot_needs.items[seen];
            if (is_stored_at_birth(stores, need.value))
                continue;
            uint32_t node = reach_node(stores, need.value, need.point);
            stores->nodes.items[node].needed = true;
            explore_new_nodes(stores);
        }
        explore_new_nodes(stores);
        realizer_fill_required(realizer);
    }
    realizer->slot_needs.count = 0;
}

void realizer_place_stores(Realizer *realizer)
{
    const Liveness *liveness = realizer->liveness;
    Arena *scratch = realizer->scratch;
    Stores stores = {
        .realizer = realizer,
        .liveness = liveness,
        .groups = slot_groups_empty(realizer),
        .node_of = arena_nones(scratch, uint32_t, liveness->first_interval[liveness->value_count]),
        .has_own_store = arena_zeros(scratch, bool, liveness->argument_count),
        .demand = arena_zeros(scratch, float, liveness->value_count),
        .stale = arena_array(scratch, bool, liveness->value_count),
        .cut = {.arena = scratch},
    };
    /* A store may read a piece that nothing else does, and filling that may need a slot in turn. */
    while (realizer->slot_needs.count) {
        explore(&stores);
        stores_cut(&stores);
        realizer_fill_required(realizer);
    }
    for (uint32_t c = 0; c < stores.chosen.count; c++) {
        const Store *store = &stores.chosen.items[c];
        realizer_add_transfer(realizer, store->owner, (Location){store->owner, AT_SLOT},
                              (Location){realizer->pieces[store->piece].lane, AT_LANE},
                              store->site);
    }
    slot_groups_number(&stores.groups);
}
