#include "gen/generator.h"

#include <math.h>
#include <stdlib.h>

enum {
    REACH = 4, /* how many blocks a branch may skip, so that flow stays local in a long function */
    INSTRUCTIONS_IN_A_LOOP = 40,
    BLOCKS_WITH_MANY_LIVE = 8
};

static void add_edge(Generator *generator, uint32_t from, uint32_t to)
{
    vec_push(generator->arena, &generator->function->edges, (Edge){.from = from, .to = to});
}

static int compare_edges(const void *left, const void *right)
{
    const Edge *a = left;
    const Edge *b = right;
    return a->from != b->from ? (int)a->from - (int)b->from : (int)a->to - (int)b->to;
}

static void link_blocks(Generator *generator)
{
    Function *function = generator->function;
    Edge *edges = function->edges.items;
    if (edges)
        qsort(edges, function->edges.count, sizeof *edges, compare_edges);
    uint32_t kept = 0;
    for (uint32_t e = 0; edges && e < function->edges.count; e++)
        if (kept == 0 || compare_edges(&edges[kept - 1], &edges[e]) != 0)
            edges[kept++] = edges[e];
    function->edges.count = kept;
    function_link_blocks(function, generator->arena);
    generator->flow = flow_build(function, generator->scratch);
}

static uint32_t at_most(uint32_t number, uint32_t limit)
{
    return number < limit ? number : limit;
}

static void add_forward_edges(Generator *generator, uint32_t count)
{
    bool *continues = arena_zeros(generator->scratch, bool, count);
    for (uint32_t b = 1; b < count; b++) {
        uint32_t from = b - 1 - (pick(generator, 3) ? 0 : pick(generator, at_most(b, REACH)));
        add_edge(generator, from, b);
        continues[from] = true;
    }
    for (uint32_t b = 0; b + 1 < count; b++) {
        bool returns = generator->shape <= SHAPE_TINY && pick(generator, 8) == 0;
        if (continues[b] ? pick(generator, 3) == 0 : !returns)
            add_edge(generator, b, b + 1 + pick(generator, at_most(count - 1 - b, REACH)));
    }
}

static void add_backward_edges(Generator *generator, uint32_t count)
{
    const Flow *flow = &generator->flow;
    for (uint32_t b = 1; b + 1 < count; b++) {
        if (!roll(generator, KNOB_LOOPS))
            continue;
        uint32_t to = b;
        if (roll(generator, KNOB_IRREDUCIBLE))
            to -= pick(generator, at_most(b, 2 * REACH));
        else
            for (uint32_t n = pick(generator, REACH); n > 0 && flow->dominator[to] != 0; n--)
                to = flow->dominator[to];
        add_edge(generator, b, to);
    }
}

/* The entry, the headers from the outside in, their latches from the inside out, and the exit. */
static void add_loop_nest(Generator *generator, uint32_t count)
{
    for (uint32_t b = 1; b < count; b++)
        add_edge(generator, b - 1, b);
    for (uint32_t header = 1; 2 * header < count; header++)
        add_edge(generator, count - 1 - header, header);
}

/* An interpreter: the entry, the dispatch, the cases, a latch and the exit. */
static void add_switch(Generator *generator, uint32_t count)
{
    uint32_t latch = count - 2;
    add_edge(generator, 0, 1);
    for (uint32_t b = 2; b < latch; b++) {
        add_edge(generator, 1, b);
        add_edge(generator, b, latch);
    }
    add_edge(generator, latch, 1);
    add_edge(generator, latch, latch + 1);
}

static uint32_t block_count(const Generator *generator)
{
    uint32_t size = generator->knobs[KNOB_SIZE];
    uint32_t by_knob = size * generator->knobs[KNOB_BRANCHES] / 100;
    switch (generator->shape) {
    case SHAPE_ONE_BLOCK:
        return 1;
    case SHAPE_DEEP_LOOPS:
        return 4 + size / INSTRUCTIONS_IN_A_LOOP * 2;
    case SHAPE_BIG_SWITCH:
        return 5 + by_knob;
    case SHAPE_MANY_LIVE:
        return BLOCKS_WITH_MANY_LIVE;
    default:
        return 1 + by_knob;
    }
}

static double block_frequency(Generator *generator, uint32_t block)
{
    const Flow *flow = &generator->flow;
    const Function *function = generator->function;
    if (block == 0)
        return 1;
    if (!flow_reaches(flow, block))
        return 0;
    uint32_t depth =
        flow->loop_of[block] == NONE ? 0 : flow->loops.items[flow->loop_of[block]].depth;
    double frequency = ldexp(1, 3 * (int)at_most(depth, 10));
    const Block *dominator = &function->blocks.items[flow->dominator[block]];
    if (function->blocks.items[block].predecessor_count > 1 || dominator->successor_count == 1)
        return frequency;
    return ldexp(frequency, -ilogb(dominator->successor_count) - (int)pick(generator, 3));
}

static void set_frequencies(Generator *generator)
{
    Function *function = generator->function;
    Block *blocks = function->blocks.items;
    for (uint32_t b = 0; b < function->blocks.count; b++)
        blocks[b].frequency = block_frequency(generator, b);
    for (uint32_t e = 0; e < function->edges.count; e++) {
        Edge *edge = &function->edges.items[e];
        bool critical =
            blocks[edge->from].successor_count > 1 && blocks[edge->to].predecessor_count > 1;
        edge->frequency =
            fmin(blocks[edge->from].frequency, blocks[edge->to].frequency) / (critical ? 2 : 1);
    }
}

void generate_graph(Generator *generator)
{
    Function *function = generator->function;
    uint32_t count = block_count(generator);
    bool stray = count > 1 && roll(generator, KNOB_UNREACHABLE);
    function->blocks.count = function->blocks.capacity = count + stray;
    function->blocks.items = arena_zeros(generator->arena, Block, count + stray);
    if (generator->shape == SHAPE_DEEP_LOOPS) {
        add_loop_nest(generator, count);
    } else if (generator->shape == SHAPE_BIG_SWITCH) {
        add_switch(generator, count);
    } else {
        add_forward_edges(generator, count);
        link_blocks(generator);
        add_backward_edges(generator, count);
    }
    if (stray)
        add_edge(generator, count, 1 + pick(generator, count));
    link_blocks(generator);
    set_frequencies(generator);
}
