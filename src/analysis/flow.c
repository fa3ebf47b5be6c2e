#include "analysis/flow.h"
#include "support/sets.h"

/* The successor that is visited last comes first in the order. */
static uint32_t successor_to_visit(const Function *function, const Block *block, uint32_t nth,
                                   ArmOrder arms)
{
    const Edge *edges = function->edges.items + block->first_successor;
    bool backward = block->successor_count == 2 &&
                    (arms == ARMS_HOT_FIRST && edges[0].frequency != edges[1].frequency
                         ? edges[0].frequency > edges[1].frequency
                         : edges[0].to < edges[1].to);
    return edges[backward ? 1 - nth : nth].to;
}

Flow flow_order(const Function *function, ArmOrder arms, Arena *arena)
{
    Flow flow = {0};
    const Block *blocks = function->blocks.items;
    uint32_t count = function->blocks.count;
    uint32_t *stack = arena_array(arena, uint32_t, count);
    uint32_t *edges_taken = arena_nones(arena, uint32_t, count);
    uint32_t *order = arena_array(arena, uint32_t, count);
    uint32_t first = count;
    uint32_t depth = 0;
    stack[depth++] = 0;
    edges_taken[0] = 0;
    while (depth) {
        uint32_t b = stack[depth - 1];
        if (edges_taken[b] == blocks[b].successor_count) {
            order[--first] = b;
            depth--;
            continue;
        }
        uint32_t next = successor_to_visit(function, &blocks[b], edges_taken[b]++, arms);
        if (edges_taken[next] == NONE) {
            edges_taken[next] = 0;
            stack[depth++] = next;
        }
    }
    flow.order = order + first;
    flow.reachable_count = count - first;
    flow.rank = arena_nones(arena, uint32_t, count);
    for (uint32_t r = 0; r < flow.reachable_count; r++)
        flow.rank[flow.order[r]] = r;
    return flow;
}

/* Blocks stamped in `below` are known to lie under the result so far. Stopping at them keeps a
 * block with thousands of predecessors linear. */
static uint32_t dominator_of_predecessors(const Flow *flow, const Function *function, uint32_t b,
                                          uint32_t *below, uint32_t stamp)
{
    const Block *block = &function->blocks.items[b];
    uint32_t result = NONE;
    for (uint32_t n = 0; n < block->predecessor_count; n++) {
        uint32_t other = function->edges.items[block_incoming(function, block, n)].from;
        if (other != 0 && flow->dominator[other] == NONE)
            continue;
        if (result == NONE)
            result = other;
        while (other != result && below[other] != stamp) {
            uint32_t *deeper = flow->rank[other] > flow->rank[result] ? &other : &result;
            below[*deeper] = stamp;
            *deeper = flow->dominator[*deeper];
        }
    }
    return result;
}

static void find_dominators(Flow *flow, const Function *function, Arena *arena)
{
    uint32_t count = function->blocks.count;
    flow->dominator = arena_nones(arena, uint32_t, count);
    uint32_t *below = arena_zeros(arena, uint32_t, count);
    uint32_t stamp = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t r = 1; r < flow->reachable_count; r++) {
            uint32_t b = flow->order[r];
            uint32_t dominator = dominator_of_predecessors(flow, function, b, below, ++stamp);
            changed |= dominator != flow->dominator[b];
            flow->dominator[b] = dominator;
        }
    }
}

static void number_dominator_tree(Flow *flow, uint32_t block_count, Arena *arena)
{
    flow->tree_first = arena_nones(arena, uint32_t, block_count);
    flow->tree_size = arena_zeros(arena, uint32_t, block_count);
    uint32_t *next_child = arena_array(arena, uint32_t, block_count);
    for (uint32_t r = flow->reachable_count; r-- > 1;) {
        uint32_t b = flow->order[r];
        flow->tree_size[flow->dominator[b]] += ++flow->tree_size[b];
    }
    flow->tree_size[0]++;
    flow->tree_first[0] = 0;
    next_child[0] = 1;
    for (uint32_t r = 1; r < flow->reachable_count; r++) {
        uint32_t b = flow->order[r];
        flow->tree_first[b] = next_child[flow->dominator[b]];
        next_child[flow->dominator[b]] += flow->tree_size[b];
        next_child[b] = flow->tree_first[b] + 1;
    }
}

typedef struct {
    Flow *flow;
    const Function *function;
    Arena *arena;
    IndexVec pending;
    uint32_t *outermost; /* by loop: a shortcut toward the outermost loop found so far */
} LoopFinder;

static void push_predecessors(LoopFinder *finder, uint32_t b, uint32_t header)
{
    const Function *function = finder->function;
    const Block *block = &function->blocks.items[b];
    for (uint32_t n = 0; n < block->predecessor_count; n++) {
        uint32_t from = function->edges.items[block_incoming(function, block, n)].from;
        if (flow_dominates(finder->flow, header, from))
            vec_push(finder->arena, &finder->pending, from);
    }
}

static double entry_frequency(const Flow *flow, const Function *function, uint32_t header)
{
    const Block *block = &function->blocks.items[header];
    double sum = 0;
    for (uint32_t n = 0; n < block->predecessor_count; n++) {
        const Edge *edge = &function->edges.items[block_incoming(function, block, n)];
        if (!flow_dominates(flow, header, edge->from))
            sum += edge->frequency;
    }
    return sum;
}

static void collect_loop(LoopFinder *finder, uint32_t header)
{
    Flow *flow = finder->flow;
    uint32_t loop = flow->loops.count;
    vec_push(finder->arena, &flow->loops,
             {header, NONE, 1, entry_frequency(flow, finder->function, header)});
    finder->outermost[loop] = loop;
    flow->loop_of[header] = loop;
    while (finder->pending.count) {
        uint32_t b = finder->pending.items[--finder->pending.count];
        if (flow->loop_of[b] == NONE) {
            flow->loop_of[b] = loop;
            push_predecessors(finder, b, header);
            continue;
        }
        uint32_t inner = set_of(finder->outermost, flow->loop_of[b]);
        if (inner != loop) {
            flow->loops.items[inner].parent = finder->outermost[inner] = loop;
            push_predecessors(finder, flow->loops.items[inner].header, header);
        }
    }
}

static void find_loops(Flow *flow, const Function *function, Arena *arena)
{
    flow->loop_of = arena_nones(arena, uint32_t, function->blocks.count);
    LoopFinder finder = {flow, function, arena,
                         .outermost = arena_array(arena, uint32_t, function->blocks.count)};
    for (uint32_t r = flow->reachable_count; r-- > 1;) {
        push_predecessors(&finder, flow->order[r], flow->order[r]);
        if (finder.pending.count)
            collect_loop(&finder, flow->order[r]);
    }
    for (uint32_t l = flow->loops.count; l-- > 0;) {
        Loop *loop = &flow->loops.items[l];
        if (loop->parent != NONE)
            loop->depth = flow->loops.items[loop->parent].depth + 1;
    }
}

Flow flow_build(const Function *function, Arena *arena)
{
    Flow flow = flow_order(function, ARMS_AS_WRITTEN, arena);
    find_dominators(&flow, function, arena);
    number_dominator_tree(&flow, function->blocks.count, arena);
    find_loops(&flow, function, arena);
    return flow;
}

uint32_t flow_common_dominator(const Flow *flow, uint32_t a, uint32_t b)
{
    while (!flow_dominates(flow, a, b))
        a = flow->dominator[a];
    return a;
}
