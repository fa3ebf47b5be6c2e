#include "alloc/ilp/round/base_search.h"

#include "support/sort.h"

#include <math.h>

enum {
    FEWEST_STEPS = 200,
    STEPS_PER_BUNDLE = 6, /* since the last gain, before it gives up */
    CLASH_WEIGHT = 4,
    SIDESTEP_PERCENT = 70
};

typedef struct {
    const ColouringTask *task;
    const BundleEdge *edges;
    Arena *arena;
    LaneId *bases;
    int32_t *weights;   /* by edge */
    uint32_t *position; /* by edge: in its list of broken ones, or NONE */
    IndexVec broken[2]; /* clashes, then wishes */
    int32_t *penalties; /* by lane: for the bundle in hand */
} BaseSearch;

/* The base of the edge's end `bundle` that the edge is about, or -1. */
static int32_t base_in_question(const BaseSearch *search, const BundleEdge *edge, uint32_t bundle)
{
    bool is_first = edge->ends[0] == bundle;
    LaneId other = search->bases[edge->ends[is_first]];
    int32_t base = other + (is_first ? -edge->distance : edge->distance);
    return other == NO_LANE || base >= MAX_LANES ? -1 : base;
}

static void set_broken(BaseSearch *search, uint32_t edge, bool is_broken)
{
    IndexVec *list = &search->broken[search->edges[edge].is_wish];
    uint32_t position = search->position[edge];
    if (is_broken == (position != NONE))
        return;
    if (is_broken) {
        search->position[edge] = list->count;
        vec_push(search->arena, list, edge);
        return;
    }
    search->position[list->items[position] = list->items[--list->count]] = position;
    search->position[edge] = NONE;
}

static void place(BaseSearch *search, uint32_t bundle, LaneId base)
{
    search->bases[bundle] = base;
    for_each_in (e, search->task->graph->bundle_edges, bundle) {
        const BundleEdge *edge = &search->edges[*e];
        set_broken(search, *e, (base_in_question(search, edge, bundle) == base) != edge->is_wish);
    }
}

typedef struct {
    uint32_t bundle;
    LaneId base; /* NO_LANE if it has no other */
    int32_t gain;
} BundleMove;

/* Of equal bases it takes the preferred one, unless it is to choose `at_random`. */
static BundleMove best_move(BaseSearch *search, uint32_t bundle, bool at_random)
{
    const ColouringTask *task = search->task;
    const RegisterFile *file = &task->target->files[task->graph->bundles.items[bundle].file];
    int32_t *penalties = search->penalties;
    memset(penalties + file->first_lane, 0, file->lane_count * sizeof *penalties);
    for_each_in (e, task->graph->bundle_edges, bundle) {
        int32_t base = base_in_question(search, &search->edges[*e], bundle);
        if (base >= file->first_lane && base < file->first_lane + file->lane_count)
            penalties[base] +=
                search->edges[*e].is_wish ? -search->weights[*e] : search->weights[*e];
    }
    LaneId own = search->bases[bundle];
    BundleMove best = {bundle, NO_LANE, INT32_MIN};
    const IndexVec *choices = &task->choices[bundle];
    uint32_t first = at_random ? random_below(task->random, choices->count) : 0;
    for (uint32_t n = first; n < first + choices->count; n++) {
        LaneId base = (LaneId)choices->items[n < choices->count ? n : n - choices->count];
        int32_t gain = (own == NO_LANE ? 0 : penalties[own]) - penalties[base];
        if (base != own && gain > best.gain)
            best = (BundleMove){bundle, base, gain};
    }
    return best;
}

/* Those with few choices lead. The rest follow by their start, which is perfect for plain values in
 * SSA form, or else the wide and long ones first. */
static void place_all(BaseSearch *search)
{
    const ColouringTask *task = search->task;
    uint32_t count = task->graph->bundles.count;
    uint64_t *order = arena_array(search->arena, uint64_t, count);
    bool by_start = random_chance(task->random, 80);
    uint32_t most_choices[MAX_FILES] = {0};
    for (uint32_t b = 0; b < count; b++) {
        uint32_t *most = &most_choices[task->graph->bundles.items[b].file];
        *most = task->choices[b].count > *most ? task->choices[b].count : *most;
    }
    for (uint32_t b = 0; b < count; b++) {
        const RangeBundle *bundle = &task->graph->bundles.items[b];
        uint32_t choices = task->choices[b].count;
        double ease = choices / (bundle->written.count + 0.5);
        if (by_start && bundle->written.count <= 1 && 2 * choices > most_choices[bundle->file])
            ease = (double)MAX_LANES + bundle->start;
        else
            ease *= (100 + random_below(task->random, 50)) / 150.0 / log(bundle->ranges.count + 2);
        order[b] = sort_entry(key_ascending(choices == 1 ? 0 : ease), b);
    }
    sort_entries(order, count, search->arena);
    for (uint32_t n = 0; n < count; n++)
        if (search->bases[(uint32_t)order[n]] == NO_LANE)
            search->bases[(uint32_t)order[n]] = best_move(search, (uint32_t)order[n], false).base;
    for (uint32_t b = 0; b < count; b++)
        place(search, b, search->bases[b]);
}

static void mend(BaseSearch *search, uint32_t edge)
{
    Random *random = search->task->random;
    uint32_t end = random_below(random, 2);
    BundleMove one = best_move(search, search->edges[edge].ends[end], true);
    BundleMove other = best_move(search, search->edges[edge].ends[!end], true);
    BundleMove move = other.gain > one.gain ? other : one;
    if (move.gain > 0 || (move.gain == 0 && random_chance(random, SIDESTEP_PERCENT)))
        place(search, move.bundle, move.base);
    else
        search->weights[edge] += search->edges[edge].is_wish ? CLASH_WEIGHT / 2 : CLASH_WEIGHT;
}

static double price_of_broken(const BaseSearch *search, bool wishes)
{
    double price = 0;
    for (uint32_t n = 0; n < search->broken[wishes].count; n++)
        price += 1e-6 + search->edges[search->broken[wishes].items[n]].price;
    return price;
}

ColouringFaults search_bases(const ColouringTask *task, LaneId *bases, Arena *arena)
{
    const BundleGraph *graph = task->graph;
    size_t size = graph->bundles.count * sizeof *bases;
    BaseSearch search = {.task = task,
                         .edges = graph->edges.items,
                         .arena = arena,
                         .bases = arena_array(arena, LaneId, graph->bundles.count),
                         .weights = arena_array(arena, int32_t, graph->edges.count),
                         .position = arena_nones(arena, uint32_t, graph->edges.count),
                         .penalties = arena_array(arena, int32_t, MAX_LANES)};
    if (!size)
        return (ColouringFaults){0};
    memcpy(search.bases, bases, size);
    for (uint32_t e = 0; e < graph->edges.count; e++)
        search.weights[e] = search.edges[e].is_wish ? 1 : CLASH_WEIGHT;
    place_all(&search);
    double best[2] = {INFINITY, INFINITY};
    uint32_t patience = FEWEST_STEPS + STEPS_PER_BUNDLE * graph->bundles.count;
    for (uint32_t idle = 0; idle < patience; idle++) {
        double clashes = price_of_broken(&search, false);
        if (clashes < best[0] * (1 - 1e-9) ||
            (clashes == 0 && price_of_broken(&search, true) < best[1] * (1 - 1e-9))) {
            best[0] = clashes;
            best[1] = price_of_broken(&search, true);
            memcpy(bases, search.bases, size);
            idle = 0;
        }
        const IndexVec *broken = &search.broken[!search.broken[false].count];
        if (!broken->count)
            break;
        mend(&search, broken->items[random_below(task->random, broken->count)]);
    }
    for (uint32_t b = 0; b < graph->bundles.count; b++)
        if (search.bases[b] != bases[b])
            place(&search, b, bases[b]);
    ColouringFaults faults = {search.broken[false], arena_zeros(arena, bool, graph->bundles.count)};
    for (uint32_t e = 0; e < graph->edges.count; e++)
        if (!search.edges[e].is_wish &&
            (search.weights[e] > CLASH_WEIGHT || search.position[e] != NONE))
            faults.troubled[search.edges[e].ends[0]] = faults.troubled[search.edges[e].ends[1]] =
                true;
    return faults;
}
