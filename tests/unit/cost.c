#include "support/toy.h"

#define assert_near(actual, expected) cr_assert(epsilon_eq(dbl, actual, expected, 1e-12))

static Score score_of(const char *body)
{
    ModuleEntry entry = toy_allocated(body);
    Weights weights = weights_default();
    return cost_of_allocation(&entry.function, entry.allocation, &weights, test_scratch());
}

Test(cost, counts_native_registers_times_frequency)
{
    Score score = score_of("entry:\n successors: hot(frequency 3)\n"
                           " edge hot:\n+ spill slot.0 <- $p0\n"
                           "hot:\n frequency: 10\n"
                           "+ reload $p1 <- slot.0\n+ move $a1 <- $a0\n+ prime $a1\n RET\n");
    assert_near(score.cost, 3 * 2 + 10 * (2 * 4 + 4 * 0.2 + 0.2));
    assert_near(score.moves, 40);
    cr_assert(score.spills == 2 && score.reloads == 2 && score.copies == 4 && score.primings == 1);
}

Test(cost, halves_have_their_own_price_and_identity_moves_none)
{
    assert_near(score_of("+ move $n0 <- $n1\nRET\n").cost, 0.2);
    assert_near(score_of("+ move $h0 <- $h2\nRET\n").cost, 0.4);
    assert_near(score_of("+ spill slot.0 <- $n0\n+ reload $n1 <- slot.0\nRET\n").cost, 0.4);
    Score identity = score_of("+ move $r5 <- $r5\nRET\n");
    cr_assert(identity.cost == 0 && identity.copies == 0 && identity.callee_saved == 0);
}

Test(cost, erased_originals_offset_repeats_and_nothing_else)
{
    assert_near(
        score_of("- %a:gpr = remat-dear LI\n+ remat $r0 <- %a\n+ remat $r1 <- %a\nRET\n").cost, 1);
    assert_near(score_of("- %a:gpr = remat-load LI\n+ move $r0 <- $r1\nRET\n").cost, 0.2);
}

Test(cost, a_callee_saved_register_is_paid_once_by_whoever_writes_it)
{
    Score ours = score_of("%a:gpr@$r5 = LOAD\n+ move $r5 <- $r0\nCALL clobber(call)\n");
    assert_near(ours.cost, 5.2);
    cr_assert(ours.callee_saved == 1 && ours.base_cost == 0);
    Score theirs = score_of("$r5 = LOAD\n%a:gpr@$r5 = LOAD\n");
    cr_assert(theirs.cost == 0 && theirs.base_cost == 5);
    Score destroyed = score_of("clobber all: keeps none\n%a:gpr@$r5 = LOAD\nCALL clobber(all)\n");
    cr_assert(destroyed.cost == 0 && destroyed.base_cost == 10);
    Score received = score_of("liveins: $r5\nSTORE $r5\n");
    cr_assert(received.cost == 0 && received.base_cost == 0);
}

Test(cost, kept_copies_and_conversions_are_base_cost)
{
    Score score = score_of("%p:pair@$p0 = kept-copy MOVE $r7\n"
                           "primed %a:acc@$a0 = conversion PRIME undef %u:acc@$a0(tied-def 0)\n");
    assert_near(score.base_cost, 0.6);
    cr_assert(score.cost == 0 && score.base_moves == 2);
}

Test(cost, occupancy_is_the_highest_native_register_in_use)
{
    cr_assert(score_of("%a:native@$n1 = LOAD\n%b:gpr@$r4 = LOAD\n").occupancy_registers == 2);
}

Test(weights, override_only_what_is_named)
{
    Weights weights = weights_default();
    Diagnostic diagnostic;
    cr_assert(weights_parse("load=3, cheap_remat = 0", &weights, &diagnostic));
    cr_assert(weights.load == 3 && weights.cheap_remat == 0 && weights.store == 1);
    static const char *const wrong[] = {"lod=1",    "load",    "load=", "move=1,load=-1",
                                        "load=nan", "load=1x", "=1"};
    for (size_t w = 0; w < sizeof wrong / sizeof *wrong; w++) {
        cr_assert(not(weights_parse(wrong[w], &weights, &diagnostic)), "%s", wrong[w]);
        cr_assert(weights.load == 3 && weights.move == 0.2);
    }
}

/* A quarter of the calls do the work; the rest return at once. */
static Score score_with_early_exit(const char *entry, const char *work)
{
    return score_of(
        arena_printf(test_arena(),
                     "entry:\n successors: work(frequency 0.25), exit(frequency 0.75)\n%s BR\n"
                     "work:\n frequency: 0.25\n successors: exit\n%s"
                     "exit:\n frequency: 1\n RET\n",
                     entry, work));
}

Test(prologue, sinks_to_the_blocks_that_need_it)
{
    assert_near(score_with_early_exit("", " %a:gpr@$r5 = LOAD\n").cost, 0.25 * 5);
    assert_near(score_with_early_exit(" %a:gpr@$r5 = LOAD\n", "").cost, 5);
    assert_near(score_with_early_exit(" needs-frame ALLOCA\n", " %a:gpr@$r5 = LOAD\n").cost, 5);
    assert_near(score_with_early_exit("+ spill slot.0 <- $r0\n", " %a:gpr@$r5 = LOAD\n").cost,
                1 + 5);
}

Test(prologue, whoever_raises_it_pays_for_the_inputs_saves_too)
{
    Score sunk = score_with_early_exit("", " $r6 = LINK\n");
    assert_near(sunk.cost, 0);
    assert_near(sunk.base_cost, 0.25 * 5);
    Score raised = score_with_early_exit("+ spill slot.0 <- $r0\n", " $r6 = LINK\n");
    assert_near(raised.cost, 1 + 0.75 * 5);
    assert_near(raised.base_cost, 0.25 * 5);
}

Test(prologue, stays_out_of_loops)
{
    assert_near(
        score_of("entry:\n successors: loop(frequency 0.1), exit(frequency 0.9)\n BR\n"
                 "loop:\n frequency: 0.2\n successors: loop(frequency 0.1), exit(frequency 0.1)\n"
                 " %a:gpr@$r5 = LOAD\n BR\n"
                 "exit:\n frequency: 1\n RET\n")
            .cost,
        5);
}

Test(prologue, has_no_epilogue_after_a_call_that_never_returns)
{
    assert_near(score_of("entry:\n successors: die(frequency 0.5), exit(frequency 0.5)\n BR\n"
                         "die:\n frequency: 0.5\n no-edit-at-end: none\n %a:gpr@$r5 = LOAD\n ABORT "
                         "clobber(call)\n"
                         "exit:\n frequency: 0.5\n RET\n")
                    .cost,
                0.5 * 1);
}

Test(prologue, saves_the_frame_pointer_whatever_the_allocation)
{
    Score score = score_of(" frame-saved: +$r7\n needs-frame ALLOCA\n RET\n");
    assert_near(score.base_cost, 5);
    assert_near(score.cost, 0);
}

Test(prologue, stays_at_the_entry_of_an_irreducible_function)
{
    assert_near(
        score_of("entry:\n successors: a(frequency 0.1), b(frequency 0.9)\n BR\n"
                 "a:\n frequency: 0.2\n successors: b\n %a:gpr@$r5 = LOAD\n BR\n"
                 "b:\n frequency: 1.1\n successors: a(frequency 0.1), exit(frequency 1)\n BR\n"
                 "exit:\n frequency: 1\n RET\n")
            .cost,
        5);
}

Test(prologue, saves_what_a_call_destroys_in_one_phase_only)
{
    const char *body = " clobber all: keeps none\n %%a:%s = LOAD\n CALL clobber(all)\n RET\n";
    Weights weights = weights_default();
    const char *operands[] = {"gpr@$r0", "vec@$v0"};
    double sum = 0;
    for (uint32_t phase = 0; phase < 2; phase++) {
        ModuleEntry entry = toy_allocated(arena_printf(test_arena(), body, operands[phase]));
        entry.function.phase = operands[phase];
        sum += cost_of_allocation(&entry.function, entry.allocation, &weights, test_scratch())
                   .base_cost;
    }
    assert_near(sum, 2 * 5);
}
