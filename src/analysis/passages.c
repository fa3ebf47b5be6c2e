#include "analysis/passages.h"

#include <math.h>

enum {
    /* A block of this many instructions may want many registers of its own. */
    LARGE_BLOCK = 16
};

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

static bool has_clobber(const Function *function, const Block *block)
{
    const Instruction *instructions = function->instructions.items + block->first_instruction;
    for (uint32_t i = 0; i < block->instruction_count; i++)
        if (instructions[i].clobber != NO_CLOBBER)
            return true;
    return false;
}

/* How often a value may have to leave its register at the block, for a call, a loop, or a large
 * block within one. */
static double leaving_frequency(const Function *function, const Flow *flow, uint32_t b)
{
    uint32_t loop = flow->loop_of[b];
    if (loop != NONE && flow->loops.items[loop].header == b)
        return flow->loops.items[loop].entry_frequency;
    const Block *block = &function->blocks.items[b];
    bool is_large = loop != NONE && block->instruction_count >= LARGE_BLOCK;
    return is_large || has_clobber(function, block) ? block->frequency : INFINITY;
}

/* The stack holds the later such blocks that are rarer than all before them, the nearest on top. */
static void stop_where_rare(Passages *passages, const Function *function, const Flow *flow,
                            double rare_share, Arena *arena)
{
    struct Stop {
        uint32_t block;
        double frequency;
    } *stack = arena_array(arena, struct Stop, function->blocks.count);
    for (uint32_t b = function->blocks.count, depth = 0; b-- > 0;) {
        uint32_t rare = 0;
        for (uint32_t end = depth; rare < end;) {
            uint32_t middle = (rare + end) / 2;
            if (stack[middle].frequency < rare_share * function->blocks.items[b].frequency)
                rare = middle + 1;
            else
                end = middle;
        }
        if (rare && stack[rare - 1].block < passages->limit[b])
            passages->limit[b] = stack[rare - 1].block;
        double frequency = leaving_frequency(function, flow, b);
        if (isinf(frequency))
            continue;
        while (depth && stack[depth - 1].frequency >= frequency)
            depth--;
        stack[depth++] = (struct Stop){b, frequency};
    }
}

Passages passages_find(const Function *function, const Flow *flow, double rare_share, Arena *arena)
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
    if (rare_share > 0)
        stop_where_rare(&passages, function, flow, rare_share, arena);
    arena_rewind(arena, mark);
    return passages;
}
