/* Ranges that links hold together are a bundle. Each bundle takes the base at which it displaces
 * the least. One that is displaced again and again is cut at some links, or gets another
 * callee-saved register; the price that may be paid for that rises until someone gives way. */
#include "alloc/ilp/round/round.h"

#include "support/sort.h"

#include <math.h>

enum {
    PATIENCE = 3,
    CUTS_WEIGHED = 8,
    ROUNDS_PER_BUNDLE = 12,
    FEWEST_ROUNDS = 400
};

static const double TOLERANCE_GROWTH = 1.25, FIRST_TOLERANCE = 0.01;

typedef struct {
    IndexVec ranges;
    IndexVec written; /* the distances, plus MAX_LANES, at which it takes lanes */
    LaneSet bases;
    uint32_t choices; /* how many */
    uint32_t displaced;
    LaneId base; /* or NO_LANE */
    FileId file;
} RangeBundle;

/* What taking a base would mean for the bundle in hand. */
typedef struct {
    double displaces;
    double saves; /* in moves that become needless */
    uint32_t last_victim;
} Prospect;

typedef struct {
    const Rounding *rounding;
    const RangeGraph *graph;
    const Scope *scope;
    const Target *target;
    Arena *arena;
    Random *random;
    Lists range_links, range_arrivals;
    bool *cut;           /* by link */
    uint32_t *bundle_of; /* by range; NONE for a slot */
    int32_t *offset_of;  /* by range, from its bundle's base */
    uint32_t *blocked;   /* by range: the last trial of a cut that found it in the way */
    uint32_t trials;
    uint32_t *block_order; /* by block: the points before it, in reverse postorder */
    VEC(RangeBundle) bundles;
    IndexVec waiting, flood;
    Prospect *prospects;     /* by lane */
    uint32_t *users;         /* by first lane of a callee-saved native register */
    int32_t room[MAX_FILES]; /* how many more of those the solution pays for */
    Prologue prologue;
    double tolerance;
} RangeColourer;

/* For each range, the items that name it: item i names ranges[2i] and ranges[2i + 1], or NONE. */
static Lists list_by_range(const RangeColourer *colourer, IndexVec ranges)
{
    IndexVec rows = {0};
    IndexVec items = {0};
    for (uint32_t i = 0; i < ranges.count; i++) {
        if (ranges.items[i] == NONE || ranges.items[i ^ 1] == NONE)
            continue;
        vec_push(colourer->arena, &rows, ranges.items[i]);
        vec_push(colourer->arena, &items, i / 2);
    }
    return lists_build(colourer->arena, colourer->graph->ranges.count, rows, items.items);
}

static void note_written(RangeColourer *colourer, RangeBundle *bundle, uint32_t range)
{
    for_each_segment (segment, colourer->graph, range) {
        uint32_t distance = (uint32_t)(MAX_LANES + colourer->offset_of[range] + segment->offset);
        uint32_t known = 0;
        while (known < bundle->written.count && bundle->written.items[known] != distance)
            known++;
        if (known == bundle->written.count &&
            segment->from < first_tick(colourer->rounding->first_shadow))
            vec_push(colourer->arena, &bundle->written, distance);
    }
}

static void gather_bundle(RangeColourer *colourer, uint32_t first)
{
    const CopyRange *ranges = colourer->graph->ranges.items;
    uint32_t index = colourer->bundles.count;
    RangeBundle bundle = {
        .bases = ranges[first].bases, .base = NO_LANE, .file = ranges[first].file};
    colourer->bundle_of[first] = index;
    colourer->offset_of[first] = 0;
    vec_push(colourer->arena, &bundle.ranges, first);
    for (uint32_t p = 0; p < bundle.ranges.count; p++) {
        uint32_t range = bundle.ranges.items[p];
        lane_set_and_at(&bundle.bases, &ranges[range].bases, colourer->offset_of[range]);
        note_written(colourer, &bundle, range);
        for_each_in (j, colourer->range_links, range) {
            const RangeLink *link = &colourer->graph->links.items[*j];
            uint32_t other = link->a == range ? link->b : link->a;
            if (colourer->cut[*j] || colourer->bundle_of[other] == index)
                continue;
            colourer->bundle_of[other] = index;
            colourer->offset_of[other] =
                colourer->offset_of[range] + (link->a == range ? link->offset : -link->offset);
            vec_push(colourer->arena, &bundle.ranges, other);
        }
    }
    for (uint32_t word = 0; word < LANE_SET_WORDS; word++)
        bundle.choices += (uint32_t)__builtin_popcountll(bundle.bases.words[word]);
    vec_push(colourer->arena, &colourer->bundles, bundle);
    vec_push(colourer->arena, &colourer->waiting, index);
}

/* The lane at a distance from the range's base, or -1 while it has none. */
static int32_t lane_of(const RangeColourer *colourer, uint32_t range, int32_t offset)
{
    uint32_t index = colourer->bundle_of[range];
    if (index == NONE || colourer->bundles.items[index].base == NO_LANE)
        return -1;
    return colourer->bundles.items[index].base + colourer->offset_of[range] + offset;
}

/* The first lane of the callee-saved native register that has this lane, or NONE. */
static uint32_t costly_native(const RangeColourer *colourer, const RangeBundle *bundle,
                              uint32_t base, uint32_t nth)
{
    const RegisterFile *file = &colourer->target->files[bundle->file];
    uint32_t lane = base + bundle->written.items[nth] - MAX_LANES;
    if (lane >= MAX_LANES || !lane_set_has(&colourer->scope->costly, lane))
        return NONE;
    return lane - (lane - file->first_lane) % file->lanes_per_native;
}

static void count_users(RangeColourer *colourer, const RangeBundle *bundle, uint32_t base,
                        int32_t change)
{
    for (uint32_t w = 0; w < bundle->written.count; w++) {
        uint32_t native = costly_native(colourer, bundle, base, w);
        if (native == NONE)
            continue;
        colourer->room[bundle->file] += !!colourer->users[native];
        colourer->users[native] += (uint32_t)change;
        colourer->room[bundle->file] -= !!colourer->users[native];
    }
}

static int32_t natives_opened(RangeColourer *colourer, const RangeBundle *bundle, uint32_t base)
{
    int32_t room = colourer->room[bundle->file];
    count_users(colourer, bundle, base, 1);
    int32_t opened = room - colourer->room[bundle->file];
    count_users(colourer, bundle, base, -1);
    return opened;
}

static void weigh_neighbours(RangeColourer *colourer, const RangeBundle *bundle, uint32_t range)
{
    for_each_segment (segment, colourer->graph, range) {
        for_each_neighbour (neighbours, colourer->graph, segment) {
            int32_t lane =
                lane_of(colourer, neighbours.neighbour->range, neighbours.neighbour->offset);
            int32_t base = lane - colourer->offset_of[range] - segment->offset;
            uint32_t victim = colourer->bundle_of[neighbours.neighbour->range];
            if (lane < 0 || base < 0 || base >= MAX_LANES ||
                !lane_set_has(&bundle->bases, (uint32_t)base) ||
                colourer->prospects[base].last_victim == victim)
                continue;
            const RangeBundle *other = &colourer->bundles.items[victim];
            colourer->prospects[base].last_victim = victim;
            colourer->prospects[base].displaces +=
                (1 + other->displaced) * (other->choices == 1 ? 8 : 1);
        }
    }
}

static void weigh_moves(RangeColourer *colourer, const RangeBundle *bundle, uint32_t range)
{
    for_each_in (a, colourer->range_arrivals, range) {
        const CopyArrival *arrival = &colourer->rounding->arrivals.items[*a];
        RangeLane own = arrival->to.range == range ? arrival->to : arrival->from;
        RangeLane other = arrival->to.range == range ? arrival->from : arrival->to;
        int32_t lane = lane_of(colourer, other.range, other.offset);
        int32_t base = lane - colourer->offset_of[range] - own.offset;
        if (lane >= 0 && base >= 0 && base < MAX_LANES &&
            lane_set_has(&bundle->bases, (uint32_t)base))
            colourer->prospects[base].saves +=
                colourer->rounding->network->arcs.items[arrival->arc].frequency;
    }
}

/* Fills `bases` with the best few, in order, and returns how many. */
static uint32_t rank_bases(RangeColourer *colourer, const RangeBundle *bundle, bool within_room,
                           LaneId *bases, uint32_t most)
{
    const RegisterFile *file = &colourer->target->files[bundle->file];
    double scores[CUTS_WEIGHED];
    uint32_t count = 0;
    for (uint32_t n = 0; n < file->lane_count; n++) {
        LaneId base = file->order[n];
        if (!lane_set_has(&bundle->bases, base))
            continue;
        const Prospect *prospect = &colourer->prospects[base];
        int32_t opened = natives_opened(colourer, bundle, base);
        if (within_room && opened && opened > colourer->room[bundle->file])
            continue;
        double score = prospect->displaces
                           ? 2 * prospect->displaces + random_below(colourer->random, 100) / 50.0
                           : (opened ? 0.5 : 0.1) / (1 + prospect->saves) + (opened ? 0.5 : 0);
        uint32_t at = count < most ? count++ : most;
        for (; at && scores[at - 1] > score; at--) {
            if (at < most) {
                scores[at] = scores[at - 1];
                bases[at] = bases[at - 1];
            }
        }
        if (at < most) {
            scores[at] = score;
            bases[at] = base;
        }
    }
    return count;
}

static void displace(RangeColourer *colourer, uint32_t index)
{
    RangeBundle *bundle = &colourer->bundles.items[index];
    count_users(colourer, bundle, bundle->base, -1);
    bundle->base = NO_LANE;
    bundle->displaced++;
    vec_push(colourer->arena, &colourer->waiting, index);
}

/* Whether a placed bundle is in the range's way at this base; if `evicts`, not for long. */
static bool is_blocked(RangeColourer *colourer, uint32_t range, uint32_t base, bool evicts)
{
    for_each_segment (segment, colourer->graph, range) {
        int32_t lane = (int32_t)base + colourer->offset_of[range] + segment->offset;
        for_each_neighbour (neighbours, colourer->graph, segment) {
            if (lane_of(colourer, neighbours.neighbour->range, neighbours.neighbour->offset) !=
                lane)
                continue;
            if (!evicts)
                return true;
            displace(colourer, colourer->bundle_of[neighbours.neighbour->range]);
        }
    }
    return false;
}

static void place(RangeColourer *colourer, RangeBundle *bundle, LaneId base)
{
    for (uint32_t p = 0; p < bundle->ranges.count && colourer->prospects[base].displaces; p++)
        is_blocked(colourer, bundle->ranges.items[p], base, true);
    bundle->base = base;
    count_users(colourer, bundle, base, 1);
}

/* Marks the ranges that cannot stay at this base, with all that no move can part from them. */
static void mark_blocked(RangeColourer *colourer, const RangeBundle *bundle, uint32_t base)
{
    colourer->trials++;
    colourer->flood.count = 0;
    for (uint32_t p = 0; p < bundle->ranges.count; p++) {
        if (!is_blocked(colourer, bundle->ranges.items[p], base, false))
            continue;
        colourer->blocked[bundle->ranges.items[p]] = colourer->trials;
        vec_push(colourer->arena, &colourer->flood, bundle->ranges.items[p]);
    }
    for (uint32_t f = 0; f < colourer->flood.count; f++) {
        for_each_in (j, colourer->range_links, colourer->flood.items[f]) {
            const RangeLink *link = &colourer->graph->links.items[*j];
            uint32_t other = link->a == colourer->flood.items[f] ? link->b : link->a;
            if (!isinf(link->price) || colourer->blocked[other] == colourer->trials)
                continue;
            colourer->blocked[other] = colourer->trials;
            vec_push(colourer->arena, &colourer->flood, other);
        }
    }
}

/* The price of the links around the marked ranges, or of all if every range is marked. Infinite if
 * there are none. */
static double weigh_cut(RangeColourer *colourer, const RangeBundle *bundle, bool makes_it)
{
    bool everywhere = colourer->flood.count == bundle->ranges.count;
    double price = 0;
    bool any = false;
    for (uint32_t f = 0; f < colourer->flood.count; f++) {
        for_each_in (j, colourer->range_links, colourer->flood.items[f]) {
            const RangeLink *link = &colourer->graph->links.items[*j];
            bool inside = colourer->blocked[link->a] == colourer->blocked[link->b];
            if (colourer->cut[*j] || isinf(link->price) || (inside && !everywhere))
                continue;
            price += link->price;
            any = true;
            colourer->cut[*j] = makes_it;
        }
    }
    return any ? price : INFINITY;
}

static void cut_bundle(RangeColourer *colourer, uint32_t index, LaneId base)
{
    IndexVec ranges = colourer->bundles.items[index].ranges;
    mark_blocked(colourer, &colourer->bundles.items[index], base);
    weigh_cut(colourer, &colourer->bundles.items[index], true);
    for (uint32_t p = 0; p < ranges.count; p++)
        if (colourer->bundle_of[ranges.items[p]] == index)
            gather_bundle(colourer, ranges.items[p]);
}

/* Pays for a way out, if one is cheap enough by now or there is no other. */
static bool give_way(RangeColourer *colourer, uint32_t index, bool must)
{
    RangeBundle *bundle = &colourer->bundles.items[index];
    double saving = price_callee_saved(&colourer->scope->prices->files[bundle->file],
                                       colourer->prologue.saves, colourer->prologue.restores);
    LaneId bases[CUTS_WEIGHED];
    uint32_t count = rank_bases(colourer, bundle, false, bases, CUTS_WEIGHED);
    double best_price = INFINITY;
    LaneId best = NO_LANE;
    for (uint32_t n = 0; n < count; n++) {
        double price = saving * fmax(natives_opened(colourer, bundle, bases[n]) -
                                         fmax(colourer->room[bundle->file], 0),
                                     0);
        if (colourer->prospects[bases[n]].displaces) {
            mark_blocked(colourer, bundle, bases[n]);
            price += weigh_cut(colourer, bundle, false);
        }
        if (price < best_price) {
            best_price = price;
            best = bases[n];
        }
    }
    if (best == NO_LANE && must && count)
        place(colourer, bundle, bases[0]);
    if (best == NO_LANE || (best_price > colourer->tolerance && !must)) {
        colourer->tolerance *= TOLERANCE_GROWTH;
        return must && count;
    }
    colourer->tolerance = fmax(best_price / 4, FIRST_TOLERANCE);
    if (colourer->prospects[best].displaces) {
        cut_bundle(colourer, index, best);
        return true;
    }
    place(colourer, bundle, best);
    if (colourer->room[bundle->file] < 0)
        colourer->room[bundle->file] = 0;
    return true;
}

static bool colour_bundle(RangeColourer *colourer, uint32_t index)
{
    RangeBundle *bundle = &colourer->bundles.items[index];
    const RegisterFile *file = &colourer->target->files[bundle->file];
    for (uint32_t lane = file->first_lane; lane < file->first_lane + file->lane_count; lane++)
        colourer->prospects[lane] = (Prospect){0, 0, NONE};
    for (uint32_t p = 0; p < bundle->ranges.count; p++) {
        weigh_neighbours(colourer, bundle, bundle->ranges.items[p]);
        weigh_moves(colourer, bundle, bundle->ranges.items[p]);
    }
    LaneId base;
    if (!rank_bases(colourer, bundle, true, &base, 1))
        return give_way(colourer, index, true);
    if (!colourer->prospects[base].displaces || bundle->displaced < PATIENCE ||
        !give_way(colourer, index, false))
        place(colourer, &colourer->bundles.items[index], base);
    return true;
}

/* Where the bundle starts, in an order that puts a definition before all that it reaches. */
static uint32_t start_of(const RangeColourer *colourer, const RangeBundle *bundle)
{
    const Liveness *liveness = colourer->scope->instance->liveness;
    uint32_t first = NONE;
    for (uint32_t p = 0; p < bundle->ranges.count; p++) {
        for_each_segment (segment, colourer->graph, bundle->ranges.items[p]) {
            Point point = segment->from / TICKS;
            if (point >= read_point(liveness->step_count))
                continue;
            uint32_t block = block_of_point(liveness, point);
            uint32_t order = colourer->block_order[block] + point - block_start(liveness, block);
            first = order < first ? order : first;
        }
    }
    return first;
}

/* The last to wait goes first. Those with few choices lead. The rest follow by their start, which
 * is perfect for plain values in SSA form, or else the wide and long ones first. */
static void order_bundles(RangeColourer *colourer)
{
    uint64_t *order = arena_array(colourer->arena, uint64_t, colourer->bundles.count);
    const Liveness *liveness = colourer->scope->instance->liveness;
    colourer->block_order =
        arena_zeros(colourer->arena, uint32_t, liveness->function->blocks.count);
    for (uint32_t r = 0, points = 0; r < liveness->flow.reachable_count; r++) {
        uint32_t block = liveness->flow.order[r];
        colourer->block_order[block] = points;
        points += block_end(liveness, block) - block_start(liveness, block);
    }
    bool by_start = random_chance(colourer->random, 65);
    for (uint32_t b = 0; b < colourer->bundles.count; b++) {
        const RangeBundle *bundle = &colourer->bundles.items[b];
        double ease = bundle->choices / (bundle->written.count + 0.5);
        if (by_start && bundle->written.count <= 1 &&
            2 * bundle->choices > colourer->target->files[bundle->file].lane_count)
            ease = (double)MAX_LANES + start_of(colourer, bundle);
        else
            ease *=
                (100 + random_below(colourer->random, 50)) / 150.0 / log(bundle->ranges.count + 2);
        order[b] = sort_entry(key_descending(bundle->choices == 1 ? 0 : ease), b);
    }
    sort_entries(order, colourer->bundles.count, colourer->arena);
    for (uint32_t b = 0; b < colourer->bundles.count; b++)
        colourer->waiting.items[b] = (uint32_t)order[b];
}

static void index_links(RangeColourer *colourer)
{
    const Rounding *rounding = colourer->rounding;
    IndexVec ends = {0};
    for (uint32_t j = 0; j < rounding->graph.links.count; j++) {
        vec_push(colourer->arena, &ends, rounding->graph.links.items[j].a);
        vec_push(colourer->arena, &ends, rounding->graph.links.items[j].b);
    }
    colourer->range_links = list_by_range(colourer, ends);
    ends.count = 0;
    for (uint32_t a = 0; a < rounding->arrivals.count; a++) {
        vec_push(colourer->arena, &ends, rounding->arrivals.items[a].to.range);
        vec_push(colourer->arena, &ends, rounding->arrivals.items[a].from.range);
    }
    colourer->range_arrivals = list_by_range(colourer, ends);
}

static void count_room(RangeColourer *colourer)
{
    const RoundingPlan *plan = colourer->rounding->plan;
    const LanePools *pools = plan->model->network->pools;
    uint32_t site = plan->site == NONE ? 0 : plan->site;
    colourer->prologue = colourer->scope->instance->sites.items[site].prologue;
    for (uint32_t p = 0; p < pools->pools.count; p++)
        colourer->room[pools->pools.items[p].file] +=
            (int32_t)plan_count(plan, plan->model->sites[site].saved[p]);
}

LaneId *rounding_colour(const Rounding *rounding)
{
    const RangeGraph *graph = &rounding->graph;
    Arena *arena = rounding->arena;
    uint32_t range_count = graph->ranges.count;
    RangeColourer colourer = {
        .rounding = rounding,
        .graph = graph,
        .scope = rounding->network->scope,
        .target = rounding->network->scope->instance->target,
        .arena = arena,
        .random = &rounding->plan->random,
        .cut = arena_zeros(arena, bool, graph->links.count),
        .bundle_of = arena_nones(arena, uint32_t, range_count),
        .offset_of = arena_zeros(arena, int32_t, range_count),
        .blocked = arena_zeros(arena, uint32_t, range_count),
        .prospects = arena_array(arena, Prospect, MAX_LANES),
        .users = arena_zeros(arena, uint32_t, MAX_LANES),
        .tolerance = FIRST_TOLERANCE,
    };
    index_links(&colourer);
    count_room(&colourer);
    for (uint32_t range = FIXED_SLOTS + 1; range < range_count; range++)
        if (colourer.bundle_of[range] == NONE && !graph->ranges.items[range].in_slot)
            gather_bundle(&colourer, range);
    order_bundles(&colourer);
    for (uint32_t rounds = FEWEST_ROUNDS + ROUNDS_PER_BUNDLE * colourer.bundles.count;
         colourer.waiting.count; rounds--)
        if (!rounds || !colour_bundle(&colourer, colourer.waiting.items[--colourer.waiting.count]))
            return NULL;
    LaneId *bases = arena_array(arena, LaneId, range_count);
    for (uint32_t range = 0; range < range_count; range++)
        bases[range] = (LaneId)lane_of(&colourer, range, 0);
    return bases;
}
