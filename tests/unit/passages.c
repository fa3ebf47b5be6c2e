/* Sparse liveness, and the order of blocks that makes its passages long. */
#include "alloc/shared/layout.h"
#include "gen/generate.h"
#include "support/inspect.h"

static const double RARE = 0.5;

/* %a passes through a diamond, of which one side runs `side` once in ten times. */
static const Function *over_a_diamond(const char *side)
{
    return toy_function(arena_printf(test_arena(),
                                     "bb.0:\n successors: bb.1\n %%a:gpr = LOAD\n"
                                     "bb.1:\n frequency: 1\n successors: bb.2, bb.3\n BR\n"
                                     "bb.2:\n frequency: 0.1\n successors: bb.4\n %s\n"
                                     "bb.3:\n frequency: 0.9\n successors: bb.4\n NOP\n"
                                     "bb.4:\n frequency: 1\n successors: bb.5\n NOP\n"
                                     "bb.5:\n frequency: 1\n USE %%a\n",
                                     side));
}

static bool has_interval_over(const Liveness *liveness, uint32_t first, uint32_t last)
{
    uint32_t interval = liveness_interval_at(liveness, 0, block_start(liveness, first));
    return liveness->intervals[interval].to >= block_end(liveness, last);
}

Test(passages, a_diamond_that_a_value_only_passes_is_one_interval)
{
    Liveness liveness = liveness_build_sparse(over_a_diamond("NOP"), RARE, test_arena());
    cr_assert(eq(u32, liveness.first_interval[1], 3));
    cr_assert(has_interval_over(&liveness, 1, 4));
}

Test(passages, one_stops_at_a_rare_call)
{
    const Function *function = over_a_diamond("CALL clobber(call)");
    Liveness rare = liveness_build_sparse(function, RARE, test_arena());
    cr_assert(not(has_interval_over(&rare, 1, 2)));
    Liveness common = liveness_build_sparse(function, 0.05, test_arena());
    cr_assert(has_interval_over(&common, 1, 4));
}

/* A loop of one hot and one rare arm, which %a only passes through. */
static bool spans_rare_arm_of(uint32_t size)
{
    const char *arm = "";
    while (size--)
        arm = arena_printf(test_arena(), "%s NOP\n", arm);
    const Function *function =
        toy_function(arena_printf(test_arena(),
                                  "bb.0:\n successors: bb.1\n %%a:gpr = LOAD\n"
                                  "bb.1:\n frequency: 8\n successors: bb.2, bb.3\n BR\n"
                                  "bb.2:\n frequency: 0.1\n successors: bb.4\n %s"
                                  "bb.3:\n frequency: 7.9\n successors: bb.4\n NOP\n"
                                  "bb.4:\n frequency: 8\n successors: bb.1, bb.5\n USE %%a\n BR\n"
                                  "bb.5:\n frequency: 1\n RET\n",
                                  arm));
    Liveness liveness = liveness_build_sparse(function, RARE, test_arena());
    return has_interval_over(&liveness, 1, 2);
}

Test(passages, one_stops_at_a_large_and_rare_block_of_a_loop)
{
    cr_assert(spans_rare_arm_of(2));
    cr_assert(not(spans_rare_arm_of(40)));
}

static const Function *random_function(uint32_t seed)
{
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    Function *function = arena_array(test_arena(), Function, 1);
    *function = generate_function(toy_function("RET\n")->target, &recipe, seed, test_arena(),
                                  test_scratch())
                    .function;
    return function;
}

static void expect_one_way_in(const Liveness *liveness, Interval interval)
{
    uint32_t first = block_of_point(liveness, interval.from);
    uint32_t last = block_of_point(liveness, interval.to - 1);
    for (uint32_t e = 0; e < liveness->function->edges.count; e++) {
        const Edge *edge = &liveness->function->edges.items[e];
        if (edge->to > first && edge->to <= last && flow_reaches(&liveness->flow, edge->from))
            cr_assert(edge->from >= first && edge->from <= last);
    }
}

Test(passages, they_cover_the_same_points_and_have_one_way_in)
{
    uint32_t saved = 0;
    for (uint32_t seed = 0; seed < 60; seed++) {
        BlockLayout layout = layout_by_flow(random_function(seed), ARMS_AS_WRITTEN, test_arena());
        Liveness dense = liveness_build(&layout.function, LANES_JOINED, test_arena());
        Liveness sparse = liveness_build_sparse(&layout.function, RARE, test_arena());
        cr_assert(eq(u32, sparse.value_count, dense.value_count));
        uint32_t differences = 0;
        for (ValueId v = 0; v < dense.value_count; v++)
            for (Point point = 0; point < read_point(dense.step_count); point++)
                differences += (liveness_interval_at(&dense, v, point) == NONE) !=
                               (liveness_interval_at(&sparse, v, point) == NONE);
        cr_assert(eq(u32, differences, 0), "seed %u", seed);
        for (uint32_t i = 0; i < sparse.first_interval[sparse.value_count]; i++)
            expect_one_way_in(&sparse, sparse.intervals[i]);
        saved += dense.first_interval[dense.value_count] - sparse.first_interval[dense.value_count];
    }
    cr_assert(gt(u32, saved, 0));
}

enum {
    LAST_BLOCK = 11
};

/* Control runs from bb.0 to the last block and then backwards. A value lives across the calls. */
static const Function *written_backwards(void)
{
    const char *text = arena_printf(test_arena(),
                                    "bb.0:\n successors: bb.%u\n %%a:vec = LOAD\n"
                                    "bb.1:\n frequency: 1\n USE %%a\n",
                                    LAST_BLOCK);
    for (uint32_t b = 2; b <= LAST_BLOCK; b++)
        text = arena_printf(test_arena(),
                            "%sbb.%u:\n frequency: 1\n successors: bb.%u\n CALL clobber(call)\n",
                            text, b, b - 1);
    return toy_function(text);
}

Test(layout, blocks_follow_the_flow_of_control)
{
    BlockLayout layout = layout_by_flow(written_backwards(), ARMS_AS_WRITTEN, test_arena());
    for (uint32_t b = 1; b <= LAST_BLOCK; b++) {
        cr_assert(eq(u32, layout.original_block[b], LAST_BLOCK + 1 - b));
        cr_assert(eq(u32, layout.function.edges.items[b - 1].to, b));
    }
}

Test(layout, edits_come_back_in_the_blocks_of_the_input)
{
    expect_cost("greedy", written_backwards(), 5);
    expect_cost("linear-scan", written_backwards(), 5);
}
