/* Cuts blocks into pieces, so that each bypass can be an edge from the end of one to the start of
 * another. The place at a cut goes to the side where the bypassing threads are off. */
#include "llvm/bypasses.h"

#include <stdlib.h>

/* At one position, threads leave before others arrive. */
typedef struct {
    uint32_t block, position, arrives;
} Cut;

typedef struct {
    Function *function;
    FileMask files;
    VEC(Cut) cuts;
    uint32_t *first_piece; /* by old block, and one more */
    Arena *arena;
} Cutter;

static int compare_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int compare_cuts(const void *left, const void *right)
{
    const Cut *a = left;
    const Cut *b = right;
    if (a->block != b->block)
        return compare_numbers(a->block, b->block);
    return compare_numbers(2 * a->position + a->arrives, 2 * b->position + b->arrives);
}

static int compare_bypasses(const void *left, const void *right)
{
    const Bypass *a = left;
    const Bypass *b = right;
    return a->from_block != b->from_block ? compare_numbers(a->from_block, b->from_block)
                                          : compare_numbers(a->to_block, b->to_block);
}

/* Returns how many are left. */
static uint32_t sort_uniquely(void *items, uint32_t count, size_t size,
                              int (*compare)(const void *, const void *))
{
    if (!count)
        return 0;
    qsort(items, count, size, compare);
    char *last = items;
    for (char *next = last + size; next < (char *)items + count * size; next += size)
        if (compare(last, next))
            memmove(last += size, next, size);
    return (uint32_t)((size_t)(last - (char *)items) / size) + 1;
}

/* So it is among a block's terminators, which must stay in one piece. */
static bool leaves_at_end(const Cutter *cutter, const Bypass *bypass)
{
    const Block *block = &cutter->function->blocks.items[bypass->from_block];
    uint32_t end = block->first_instruction + block->instruction_count;
    if (!(block->no_edit_at_end & cutter->files))
        return false;
    for (uint32_t i = bypass->after + 1; i < end; i++) {
        const Instruction *instruction = &cutter->function->instructions.items[i];
        if (instruction->operand_count || !(instruction->no_edit_before & cutter->files))
            return false;
    }
    return true;
}

/* Each cut starts a piece, and so does each block. */
static uint32_t piece_after(const Cutter *cutter, Cut cut)
{
    const Cut *found =
        bsearch(&cut, cutter->cuts.items, cutter->cuts.count, sizeof cut, compare_cuts);
    return (uint32_t)(found - cutter->cuts.items) + cut.block + 1;
}

static void find_cuts(Cutter *cutter, Bypasses *bypasses)
{
    for (Bypass *bypass = bypasses->items; bypass < bypasses->items + bypasses->count; bypass++) {
        if (leaves_at_end(cutter, bypass))
            bypass->after = NONE;
        else
            vec_push(cutter->arena, &cutter->cuts, {bypass->from_block, bypass->after + 1, false});
        if (bypass->before != NONE)
            vec_push(cutter->arena, &cutter->cuts, {bypass->to_block, bypass->before, true});
    }
    cutter->cuts.count =
        sort_uniquely(cutter->cuts.items, cutter->cuts.count, sizeof(Cut), compare_cuts);
    uint32_t block_count = cutter->function->blocks.count;
    cutter->first_piece = arena_array(cutter->arena, uint32_t, block_count + 1);
    for (uint32_t b = 0, c = 0; b <= block_count; b++) {
        while (c < cutter->cuts.count && cutter->cuts.items[c].block < b)
            c++;
        cutter->first_piece[b] = b + c;
    }
}

static void renumber_bypasses(const Cutter *cutter, Bypasses *bypasses)
{
    for (Bypass *bypass = bypasses->items; bypass < bypasses->items + bypasses->count; bypass++) {
        uint32_t next =
            bypass->after == NONE
                ? cutter->first_piece[bypass->from_block + 1]
                : piece_after(cutter, (Cut){bypass->from_block, bypass->after + 1, false});
        uint32_t to = bypass->before == NONE
                          ? cutter->first_piece[bypass->to_block]
                          : piece_after(cutter, (Cut){bypass->to_block, bypass->before, true});
        *bypass = (Bypass){next - 1, NONE, to, NONE};
    }
    bypasses->count =
        sort_uniquely(bypasses->items, bypasses->count, sizeof(Bypass), compare_bypasses);
}

static void cut_block(const Cutter *cutter, uint32_t index, Block *pieces)
{
    Function *function = cutter->function;
    uint32_t first = cutter->first_piece[index];
    pieces[first] = function->blocks.items[index];
    for (uint32_t p = first; p + 1 < cutter->first_piece[index + 1]; p++) {
        const Cut *cut = &cutter->cuts.items[p - index];
        pieces[p + 1] = pieces[p];
        pieces[p].instruction_count = cut->position - pieces[p].first_instruction;
        pieces[p].no_edit_at_end = cutter->files;
        pieces[p + 1].first_instruction = cut->position;
        pieces[p + 1].instruction_count -= pieces[p].instruction_count;
        if (cut->arrives) {
            pieces[p].no_edit_at_end = function->instructions.items[cut->position].no_edit_before;
            function->instructions.items[cut->position].no_edit_before |= cutter->files;
        }
    }
}

static void add_bypass_edge(Function *function, const Bypass *bypass, FileMask files, Arena *arena)
{
    for (uint32_t e = function->edges.count;
         e-- && function->edges.items[e].from == bypass->from_block;)
        if (function->edges.items[e].to == bypass->to_block) {
            function->edges.items[e].no_edit |= files;
            return;
        }
    vec_push(arena, &function->edges, {bypass->from_block, bypass->to_block, 0, files});
}

uint32_t *bypasses_add(Function *function, Bypasses *bypasses, FileMask files, Arena *arena)
{
    Cutter cutter = {.function = function, .files = files, .arena = arena};
    find_cuts(&cutter, bypasses);
    renumber_bypasses(&cutter, bypasses);

    uint32_t count = cutter.first_piece[function->blocks.count];
    Block *pieces = arena_array(arena, Block, count);
    uint32_t *origins = arena_array(arena, uint32_t, count);
    const Edge *old_edges = function->edges.items;
    memset(&function->edges, 0, sizeof function->edges);
    for (uint32_t b = 0, next = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        cut_block(&cutter, b, pieces);
        for (uint32_t p = cutter.first_piece[b]; p < cutter.first_piece[b + 1]; p++) {
            bool is_last = p + 1 == cutter.first_piece[b + 1];
            origins[p] = b;
            if (!is_last)
                vec_push(arena, &function->edges, {p, p + 1, block->frequency, files});
            for (uint32_t s = 0; is_last && s < block->successor_count; s++) {
                const Edge *edge = &old_edges[block->first_successor + s];
                vec_push(arena, &function->edges,
                         {p, cutter.first_piece[edge->to], edge->frequency, edge->no_edit});
            }
            for (; next < bypasses->count && bypasses->items[next].from_block == p; next++)
                add_bypass_edge(function, &bypasses->items[next], files, arena);
        }
    }
    function->blocks.items = pieces;
    function->blocks.count = function->blocks.capacity = count;
    function_link_blocks(function, arena);
    return origins;
}
