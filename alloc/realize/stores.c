/* A value never changes, so one store on each path from its definition to a reload is enough. The
 * intervals between the two form a graph, in which a store can cut an interval or an edge wherever
 * the value is in a register. The minimum cut, by frequency, is where the stores go. */
#include "alloc/realize/slots.h"
#include "alloc/shared/min_cut.h"

#include <math.h>

/* Breaks ties toward fewer stores and whole edges. */
static const double PER_STORE = 1.001, PER_NEW_BLOCK = 1.5;
/* Touching the stack before the frame is set up loses the whole gain of shrink-wrapping. */
static const double FRAMELESS = 20;
/* The reloads, for each definition, from which a value is stored at once. */
static const double SHARE_IF_FEW = 3, SHARE_IF_MANY = 0.7;

enum {
    MANY_INTERVALS = 16
};

typedef struct {
    uint32_t interval;
    Point first_need; /* the store must be in a gap at or before it */
    bool needed;      /* a reload in this interval depends on it */
} Stage;

/* A place for a store, between a node and the one that it leads to. */
typedef struct {
    uint32_t before, after; /* `before` is NONE at a definition */
    uint32_t piece;
    ValueId owner;
    Site site;
} Candidate;

typedef struct {
    Realizer *realizer;
    const Liveness *liveness;
    SlotGroups groups;
    uint32_t *stage_of; /* by interval */
    VEC(Stage) stages;  /* stage s has node 2s at its start and 2s + 1 at its first need */
    uint32_t needs_seen, stages_seen;
    bool *has_own_store; /* by argument of a merge that starts in memory */
    float *demand;       /* by value */
    Inflows traced;
    MinCut cut;
    VEC(Candidate) candidates;
} Stores;

static uint32_t reach_stage(Stores *stores, ValueId value, Point point)
{
    uint32_t interval = liveness_interval_at(stores->liveness, value, point);
    uint32_t *index = &stores->stage_of[interval];
    if (*index == NONE) {
        *index = stores->stages.count;
        vec_push(stores->realizer->scratch, &stores->stages, {interval, point, false});
    }
    Stage *stage = &stores->stages.items[*index];
    stage->first_need = point < stage->first_need ? point : stage->first_need;
    return *index;
}

static Inflow inflow_to(const Liveness *liveness, const Interval *interval, uint32_t nth)
{
    return inflow_of(liveness, interval->value, block_of_point(liveness, interval->from), nth);
}

static uint32_t inflow_count(const Liveness *liveness, const Interval *interval)
{
    if (interval->from % 2)
        return 0;
    return liveness->function->blocks.items[block_of_point(liveness, interval->from)]
        .predecessor_count;
}

static const Gaps *gaps_of(const Stores *stores, ValueId value)
{
    return &stores->realizer->gaps[stores->liveness->values[value].file];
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

static bool needs_own_store(Stores *stores, ValueId merge, Inflow inflow)
{
    return inflow.value != NONE && inflow.value != merge &&
           !slot_groups_share(&stores->groups, merge, inflow.value);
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
}

/* Over a frozen edge the store goes before the branch, where the slot may still be in use. */
static bool claim_tails(Stores *stores, ValueId merge)
{
    const Gaps *gaps = gaps_of(stores, merge);
    Footprint tails = {0};
    for (const Inflow *inflow = stores->traced.items;
         inflow < stores->traced.items + stores->traced.count; inflow++)
        if (gaps->edge_access[inflow->edge] == EDGE_FROZEN)
            footprint_add(&tails, 0, 1, read_point(tail_step(gaps, inflow->from)),
                          block_end(stores->liveness, inflow->from), stores->realizer->scratch);
    return slot_groups_claim(&stores->groups, merge, &tails);
}

static void store_argument(Stores *stores, ValueId merge, Location slot, Inflow inflow)
{
    const Gaps *gaps = gaps_of(stores, merge);
    uint32_t gap = gap_last_of_block(gaps, inflow.from);
    if (gaps->edge_access[inflow.edge] != EDGE_FROZEN)
        realizer_bring(stores->realizer, inflow.value, block_end(stores->liveness, inflow.from) - 1,
                       merge, slot, (Site){inflow.edge, SITE_EDGE});
    else if (gap != NONE)
        realizer_bring(stores->realizer, inflow.value, read_point(gap) - 1, merge, slot,
                       (Site){gap, SITE_GAP});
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
                              (Site){gap, SITE_BEFORE_GAP});
    }
    for (uint32_t i = 0; i < stores->traced.count; i++)
        store_argument(stores, merge, slot, stores->traced.items[i]);
}

static bool has_own_store(const Stores *stores, const Interval *interval, uint32_t nth)
{
    const Value *value = &stores->liveness->values[interval->value];
    return interval->from / 2 == value->step && stores->has_own_store[value->first_argument + nth];
}

/* A merge that leaves its register before the first gap cannot be stored from there. */
static bool needs_stores_on_entry(const Stores *stores, const Interval *interval)
{
    const Gaps *gaps = gaps_of(stores, interval->value);
    uint32_t gap = gap_after(gaps, interval->from / 2);
    if (gap != NONE &&
        realizer_piece_at(stores->realizer, interval->value, read_point(gap) - 1, NO_LANE) != NONE)
        return false;
    return merge_can_start_in_memory(gaps, interval->value, stores->realizer->scratch);
}

static void explore_stage(Stores *stores, const Interval *interval)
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
            reach_stage(stores, inflow.value, block_end(liveness, inflow.from) - 1);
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
        frequency = fmin(frequency, flow->loops.items[loop].entry_frequency);
    stores->demand[need.value] += (float)fmin(frequency, 1e30);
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
    double share = liveness->first_interval[v + 1] - liveness->first_interval[v] > MANY_INTERVALS
                       ? SHARE_IF_MANY
                       : SHARE_IF_FEW;
    if (value->operand == NONE || value->primed || gap == NONE || (frameless && frameless[home]) ||
        stores->demand[v] < share * liveness->function->blocks.items[home].frequency)
        return false;
    uint32_t stage = reach_stage(stores, v, read_point(gap));
    stores->stages.items[stage].needed = true;
    return true;
}

static void explore(Stores *stores)
{
    Realizer *realizer = stores->realizer;
    while (stores->needs_seen < realizer->slot_needs.count ||
           stores->stages_seen < stores->stages.count) {
        for (uint32_t n = stores->needs_seen; n < realizer->slot_needs.count; n++)
            weigh_need(stores, realizer->slot_needs.items[n]);
        while (stores->needs_seen < realizer->slot_needs.count) {
            SlotNeed need = realizer->slot_needs.items[stores->needs_seen++];
            if (is_stored_at_birth(stores, need.value))
                continue;
            uint32_t stage = reach_stage(stores, need.value, need.point);
            stores->stages.items[stage].needed = true;
        }
        while (stores->stages_seen < stores->stages.count)
            explore_stage(
                stores,
                &stores->liveness->intervals[stores->stages.items[stores->stages_seen++].interval]);
        realizer_fill_required(realizer);
    }
}

static double price_in_block(const Stores *stores, uint32_t block, double frequency)
{
    const bool *frameless = stores->realizer->placement->frameless;
    return (frequency + 1e-12) * PER_STORE * (frameless && frameless[block] ? FRAMELESS : 1);
}

static void offer(Stores *stores, Candidate candidate, double price)
{
    if (candidate.piece == NONE)
        price = INFINITY;
    else
        vec_push(stores->realizer->scratch, &stores->candidates, candidate);
    if (candidate.before == NONE)
        min_cut_pull_to_source(&stores->cut, candidate.after, price);
    else
        min_cut_connect(&stores->cut, candidate.before, candidate.after, price, 0);
}

/* The first gap will do, but a primed register is best stored when it is about to be given up. */
static void offer_within(Stores *stores, uint32_t s)
{
    const Realizer *realizer = stores->realizer;
    const Stage *stage = &stores->stages.items[s];
    const Interval *interval = &stores->liveness->intervals[stage->interval];
    ValueId v = interval->value;
    const Gaps *gaps = gaps_of(stores, v);
    uint32_t gap = gap_after(gaps, interval->from / 2);
    uint32_t piece = NONE;
    if (gap != NONE && read_point(gap) <= stage->first_need)
        piece = realizer_piece_at(realizer, v, read_point(gap) - 1, NO_LANE);
    if (piece != NONE && stores->liveness->values[v].primed &&
        realizer->pieces[piece].to <= stage->first_need)
        gap = gap_at_or_before(gaps, realizer->pieces[piece].to / 2);
    uint32_t block = block_of_point(stores->liveness, interval->from);
    offer(stores, (Candidate){2 * s, 2 * s + 1, piece, v, {gap, SITE_GAP}},
          price_in_block(stores, block, realizer->function->blocks.items[block].frequency));
}

static void offer_on_edges(Stores *stores, uint32_t s)
{
    const Liveness *liveness = stores->liveness;
    const Interval *interval = &liveness->intervals[stores->stages.items[s].interval];
    ValueId v = interval->value;
    for (uint32_t nth = 0; nth < inflow_count(liveness, interval); nth++) {
        Inflow inflow = inflow_to(liveness, interval, nth);
        if (inflow.value == NONE || has_own_store(stores, interval, nth))
            continue;
        Point end = block_end(liveness, inflow.from) - 1;
        uint32_t stage = stores->stage_of[liveness_interval_at(liveness, inflow.value, end)];
        bool shared = !needs_own_store(stores, v, inflow);
        if (shared && stage != NONE && stores->stages.items[stage].needed)
            continue;
        EdgeAccess access = gaps_of(stores, v)->edge_access[inflow.edge];
        const Edge *edge = &liveness->function->edges.items[inflow.edge];
        Candidate candidate = {shared && stage != NONE ? 2 * stage + 1 : NONE,
                               2 * s,
                               NONE,
                               v,
                               {inflow.edge, SITE_EDGE}};
        if (access != EDGE_FROZEN)
            candidate.piece = realizer_piece_at(stores->realizer, inflow.value, end, NO_LANE);
        offer(stores, candidate,
              price_in_block(stores, access == EDGE_AT_HEAD ? edge->to : edge->from,
                             edge->frequency) *
                  (access == EDGE_SPLIT ? PER_NEW_BLOCK : 1));
    }
}

static void cut_graph(Stores *stores)
{
    const Liveness *liveness = stores->liveness;
    min_cut_reset(&stores->cut, 2 * stores->stages.count);
    stores->candidates.count = 0;
    for (uint32_t s = 0; s < stores->stages.count; s++) {
        const Interval *interval = &liveness->intervals[stores->stages.items[s].interval];

        if (interval->from % 2)
            min_cut_pull_to_source(&stores->cut, 2 * s, INFINITY);
        offer_on_edges(stores, s);
        offer_within(stores, s);
        if (stores->stages.items[s].needed)
            min_cut_pull_to_sink(&stores->cut, 2 * s + 1, INFINITY);
    }
    min_cut_solve(&stores->cut, INFINITY);
}

static bool is_chosen(const Stores *stores, const Candidate *candidate)
{
    return (candidate->before == NONE || min_cut_on_source_side(&stores->cut, candidate->before)) &&
           !min_cut_on_source_side(&stores->cut, candidate->after);
}

void realizer_place_stores(Realizer *realizer)
{
    const Liveness *liveness = realizer->liveness;
    Arena *scratch = realizer->scratch;
    Stores stores = {
        .realizer = realizer,
        .liveness = liveness,
        .groups = slot_groups_empty(realizer),
        .stage_of = arena_nones(scratch, uint32_t, liveness->first_interval[liveness->value_count]),
        .has_own_store = arena_zeros(scratch, bool, liveness->argument_count),
        .demand = arena_zeros(scratch, float, liveness->value_count),
        .cut = {.arena = scratch},
    };
    /* A store may read a piece that nothing else does, and filling that may need a slot in turn. */
    while (stores.needs_seen < realizer->slot_needs.count) {
        explore(&stores);
        cut_graph(&stores);
        for (uint32_t c = 0; c < stores.candidates.count; c++)
            if (is_chosen(&stores, &stores.candidates.items[c]))
                realizer_require(realizer, stores.candidates.items[c].piece);
        realizer_fill_required(realizer);
    }
    for (uint32_t c = 0; c < stores.candidates.count; c++) {
        const Candidate *store = &stores.candidates.items[c];
        if (is_chosen(&stores, store))
            realizer_add_transfer(realizer, store->owner, (Location){store->owner, AT_SLOT},
                                  (Location){realizer->pieces[store->piece].lane, AT_LANE},
                                  store->site);
    }
    slot_groups_number(&stores.groups);
}
