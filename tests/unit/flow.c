#include "analysis/flow.h"
#include "gen/generate.h"
#include "support/inspect.h"

/* An outer loop from bb.1 to bb.3 around a loop of bb.2 alone. */
static const char NEST[] = "bb.0:\n successors: bb.1\n"
                           "bb.1:\n successors: bb.2\n"
                           "bb.2:\n successors: bb.2, bb.3\n BR\n"
                           "bb.3:\n successors: bb.1, bb.4\n BR\n"
                           "bb.4:\n RET\n";

static Flow flow_of(const char *body)
{
    return flow_build(toy_function(body), test_arena());
}

Test(dominators, neither_arm_of_a_diamond_dominates_its_join)
{
    Flow flow = flow_of("bb.0:\n successors: bb.2, bb.3\n BR\n"
                        "bb.1:\n RET\n"
                        "bb.2:\n successors: bb.1\n"
                        "bb.3:\n successors: bb.1\n");
    cr_assert(eq(u32, flow.dominator[0], NONE));
    cr_assert(eq(u32, flow.dominator[1], 0));
    cr_assert(eq(u32, flow_common_dominator(&flow, 2, 3), 0));
    cr_assert(eq(u32, flow.order[3], 1), "the join comes last, wherever the text has it");
    cr_assert(eq(u32, flow.loops.count, 0));
}

Test(dominators, an_unreachable_predecessor_does_not_count)
{
    Flow flow = flow_of("bb.0:\n successors: bb.1\n"
                        "bb.1:\n successors: bb.3\n"
                        "bb.2:\n unreachable\n successors: bb.3\n"
                        "bb.3:\n RET\n");
    cr_assert(not(flow_reaches(&flow, 2)));
    cr_assert(eq(u32, flow.reachable_count, 3));
    cr_assert(eq(u32, flow.dominator[3], 1));
}

static void visit(const Function *function, uint32_t b, uint32_t avoided, bool *seen)
{
    if (b == avoided || seen[b])
        return;
    seen[b] = true;
    const Block *block = &function->blocks.items[b];
    for (uint32_t n = 0; n < block->successor_count; n++)
        visit(function, function->edges.items[block->first_successor + n].to, avoided, seen);
}

static bool dominators_follow_the_definition(const Function *function)
{
    Flow flow = flow_build(function, test_arena());
    for (uint32_t a = 0; a < flow.reachable_count; a++) {
        bool *seen = arena_zeros(test_arena(), bool, function->blocks.count);
        visit(function, 0, flow.order[a], seen);
        for (uint32_t b = 0; b < flow.reachable_count; b++)
            if (flow_dominates(&flow, flow.order[a], flow.order[b]) == seen[flow.order[b]])
                return false;
    }
    return true;
}

Test(dominators, a_block_dominates_just_what_cannot_be_reached_without_it)
{
    const Target *target = toy_function("RET\n")->target;
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe_set(&recipe, KNOB_BRANCHES, 50);
    for (uint32_t seed = 0; seed < 300; seed++) {
        Generated made = generate_function(target, &recipe, seed, test_arena(), test_scratch());
        cr_assert(dominators_follow_the_definition(&made.function), "seed %u", seed);
    }
}

Test(loops, a_block_belongs_to_its_innermost_loop)
{
    Flow flow = flow_of(NEST);
    uint32_t expected[] = {NONE, 1, 0, 1, NONE};
    cr_assert(eq(u32[5], flow.loop_of, expected));
    const Loop *inner = &flow.loops.items[0];
    const Loop *outer = &flow.loops.items[1];
    cr_assert(inner->header == 2 && inner->parent == 1 && inner->depth == 2);
    cr_assert(outer->header == 1 && outer->parent == NONE && outer->depth == 1);
}

Test(loops, an_inner_loop_is_entered_once_for_each_round_of_the_outer)
{
    Flow flow = flow_of(NEST);
    cr_assert(epsilon_eq(dbl, flow.loops.items[0].entry_frequency, 8, 1e-9));
    cr_assert(epsilon_eq(dbl, flow.loops.items[1].entry_frequency, 1, 1e-9));
}

Test(loops, two_back_edges_to_one_header_make_one_loop)
{
    Flow flow = flow_of("bb.0:\n successors: bb.1\n"
                        "bb.1:\n successors: bb.2, bb.3\n BR\n"
                        "bb.2:\n successors: bb.1\n"
                        "bb.3:\n successors: bb.1, bb.4\n BR\n"
                        "bb.4:\n RET\n");
    uint32_t expected[] = {NONE, 0, 0, 0, NONE};
    cr_assert(eq(u32[5], flow.loop_of, expected));
}

Test(loops, a_cycle_with_two_entries_is_no_loop)
{
    Flow flow = flow_of("bb.0:\n successors: bb.1, bb.2\n BR\n"
                        "bb.1:\n successors: bb.2\n"
                        "bb.2:\n successors: bb.1, bb.3\n BR\n"
                        "bb.3:\n RET\n");
    cr_assert(eq(u32, flow.loops.count, 0));
    cr_assert(flow.dominator[1] == 0 && flow.dominator[2] == 0);
}
