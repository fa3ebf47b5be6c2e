/* Frequencies for code that was written without them.
 *
 * A backward edge makes a loop of the blocks that it spans. A loop runs 8 times, and what enters it
 * leaves evenly by its exits. Other branches split evenly.
 */
#include "ir/syntax.h"

#include <math.h>

#define LOOP_TRIPS 8.0
#define HOTTEST_ESTIMATE 1e15

/* Each is indexed by block; a loop is known by its header. */
typedef struct {
    uint32_t *last;      /* of a header: its loop's last block; else NONE */
    uint32_t *innermost; /* the loop around the block, or NONE */
    uint32_t *exits;     /* of a header: how many edges leave its loop from the loop's own blocks */
    double *inflow;      /* over forward edges */
} Layout;

static bool leaves_loop(const Layout *layout, const Edge *edge)
{
    uint32_t header = layout->innermost[edge->from];
    return header != NONE && (edge->to < header || edge->to > layout->last[header]);
}

static Layout find_loops(const Function *function, Arena *scratch)
{
    uint32_t count = function->blocks.count;
    Layout layout = {arena_nones(scratch, uint32_t, count), arena_array(scratch, uint32_t, count),
                     arena_zeros(scratch, uint32_t, count), arena_zeros(scratch, double, count)};
    const Edge *edges = function->edges.items;
    for (uint32_t e = 0; e < function->edges.count; e++)
        if (edges[e].to <= edges[e].from)
            layout.last[edges[e].to] = edges[e].from;
    uint32_t *open = arena_array(scratch, uint32_t, count);
    uint32_t depth = 0;
    for (uint32_t b = 0; b < count; b++) {
        while (depth && layout.last[open[depth - 1]] < b)
            depth--;
        if (layout.last[b] != NONE)
            open[depth++] = b;
        layout.innermost[b] = depth ? open[depth - 1] : NONE;
    }
    for (uint32_t e = 0; e < function->edges.count; e++)
        if (leaves_loop(&layout, &edges[e]))
            layout.exits[layout.innermost[edges[e].from]]++;
    return layout;
}

static void flow_onward(const Function *function, Layout *layout, uint32_t b)
{
    const Block *block = &function->blocks.items[b];
    const Edge *edges = function->edges.items;
    uint32_t end = block->first_successor + block->successor_count;
    uint32_t exits = 0;
    for (uint32_t e = block->first_successor; e < end; e++)
        exits += leaves_loop(layout, &edges[e]);
    uint32_t header = layout->innermost[b];
    double leaving = exits ? layout->inflow[header] / layout->exits[header] : 0;
    leaving = fmin(leaving, block->frequency / block->successor_count);
    for (uint32_t e = block->first_successor; e < end; e++) {
        double share = leaves_loop(layout, &edges[e]) ? leaving
                                                      : (block->frequency - exits * leaving) /
                                                            (block->successor_count - exits);
        if (edges[e].to > b)
            layout->inflow[edges[e].to] += edges[e].frequency < 0 ? share : edges[e].frequency;
    }
}

static void estimate_blocks(Function *function, Arena *scratch)
{
    Layout layout = find_loops(function, scratch);
    layout.inflow[0] = 1;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        Block *block = &function->blocks.items[b];
        /* A block that is only reached from later ones runs about as often as its neighbour. */
        if (b && layout.inflow[b] == 0 && layout.last[b] != NONE)
            layout.inflow[b] = block[-1].frequency;
        double trips = layout.last[b] == NONE ? 1 : LOOP_TRIPS;
        if (block->frequency < 0)
            block->frequency = fmin(layout.inflow[b] * trips, HOTTEST_ESTIMATE);
        if (block->successor_count)
            flow_onward(function, &layout, b);
    }
}

static void derive_edges(Function *function, const Block *block)
{
    Edge *edges = function->edges.items;
    uint32_t end = block->first_successor + block->successor_count;
    double left = block->frequency;
    uint32_t unknown = 0;
    for (uint32_t e = block->first_successor; e < end; e++) {
        if (edges[e].frequency < 0)
            edges[e].frequency = implied_edge_frequency(function, &edges[e]);
        if (edges[e].frequency < 0)
            unknown++;
        else
            left -= edges[e].frequency;
    }
    for (uint32_t e = block->first_successor; e < end; e++)
        if (edges[e].frequency < 0)
            edges[e].frequency = fmax(left, 0) / unknown;
}

void estimate_frequencies(Function *function, Arena *scratch)
{
    estimate_blocks(function, scratch);
    for (uint32_t b = 0; b < function->blocks.count; b++)
        derive_edges(function, &function->blocks.items[b]);
}
