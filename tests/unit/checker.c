#include "support/toy.h"

static Violations violations_of(ModuleEntry entry)
{
    return check_allocation(&entry.function, entry.allocation, test_arena(), test_scratch());
}

static void accepts(const char *body)
{
    Violations violations = violations_of(toy_allocated(body));
    cr_assert(violations.count == 0, "%s", violations.items[0].message);
}

/* The only violation is of this kind, and its message has `words`. */
static void rejects(ViolationKind kind, const char *words, const char *body)
{
    Violations violations = violations_of(toy_allocated(body));
    cr_assert(violations.count == 1, "%u violations in\n%s", violations.count, body);
    const Violation *violation = violations.items;
    cr_assert(violation->kind == kind && strstr(violation->message, words), "%s: %s",
              violation_kind_name(violation->kind), violation->message);
}

Test(operands, must_be_in_their_class)
{
    rejects(VIOLATION_CLASS, "%a in $r2 is not in class first", "%a:first@$r2 = LOAD\n");
    rejects(VIOLATION_CLASS, "$w0", "%a:gpr@$w0 = LOAD\n");
    rejects(VIOLATION_CLASS, "$v0", "%a:pair@$v0 = LOAD\n");
    rejects(VIOLATION_ALIGNMENT, "class pair", "%a:pair@$[v1, v2] = LOAD\n");
    rejects(VIOLATION_NON_CONSECUTIVE, "class pair", "%a:pair@$[v0, v2] = LOAD\n");
    rejects(VIOLATION_RESERVED_REGISTER, "$r7", "%a:gpr@$r7 = LOAD\n");
    rejects(VIOLATION_FIXED_REGISTER, "fixed in $r0", "$r0@$r1 = LOAD\n");
    rejects(VIOLATION_MALFORMED, "%a has no register", "%a:gpr = LOAD\n");
}

Test(operands, a_tie_binds_even_an_undefined_use)
{
    rejects(VIOLATION_TIE, "%a in $r0 is tied to %b in $r1",
            "%a:gpr@$r0 = OP undef %b:gpr@$r1(tied-def 0)\n");
}

Test(operands, an_early_clobber_is_apart_from_all_but_its_tied_use)
{
    accepts("early-clobber %a:gpr@$r0 = OP undef %b:gpr@$r0(tied-def 0)\n");
    rejects(VIOLATION_EARLY_CLOBBER, "%b in $v1",
            "early-clobber %a:pair@$p0 = OP undef %b:vec@$v1\n");
}

Test(operands, definitions_may_not_overlap_even_if_dead)
{
    rejects(VIOLATION_WRONG_VALUE, "overlaps the definition", "%a:pair@$p0, %b:vec@$v1 = OP\n");
    accepts("$r0, $w0 = OP\n");
}

Test(values, a_dead_definition_overwrites)
{
    rejects(VIOLATION_WRONG_VALUE, "reads %a from $r0, but finds %b, the result of DEAD",
            "%a:gpr@$r0 = LOAD\n"
            "%b:gpr@$r0 = DEAD\n"
            "STORE %a@$r0\n");
}

Test(values, one_may_be_in_many_places_and_moved_before_its_renaming)
{
    accepts("%a:vec@$v5 = LOAD\n"
            "+ move $v0 <- $v5\n"
            "+ spill slot.0 <- $v0\n"
            "%p:pair = REG_SEQUENCE %a, sub0, %a, sub1\n"
            "+ reload $v1 <- slot.0\n"
            "STORE %p@$p0, %a@$v5, %p.sub1@$v0\n");
}

Test(values, an_unwritten_slot_may_be_carried_but_not_used)
{
    accepts("+ reload $r1 <- slot.0\n+ move $r2 <- $r3\nNOP\n");
    rejects(VIOLATION_UNDEFINED_READ, "nothing has written",
            "%a:gpr@$r0 = LOAD\n"
            "+ reload $r1 <- slot.0\n"
            "STORE %a@$r1\n");
}

Test(widths, a_narrow_spill_serves_only_narrow_uses)
{
    static const char spilled[] = "%%a:gpr@$r0 = LOAD\n"
                                  "+ spill slot.0 <- $w0\n"
                                  "+ reload $w1 <- slot.0\n"
                                  "%s\n";
    accepts(arena_printf(test_arena(), spilled, "STORE %a.low@$w1"));
    accepts(arena_printf(test_arena(), spilled,
                         "%w:word = COPY %a.low\n%b:gpr = COPY %w\nSTORE %b@$r1"));
    rejects(VIOLATION_WRONG_VALUE, "carried by the spill of $w0",
            arena_printf(test_arena(), spilled, "STORE %a@$r1"));
}

Test(widths, a_call_may_keep_part_of_a_register)
{
    accepts("%a:gpr@$r6 = LOAD\nCALL clobber(call)\nSTORE %a.low@$w6\n");
    rejects(VIOLATION_CALL_CLOBBER, "CALL",
            "%a:gpr@$r6 = LOAD\nCALL clobber(call)\nSTORE %a@$r6\n");
}

Test(widths, a_renaming_in_an_earlier_block_may_excuse_a_later_loss)
{
    accepts("entry:\n successors: next\n %w:word@$w6 = LOAD\n %a:gpr = COPY %w\n"
            "next:\n CALL clobber(call)\n STORE %a@$r6\n");
}

Test(joins, a_lane_may_hold_anything_where_its_variable_is_undefined)
{
    accepts("entry:\n successors: left, right\n BRANCH\n"
            "left:\n successors: join\n %a:gpr@$r0 = LOAD\n"
            "right:\n successors: join\n %b:gpr@$r0 = LOAD\n"
            "join:\n STORE %a@$r0, %b@$r0\n");
}

static const char SWAP_LOOP[] = "entry:\n successors: loop\n"
                                " %%a:gpr@$r0 = LOAD\n"
                                " %%b:gpr@$r1 = LOAD\n"
                                "loop:\n successors: loop, exit\n"
                                " %%x:gpr = PHI %%a, entry, %%y, loop\n"
                                " %%y:gpr = PHI %%b, entry, %%x, loop\n"
                                " BRANCH %%x@$r0\n"
                                " edge loop:\n%s"
                                "exit:\n RET\n";

Test(joins, phis_rename_at_once_after_the_edits_of_their_edge)
{
    accepts(arena_printf(test_arena(), SWAP_LOOP,
                         "+ move $r2 <- $r0\n+ move $r0 <- $r1\n+ move $r1 <- $r2\n"));
    /* This one goes wrong only in the third iteration. */
    rejects(VIOLATION_WRONG_VALUE, "finds %b",
            arena_printf(test_arena(), SWAP_LOOP, "+ move $r0 <- $r1\n"));
}

Test(joins, a_copy_from_the_last_iteration_is_stale)
{
    rejects(VIOLATION_WRONG_VALUE, "an earlier value of %a",
            "entry:\n successors: loop\n"
            " %b:gpr = IMPLICIT_DEF\n"
            "loop:\n successors: loop, exit\n"
            " + move $r1 <- $r0\n"
            " %c:gpr = COPY %b\n"
            " %a:gpr@$r0 = LOAD\n"
            " %b = COPY %a\n"
            " BRANCH %c@$r0\n"
            "exit:\n RET\n");
}

Test(joins, unreachable_code_keeps_only_the_local_rules)
{
    accepts("entry:\n successors: exit\n %a:gpr@$r0 = LOAD\n"
            "dead:\n unreachable\n successors: exit\n %b:gpr@$r0 = OP %a@$r3\n"
            "exit:\n RET %a@$r0\n");
    rejects(VIOLATION_CLASS, "first", "entry:\n RET\ndead:\n unreachable\n %a:first@$r3 = LOAD\n");
}

Test(remat, an_erased_value_exists_only_through_repeats_that_follow_it)
{
    accepts("- %a:gpr = remat-cheap LI\n+ remat $r0 <- %a\nSTORE %a@$r0\n");
    rejects(VIOLATION_UNDEFINED_READ, "%a", "- %a:gpr = remat-cheap LI\nSTORE %a@$r0\n");
    rejects(VIOLATION_WRONG_VALUE, "before its original",
            "+ remat $r0 <- %a\n- %a:gpr = remat-cheap LI\nSTORE %a@$r0\n");
}

Test(remat, inputs_must_be_those_that_the_original_read)
{
    static const char repeated[] = "entry:\n successors: next\n"
                                   " %%i:gpr@$r0 = LOAD\n"
                                   "- %%a:gpr = remat-cheap ADD %%i\n"
                                   "- %%b:gpr = remat-cheap ADD %%a\n"
                                   " %%i@$r1 = LOAD\n"
                                   "next:\n"
                                   "+ remat $r2 <- %%a, with $r2, %s\n"
                                   "+ remat $r3 <- %%b, with $r3, $r2\n"
                                   " STORE %%b@$r3\n";
    accepts(arena_printf(test_arena(), repeated, "$r0"));
    rejects(VIOLATION_WRONG_VALUE, "reads %b", arena_printf(test_arena(), repeated, "$r1"));
}

Test(remat, a_loop_of_repeatable_instructions_does_not_hang_the_checker)
{
    accepts("entry:\n successors: head\n %a:gpr@$r0 = LOAD\n"
            "head:\n successors: left, right\n BRANCH %never:gpr@$r0\n"
            "left:\n successors: head\n %a@$r0 = remat-cheap F %a@$r0, %a@$r0\n"
            "right:\n successors: head\n %a@$r0 = remat-cheap G %a@$r0\n");
}

Test(remat, an_undefined_input_may_be_fed_by_such_a_loop)
{
    accepts("entry:\n successors: loop\n- %a:gpr = remat-cheap F %never:gpr\n"
            "loop:\n successors: loop, exit\n+ remat $r0 <- %a, with $r0, $r0\n BRANCH\n"
            "exit:\n RET %a@$r0\n");
}

static const char PRIMED[] = "primed %%a:acc@$a0 = ZERO\n%sSTORE primed %%a@$%s\n";

Test(priming, a_primed_register_moves_only_by_way_of_de_priming)
{
    accepts(arena_printf(test_arena(), PRIMED, "+ unprime $a0\n+ move $a1 <- $a0\n+ prime $a1\n",
                         "a1"));
    rejects(VIOLATION_PRIMING, "primed by ZERO",
            arena_printf(test_arena(), PRIMED, "+ move $a1 <- $a0\n+ prime $a1\n", "a1"));
    rejects(VIOLATION_PRIMING, "de-priming of $a0",
            arena_printf(test_arena(), PRIMED, "+ unprime $a0\n", "a0"));
    rejects(VIOLATION_PRIMING, "not primed", arena_printf(test_arena(), PRIMED, "", "a1"));
}

Test(priming, touching_one_lane_ruins_a_live_register_but_not_a_dead_one)
{
    rejects(VIOLATION_PRIMING, "spill of $v2",
            arena_printf(test_arena(), PRIMED, "+ spill slot.0 <- $v2\n", "a0"));
    rejects(VIOLATION_PRIMING, "LOAD",
            arena_printf(test_arena(), PRIMED, "%v:vec@$v3 = LOAD\n", "a0"));
    accepts("primed %a:acc@$a0 = ZERO\n%v:vec@$v3 = LOAD\nSTORE %v@$v3\n");
}

Test(edits, keep_out_of_forbidden_places_and_reserved_registers)
{
    accepts("+ move $r0 <- $r1\nno-edit(vec) OP\n");
    rejects(VIOLATION_FORBIDDEN_EDIT, "before OP", "+ move $v0 <- $v1\nno-edit(vec) OP\n");
    rejects(VIOLATION_FORBIDDEN_EDIT, "at the end of", "RET\n+ move $r0 <- $r1\n");
    rejects(VIOLATION_RESERVED_REGISTER, "$r7", "+ move $r0 <- $r7\nRET\n");
    rejects(VIOLATION_MALFORMED, "differ", "+ move $r0 <- $v0\nRET\n");
    rejects(VIOLATION_MALFORMED, "differs", "+ spill slot.0 <- $r0\n+ reload $w0 <- slot.0\nRET\n");
}

Test(edits, values_take_turns_in_a_slot_unless_the_function_returns_twice)
{
    static const char turns[] = "%sentry:\n successors: next\n"
                                " %%a:gpr@$r0 = LOAD\n"
                                "+ spill slot.0 <- $r0\n"
                                "+ reload $r1 <- slot.0\n"
                                " $r1 = COPY %%a\n"
                                " %s@$r0 = OP $r1\n"
                                "+ spill slot.0 <- $r0\n"
                                "next:\n"
                                "+ reload $r1 <- slot.0\n"
                                " STORE %s@$r1\n";
    accepts(arena_printf(test_arena(), turns, "", "%b:gpr", "%b"));
    accepts(arena_printf(test_arena(), turns, "private-slots\n", "%a", "%a"));
    rejects(VIOLATION_WRONG_VALUE, "returns twice",
            arena_printf(test_arena(), turns, "private-slots\n", "%b:gpr", "%b"));
}

Test(edits, indices_are_not_trusted)
{
    static const Edit broken[] = {
        {.place = 99, .kind = EDIT_MOVE},
        {.kind = 77},
        {.kind = EDIT_MOVE, .from = 60000},
        {.kind = EDIT_PRIME, .to = NO_REG},
        {.kind = EDIT_SPILL, .slot = 1},
        {.kind = EDIT_REMAT, .instruction = 99},
        {.kind = EDIT_REMAT, .first_register = UINT32_MAX},
    };
    for (size_t b = 0; b < sizeof broken / sizeof *broken; b++) {
        ModuleEntry entry = toy_allocated("%a:gpr@$r0 = remat-cheap LI\n");
        vec_push(test_arena(), &entry.allocation->edits, broken[b]);
        Violations violations = violations_of(entry);
        cr_assert(violations.count == 1 && violations.items[0].kind == VIOLATION_MALFORMED);
    }
}
