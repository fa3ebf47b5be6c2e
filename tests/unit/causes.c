#include "explain/causes.h"
#include "explain/forms.h"
#include "explain/verdicts.h"
#include "support/text.h"

#define ALLOCATED(target, body) "ralab 1\ntarget " target "\nfunction f allocated {\n" body "}\n"

static const Cause *causes_of(const char *text, const ModuleEntry **entry)
{
    *entry = module_of_text(text).items;
    const Function *function = &(*entry)->function;
    Violations wrong =
        check_allocation(function, (*entry)->allocation, test_arena(), test_scratch());
    cr_assert(eq(u32, wrong.count, 0), "%s", wrong.count ? wrong.items[0].message : "");
    return causes_find(function, (*entry)->allocation, test_arena(), test_scratch());
}

/* Returns the causes, after comparing their kinds with the words of `expected`. */
static const Cause *expect_causes(const char *text, const char *expected)
{
    const ModuleEntry *entry = NULL;
    const Cause *causes = causes_of(text, &entry);
    char *found = "";
    for (uint32_t e = 0; e < entry->allocation->edits.count; e++)
        found = arena_printf(test_arena(), "%s%s%s", found, e ? " " : "",
                             cause_kind_name(causes[e].kind));
    cr_assert(eq(str, found, (char *)expected));
    return causes;
}

Test(causes, a_result_goes_where_the_abi_wants_it)
{
    expect_causes(ALLOCATED("riscv64", "liveins: $x11\n"
                                       "+ move $x10 <- $x11\n"
                                       "$x10 = COPY $x11\n"
                                       "RET $x10\n"),
                  "abi");
}

Test(causes, a_mask_goes_to_its_fixed_register)
{
    expect_causes(ALLOCATED("riscv64", "%m:vr@$v1 = VMSEQ\n"
                                       "+ move $v0 <- $v1\n"
                                       "$v0 = COPY %m\n"
                                       "VSE_MASK $v0\n"
                                       "RET\n"),
                  "fixed-register");
}

Test(causes, a_tie_on_a_live_value_is_found_whichever_copy_it_overwrites)
{
    expect_causes(ALLOCATED("riscv64", "%a:vr@$v1 = DEF\n"
                                       "+ move $v2 <- $v1\n"
                                       "%b:vr@$v2 = MADD %a@$v2(tied-def 0)\n"
                                       "USE %a@$v1, %b@$v2\n"),
                  "tie");
    expect_causes(ALLOCATED("riscv64", "%a:vr@$v1 = DEF\n"
                                       "+ move $v2 <- $v1\n"
                                       "%b:vr@$v1 = MADD %a@$v1(tied-def 0)\n"
                                       "USE %a@$v2, %b@$v1\n"),
                  "tie");
}

Test(causes, a_tie_on_a_dying_value_is_no_cause)
{
    expect_causes(ALLOCATED("riscv64", "%a:vr@$v1 = DEF\n"
                                       "+ move $v2 <- $v1\n"
                                       "%b:vr@$v2 = MADD %a@$v2(tied-def 0)\n"
                                       "USE %b@$v2\n"),
                  "choice");
}

Test(causes, an_early_clobber_moves_its_source_before_or_its_result_after)
{
    expect_causes(ALLOCATED("riscv64", "liveins: $v8\n"
                                       "%a:vr = COPY $v8\n"
                                       "+ move $v9 <- $v8\n"
                                       "early-clobber %b:vr@$v8 = GATHER %a@$v9\n"
                                       "$v8 = COPY %b\n"
                                       "RET $v8\n"),
                  "early-clobber");
    expect_causes(ALLOCATED("riscv64", "liveins: $v8\n"
                                       "%a:vr = COPY $v8\n"
                                       "early-clobber %b:vr@$v9 = GATHER %a@$v8\n"
                                       "+ move $v8 <- $v9\n"
                                       "$v8 = COPY %b\n"
                                       "RET $v8\n"),
                  "early-clobber");
}

#define PAIR_OF_ONE_VALUE "%p:vrm2 = REG_SEQUENCE %a, sub_vrm1_0, %a, sub_vrm1_1\n"

Test(causes, only_the_second_lane_of_a_value_is_a_repeat)
{
    expect_causes(ALLOCATED("riscv64", "%a:vr@$v1 = DEF\n" PAIR_OF_ONE_VALUE "+ move $v2 <- $v1\n"
                                       "+ move $v3 <- $v1\n"
                                       "USE %p@$v2m2\n"),
                  "tuple-placement repeated-lane");
}

Test(causes, disjoint_classes_name_the_operand_that_narrows)
{
    const Cause *causes = expect_causes(ALLOCATED("ppc64le", "%a:vsrc@$v2(class vrrc) = VADDUWM\n"
                                                             "+ move $vsl0 <- $v2\n"
                                                             "USE %a@$vsl0(class vslrc)\n"),
                                        "disjoint-classes");
    cr_assert(eq(u32, causes[0].narrowing_operand, 0));
    cr_assert(strstr(causes[0].text, "operand 0 of VADDUWM needs vrrc") != NULL, "%s",
              causes[0].text);
}

Test(causes, a_class_that_no_instruction_needs_is_called_so)
{
    const Cause *causes = expect_causes(ALLOCATED("ppc64le", "%a:vrrc@$v2(class vsrc) = XXLXOR\n"
                                                             "+ move $vsl0 <- $v2\n"
                                                             "%b:vslrc = COPY %a\n"
                                                             "USE %b@$vsl0\n"),
                                        "disjoint-classes");
    cr_assert(strstr(causes[0].text, "%a is narrowed to vrrc, though no instruction needs that") !=
              NULL);
}

Test(causes, a_call_sends_values_to_saved_registers_and_to_memory)
{
    expect_causes(ALLOCATED("riscv64", "clobber c: keeps none, +$x9\n"
                                       "%a:gpr@$x5, %b:gpr@$x6 = DEF\n"
                                       "+ move $x9 <- $x5\n"
                                       "+ spill slot.0 <- $x6\n"
                                       "CALL clobber(c)\n"
                                       "+ reload $x6 <- slot.0\n"
                                       "USE %a@$x9, %b@$x6\n"),
                  "call call call");
}

Test(causes, pressure_is_counted_against_the_unreserved_registers)
{
    const Cause *causes = expect_causes(ALLOCATED("riscv64", "reserved: +$v1..$v31\n"
                                                             "%a:vr@$v0 = DEF\n"
                                                             "+ spill slot.0 <- $v0\n"
                                                             "%b:vr@$v0 = DEF\n"
                                                             "USE %b@$v0\n"
                                                             "+ reload $v0 <- slot.0\n"
                                                             "USE %a@$v0\n"),
                                        "pressure pressure");
    cr_assert(strstr(causes[1].text, "2 lanes are live at once, in a file of 1") != NULL);
}

Test(causes, a_move_on_an_edge_serves_a_merge)
{
    expect_causes(ALLOCATED("riscv64", "bb.0:\nsuccessors: bb.1, bb.2\n"
                                       "%a:gpr@$x5 = DEF\n"
                                       "BEQ bb.2\n"
                                       "edge bb.2:\n"
                                       "+ move $x6 <- $x5\n"
                                       "bb.1:\nsuccessors: bb.2\n"
                                       "%b:gpr@$x6 = DEF\n"
                                       "bb.2:\n"
                                       "%c:gpr = PHI %a, bb.0, %b, bb.1\n"
                                       "USE %c@$x6\n"),
                  "merge");
}

Test(causes, primings_take_the_cause_of_the_edit_that_they_serve)
{
    expect_causes(ALLOCATED("ppc64le", "primed %a:accrc@$acc0 = XXSETACCZ\n"
                                       "+ unprime $acc0\n"
                                       "+ move $uacc1 <- $uacc0\n"
                                       "+ prime $acc0\n"
                                       "+ prime $acc1\n"
                                       "primed %b:accrc@$acc1 = GER primed %a@$acc1(tied-def 0)\n"
                                       "USE primed %a@$acc0, primed %b@$acc1\n"),
                  "tie tie tie tie");
}

Test(causes, undefined_and_unread_lanes_are_counted)
{
    const Cause *causes = expect_causes(ALLOCATED("riscv64", "undef %p.sub_vrm1_1:vrm2@$v3 = DEF\n"
                                                             "+ move $v4m2 <- $v2m2\n"
                                                             "+ move $v8 <- $v3\n"
                                                             "USE %p@$v4m2\n"),
                                        "tuple-placement unused");
    cr_assert(eq(u8, causes[0].idle_lanes, 1));
}

Test(verdicts, a_detour_is_avoidable_and_the_repeat_is_forced)
{
    const ModuleEntry *entry = NULL;
    const Cause *causes =
        causes_of(ALLOCATED("riscv64", "%a:vr@$v1 = DEF\n" PAIR_OF_ONE_VALUE "+ move $v2 <- $v1\n"
                                       "+ move $v3 <- $v2\n"
                                       "USE %p@$v2m2\n"),
                  &entry);
    Outcome best = allocate_function("ilp", &entry->function).outcome;
    Weights weights = weights_default();
    const Verdict *verdicts = verdicts_find(&entry->function, entry->allocation, causes, &best,
                                            &weights, test_arena(), test_scratch());
    cr_assert(eq(int, verdicts[0].kind, VERDICT_AVOIDABLE));
    cr_assert(epsilon_eq(dbl, verdicts[0].avoidable_cost, weights.move, 1e-9));
    cr_assert(eq(int, verdicts[1].kind, VERDICT_FORCED));

    best.optimal = false;
    verdicts = verdicts_find(&entry->function, entry->allocation, causes, &best, &weights,
                             test_arena(), test_scratch());
    cr_assert(eq(int, verdicts[1].kind, VERDICT_UNKNOWN));
}

/* What is said of the last edit. */
static void expect_other_form(const char *text, const char *expected)
{
    const ModuleEntry *entry = NULL;
    const Cause *causes = causes_of(text, &entry);
    Weights weights = weights_default();
    const char *said =
        other_forms_find(&entry->function, entry->allocation, causes, &weights, test_arena(),
                         test_scratch())[entry->allocation->edits.count - 1]
            .text;
    cr_assert(eq(str, (char *)(said ? said : ""), (char *)expected));
}

#define COPIED_FOR_A_TIE(form, later_uses)                                                         \
    ALLOCATED("riscv64", "%a:gpr@$x10 = DEF\n%b:gpr@$x11 = DEF\n"                                  \
                         "+ move $x12 <- $x10\n"                                                   \
                         "%copy:gpr = COPY %a\n"                                                   \
                         "%c:gpr@$x12 = ADD %copy@$x12(tied-def 0), %b@$x11\n| " form "\n"         \
                         "USE %a@$x10, %c@$x12" later_uses "\n")

Test(causes, a_form_without_the_tie_saves_the_copy_unless_it_costs_as_much)
{
    expect_other_form(COPIED_FOR_A_TIE("LEA _, _, _", ""),
                      "ADD, as LEA (form 1), could read %copy from $x10");
    expect_other_form(COPIED_FOR_A_TIE("PREFIXED _, _, _ moves 1", ""), "");
}

Test(causes, a_commuted_form_saves_the_copy_only_if_the_other_source_dies)
{
    expect_other_form(COPIED_FOR_A_TIE("ADD _, _, _(tied-def 0)", ""),
                      "ADD, as ADD (form 1), would overwrite no source that lives on");
    expect_other_form(COPIED_FOR_A_TIE("ADD _, _, _(tied-def 0)", ", %b@$x11"), "");
}

Test(causes, a_form_may_put_the_result_where_it_is_wanted)
{
    expect_other_form(ALLOCATED("riscv64", "%a:gpr@$x11 = DEF\n"
                                           "%b:gpr@$x11 = FMAC %a@$x11(tied-def 0)\n| FMA _, _\n"
                                           "$x10 = COPY %b\n"
                                           "+ move $x10 <- $x11\n"
                                           "RET $x10\n"),
                      "FMAC, as FMA (form 1), could write %b to $x10");
}

#define ACROSS_A_CALL(ending)                                                                      \
    ALLOCATED("riscv64", "clobber call: keeps none\n%a:gpr@$x10 = DEF\n"                           \
                         "+ spill slot.0 <- $x10\n"                                                \
                         "CALL clobber(call)\n" ending)

Test(causes, a_reload_could_be_an_operand_in_memory)
{
    expect_other_form(ACROSS_A_CALL("+ reload $x10 <- slot.0\nCMP or-memory %a@$x10\n"),
                      "CMP could read %a from slot.0");
    expect_other_form(
        ACROSS_A_CALL("+ reload $x10 <- slot.0\nCMP or-memory %a@$x10\nUSE %a@$x10\n"), "");
}

Test(causes, edits_are_followed_to_operands_in_memory_and_judged_by_the_form_taken)
{
    expect_causes(ACROSS_A_CALL("CMP or-memory %a@slot.0\n"), "call");
    expect_causes(ALLOCATED("riscv64", "%a:gpr@$x10 = DEF\n"
                                       "+ move $x11 <- $x10\n"
                                       "%b:gpr@$x11 = NEG %a@$x11\n|> SHORT _, _(tied-def 0)\n"
                                       "USE %a@$x10, %b@$x11\n"),
                  "tie");
}
