/* Webs, their interference graph, and the two coalescers. */
#include "alloc/graph_colouring/conservative.h"
#include "alloc/graph_colouring/graph.h"
#include "alloc/graph_colouring/spill_everywhere.h"
#include "alloc/spill/spill.h"
#include "support/view.h"

static Webs *webs_of(const char *body, const char *file)
{
    FileView *view = view_of(toy_function(body), file);
    Residency *residency = arena_array(test_arena(), Residency, 1);
    *residency = NO_SPILLER.run(view);
    Webs *webs = arena_array(test_arena(), Webs, 1);
    *webs = webs_build(view, residency, test_arena());
    return webs;
}

/* The web of the instruction's nth operand. */
static uint32_t web_named(const Webs *webs, const char *opcode, uint32_t nth)
{
    const Function *function = webs->view->function;
    bool defines = function->operands.items[operand_of(function, opcode, nth)].flags & OPERAND_DEF;
    return web_at(webs, value_named(webs->view, opcode, nth),
                  read_point(step_named(webs->view, opcode)) + defines);
}

static Groups coalesced(Webs *webs, const CoalesceStage *stage)
{
    Groups groups = groups_start(webs);
    cr_assert(stage->run(&groups, &(Outcome){0}));
    return groups;
}

static bool are_together(const Groups *groups, const char *a, const char *b)
{
    return groups->leader[web_named(groups->webs, a, 0)] ==
           groups->leader[web_named(groups->webs, b, 0)];
}

Test(webs, a_value_that_is_spilled_everywhere_has_one_for_each_operand)
{
    Webs *whole = webs_of("%a:gpr = LOAD\nNOP\nFIRST %a\nNOP\nSECOND %a\nRET\n", "gpr");
    cr_assert(eq(u32, whole->all.count, 1));
    cr_assert(not(whole->all.items[0].is_minimal));
    Residency residency = spill_everywhere(whole, (const bool[]){true});
    Webs parts = webs_build(whole->view, &residency, test_arena());
    cr_assert(eq(u32, parts.all.count, 3));
    for (uint32_t web = 0; web < 3; web++)
        cr_assert(parts.all.items[web].is_minimal);
}

Test(webs, a_call_and_the_fixed_operands_of_others_narrow_the_lanes_that_suit)
{
    Webs *webs = webs_of("%a:word = NARROW\n%b:gpr = WIDE\nCALL clobber(call)\n"
                         "%c:first = CONFINED\n$r0 = FIXED\nUSE %a, %b, %c, $r0\n",
                         "gpr");
    cr_expect(eq(u64, webs->all.items[web_named(webs, "NARROW", 0)].suitable[0], 1 << 5 | 1 << 6));
    cr_expect(eq(u64, webs->all.items[web_named(webs, "WIDE", 0)].suitable[0], 1 << 5));
    cr_expect(eq(u64, webs->all.items[web_named(webs, "CONFINED", 0)].suitable[0], 1 << 1));
    cr_expect(eq(u16, webs->all.items[web_named(webs, "FIXED", 0)].hint.lane, 0));
}

Test(degrees, a_pair_blocks_two_colours_of_a_lane_which_blocks_one_of_its_four)
{
    Webs *webs = webs_of("%p:pair = PAIR\n%a:vec = LANE\nUSE %p, %a\n", "vec");
    Groups groups = groups_start(webs);
    cr_assert(webs_find_interference(webs, &(Outcome){0}));
    Graph graph = graph_build(&groups);
    const Node *pair = &graph.nodes[web_named(webs, "PAIR", 0)];
    const Node *lane = &graph.nodes[web_named(webs, "LANE", 0)];
    cr_expect(eq(u16, pair->silhouette.colours, 4));
    cr_expect(eq(u32, pair->degree, 1));
    cr_expect(eq(u16, lane->silhouette.colours, 8));
    cr_expect(eq(u32, lane->degree, 2));
    graph_remove(&graph, web_named(webs, "PAIR", 0));
    cr_expect(eq(u32, lane->degree, 0));
}

Test(degrees, a_neighbour_counts_for_the_most_that_it_can_block)
{
    for (uint32_t n = 0; n < 6 * 3 * 6 * 3; n++) {
        Silhouette own = {1, 0, (uint16_t)(1 + n % 6), (uint16_t)(1 << n / 6 % 3)};
        Silhouette other = {1, 0, (uint16_t)(1 + n / 18 % 6), (uint16_t)(1 << n / 108)};
        uint32_t most = 0;
        for (uint32_t start = 16; start < 32; start += other.alignment) {
            uint32_t blocked = 0;
            for (uint32_t base = 0; base < 64; base += own.alignment)
                blocked += base < start + other.width && start < base + own.width;
            most = blocked > most ? blocked : most;
        }
        cr_assert(eq(u32, colours_blocked(&own, &other), most), "case %u", n);
    }
}

Test(coalescing, both_put_the_parts_of_a_tuple_side_by_side_at_an_even_lane)
{
    const CoalesceStage *stages[] = {&AGGRESSIVE_COALESCER, &CONSERVATIVE_COALESCER};
    for (int s = 0; s < 2; s++) {
        Webs *webs = webs_of("%b:vec = HIGH\n%a:vec = LOW\nUSE %a\n"
                             "%p:pair = REG_SEQUENCE %a, sub0, %b, sub1\nSTORE %p\n",
                             "vec");
        Groups groups = coalesced(webs, stages[s]);
        int32_t low = groups.offset[web_named(webs, "LOW", 0)];
        cr_assert(are_together(&groups, "LOW", "HIGH"));
        cr_assert(eq(i32, groups.offset[web_named(webs, "HIGH", 0)], low + 1));
        uint64_t bases = groups.all[groups.leader[web_named(webs, "LOW", 0)]].suitable[0];
        cr_assert(eq(u64, low < 0 ? bases >> -low : bases << low, 0x55));
    }
}

Test(coalescing, neither_joins_a_result_to_a_tied_input_that_lives_on)
{
    const char *body = "%a:gpr = LOAD\n%b:gpr = INC %a(tied-def 0)\nUSE %a, %b\n";
    Groups aggressive = coalesced(webs_of(body, "gpr"), &AGGRESSIVE_COALESCER);
    Groups conservative = coalesced(webs_of(body, "gpr"), &CONSERVATIVE_COALESCER);
    cr_expect(not(are_together(&aggressive, "LOAD", "INC")));
    cr_expect(not(are_together(&conservative, "LOAD", "INC")));
}

/* With two registers: %a meets %x, %x meets %y, and %y meets the merge of %a. The path has two
 * colours, and joining its ends makes a triangle. */
static const char PATH[] = "reserved: +$r2..$r6\n"
                           "bb.0:\n  successors: bb.1, bb.2\n  %x:gpr = X\n  BRANCH\n"
                           "bb.1:\n  successors: bb.3\n  %a:gpr = A\n  USE %x\n"
                           "bb.2:\n  successors: bb.3\n  %y:gpr = Y\n  USE %x\n"
                           "  %b:gpr = B\n  USE %y\n"
                           "bb.3:\n  %m:gpr = PHI %a, bb.1, %b, bb.2\n  RET %m\n";

Test(coalescing, only_the_conservative_one_keeps_a_graph_colourable)
{
    Groups aggressive = coalesced(webs_of(PATH, "gpr"), &AGGRESSIVE_COALESCER);
    Groups conservative = coalesced(webs_of(PATH, "gpr"), &CONSERVATIVE_COALESCER);
    cr_expect(are_together(&aggressive, "A", "B"));
    cr_expect(not(are_together(&conservative, "A", "B")));
    cr_expect(are_together(&conservative, "A", "RET") || are_together(&conservative, "B", "RET"));
}
