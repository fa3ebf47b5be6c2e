#include "alloc/ilp/round/bundles.h"

#include "support/sort.h"

#include <math.h>

typedef struct {
    const Rounding *rounding;
    const RangeGraph *ranges;
    const Liveness *liveness;
    const bool *cut;
    Arena *arena;
    BundleGraph graph;
} Bundler;

static Lists list_links(const RangeGraph *ranges, Arena *arena)
{
    IndexVec ends = {0};
    IndexVec links = {0};
    for (uint32_t j = 0; j < 2 * ranges->links.count; j++) {
        vec_push(arena, &ends, j % 2 ? ranges->links.items[j / 2].b : ranges->links.items[j / 2].a);
        vec_push(arena, &links, j / 2);
    }
    return lists_build(arena, ranges->ranges.count, ends, links.items);
}

static void gather(Bundler *bundler, uint32_t first)
{
    BundleGraph *graph = &bundler->graph;
    const CopyRange *ranges = bundler->ranges->ranges.items;
    uint32_t index = graph->bundles.count;
    RangeBundle bundle = {.bases = ranges[first].bases, .start = NONE, .file = ranges[first].file};
    graph->bundle_of[first] = index;
    vec_push(bundler->arena, &bundle.ranges, first);
    for (uint32_t p = 0; p < bundle.ranges.count; p++) {
        uint32_t range = bundle.ranges.items[p];
        lane_set_and_at(&bundle.bases, &ranges[range].bases, graph->offset_of[range]);
        for_each_in (j, graph->range_links, range) {
            const RangeLink *link = &bundler->ranges->links.items[*j];
            uint32_t other = link->a == range ? link->b : link->a;
            if (bundler->cut[*j] || graph->bundle_of[other] == index)
                continue;
            graph->bundle_of[other] = index;
            graph->offset_of[other] =
                graph->offset_of[range] + (link->a == range ? link->offset : -link->offset);
            vec_push(bundler->arena, &bundle.ranges, other);
        }
    }
    vec_push(bundler->arena, &graph->bundles, bundle);
}

/* By block: the points before it, in reverse postorder. */
static uint32_t *order_blocks(const Liveness *liveness, Arena *arena)
{
    uint32_t *order = arena_zeros(arena, uint32_t, liveness->function->blocks.count);
    for (uint32_t r = 0, points = 0; r < liveness->flow.reachable_count; r++) {
        uint32_t block = liveness->flow.order[r];
        order[block] = points;
        points += block_end(liveness, block) - block_start(liveness, block);
    }
    return order;
}

/* `run.range` is a bundle. */
static void note_run(Bundler *bundler, const RangeSegment *run, const uint32_t *block_order)
{
    const Liveness *liveness = bundler->liveness;
    RangeBundle *bundle = &bundler->graph.bundles.items[run->range];
    Point point = run->from / TICKS;
    uint32_t distance = (uint32_t)(MAX_LANES + run->offset);
    uint32_t known = 0;
    while (known < bundle->written.count && bundle->written.items[known] != distance)
        known++;
    if (known == bundle->written.count && point < bundler->rounding->first_shadow)
        vec_push(bundler->arena, &bundle->written, distance);
    if (point >= read_point(liveness->step_count))
        return;
    uint32_t block = block_of_point(liveness, point);
    uint32_t start = block_order[block] + point - block_start(liveness, block);
    bundle->start = start < bundle->start ? start : bundle->start;
}

typedef VEC(RangeSegment) Runs;

/* The segments by their start, in terms of bundles, and joined where one goes on from another. */
static Runs list_runs(Bundler *bundler)
{
    const RangeGraph *ranges = bundler->ranges;
    uint64_t *order = arena_array(bundler->arena, uint64_t, ranges->segments.count);
    for (uint32_t s = 0; s < ranges->segments.count; s++)
        order[s] = sort_entry(ranges->segments.items[s].from, s);
    sort_entries(order, ranges->segments.count, bundler->arena);
    const uint32_t *block_order = order_blocks(bundler->liveness, bundler->arena);
    HashTable latest = {0};
    Runs runs = {0};
    for (uint32_t s = 0; s < ranges->segments.count; s++) {
        RangeSegment run = ranges->segments.items[(uint32_t)order[s]];
        run.offset += bundler->graph.offset_of[run.range];
        run.range = bundler->graph.bundle_of[run.range];
        if (run.range == NONE)
            continue;
        note_run(bundler, &run, block_order);
        uint64_t *last =
            hash_table_at(&latest, key_of_pair(run.range, run.owner),
                          key_of_pair((uint32_t)run.offset, run.sharer), bundler->arena);
        RangeSegment *before = *last ? &runs.items[*last - 1] : NULL;
        if (before && before->to >= run.from) {
            before->to = run.to > before->to ? run.to : before->to;
            continue;
        }
        vec_push(bundler->arena, &runs, run);
        *last = runs.count;
    }
    return runs;
}

static double frequency_at(const Liveness *liveness, Tick tick)
{
    Point point = tick / TICKS;
    if (point < read_point(liveness->step_count))
        return step_frequency(liveness, point / 2);
    uint32_t edge = point - edge_point(liveness, 0);
    return edge < liveness->function->edges.count ? liveness->function->edges.items[edge].frequency
                                                  : 0;
}

static void add_clash(Bundler *bundler, HashTable *known, const RangeSegment *a,
                      const RangeSegment *b, double frequency)
{
    BundleGraph *graph = &bundler->graph;
    int32_t distance = a->offset - b->offset;
    uint64_t *number =
        hash_table_at(known, key_of_pair(a->range, b->range), (uint32_t)distance, bundler->arena);
    if (!*number) {
        vec_push(bundler->arena, &graph->edges, {{a->range, b->range}, distance, false, 0});
        *number = graph->edges.count;
    }
    BundleEdge *edge = &graph->edges.items[*number - 1];
    edge->price = fmaxf(edge->price, (float)frequency);
}

static void find_clashes(Bundler *bundler)
{
    const RangeBundle *bundles = bundler->graph.bundles.items;
    Runs runs = list_runs(bundler);
    IndexVec actives[MAX_FILES] = {0};
    HashTable known = {0};
    for (const RangeSegment *run = runs.items; run != runs.items + runs.count; run++) {
        IndexVec *active = &actives[bundles[run->range].file];
        double frequency = frequency_at(bundler->liveness, run->from);
        uint32_t kept = 0;
        for (uint32_t n = 0; n < active->count; n++) {
            const RangeSegment *other = &runs.items[active->items[n]];
            if (other->to <= run->from)
                continue;
            active->items[kept++] = active->items[n];
            if (other->range != run->range && segments_clash(bundler->ranges, run, other))
                add_clash(bundler, &known, other->range < run->range ? other : run,
                          other->range < run->range ? run : other, frequency);
        }
        active->count = kept;
        vec_push(bundler->arena, active, (uint32_t)(run - runs.items));
    }
}

/* Each copy that passes a gap, or that the solution has not paid for, had best stay in its lane. */
static void find_wishes(Bundler *bundler)
{
    const Rounding *rounding = bundler->rounding;
    BundleGraph *graph = &bundler->graph;
    for (const CopyArrival *arrival = rounding->arrivals.items;
         arrival != rounding->arrivals.items + rounding->arrivals.count; arrival++) {
        if (arrival->from.range == NONE || arrival->spent != NONE)
            continue;
        uint32_t a = graph->bundle_of[arrival->from.range];
        uint32_t b = graph->bundle_of[arrival->to.range];
        if (a == NONE || b == NONE || a == b)
            continue;
        int32_t distance = graph->offset_of[arrival->from.range] + arrival->from.offset -
                           graph->offset_of[arrival->to.range] - arrival->to.offset;
        vec_push(
            bundler->arena, &graph->edges,
            {{a, b}, distance, true, (float)price_of_move_on(rounding->network, arrival->arc)});
    }
}

BundleGraph bundles_gather(const Rounding *rounding, const bool *cut, Arena *arena)
{
    const RangeGraph *ranges = &rounding->graph;
    Bundler bundler = {rounding,
                       ranges,
                       rounding->network->scope->instance->liveness,
                       cut,
                       arena,
                       {.bundle_of = arena_nones(arena, uint32_t, ranges->ranges.count),
                        .offset_of = arena_zeros(arena, int32_t, ranges->ranges.count),
                        .range_links = list_links(ranges, arena)}};
    BundleGraph *graph = &bundler.graph;
    for (uint32_t range = FIXED_SLOTS + 1; range < ranges->ranges.count; range++)
        if (graph->bundle_of[range] == NONE && !ranges->ranges.items[range].in_slot)
            gather(&bundler, range);
    return *graph;
}

void bundles_connect(const Rounding *rounding, BundleGraph *graph, Arena *arena)
{
    Bundler bundler = {
        rounding, &rounding->graph, rounding->network->scope->instance->liveness, NULL, arena,
        *graph};
    find_clashes(&bundler);
    find_wishes(&bundler);
    *graph = bundler.graph;
    IndexVec ends = {0};
    IndexVec edges = {0};
    for (uint32_t e = 0; e < 2 * graph->edges.count; e++) {
        vec_push(arena, &ends, graph->edges.items[e / 2].ends[e % 2]);
        vec_push(arena, &edges, e / 2);
    }
    graph->bundle_edges = lists_build(arena, graph->bundles.count, ends, edges.items);
}
