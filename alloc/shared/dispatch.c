#include "alloc/shared/dispatch.h"

#include "support/hash.h"
#include "support/hash_table.h"

/* The blocks whose closed edges lead to the same targets as those of `first`. */
typedef struct {
    uint32_t first, source_count, target_count;
    uint32_t hub; /* NONE if it gets none */
    double frequency;
} Dispatch;

typedef struct {
    const Function *function;
    VEC(Dispatch) dispatches;
    uint32_t *dispatch_of; /* by block, or NONE */
    uint32_t *marked_by;   /* by block: the last source that marked it as a target */
    Arena *arena;
} Finder;

/* A PHI names its predecessors, so its edges have to stay. */
static bool is_routable(const Function *function, const Edge *edge)
{
    const Block *target = &function->blocks.items[edge->to];
    return edge->no_edit == ALL_FILES && target->predecessor_count > 1 &&
           (!target->instruction_count ||
            function->instructions.items[target->first_instruction].kind != INSTRUCTION_PHI);
}

#define FOR_EACH_ROUTABLE(edge, function, source)                                                  \
    for (const Edge *                                                                              \
             edge = (function)->edges.items + (function)->blocks.items[source].first_successor,    \
            *end = edge + (function)->blocks.items[source].successor_count;                        \
         edge < end; edge++)                                                                       \
        if (is_routable(function, edge))

static bool has_same_targets(Finder *finder, uint32_t source, uint32_t other)
{
    bool same = true;
    FOR_EACH_ROUTABLE (edge, finder->function, source)
        finder->marked_by[edge->to] = source;
    FOR_EACH_ROUTABLE (edge, finder->function, other)
        same &= finder->marked_by[edge->to] == source;
    return same;
}

static void add_source(Finder *finder, HashTable *by_targets, uint32_t source)
{
    uint64_t hash = 0;
    uint32_t count = 0;
    double frequency = 0;
    FOR_EACH_ROUTABLE (edge, finder->function, source) {
        hash += hash_bytes(HASH_START, &edge->to, sizeof edge->to);
        frequency += edge->frequency;
        count++;
    }
    if (count < 2)
        return;
    if (!finder->dispatch_of) {
        finder->dispatch_of = arena_nones(finder->arena, uint32_t, finder->function->blocks.count);
        finder->marked_by = arena_nones(finder->arena, uint32_t, finder->function->blocks.count);
    }
    uint64_t *known = hash_table_at(by_targets, hash, count, finder->arena);
    if (!*known) {
        vec_push(finder->arena, &finder->dispatches, {source, 0, count, NONE, 0});
        *known = finder->dispatches.count;
    }
    Dispatch *dispatch = &finder->dispatches.items[*known - 1];
    if (!has_same_targets(finder, source, dispatch->first))
        return;
    finder->dispatch_of[source] = (uint32_t)*known - 1;
    dispatch->source_count++;
    dispatch->frequency += frequency;
}

static const Dispatch *routed_from(const Finder *finder, uint32_t source)
{
    uint32_t index = finder->dispatch_of[source];
    return index != NONE && finder->dispatches.items[index].hub != NONE
               ? &finder->dispatches.items[index]
               : NULL;
}

static void add_edge(FactoredDispatch *factored, IndexVec *originals, Edge edge, uint32_t original,
                     Arena *arena)
{
    vec_push(arena, &factored->function.edges, edge);
    vec_push(arena, originals, original);
}

static void add_edges_of_source(const Finder *finder, uint32_t source, FactoredDispatch *factored,
                                IndexVec *originals)
{
    const Function *function = finder->function;
    const Block *block = &function->blocks.items[source];
    const Dispatch *dispatch = routed_from(finder, source);
    double routed = 0;
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++) {
        if (dispatch && is_routable(function, &function->edges.items[e]))
            routed += function->edges.items[e].frequency;
        else
            add_edge(factored, originals, function->edges.items[e], e, finder->arena);
    }
    if (dispatch)
        add_edge(factored, originals, (Edge){source, dispatch->hub, routed, ALL_FILES}, NONE,
                 finder->arena);
}

static void add_edges_of_hub(const Finder *finder, const Dispatch *dispatch,
                             FactoredDispatch *factored, IndexVec *originals)
{
    const Function *function = finder->function;
    FOR_EACH_ROUTABLE (edge, function, dispatch->first) {
        const Block *target = &function->blocks.items[edge->to];
        double frequency = 0;
        for (uint32_t nth = 0; nth < target->predecessor_count; nth++) {
            const Edge *in = &function->edges.items[block_incoming(function, target, nth)];
            if (routed_from(finder, in->from) == dispatch && is_routable(function, in))
                frequency += in->frequency;
        }
        add_edge(factored, originals, (Edge){dispatch->hub, edge->to, frequency, ALL_FILES}, NONE,
                 finder->arena);
    }
}

FactoredDispatch dispatch_factor(const Function *original, Arena *arena)
{
    FactoredDispatch factored = {*original, original, NULL};
    Finder finder = {.function = original, .arena = arena};
    HashTable by_targets = {0};
    for (uint32_t b = 0; b < original->blocks.count; b++)
        if (original->blocks.items[b].successor_count > 1)
            add_source(&finder, &by_targets, b);
    uint32_t block_count = original->blocks.count;
    for (uint32_t d = 0; d < finder.dispatches.count; d++)
        if (finder.dispatches.items[d].source_count > 1)
            finder.dispatches.items[d].hub = block_count++;
    if (block_count == original->blocks.count)
        return factored;

    Function *function = &factored.function;
    function->blocks.items = memcpy(arena_array(arena, Block, block_count), original->blocks.items,
                                    original->blocks.count * sizeof(Block));
    function->blocks.count = function->blocks.capacity = block_count;
    function->edges.items = NULL;
    function->edges.count = function->edges.capacity = 0;
    IndexVec originals = {0};
    for (uint32_t b = 0; b < original->blocks.count; b++)
        add_edges_of_source(&finder, b, &factored, &originals);
    for (const Dispatch *dispatch = finder.dispatches.items;
         dispatch < finder.dispatches.items + finder.dispatches.count; dispatch++) {
        if (dispatch->hub == NONE)
            continue;
        function->blocks.items[dispatch->hub] =
            (Block){.first_instruction = original->instructions.count,
                    .frequency = dispatch->frequency,
                    .no_edit_at_end = ALL_FILES};
        add_edges_of_hub(&finder, dispatch, &factored, &originals);
    }
    function_link_blocks(function, arena);
    factored.original_edge = originals.items;
    return factored;
}

void dispatch_restore(const FactoredDispatch *factored, Allocation *allocation)
{
    Place edges = place_on_edge(&factored->function, 0);
    for (uint32_t e = 0; factored->original_edge && e < allocation->edits.count; e++) {
        Place *place = &allocation->edits.items[e].place;
        if (*place >= edges)
            *place = place_on_edge(factored->original, factored->original_edge[*place - edges]);
    }
}
