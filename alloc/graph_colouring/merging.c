#include "alloc/graph_colouring/merging.h"

enum {
    BESIDE_LARGE = 1,
    BESIDE_SMALL = 2,
    /* A node is a hub if its degree is this many times its colours, and if its row of the adjacency
     * matrix takes no more than this many bits for each neighbour. */
    HUB_DEGREE = 4,
    HUB_BITS = 256
};

typedef struct {
    const GroupUnion *proposal;
    const Node *large, *small;
    Silhouette joint;
    /* The large node is a hub that the merge leaves as it is. Like a precoloured node in George and
     * Appel, it is then tested from the other side alone. */
    bool is_one_sided;
    bool are_adjacent; /* they may be, at offsets that keep them apart */
} Merge;

Merger merger_start(Graph *graph, Groups *groups)
{
    uint32_t count = groups->webs->all.count;
    return (Merger){.graph = graph,
                    .groups = groups,
                    .rows = arena_zeros(graph->arena, uint64_t *, count),
                    .sides = arena_zeros(graph->arena, uint8_t, count)};
}

static bool would_clash(Merger *merger, const GroupUnion *proposal)
{
    const Groups *groups = merger->groups;
    const Interference *edges = merger->graph->edges;
    const Web *webs = groups->webs->all.items;
    FOR_EACH_MEMBER (web, groups, proposal->small) {
        int32_t own = groups->offset[web] + proposal->shift;
        uint32_t end = webs[web].lanes ? edges->first_neighbour[web + 1] : 0;
        for (uint32_t n = edges->first_neighbour[web]; n < end; n++, merger->effort++) {
            uint32_t other = edges->neighbours[n];
            if (groups->leader[other] == proposal->large && webs[other].lanes &&
                own < groups->offset[other] + webs[other].lanes &&
                groups->offset[other] < own + webs[web].lanes)
                return true;
        }
    }
    return false;
}

static bool is_hub(const Merger *merger, const Node *node)
{
    return node->degree > HUB_DEGREE * (uint32_t)node->silhouette.colours &&
           node->degree > merger->groups->webs->all.count / HUB_BITS;
}

static const uint64_t *row_of(Merger *merger, uint32_t node)
{
    if (merger->rows[node])
        return merger->rows[node];
    uint64_t *row =
        arena_zeros(merger->graph->arena, uint64_t, bits_words(merger->groups->webs->all.count));
    const IndexVec *neighbours = graph_keep_neighbours(merger->graph, node);
    for (uint32_t n = 0; n < neighbours->count; n++)
        bits_add(row, neighbours->items[n]);
    return merger->rows[node] = row;
}

static void mark_neighbours(Merger *merger, Merge *merge, uint32_t node, uint8_t side)
{
    const IndexVec *neighbours = graph_keep_neighbours(merger->graph, node);
    merger->effort += neighbours->count;
    for (uint32_t n = 0; n < neighbours->count; n++) {
        uint32_t other = neighbours->items[n];
        if (other == merge->proposal->large || other == merge->proposal->small) {
            merge->are_adjacent = true;
            continue;
        }
        if (!merger->sides[other])
            vec_push(merger->graph->arena, &merger->around, other);
        merger->sides[other] |= side;
    }
}

static void look_around(Merger *merger, Merge *merge)
{
    while (merger->around.count)
        merger->sides[merger->around.items[--merger->around.count]] = 0;
    mark_neighbours(merger, merge, merge->proposal->small, BESIDE_SMALL);
    if (!merge->is_one_sided) {
        mark_neighbours(merger, merge, merge->proposal->large, BESIDE_LARGE);
        return;
    }
    const uint64_t *row = row_of(merger, merge->proposal->large);
    for (uint32_t n = 0; n < merger->around.count; n++)
        if (bits_has(row, merger->around.items[n]))
            merger->sides[merger->around.items[n]] |= BESIDE_LARGE;
}

static inline uint32_t degree_after(const Merger *merger, const Merge *merge, uint32_t neighbour)
{
    const Node *node = &merger->graph->nodes[neighbour];
    const Silhouette *own = &node->silhouette;
    uint8_t sides = merger->sides[neighbour];
    return node->degree + colours_blocked(own, &merge->joint) -
           (sides & BESIDE_LARGE ? colours_blocked(own, &merge->large->silhouette) : 0) -
           (sides & BESIDE_SMALL ? colours_blocked(own, &merge->small->silhouette) : 0);
}

static bool is_no_harder(const Silhouette *joint, const Node *before)
{
    return joint->colours >= before->silhouette.colours && joint->width <= before->silhouette.width;
}

/* Briggs: the significant neighbours cannot block all colours of the union. George: the union is
 * no harder to place than one of the two, which has all the significant neighbours already. */
static bool is_safe(const Merger *merger, const Merge *merge)
{
    const Node *nodes = merger->graph->nodes;
    uint32_t blocked = merge->is_one_sided ? merge->joint.colours : 0;
    uint32_t beside_all = is_no_harder(&merge->joint, merge->large) ? BESIDE_LARGE : 0;
    if (!merge->is_one_sided && is_no_harder(&merge->joint, merge->small))
        beside_all |= BESIDE_SMALL;
    for (uint32_t n = 0; n < merger->around.count; n++) {
        uint32_t other = merger->around.items[n];
        if (degree_after(merger, merge, other) < nodes[other].silhouette.colours)
            continue;
        blocked += colours_blocked(&merge->joint, &nodes[other].silhouette);
        beside_all &= merger->sides[other];
        if (blocked >= merge->joint.colours && !beside_all)
            return false;
    }
    return true;
}

static void add_edge(Merger *merger, uint32_t large, uint32_t other)
{
    vec_push(merger->graph->arena, &merger->graph->lists[large], other);
    if (merger->rows[large])
        bits_add(merger->rows[large], other);
    if (merger->rows[other])
        bits_add(merger->rows[other], large);
}

static void combine(Merger *merger, const Merge *merge)
{
    Graph *graph = merger->graph;
    uint32_t degree = merge->is_one_sided ? merge->large->degree : 0;
    if (merge->is_one_sided && merge->are_adjacent)
        degree -= colours_blocked(&merge->joint, &merge->small->silhouette);
    for (uint32_t n = 0; n < merger->around.count; n++) {
        uint32_t other = merger->around.items[n];
        bool is_new = merger->sides[other] == BESIDE_SMALL;
        graph_set_degree(graph, other, degree_after(merger, merge, other));
        if (is_new || !merge->is_one_sided)
            degree += colours_blocked(&merge->joint, &graph->nodes[other].silhouette);
        if (is_new)
            add_edge(merger, merge->proposal->large, other);
    }
    graph->nodes[merge->proposal->large] = (Node){
        .silhouette = merge->joint,
        .degree = degree,
        .spill_price = bounded(merge->large->spill_price + merge->small->spill_price),
        .can_gain = merge->large->can_gain || merge->small->can_gain,
    };
    groups_unite(merger->groups, merge->proposal);
}

static bool are_alike(const Silhouette *a, const Silhouette *b)
{
    return a->reach == b->reach && a->colours == b->colours && a->width == b->width &&
           a->alignment == b->alignment;
}

MergeResult merger_try(Merger *merger, const GroupUnion *proposal)
{
    if (would_clash(merger, proposal))
        return MERGE_IMPOSSIBLE;
    Merge merge = {
        .proposal = proposal,
        .large = &merger->graph->nodes[proposal->large],
        .small = &merger->graph->nodes[proposal->small],
        .joint = graph_silhouette(merger->graph, &proposal->joint, proposal->suitable),
    };
    merge.is_one_sided =
        is_hub(merger, merge.large) && are_alike(&merge.joint, &merge.large->silhouette);
    look_around(merger, &merge);
    if (!is_safe(merger, &merge))
        return MERGE_UNSAFE;
    combine(merger, &merge);
    return MERGE_DONE;
}
