#include "ir/function.h"

void function_link_blocks(Function *function, Arena *arena)
{
    Block *blocks = function->blocks.items;
    const Edge *edges = function->edges.items;
    for (uint32_t b = 0; b < function->blocks.count; b++)
        blocks[b].successor_count = blocks[b].predecessor_count = 0;
    for (uint32_t e = 0; e < function->edges.count; e++) {
        blocks[edges[e].from].successor_count++;
        blocks[edges[e].to].predecessor_count++;
    }
    uint32_t successors = 0;
    uint32_t predecessors = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        blocks[b].first_successor = successors;
        blocks[b].first_predecessor = predecessors;
        successors += blocks[b].successor_count;
        predecessors += blocks[b].predecessor_count;
        blocks[b].predecessor_count = 0;
    }
    function->predecessor_edges = arena_array(arena, uint32_t, function->edges.count);
    for (uint32_t e = 0; e < function->edges.count; e++) {
        Block *to = &blocks[edges[e].to];
        function->predecessor_edges[to->first_predecessor + to->predecessor_count++] = e;
    }
}
