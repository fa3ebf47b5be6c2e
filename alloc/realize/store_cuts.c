#include "alloc/realize/stores.h"
#include "support/sort.h"

const Parameter SPLIT_EDGE_STORE =
    NUMBER_PARAMETER("split-edge-store", 1.5, 1, 100,
                     "factor on a store on a split edge, which may also cost a jump");
const Parameter FRAMELESS_STORE =
    NUMBER_PARAMETER("frameless-store", 20, 1, 1e6,
                     "factor on a store before the prologue, which undoes shrink-wrapping");

/* Breaks ties toward fewer stores. */
static const double PER_STORE = 1.001;

static double price_in_block(const Stores *stores, uint32_t block, double frequency)
{
    const bool *frameless = stores->realizer->placement->frameless;
    return (frequency + 1e-12) * PER_STORE *
           (frameless && frameless[block]
                ? parameter_value(stores->realizer->configuration, &FRAMELESS_STORE)
                : 1);
}

static void offer(Stores *stores, Candidate candidate, double price)
{
    if (candidate.store.piece == NONE)
        price = INFINITY;
    else
        vec_push(stores->realizer->scratch, &stores->candidates, candidate);
    if (candidate.before == NONE)
        min_cut_pull_to_source(&stores->cut, candidate.after, price);
    else
        min_cut_connect(&stores->cut, candidate.before, candidate.after, price, 0);
}

/* The first gap will do, but a primed register is best stored when it is about to be given up. */
static void offer_within(Stores *stores, const StoreNode *node)
{
    const Realizer *realizer = stores->realizer;
    const Interval *interval = &stores->liveness->intervals[node->interval];
    ValueId v = interval->value;
    const Gaps *gaps = gaps_of(stores, v);
    uint32_t gap = gap_after(gaps, interval->from / 2);
    uint32_t piece = NONE;
    if (gap != NONE && read_point(gap) <= node->first_need)
        piece = realizer_piece_at(realizer, v, read_point(gap) - 1, NO_LANE);
    uint32_t block = block_of_point(stores->liveness, interval->from);
    /* Of a passage's blocks only the first is sure to run. */
    if (piece != NONE && stores->liveness->values[v].primed &&
        realizer->pieces[piece].to <= node->first_need &&
        realizer->pieces[piece].to < block_end(stores->liveness, block))
        gap = gap_at_or_before(gaps, realizer->pieces[piece].to / 2);
    offer(stores, (Candidate){node->in_cut, node->in_cut + 1, {piece, v, {gap, SITE_GAP}}},
          price_in_block(stores, block, realizer->function->blocks.items[block].frequency));
}

static void offer_on_edges(Stores *stores, const StoreNode *node)
{
    const Liveness *liveness = stores->liveness;
    const Interval *interval = &liveness->intervals[node->interval];
    ValueId v = interval->value;
    for (uint32_t nth = 0; nth < inflow_count(liveness, interval); nth++) {
        Inflow inflow = inflow_to(liveness, interval, nth);
        if (inflow.value == NONE || has_own_store(stores, interval, nth))
            continue;
        Point end = block_end(liveness, inflow.from) - 1;
        uint32_t earlier = needs_own_store(stores, v, inflow)
                               ? NONE
                               : stores->node_of[liveness_interval_at(liveness, inflow.value, end)];
        if (earlier != NONE && (stores->nodes.items[earlier].needed ||
                                (&stores->nodes.items[earlier] == node &&
                                 spans_blocks(liveness, interval->from, interval->to))))
            continue;
        EdgeAccess access = gaps_of(stores, v)->edge_access[inflow.edge];
        const Edge *edge = &liveness->function->edges.items[inflow.edge];
        Candidate candidate = {earlier == NONE ? NONE : stores->nodes.items[earlier].in_cut + 1,
                               node->in_cut,
                               {NONE, v, {inflow.edge, SITE_EDGE}}};
        if (access != EDGE_FROZEN)
            candidate.store.piece = realizer_piece_at(stores->realizer, inflow.value, end, NO_LANE);
        offer(stores, candidate,
              price_in_block(stores, access == EDGE_AT_HEAD ? edge->to : edge->from,
                             edge->frequency) *
                  (access == EDGE_SPLIT
                       ? parameter_value(stores->realizer->configuration, &SPLIT_EDGE_STORE)
                       : 1));
    }
}

static bool is_chosen(const Stores *stores, const Candidate *candidate)
{
    return (candidate->before == NONE || min_cut_on_source_side(&stores->cut, candidate->before)) &&
           !min_cut_on_source_side(&stores->cut, candidate->after);
}

static void cut_group(Stores *stores, const uint64_t *entries, uint32_t count)
{
    min_cut_reset(&stores->cut, 2 * count);
    stores->candidates.count = 0;
    for (uint32_t n = 0; n < count; n++) {
        StoreNode *node = &stores->nodes.items[(uint32_t)entries[n]];
        node->in_cut = 2 * n;
        if (stores->liveness->intervals[node->interval].from % 2)
            min_cut_pull_to_source(&stores->cut, node->in_cut, INFINITY);
        if (node->needed)
            min_cut_pull_to_sink(&stores->cut, node->in_cut + 1, INFINITY);
    }
    for (uint32_t n = 0; n < count; n++) {
        const StoreNode *node = &stores->nodes.items[(uint32_t)entries[n]];
        offer_within(stores, node);
        offer_on_edges(stores, node);
    }
    min_cut_solve(&stores->cut, INFINITY);
    for (uint32_t c = 0; c < stores->candidates.count; c++) {
        const Candidate *candidate = &stores->candidates.items[c];
        if (!is_chosen(stores, candidate))
            continue;
        vec_push(stores->realizer->scratch, &stores->chosen, candidate->store);
        realizer_require(stores->realizer, candidate->store.piece);
    }
}

static ValueId group_of(Stores *stores, const StoreNode *node)
{
    return slot_groups_leader(&stores->groups, stores->liveness->intervals[node->interval].value);
}

static void list_stale_nodes(Stores *stores)
{
    StoreNode *nodes = stores->nodes.items;
    memset(stores->stale, 0, stores->liveness->value_count);
    for (uint32_t s = 0; s < stores->nodes.count; s++) {
        if (nodes[s].changed)
            stores->stale[group_of(stores, &nodes[s])] = true;
        nodes[s].changed = false;
    }
    stores->stale_nodes.count = 0;
    vec_reserve(stores->realizer->scratch, &stores->stale_nodes, stores->nodes.count);
    for (uint32_t s = 0; s < stores->nodes.count; s++) {
        ValueId leader = group_of(stores, &nodes[s]);
        if (stores->stale[leader])
            stores->stale_nodes.items[stores->stale_nodes.count++] = sort_entry(leader, s);
    }
    sort_entries(stores->stale_nodes.items, stores->stale_nodes.count, stores->realizer->scratch);
}

void stores_cut(Stores *stores)
{
    list_stale_nodes(stores);
    uint32_t kept = 0;
    for (uint32_t c = 0; c < stores->chosen.count; c++)
        if (!stores->stale[slot_groups_leader(&stores->groups, stores->chosen.items[c].owner)])
            stores->chosen.items[kept++] = stores->chosen.items[c];
    stores->chosen.count = kept;
    const uint64_t *entries = stores->stale_nodes.items;
    uint32_t count = stores->stale_nodes.count;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end] >> 32 == entries[first] >> 32)
            end++;
        cut_group(stores, entries + first, end - first);
    }
}
