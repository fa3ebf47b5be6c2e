/* Greedy on corpus/reported. The two cases that are not stored as .ra are in cli/test_reported.py.
 */
#include "constraints/edit.h"
#include "constraints/what_if.h"
#include "support/inspect.h"

/* The first phase has the vectors on RISC-V, and the SGPRs on AMDGPU. */
static const Function *reported(const char *file, const char *name)
{
    return function_in_file(arena_printf(test_arena(), "corpus/reported/%s.ra", file), name);
}

static Trial allocate_reported(const char *file, const char *name)
{
    return allocate_function("greedy", reported(file, name));
}

static void expect_result_apart(const char *file, const char *name, const char *opcode,
                                uint32_t source)
{
    Trial trial = expect_cost("greedy", reported(file, name), 0);
    cr_assert(not(
        registers_overlap(register_of(&trial, opcode, 0), register_of(&trial, opcode, source))));
}

Test(aarch64, sums_that_end_as_a_pair_are_neighbours_from_the_start)
{
    expect_cost("greedy", reported("aarch64-pair-acc-merge", "pair_sum"), 0);
}

Test(aarch64, strided_loads_make_transposed_tuples_without_a_move)
{
    expect_cost("greedy", reported("aarch64-sme2-transposed-tuples", "regroup"), 0);
}

Test(aarch64, the_status_of_an_exclusive_store_is_apart_from_its_undefined_data)
{
    expect_result_apart("aarch64-undef-exclusive-store", "try_store", "STLXPX", 2);
    expect_result_apart("aarch64-undef-exclusive-store", "try_store", "INLINEASM", 1);
}

Test(riscv64, an_early_clobber_is_apart_from_an_undefined_group)
{
    expect_result_apart("riscv64-undef-earlyclobber", "whole", "PseudoVSLIDE1UP_VX_M2", 1);
    expect_result_apart("riscv64-undef-earlyclobber", "part", "PseudoVWADD_VX_M4", 1);
    expect_result_apart("riscv64-undef-earlyclobber", "by_asm", "INLINEASM", 1);
}

Test(riscv64, hoisted_splats_are_made_again_and_not_spilled)
{
    Trial trial = allocate_reported("riscv64-m8-hoisted-splats", "rows");
    cr_assert(eq(u32, trial.score.spills + trial.score.reloads + trial.score.copies, 0));
}

Test(riscv64, tuples_that_fill_the_file_exactly_need_no_edit)
{
    expect_cost("greedy", reported("riscv64-exact-tuple-packing", "pack"), 0);
}

Test(riscv64, early_clobber_keeps_each_of_three_masks_out_of_v0)
{
    const Function *function = reported("riscv64-mask-chain-v0", "clip");
    expect_cost("greedy", function, 3 * 0.2);
    cr_assert(expect_cost("ilp", function, 3 * 0.2).outcome.optimal);
}

Test(riscv64, under_the_overlap_rule_of_the_isa_a_mask_chain_stays_in_v0)
{
    Function relaxed;
    Diagnostic diagnostic = {0};
    cr_assert(what_if_apply(&(WhatIf){.rvv_overlap = true},
                            reported("riscv64-mask-chain-v0", "clip"), test_arena(), &relaxed,
                            &diagnostic));
    expect_cost("greedy", &relaxed, 0);
}

/* Each XXMFACC stands after the call before it, so the rows pass through an accumulator, where no
 * argument register lies. Reloading them as arguments would need those instructions moved. */
Test(ppc64le, accumulators_across_calls_are_stored_once_and_each_row_is_moved_once)
{
    Trial trial = allocate_reported("ppc64le-acc-saved-by-calls", "acc");
    cr_assert(le(u32, trial.score.copies, 4 * 4));
    cr_assert(le(u32, trial.score.spills, 3 * 4));
    cr_assert(le(u32, trial.score.reloads, 3 * 4));
}

Test(ppc64le, a_zero_accumulator_is_not_spilled)
{
    Trial trial = allocate_reported("ppc64le-acc-zero-spill", "outer");
    cr_assert(eq(u32, trial.score.spills + trial.score.reloads + trial.score.primings, 0));
}

Test(amdgcn, a_loop_reloads_only_the_dwords_of_a_tuple_that_it_reads)
{
    Trial trial = allocate_reported("amdgcn-sgpr-tuple-partial-reload", "one_dword");
    cr_assert(lt(dbl, trial.score.cost, 3 * 31 * 0.2), "that pays for three edits in the loop");
}
