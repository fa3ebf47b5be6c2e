#include "analysis/passages.h"

/* The first and the last of a block's reachable predecessors, or the block itself. */
typedef struct {
    uint32_t lowest, highest;
} Sources;

static Sources sources_of(const Function *function, const Flow *flow, uint32_t b)
{
    const Block *block = &function->blocks.items[b];
    Sources sources = {b, b};
    for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
        uint32_t from = function->edges.items[block_incoming(function, block, nth)].from;
        if (!flow_reaches(flow, from))
            continue;
        sources.lowest = from < sources.lowest ? from : sources.lowest;
        sources.highest = from > sources.highest ? from : sources.highest;
    }
    return sources;
}

static void stop_at_side_entries(Passages *passages, const Sources *sources, uint32_t count)
{
    for (uint32_t b = count; b-- > 0;) {
        uint32_t end = b + 1;
        while (end < count && sources[end].lowest >= b)
            end = passages->limit[end];
        passages->limit[b] = end;
    }
}

static void find_reentries(Passages *passages, const Sources *sources, uint32_t count)
{
    passages->reentered[0] = 0;
    for (uint32_t b = 1; b <= count; b++) {
        uint32_t target = b - 1;
        while (target && sources[target].highest < b)
            target = passages->reentered[target];
        passages->reentered[b] = target;
    }
}

/* The frequency of the hottest block from which a passage may run through this one. */
static double hottest_start(const Function *function, const Block *block, ColdShares cold)
{
    const Instruction *instructions = function->instructions.items + block->first_instruction;
    for (uint32_t i = 0; i < block->instruction_count; i++)
        if (instructions[i].clobber != NO_CLOBBER)
            return block->frequency / cold.with_clobber;
    return block->frequency / cold.without;
}

/* The stack holds the later blocks that are colder than all before them, the nearest on top. */
static void stop_at_cold_blocks(Passages *passages, const Function *function, ColdShares cold,
                                Arena *arena)
{
    struct Cold {
        double hottest_start;
        uint32_t block;
    } *stack = arena_array(arena, struct Cold, function->blocks.count);
    for (uint32_t b = function->blocks.count, depth = 0; b-- > 0;) {
        const Block *block = &function->blocks.items[b];
        uint32_t too_cold = 0;
        for (uint32_t end = depth; too_cold < end;) {
            uint32_t middle = (too_cold + end) / 2;
            if (stack[middle].hottest_start < block->frequency)
                too_cold = middle + 1;
            else
                end = middle;
        }
        if (too_cold && stack[too_cold - 1].block < passages->limit[b])
            passages->limit[b] = stack[too_cold - 1].block;
        struct Cold own = {hottest_start(function, block, cold), b};
        while (depth && stack[depth - 1].hottest_start >= own.hottest_start)
            depth--;
        stack[depth++] = own;
    }
}

Passages passages_find(const Function *function, const Flow *flow, ColdShares cold, Arena *arena)
{
    uint32_t count = function->blocks.count;
    Passages passages = {arena_array(arena, uint32_t, count),
                         arena_array(arena, uint32_t, count + 1)};
    ArenaMark mark = arena_mark(arena);
    Sources *sources = arena_array(arena, Sources, count);
    for (uint32_t b = 0; b < count; b++)
        sources[b] = sources_of(function, flow, b);
    stop_at_side_entries(&passages, sources, count);
    find_reentries(&passages, sources, count);
    if (cold.with_clobber > 0)
        stop_at_cold_blocks(&passages, function, cold, arena);
    arena_rewind(arena, mark);
    return passages;
}
