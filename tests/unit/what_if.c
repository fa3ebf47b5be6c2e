#include "constraints/what_if.h"
#include "support/text.h"

#define FUNCTION(target, body) "ralab 1\ntarget " target "\nfunction f {\n" body "}\n"

static const Function *changed_by(const char *switches, const char *text)
{
    WhatIf what_if = {0};
    Diagnostic diagnostic = {""};
    Function *changed = arena_array(test_arena(), Function, 1);
    bool valid =
        what_if_parse(switches, test_arena(), &what_if, &diagnostic) &&
        what_if_apply(&what_if, function_of_text(text), test_arena(), changed, &diagnostic) &&
        function_validate(changed, "changed", test_scratch(), &diagnostic);
    cr_assert(valid, "%s", diagnostic.text);
    return changed;
}

static void expect_least_copies(const char *text, uint32_t real, const char *switches,
                                uint32_t relaxed)
{
    Trial before = allocate_text("ilp", text);
    Trial after = allocate_function("ilp", changed_by(switches, text));
    cr_assert(before.outcome.optimal && after.outcome.optimal);
    cr_assert(eq(u32, before.score.copies, real), "%s", text);
    cr_assert(eq(u32, after.score.copies, relaxed), "%s", text);
}

Test(what_if, a_tie_on_a_live_value_costs_a_copy)
{
    expect_least_copies(FUNCTION("riscv64", "%a:vr = DEF\n"
                                            "%b:vr = MADD %a(tied-def 0)\n"
                                            "USE %a, %b\n"),
                        1, "no-ties", 0);
}

Test(what_if, an_odd_pair_needs_no_copies_without_alignment)
{
    expect_least_copies(FUNCTION("riscv64",
                                 "liveins: $v9, $v10\n"
                                 "%p:vrm2 = REG_SEQUENCE $v9, sub_vrm1_0, $v10, sub_vrm1_1\n"
                                 "USE %p\n"),
                        2, "no-alignment", 0);
}

Test(what_if, a_widened_class_takes_a_value_where_it_is)
{
    expect_least_copies(FUNCTION("ppc64le", "liveins: $vsl1\n"
                                            "%a:vrrc = COPY $vsl1\n"
                                            "USE %a\n"),
                        1, "widen=vrrc", 0);
}

static const char *between(const char *from, const char *opcode, const char *to, const char *cls)
{
    return arena_printf(test_arena(),
                        FUNCTION("riscv64", "liveins: $%s\n%%a:%s = COPY $%s\n"
                                            "early-clobber %%b:%s = %s %%a\n"
                                            "$%s = COPY %%b\nRET $%s\n"),
                        from, strchr(from, 'm') ? "vrm2" : "vr", from, cls, opcode, to, to);
}

Test(what_if, no_early_clobbers_allows_any_overlap)
{
    expect_least_copies(between("v8", "PseudoVSEXT_VF2_M2", "v8m2", "vrm2"), 1, "no-early-clobbers",
                        0);
}

Test(rvv_overlap, a_widening_may_overlap_only_in_its_highest_part)
{
    expect_least_copies(between("v9", "PseudoVSEXT_VF2_M2", "v8m2", "vrm2"), 1, "rvv-overlap", 0);
    expect_least_copies(between("v8", "PseudoVSEXT_VF2_M2", "v8m2", "vrm2"), 1, "rvv-overlap", 1);
    expect_least_copies(between("v11", "vzext.vf4", "v8m4", "vrm4"), 1, "rvv-overlap", 0);
    expect_least_copies(between("v10", "vzext.vf4", "v8m4", "vrm4"), 1, "rvv-overlap", 1);
}

Test(rvv_overlap, a_source_that_is_a_fraction_of_a_register_may_not_overlap)
{
    expect_least_copies(between("v9", "PseudoVSEXT_VF4_M2", "v8m2", "vrm2"), 1, "rvv-overlap", 1);
    expect_least_copies(between("v8", "PseudoVWADD_VV_MF2", "v8", "vr"), 1, "rvv-overlap", 1);
}

Test(rvv_overlap, a_narrowing_may_overlap_only_the_lowest_part)
{
    expect_least_copies(between("v8m2", "PseudoVNSRL_WI_M1", "v8", "vr"), 1, "rvv-overlap", 0);
    expect_least_copies(between("v8m2", "PseudoVNSRL_WI_M1", "v9", "vr"), 1, "rvv-overlap", 1);
    expect_least_copies(between("v8m2", "PseudoVMSEQ_VI_M2", "v8", "vr"), 1, "rvv-overlap", 0);
}

Test(rvv_overlap, a_gather_never_overlaps)
{
    expect_least_copies(between("v8", "PseudoVRGATHER_VI_M1", "v8", "vr"), 1, "rvv-overlap", 1);
}

Test(what_if, fewer_registers_spill_but_leave_room_for_each_instruction)
{
    const char *text = FUNCTION("riscv64", "%a:vr = DEF\n%b:vr = DEF\n%c:vr = DEF\n"
                                           "USE %b, %c\nUSE %a\n");
    cr_assert(eq(u32, allocate_text("ilp", text).score.spills, 0));
    cr_assert(eq(u32, allocate_function("ilp", changed_by("registers=1", text)).score.spills, 1));
}

Test(what_if, the_real_function_is_left_alone)
{
    const char *text = FUNCTION("riscv64", "%a:vr = DEF\n"
                                           "early-clobber %b:vrm2 = PseudoVSEXT_VF2_M2 %a\n"
                                           "%c:vrm2 = MADD %b(tied-def 0)\n");
    const Function *real = function_of_text(text);
    WhatIf what_if = {.no_ties = true, .no_alignment = true, .rvv_overlap = true, .registers = 4};
    Function changed;
    Diagnostic diagnostic;
    uint32_t line = 0;
    cr_assert(what_if_apply(&what_if, real, test_arena(), &changed, &diagnostic));
    cr_assert(function_difference(real, &changed, test_arena(), &line) != NULL);
    cr_assert(function_difference(real, function_of_text(text), test_arena(), &line) == NULL);
}

#define COMMUTABLE                                                                                 \
    FUNCTION("riscv64", "%a:gpr = DEF\n%b:gpr = DEF\n"                                             \
                        "%c:gpr = ADD %a(tied-def 0), or-memory %b\n"                              \
                        "| ADD early-clobber _, _, _(tied-def 0)\n"                                \
                        "USE %a, %c\n")

Test(what_if, forms_are_priced_as_a_whole)
{
    Function plain = function_without_forms(function_of_text(COMMUTABLE), test_arena());
    cr_assert(eq(u32, allocate_text("greedy", COMMUTABLE).score.copies, 0));
    cr_assert(eq(u32, allocate_function("greedy", &plain).score.copies, 1));
    cr_assert(zero(u32, plain.operands.items[4].flags & OPERAND_MEMORY));
}

Test(what_if, other_switches_reach_every_form)
{
    const Function *changed = changed_by("no-ties,no-early-clobbers", COMMUTABLE);
    Operand result = operand_in_form(changed, &changed->instructions.items[2], 1, 0);
    cr_assert(result.tied == NOT_TIED && result.flags == OPERAND_DEF);
}
