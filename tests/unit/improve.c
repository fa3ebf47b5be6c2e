/* What makes code smaller at no cost: short encodings, and slots that pair up. */
#include "alloc/improve/pair_slots.h"
#include "gen/generate.h"
#include "support/inspect.h"
#include "support/toy.h"

#include <stdlib.h>

static const char *name_at(const Trial *trial, uint32_t operand)
{
    return trial->function->target->registers[trial->outcome.allocation.registers[operand]].name;
}

Test(shorten, the_only_short_register_goes_to_the_value_that_gains_most)
{
    const Function *function =
        toy_function("short-registers: +$r0\n"
                     "%rare:gpr = LOAD\n %often:gpr = LOAD\n"
                     "USE short-register %often\n USE short-register %often\n"
                     "USE short-register %rare\n");
    Trial plain = allocate_function("greedy:no-shorten", function);
    Trial shortened = allocate_function("greedy", function);
    cr_assert_str_eq(name_at(&plain, 0), "r0");
    cr_assert_str_eq(name_at(&shortened, 1), "r0");
    cr_assert(eq(dbl, shortened.score.cost, 0));
}

Test(shorten, a_result_takes_the_register_of_the_source_that_makes_it_short)
{
    Trial trial = allocate_function(
        "greedy", toy_function("short-registers: +$r0\n %a:gpr = LOAD\n %b:gpr = LOAD\n"
                               "%c:gpr = SUB %a, short-tie %b\n USE %c\n"));
    cr_assert_str_eq(name_at(&trial, 2), name_at(&trial, 4));
}

Test(shorten, random_wishes_never_make_an_allocation_wrong)
{
    const Target *target = toy_function("RET\n")->target;
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    uint32_t changed = 0;
    for (uint32_t seed = 0; seed < 3000; seed++) {
        Function function =
            generate_function(target, &recipe, seed, test_arena(), test_scratch()).function;
        for (uint32_t lane = seed % 3; lane < target->lane_count; lane += 3)
            lane_set_add(&function.short_registers, lane);
        for (uint32_t o = 0; o < function.operands.count; o++)
            function.operands.items[o].flags |= (o * 7 + seed) % 4 * OPERAND_SHORT;
        Trial plain = allocate_function("greedy:no-shorten", &function);
        Trial shortened = allocate_function("greedy", &function);
        changed +=
            memcmp(plain.outcome.allocation.registers, shortened.outcome.allocation.registers,
                   function.operands.count * sizeof(RegId)) != 0;
    }
    cr_assert(gt(u32, changed, 100));
}

Test(pair_slots, slots_that_are_loaded_together_become_neighbours)
{
    ModuleEntry entry = toy_allocated("+ reload $r0 <- slot.0\n+ reload $r1 <- slot.2\n NOP\n"
                                      "+ spill slot.1 <- $r0\n RET\n");
    allocation_pair_slots(&entry.function, entry.allocation, test_scratch());
    const Edit *edits = entry.allocation->edits.items;
    cr_assert(eq(int, abs((int)edits[0].slot - (int)edits[1].slot), 1));
    cr_assert(eq(u32, edits[0].slot + edits[1].slot + edits[2].slot, 3));
}

Test(size, a_function_for_size_pays_one_for_each_edit)
{
    static const char BODY[] = "%a:gpr = LOAD\n %b:gpr = ADD %a(tied-def 0)\n USE %a, %b\n";
    expect_cost("greedy", toy_function(BODY), 0.2);
    expect_cost("greedy", toy_function(arena_printf(test_arena(), "for-size\n%s", BODY)), 1);
}
