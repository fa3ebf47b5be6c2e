/* The edits that follow from pieces which are placed by hand. */
#include "alloc/realize/realize.h"
#include "alloc/realize/slots.h"
#include "support/inspect.h"

enum {
    HOME = 0,
    AWAY = 5
};

/* %a is defined and last read in HOME, and read in AWAY in between. `middle` is one instruction,
 * and a value that it defines is in HOME. */
static uint32_t edits_for_round_trip(const char *middle)
{
    const Function *function = toy_function(arena_printf(
        test_arena(), "%%a:gpr = LOAD\nFIRST %%a\n%s\nSECOND %%a\nLAST %%a\n", middle));
    AllocatorOptions options = {.weights = weights_default()};
    Problem problem = problem_make(function, &options, test_arena(), test_scratch());
    const Liveness *liveness = problem_liveness(&problem);
    Placement placement = {.registers = arena_array(test_arena(), RegId, function->operands.count)};
    for (uint32_t o = 0; o < function->operands.count; o++) {
        bool away = o == operand_of(function, "FIRST", 0) || o == operand_of(function, "SECOND", 0);
        placement.registers[o] = target_register_at(function->target, away ? AWAY : HOME, 1, 8);
    }
    vec_push(test_arena(), &placement.pieces, {0, write_point(1), read_point(2), HOME});
    vec_push(test_arena(), &placement.pieces, {0, read_point(2), read_point(5), AWAY});
    vec_push(test_arena(), &placement.pieces, {0, read_point(5), write_point(5), HOME});
    if (liveness->value_count > 1)
        vec_push(test_arena(), &placement.pieces, {1, write_point(3), read_point(4), HOME});
    Allocation allocation = placement_realize(&problem, liveness, &placement);
    cr_assert(
        zero(u32, check_allocation(function, &allocation, test_arena(), test_scratch()).count));
    return allocation.edits.count;
}

Test(lingering, the_way_back_to_an_untouched_register_is_free)
{
    cr_assert(eq(u32, edits_for_round_trip("NOP"), 1));
}

Test(lingering, it_is_a_move_after_a_definition_or_a_clobber_there)
{
    cr_assert(eq(u32, edits_for_round_trip("%b:gpr = LOAD"), 2));
    cr_assert(eq(u32, edits_for_round_trip("CALL clobber(call)"), 2));
}

Test(point_ranges, those_that_touch_become_one)
{
    const PointRange added[] = {{20, 22}, {0, 2}, {8, 10}, {4, 6}, {14, 16}, {6, 15}};
    const PointRange expected[] = {{0, 2}, {4, 16}, {20, 22}};
    PointRanges ranges = {0};
    for (size_t r = 0; r < sizeof added / sizeof *added; r++)
        point_ranges_add(&ranges, added[r], test_arena());
    cr_assert(eq(u32, ranges.count, 3));
    cr_assert(zero(int, memcmp(ranges.items, expected, sizeof expected)));
}
