#include "alloc/shared/layout.h"

enum {
    FEW_BLOCKS = 8 /* with no more than these, the order hardly matters */
};

static void reorder_edges(BlockLayout *layout, const Function *original, const uint32_t *position,
                          Arena *arena)
{
    Edge *edges = layout->function.edges.items = arena_array(arena, Edge, original->edges.count);
    uint32_t *original_edge = arena_array(arena, uint32_t, original->edges.count);
    for (uint32_t b = 0, count = 0; b < original->blocks.count; b++) {
        const Block *block = &original->blocks.items[layout->original_block[b]];
        for (uint32_t e = block->first_successor;
             e < block->first_successor + block->successor_count; e++) {
            const Edge *edge = &original->edges.items[e];
            original_edge[count] = e;
            edges[count++] = (Edge){b, position[edge->to], edge->frequency, edge->no_edit};
        }
    }
    layout->original_edge = original_edge;
}

static void rename_sources_of_phis(Function *function, const uint32_t *position, Arena *arena)
{
    Operand *operands = NULL;
    for (const Block *block = function->blocks.items;
         block < function->blocks.items + function->blocks.count; block++) {
        const Instruction *phi = function->instructions.items + block->first_instruction;
        for (const Instruction *end = phi + block->instruction_count;
             phi < end && phi->kind == INSTRUCTION_PHI; phi++) {
            if (!operands)
                operands = function->operands.items =
                    memcpy(arena_array(arena, Operand, function->operands.count),
                           function->operands.items, function->operands.count * sizeof *operands);
            for (uint32_t use = phi->first_operand + 1;
                 use < phi->first_operand + phi->operand_count; use++)
                operands[use].from_block = position[operands[use].from_block];
        }
    }
}

BlockLayout layout_by_flow(const Function *original, ArmOrder arms, Arena *arena)
{
    BlockLayout layout = {*original, NULL, NULL};
    uint32_t count = original->blocks.count;
    if (count <= (arms == ARMS_AS_WRITTEN ? FEW_BLOCKS : 2))
        return layout;
    Flow flow = flow_order(original, arms, arena);
    uint32_t *position = flow.rank;
    uint32_t *original_block = arena_array(arena, uint32_t, count);
    Block *blocks = layout.function.blocks.items = arena_array(arena, Block, count);
    for (uint32_t b = 0, unreachable = flow.reachable_count; b < count; b++) {
        if (position[b] == NONE)
            position[b] = unreachable++;
        original_block[position[b]] = b;
        blocks[position[b]] = original->blocks.items[b];
    }
    layout.original_block = original_block;
    reorder_edges(&layout, original, position, arena);
    rename_sources_of_phis(&layout.function, position, arena);
    function_link_blocks(&layout.function, arena);
    return layout;
}

void layout_restore(const BlockLayout *layout, Allocation *allocation)
{
    Place ends = place_at_end(&layout->function, 0);
    Place edges = place_on_edge(&layout->function, 0);
    for (uint32_t e = 0; layout->original_block && e < allocation->edits.count; e++) {
        Place *place = &allocation->edits.items[e].place;
        if (*place >= edges)
            *place = edges + layout->original_edge[*place - edges];
        else if (*place >= ends)
            *place = ends + layout->original_block[*place - ends];
    }
}
