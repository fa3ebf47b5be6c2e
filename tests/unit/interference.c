#include "gen/generate.h"
#include "support/inspect.h"

typedef struct {
    Liveness liveness;
    Interference edges;
} Graph;

static Graph graph_of(const Function *function)
{
    Graph graph = {.liveness = liveness_build(function, LANES_JOINED, test_arena())};
    graph.edges = interference_build(&graph.liveness, test_arena());
    return graph;
}

/* Values count in the order of their definitions, and merges follow. */
static uint32_t edges_between(const Graph *graph, ValueId a, ValueId b)
{
    const uint32_t *first = graph->edges.first_neighbour;
    uint32_t count = 0;
    for (uint32_t n = first[a]; n < first[a + 1]; n++)
        count += graph->edges.neighbours[n] == b;
    return count;
}

Test(interference, a_result_interferes_with_live_sources_but_not_with_dying_ones)
{
    Graph graph = graph_of(toy_function("%a:gpr = LOAD\n"
                                        "%b:gpr = LOAD\n"
                                        "%c:gpr = ADD %a, %b\n"
                                        "STORE %b, %c\n"));
    cr_assert(eq(u32, edges_between(&graph, 2, 0), 0));
    cr_assert(eq(u32, edges_between(&graph, 2, 1), 1));
}

Test(interference, an_early_clobber_interferes_with_dying_sources_but_not_its_tied_one)
{
    Graph graph = graph_of(toy_function("%a:gpr = LOAD\n"
                                        "%b:gpr = LOAD\n"
                                        "early-clobber %c:gpr = ADD %a(tied-def 0), %b\n"));
    cr_assert(eq(u32, edges_between(&graph, 2, 0), 0));
    cr_assert(eq(u32, edges_between(&graph, 2, 1), 1));
}

Test(interference, a_dead_result_interferes_but_only_within_its_file)
{
    Graph graph = graph_of(toy_function("%a:gpr = LOAD\n"
                                        "%dead:gpr, %other:vec = LOAD\n"
                                        "STORE %a\n"));
    cr_assert(eq(u32, edges_between(&graph, 0, 1), 1));
    cr_assert(eq(u32, edges_between(&graph, 0, 2), 0));
}

static bool are_live_at_once(const Liveness *liveness, ValueId a, ValueId b)
{
    if (a == b || liveness->values[a].file != liveness->values[b].file)
        return false;
    for (uint32_t i = liveness->first_interval[a]; i < liveness->first_interval[a + 1]; i++)
        for (Point point = liveness->intervals[i].from; point < liveness->intervals[i].to; point++)
            if (liveness_interval_at(liveness, b, point) != NONE)
                return true;
    return false;
}

static bool has_just_the_live_pairs(const Graph *graph)
{
    for (ValueId a = 0; a < graph->liveness.value_count; a++)
        for (ValueId b = 0; b < graph->liveness.value_count; b++)
            if (edges_between(graph, a, b) != are_live_at_once(&graph->liveness, a, b))
                return false;
    return true;
}

Test(interference, without_early_clobbers_the_edges_are_the_pairs_that_share_a_point)
{
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe_set(&recipe, KNOB_EARLY_CLOBBERS, 0);
    const Target *target = toy_function("RET\n")->target;
    for (uint32_t seed = 0; seed < 200; seed++) {
        Generated made = generate_function(target, &recipe, seed, test_arena(), test_scratch());
        Graph graph = graph_of(&made.function);
        cr_assert(has_just_the_live_pairs(&graph), "seed %u", seed);
    }
}

static void expect_affinity(const Graph *graph, uint32_t index, Affinity expected)
{
    cr_assert(lt(u32, index, graph->edges.affinities.count));
    const Affinity *found = &graph->edges.affinities.items[index];
    cr_assert(found->a == expected.a && found->b == expected.b && found->kind == expected.kind);
    cr_assert(eq(i32, found->offset, expected.offset));
    cr_assert(epsilon_eq(dbl, found->frequency, expected.frequency, 1e-9));
}

Test(affinities, lanes_of_a_strided_tuple_want_its_stride)
{
    Graph graph =
        graph_of(function_on("aarch64", "%a:zpr = LOAD\n"
                                        "%b:zpr = LOAD\n"
                                        "%p:zpr2strided = REG_SEQUENCE %a, zsub0, %b, zsub1\n"
                                        "STORE %p\n"));
    expect_affinity(&graph, 0, (Affinity){0, 1, 8, AFFINITY_TUPLE, 1});
}

Test(affinities, merges_weigh_as_their_edges_and_ties_as_their_blocks)
{
    Graph graph = graph_of(toy_function("bb.0:\n successors: bb.1\n %i:gpr = ZERO\n"
                                        "bb.1:\n successors: bb.1, bb.2\n"
                                        " %i = INC %i(tied-def 0)\n BR\n"
                                        "bb.2:\n RET\n"));
    expect_affinity(&graph, 0, (Affinity){2, 0, 0, AFFINITY_MERGE, 1});
    expect_affinity(&graph, 1, (Affinity){2, 1, 0, AFFINITY_MERGE, 7});
    expect_affinity(&graph, 2, (Affinity){1, 2, 0, AFFINITY_TIE, 8});
}
