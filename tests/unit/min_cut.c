#include "alloc/shared/min_cut.h"
#include "support/random.h"
#include "support/text.h"

enum {
    MOST_NODES = 8,
    GRAPHS = 3000
};

/* Prices are whole numbers, so that sums are exact. */
typedef struct {
    uint32_t count;
    double to_source[MOST_NODES], to_sink[MOST_NODES];
    double arc[MOST_NODES][MOST_NODES];
} Graph;

static double random_price(Random *random)
{
    if (random_chance(random, 55))
        return 0;
    return random_chance(random, 6) ? INFINITY : (double)random_between(random, 1, 9);
}

static Graph random_graph(uint32_t seed)
{
    Random random = random_stream(seed, 0);
    Graph graph = {.count = random_between(&random, 1, MOST_NODES)};
    for (uint32_t a = 0; a < graph.count; a++) {
        graph.to_source[a] = random_price(&random);
        graph.to_sink[a] = random_price(&random);
        for (uint32_t b = 0; b < graph.count; b++)
            graph.arc[a][b] = random_price(&random);
    }
    return graph;
}

/* `side` has a bit for each node on the source side. */
static double price_of(const Graph *graph, uint32_t side)
{
    double price = 0;
    for (uint32_t a = 0; a < graph->count; a++) {
        price += side >> a & 1 ? graph->to_sink[a] : graph->to_source[a];
        for (uint32_t b = 0; b < graph->count; b++)
            price += side >> a & ~(side >> b) & 1 ? graph->arc[a][b] : 0;
    }
    return price;
}

/* The cheapest source sides are closed under intersection, so the first is the smallest. */
static uint32_t best_side(const Graph *graph)
{
    uint32_t best = 0;
    for (uint32_t side = 1; side < 1U << graph->count; side++)
        best = price_of(graph, side) < price_of(graph, best) ? side : best;
    return best;
}

static double solve(MinCut *cut, const Graph *graph, double limit)
{
    min_cut_reset(cut, graph->count);
    for (uint32_t a = 0; a < graph->count; a++) {
        min_cut_pull_to_source(cut, a, graph->to_source[a]);
        min_cut_pull_to_sink(cut, a, graph->to_sink[a]);
        for (uint32_t b = 0; b < a; b++)
            min_cut_connect(cut, a, b, graph->arc[a][b], graph->arc[b][a]);
    }
    return min_cut_solve(cut, limit);
}

Test(min_cut, finds_the_cheapest_cut_with_the_smallest_source_side)
{
    MinCut cut = {.arena = test_arena()};
    for (uint32_t seed = 0; seed < GRAPHS; seed++) {
        Graph graph = random_graph(seed);
        uint32_t best = best_side(&graph);
        double price = solve(&cut, &graph, INFINITY);
        uint32_t side = 0;
        for (uint32_t a = 0; a < graph.count; a++)
            side |= (uint32_t)min_cut_on_source_side(&cut, a) << a;
        if (price != price_of(&graph, best) || (price < INFINITY && side != best))
            cr_fatal("seed %u: side %x at %g, not %x at %g", seed, side, price, best,
                     price_of(&graph, best));
    }
}

Test(min_cut, a_limit_hides_only_the_cuts_that_reach_it)
{
    const double limit = 20;
    MinCut cut = {.arena = test_arena()};
    for (uint32_t seed = 0; seed < GRAPHS; seed++) {
        Graph graph = random_graph(seed);
        double least = price_of(&graph, best_side(&graph));
        if (fmin(solve(&cut, &graph, limit), limit) != fmin(least, limit))
            cr_fatal("seed %u", seed);
    }
}
