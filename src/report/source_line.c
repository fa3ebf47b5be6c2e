#include "report/source_line.h"

#include "constraints/edit.h"

static uint32_t end_of(const Block *block)
{
    return block->first_instruction + block->instruction_count;
}

/* From `next`, which may be the end of the block. */
static const SourceLine *nearest_in(const Function *function, const Block *block, uint32_t next)
{
    const SourceLine *found = NULL;
    for (uint32_t i = next; !found && i < end_of(block); i++)
        found = instruction_source(function, i);
    for (uint32_t i = next; !found && i > block->first_instruction; i--)
        found = instruction_source(function, i - 1);
    return found;
}

const SourceLine *place_source(const Function *function, Place place)
{
    if (!function->sources.count || place >= place_count(function))
        return NULL;
    const Edge *edges = function->edges.items;
    const Block *blocks = function->blocks.items;
    uint32_t first_edge = place_on_edge(function, 0);
    const Block *block =
        &blocks[place < first_edge ? place_block(function, place) : edges[place - first_edge].from];
    const SourceLine *found =
        nearest_in(function, block, place < function->instructions.count ? place : end_of(block));
    /* A block of copies alone, as on an edge that LLVM has split, has no line. */
    for (uint32_t p = 0; !found && p < block->predecessor_count; p++) {
        const Block *before = &blocks[edges[block_incoming(function, block, p)].from];
        found = nearest_in(function, before, end_of(before));
    }
    return found;
}

const char *source_describe(const SourceLine *source, Arena *arena)
{
    const char *own = arena_printf(arena, "%s:%u", source->file, source->line);
    return source->caller_file ? arena_printf(arena, "%s, inlined at %s:%u", own,
                                              source->caller_file, source->caller_line)
                               : own;
}
