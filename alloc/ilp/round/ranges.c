#include "alloc/ilp/round/ranges.h"

RangeGraph ranges_empty(const Sharing *sharing, Point end, Arena *arena)
{
    RangeGraph graph = {.arena = arena,
                        .sharing = sharing,
                        .buckets =
                            arena_zeros(arena, IndexVec, first_tick(end) / BUCKET_TICKS + 1)};
    ranges_add(&graph, 0, &(LaneSet){{1}});
    ranges_add(&graph, 0, NULL);
    return graph;
}

uint32_t ranges_add(RangeGraph *graph, FileId file, const LaneSet *bases)
{
    uint32_t index = graph->ranges.count;
    CopyRange *range = vec_add(graph->arena, &graph->ranges);
    *range = (CopyRange){.first_segment = NONE,
                         .file = file,
                         .in_slot = !bases,
                         .parent = index,
                         .next = index,
                         .size = 1};
    if (bases)
        range->bases = range->common_bases = *bases;
    return index;
}

uint32_t ranges_root(const RangeGraph *graph, uint32_t range, int32_t *offset)
{
    const CopyRange *ranges = graph->ranges.items;
    for (*offset = 0; ranges[range].parent != range; range = ranges[range].parent)
        *offset += ranges[range].offset;
    return range;
}

/* Whether the component of `root` has a neighbour of the segment at this distance. */
static bool clashes(const RangeGraph *graph, const RangeSegment *segment, uint32_t root,
                    int32_t position)
{
    for_each_neighbour (neighbours, graph, segment) {
        int32_t offset;
        if (ranges_root(graph, neighbours.neighbour->range, &offset) == root &&
            offset + neighbours.neighbour->offset == position)
            return true;
    }
    return false;
}

bool ranges_add_segment(RangeGraph *graph, RangeSegment segment)
{
    if (segment.from >= segment.to)
        return true;
    int32_t offset;
    uint32_t root = ranges_root(graph, segment.range, &offset);
    if (graph->ranges.items[root].size > 1 &&
        clashes(graph, &segment, root, offset + segment.offset))
        return false;
    segment.next = graph->ranges.items[segment.range].first_segment;
    graph->ranges.items[segment.range].first_segment = graph->segments.count;
    for (uint32_t b = segment.from / BUCKET_TICKS; b <= (segment.to - 1) / BUCKET_TICKS; b++)
        vec_push(graph->arena, &graph->buckets[b], graph->segments.count);
    vec_push(graph->arena, &graph->segments, segment);
    return true;
}

static void swap_rings(CopyRange *a, CopyRange *b)
{
    uint32_t next = a->next;
    a->next = b->next;
    b->next = next;
}

/* Puts the root `child` at `offset` from the root `root`. */
static bool attach(RangeGraph *graph, uint32_t root, uint32_t child, int32_t offset)
{
    CopyRange *ranges = graph->ranges.items;
    LaneSet common = ranges[root].common_bases;
    if (!ranges[root].in_slot && !lane_set_and_at(&common, &ranges[child].common_bases, offset))
        return false;
    uint32_t member = child;
    do {
        int32_t within;
        ranges_root(graph, member, &within);
        for_each_segment (segment, graph, member)
            if (clashes(graph, segment, root, offset + within + segment->offset))
                return false;
        member = ranges[member].next;
    } while (member != child);
    vec_push(graph->arena, &graph->unions, {child, root, ranges[root].common_bases});
    ranges[root].common_bases = common;
    ranges[root].size += ranges[child].size;
    ranges[child].parent = root;
    ranges[child].offset = offset;
    swap_rings(&ranges[root], &ranges[child]);
    return true;
}

static bool unite(RangeGraph *graph, uint32_t a, uint32_t b, int32_t offset)
{
    int32_t within_a;
    int32_t within_b;
    a = ranges_root(graph, a, &within_a);
    b = ranges_root(graph, b, &within_b);
    offset += within_a - within_b;
    if (a == b)
        return offset == 0;
    bool a_leads = a <= FIXED_SLOTS ||
                   (b > FIXED_SLOTS && graph->ranges.items[a].size >= graph->ranges.items[b].size);
    return a_leads ? attach(graph, a, b, offset) : attach(graph, b, a, -offset);
}

bool ranges_join(RangeGraph *graph, RangeLink link)
{
    if (!unite(graph, link.a, link.b, link.offset))
        return false;
    vec_push(graph->arena, &graph->links, link);
    return true;
}

bool ranges_precolour(RangeGraph *graph, uint32_t range, uint32_t base)
{
    return unite(graph, graph->ranges.items[range].in_slot ? FIXED_SLOTS : FIXED_LANES, range,
                 (int32_t)base);
}

RangeGraphMark ranges_mark(const RangeGraph *graph)
{
    return (RangeGraphMark){graph->ranges.count, graph->segments.count, graph->links.count,
                            graph->unions.count};
}

void ranges_rewind(RangeGraph *graph, RangeGraphMark mark)
{
    CopyRange *ranges = graph->ranges.items;
    while (graph->unions.count > mark.unions) {
        const RangeUnion *undone = &graph->unions.items[--graph->unions.count];
        ranges[undone->root].common_bases = undone->common_bases;
        ranges[undone->root].size -= ranges[undone->child].size;
        ranges[undone->child].parent = undone->child;
        swap_rings(&ranges[undone->root], &ranges[undone->child]);
    }
    while (graph->segments.count > mark.segments) {
        const RangeSegment *segment = &graph->segments.items[--graph->segments.count];
        ranges[segment->range].first_segment = segment->next;
        for (uint32_t b = segment->from / BUCKET_TICKS; b <= (segment->to - 1) / BUCKET_TICKS; b++)
            graph->buckets[b].count--;
    }
    graph->ranges.count = mark.ranges;
    graph->links.count = mark.links;
}
