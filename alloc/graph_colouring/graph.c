#include "alloc/graph_colouring/graph.h"

#include "alloc/shared/lane_order.h"
#include "support/sort.h"

enum {
    MOST_EDGES = 200000000, /* of 8 bytes each */
    MOST_ALIGNMENT = 64
};

bool webs_find_interference(Webs *webs, Outcome *outcome)
{
    if (webs->edges.first_neighbour ||
        interference_of_ranges(webs->ranges.items, webs->ranges.count, webs->all.count, MOST_EDGES,
                               webs->arena, &webs->edges))
        return true;
    outcome->status = OUTCOME_GAVE_UP;
    outcome->message =
        arena_printf(webs->view->arena, "the interference graph of file %s has over %d edges",
                     webs->view->file->name, MOST_EDGES);
    return false;
}

static void find_affordable_lanes(Graph *graph)
{
    const Webs *webs = graph->groups->webs;
    LaneOrder order = lane_order_build(webs->view, webs->residency, graph->arena);
    FOR_EACH_PREFERRED (lane, &order, webs->view->unsaved)
        if (lane_order_may_open(&order))
            lane_order_open(&order, (uint32_t)lane);
    mask_copy(graph->affordable, webs->view->usable, webs->view->words);
    mask_and_not(graph->affordable, order.unopened, webs->view->words);
}

Silhouette graph_silhouette(const Graph *graph, const WebGroup *group, const uint64_t *suitable)
{
    uint32_t words = graph->groups->webs->view->words;
    uint64_t bases[MASK_WORDS];
    mask_copy(bases, suitable, words);
    if (masks_meet(bases, graph->affordable, words))
        mask_and(bases, graph->affordable, words);
    uint32_t width = group->high > group->low ? (uint32_t)(group->high - group->low) : 1;
    Silhouette silhouette = {.colours = (uint16_t)mask_count(bases, words),
                             .width = (uint16_t)width};
    uint64_t folded = 0;
    for (uint32_t w = 0; w < words; w++) {
        uint64_t starts = bits_window(bases, words, 64 * (int32_t)w - group->low);
        folded |= starts;
        if (starts && group->high > group->low) {
            uint32_t first = (64 * w + (uint32_t)__builtin_ctzll(starts)) / words;
            uint32_t last = (64 * w + 62 - (uint32_t)__builtin_clzll(starts) + width) / words;
            silhouette.reach |= points_in_word(0, first, last < 64 ? last + 1 : 64);
        }
    }
    /* ~0 / (2^n - 1) has every nth bit set. */
    uint32_t alignment = MOST_ALIGNMENT;
    while (folded & ~(alignment == 64 ? 1 : ~(uint64_t)0 / (((uint64_t)1 << alignment) - 1)))
        alignment /= 2;
    silhouette.alignment = (uint16_t)alignment;
    return silhouette;
}

static void collect(Graph *graph, const uint32_t *webs, uint32_t count)
{
    vec_reserve(graph->arena, &graph->found, graph->found.count + count);
    for (uint32_t n = 0; n < count; n++) {
        uint32_t node = graph->groups->leader[webs[n]];
        graph->found.items[graph->found.count] = node;
        graph->found.count += graph->seen[node] < graph->stamp;
        graph->seen[node] = graph->seen[node] < graph->stamp ? graph->stamp : graph->seen[node];
    }
}

const IndexVec *graph_neighbours(Graph *graph, uint32_t node)
{
    const uint32_t *first = graph->edges->first_neighbour;
    graph->found.count = 0;
    graph->stamp++;
    graph->seen[node] = graph->stamp;
    if (graph->lists[node].items) {
        collect(graph, graph->lists[node].items, graph->lists[node].count);
        return &graph->found;
    }
    FOR_EACH_MEMBER (web, graph->groups, node)
        collect(graph, graph->edges->neighbours + first[web], first[web + 1] - first[web]);
    return &graph->found;
}

IndexVec *graph_keep_neighbours(Graph *graph, uint32_t node)
{
    const IndexVec *found = graph_neighbours(graph, node);
    IndexVec *list = &graph->lists[node];
    list->count = 0;
    vec_reserve(graph->arena, list, found->count + 1);
    for (; list->count < found->count; list->count++)
        list->items[list->count] = found->items[list->count];
    return list;
}

static uint64_t spill_entry(const Graph *graph, uint32_t index)
{
    const Node *node = &graph->nodes[index];
    if (!node->can_gain)
        return sort_entry(UINT32_MAX, index);
    return sort_entry(
        key_ascending(node->spill_price * (double)node->silhouette.colours / (node->degree + 1)),
        index);
}

Graph graph_build(const Groups *groups)
{
    const Webs *webs = groups->webs;
    uint32_t count = webs->all.count;
    Graph graph = {.groups = groups,
                   .edges = &webs->edges,
                   .arena = webs->arena,
                   .nodes = arena_zeros(webs->arena, Node, count),
                   .lists = arena_zeros(webs->arena, IndexVec, count),
                   .seen = arena_zeros(webs->arena, uint32_t, count)};
    find_affordable_lanes(&graph);
    for (uint32_t web = 0; web < count; web++) {
        Node *node = &graph.nodes[groups->leader[web]];
        const Web *member = &webs->all.items[web];
        node->spill_price = bounded(node->spill_price + member->spill_price);
        node->can_gain |= !member->is_minimal;
        if (groups->leader[web] == web)
            node->silhouette =
                graph_silhouette(&graph, &groups->all[web], groups->all[web].suitable);
    }
    for (uint32_t index = 0; index < count; index++) {
        if (groups->leader[index] != index)
            continue;
        Node *node = &graph.nodes[index];
        const IndexVec *neighbours = graph_neighbours(&graph, index);
        for (uint32_t n = 0; n < neighbours->count; n++)
            node->degree +=
                colours_blocked(&node->silhouette, &graph.nodes[neighbours->items[n]].silhouette);
    }
    return graph;
}

void graph_remove(Graph *graph, uint32_t node)
{
    const IndexVec *neighbours = graph_neighbours(graph, node);
    graph->nodes[node].is_removed = true;
    graph->seen[node] = UINT32_MAX; /* so that it is never collected again */
    for (uint32_t n = 0; n < neighbours->count; n++) {
        const Node *other = &graph->nodes[neighbours->items[n]];
        graph_set_degree(graph, neighbours->items[n],
                         other->degree -
                             colours_blocked(&other->silhouette, &graph->nodes[node].silhouette));
    }
}

/* The heap is filled on the first call. Degrees mostly fall, so an entry that is out of date has
 * only to sink. */
uint32_t graph_spill_candidate(Graph *graph)
{
    Heap *heap = &graph->by_spill_price;
    if (!heap->items)
        for (uint32_t web = 0; web < graph->groups->webs->all.count; web++)
            if (graph_has(graph, web))
                heap_push(heap, spill_entry(graph, web), graph->arena);
    while (heap->count) {
        uint32_t node = (uint32_t)heap_pop(heap);
        if (!graph_has(graph, node))
            continue;
        uint64_t entry = spill_entry(graph, node);
        if (!heap->count || entry <= heap->items[0])
            return node;
        heap_push(heap, entry, graph->arena);
    }
    return NONE;
}
