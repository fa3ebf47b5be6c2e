#include "support/format.h"

#include "gen/generate.h"
#include "target/load.h"

#include <glob.h>

#define EVERYTHING "tests/data/format/everything.ra"

static const char *in_function(const char *body)
{
    return arena_printf(test_arena(), "ralab 1\ntarget ppc64le\nfunction f {\n%s}\n", body);
}

static const Function *function_of_body(const char *body)
{
    return function_of_text(in_function(body));
}

static const Operand *operand_of(const Function *function, uint32_t instruction, uint32_t position)
{
    return &instruction_operands(function, &function->instructions.items[instruction])[position];
}

static void assert_same_text(const char *actual, const char *expected)
{
    cr_assert(strcmp(actual, expected) == 0, "got:\n%s\nexpected:\n%s", actual, expected);
}

static void assert_same_problems(const Module *a, const Module *b)
{
    cr_assert(eq(u32, a->count, b->count));
    for (uint32_t f = 0; f < a->count; f++) {
        uint32_t line = 0;
        const char *difference =
            function_difference(&a->items[f].function, &b->items[f].function, test_arena(), &line);
        cr_assert(difference == NULL, "line %u: %s", line, difference);
    }
}

Test(format, every_construct_prints_as_it_was_written)
{
    Module module = module_of_file(EVERYTHING);
    assert_same_text(text_of_module(&module), contents_of_file(EVERYTHING));
}

Test(format, the_examples_in_the_manual_are_read_and_printed_without_loss)
{
    for (unsigned n = 0; n < 2; n++) {
        Module module = module_of_text(code_block_of_file("docs/format.md", "ra", n));
        Module again = module_of_text(text_of_module(&module));
        assert_same_problems(&module, &again);
        assert_same_text(text_of_module(&again), text_of_module(&module));
    }
}

Test(format, line_ends_blanks_and_comments_make_no_difference)
{
    const char *clean = contents_of_file(EVERYTHING);
    const char *variants[] = {
        text_with(clean, "\n", "\r\n"),
        text_with(clean, "\n  ", "\n\t"),
        text_with(clean, "\n", " \t\n\n"),
        text_with(clean, ", ", ","),
        text_with(clean, "\nbb.", " ; a comment\n# é \"\nbb."),
        arena_printf(test_arena(), "\xef\xbb\xbf%s", clean),
        arena_string(test_arena(), clean, strlen(clean) - 1),
    };
    for (size_t v = 0; v < sizeof variants / sizeof *variants; v++) {
        Module module = module_of_text(variants[v]);
        assert_same_text(text_of_module(&module), clean);
    }
}

Test(format, subregisters_say_which_lanes_a_renaming_supplies_and_reads)
{
    const Function *f =
        function_of_body("%p:vsrprc = IMPLICIT_DEF\n"
                         "%q:uaccrc = REG_SEQUENCE killed %p, %subreg.sub_pair1, %p, sub_pair0\n"
                         "%r:vsrprc = EXTRACT_SUBREG %q, sub_pair1\n"
                         "STXVP %r, -16, @table, implicit $x3 :: (store (s256), align 16)\n");
    cr_assert(eq(u8, f->instructions.items[1].kind, INSTRUCTION_RENAME));
    cr_assert(eq(u8, operand_of(f, 1, 1)->into_lane, 2));
    cr_assert(eq(u8, operand_of(f, 1, 2)->into_lane, 0));
    cr_assert(eq(u8, operand_of(f, 2, 1)->first_lane, 2));
    cr_assert(eq(u8, operand_of(f, 2, 1)->lane_count, 2));
    cr_assert(eq(u16, f->instructions.items[3].operand_count, 2));
}

Test(format, a_tie_is_recorded_on_both_ends)
{
    const Function *f = function_of_body("%a:g8rc, %b:g8rc = OP 7, %a, %b(tied-def 1)\n");
    cr_assert(eq(u16, operand_of(f, 0, 0)->tied, NOT_TIED));
    cr_assert(eq(u16, operand_of(f, 0, 1)->tied, 3));
    cr_assert(eq(u16, operand_of(f, 0, 3)->tied, 1));
}

Test(format, no_edit_may_follow_a_branch)
{
    const Function *f = function_of_body("successors: falls, jumps\nBC falls\nB jumps\n"
                                         "falls:\nsuccessors: jumps\nNOP\n"
                                         "jumps:\nsuccessors: bb.7\nB %bb.7\n"
                                         "bb.7.returns:\nBLR\n");
    cr_assert(eq(u8, f->instructions.items[0].no_edit_before, 0));
    cr_assert(eq(u8, f->instructions.items[1].no_edit_before, ALL_FILES));
    const FileMask expected[] = {ALL_FILES, 0, ALL_FILES, ALL_FILES};
    for (uint32_t b = 0; b < 4; b++)
        cr_assert(eq(u8, f->blocks.items[b].no_edit_at_end, expected[b]), "bb.%u", b);
}

Test(format, estimated_loops_run_eight_times_and_flow_is_conserved)
{
    const Function *f = function_of_body("successors: outer\n"
                                         "outer:\nsuccessors: inner, exit\n"
                                         "inner:\nsuccessors: left, right\n"
                                         "left:\nsuccessors: latch\n"
                                         "right:\nsuccessors: latch\n"
                                         "latch:\nsuccessors: inner, again\n"
                                         "again:\nsuccessors: outer\n"
                                         "exit:\n");
    const double expected[] = {1, 8, 56, 28, 28, 56, 7, 1};
    double inflow[8] = {1};
    for (uint32_t e = 0; e < f->edges.count; e++)
        inflow[f->edges.items[e].to] += f->edges.items[e].frequency;
    for (uint32_t b = 0; b < 8; b++) {
        cr_assert(eq(dbl, f->blocks.items[b].frequency, expected[b]), "bb.%u", b);
        cr_assert(eq(dbl, inflow[b], expected[b]), "into bb.%u", b);
    }
}

Test(format, virtual_registers_keep_their_numbers_and_sparse_ones_their_names)
{
    const Function *dense = function_of_body("%1:g8rc = LI\n%0:vsrc = MTVSR %1\n");
    cr_assert(eq(u32, operand_of(dense, 0, 0)->reg, 1));
    cr_assert(dense->virtuals.items[1].name == NULL);
    const char *padding = arena_printf(test_arena(), ";%5000s\n", "");
    const Function *early = function_of_body(
        arena_printf(test_arena(), "%%3000:g8rc = LI\n%s%%3001:g8rc = MR %%3000\n", padding));
    cr_assert(eq(u32, early->virtuals.count, 2));
    const Function *sparse = function_of_body("%4000000000:g8rc = LI\n");
    cr_assert(eq(u32, sparse->virtuals.count, 1));
    assert_same_text(sparse->virtuals.items[0].name, "4000000000");
}

Test(format, edits_do_not_change_the_numbers_of_virtual_registers)
{
    const char *input = in_function("successors: later\nsooner:\n%a:g8rc = OP\n"
                                    "later:\nsuccessors: sooner\n%b:g8rc = remat-cheap LI\n");
    const char *allocated = text_with(text_with(input, "f {", "f allocated {"), "sooner:\n",
                                      "sooner:\n+ remat $x3 <- %b\n");
    Module before = module_of_text(input);
    Module after = module_of_text(allocated);
    assert_same_problems(&before, &after);
    cr_assert(eq(u32, after.items[0].allocation->edits.items[0].instruction, 1));
}

Test(format, names_that_collide_do_not_merge_registers_or_clobbers)
{
    Module module = module_of_file(EVERYTHING);
    Function *f = &module.items[0].function;
    f->virtuals.items[2].name = f->virtuals.items[3].name;
    f->clobbers.items[0].name = f->clobbers.items[1].name = "call";
    Module again = module_of_text(text_of_module(&module));
    assert_same_problems(&module, &again);
}

Test(format, a_lane_list_belongs_to_its_function_and_to_no_class)
{
    Module module = module_of_file(EVERYTHING);
    const Target *plain = module.items[0].function.target;
    const Target *extended = module.items[1].function.target;
    cr_assert(eq(u16, plain->register_count, plain->listed_count));
    cr_assert(eq(u16, extended->register_count, plain->register_count + 2));
    RegId misaligned = plain->register_count;
    cr_assert(eq(u16, extended->registers[misaligned].lanes[0], 8 + 1));
    cr_assert(not(class_has_register(extended, target_find_class(plain, "pair", 4), misaligned)));
}

Test(format, a_changed_copy_of_a_built_in_target_is_written_in_full)
{
    Module module = module_of_text(in_function("NOP\n"));
    cr_assert(strstr(text_of_module(&module), "\ntarget ppc64le\n") != NULL);
    Diagnostic diagnostic;
    const char *json = text_with(target_builtin_text("ppc64le"), "\"vsrc\"", "\"renamed\"");
    const Target *changed = target_read(json, strlen(json), "changed", test_arena(), &diagnostic);
    module.items[0].function.target = changed;
    Module again = module_of_text(text_of_module(&module));
    cr_assert(targets_equal(again.items[0].function.target, changed));
}

Test(format, spans_find_the_same_functions_and_share_their_targets)
{
    const char *everything = contents_of_file(EVERYTHING);
    const char *text = arena_printf(test_arena(), "%s%sfunction g {\ntarget:\nNOP\n}\n%s",
                                    everything, in_function("NOP\n"), everything);
    TargetCache targets = {.arena = test_arena()};
    ModuleSource source = {text, strlen(text), "spans.ra", NULL, &targets};
    Module pieces = {0};
    uint32_t span_count = 0;
    for (ModuleSpan span = {0}; module_next_span(text, source.length, &span); span_count++) {
        Module piece;
        Diagnostic diagnostic;
        cr_assert(module_read_span(&source, &span, test_arena(), &piece, &diagnostic), "%s",
                  diagnostic.text);
        for (uint32_t f = 0; f < piece.count; f++)
            vec_push(test_arena(), &pieces, piece.items[f]);
    }
    cr_assert(eq(u32, span_count, 4));
    cr_assert(eq(u32, targets.load_count, 2));
    Module whole = module_of_text(text);
    assert_same_problems(&whole, &pieces);
    for (uint32_t f = 0; f < pieces.count; f++)
        cr_assert(eq(u32, pieces.items[f].function.instructions.items[0].line,
                     whole.items[f].function.instructions.items[0].line));
}

Test(format, a_changed_constraint_is_a_difference)
{
    const char *changes[][2] = {
        {"early-clobber ", ""},
        {"(class low)", ""},
        {"+$r5, ", ""},
        {"(into 3)", "(into 2)"},
        {"0.75", "0.5"},
        {"+$r1", "+$r5"},
        {"no-edit(vec)", "no-edit"},
        {"  private-slots\n", ""},
        {"%unused:gpr", "%unused:vec"},
        {"needs-frame ", ""},
        {"at-end: vec", "at-end: gpr"},
        {"TRAP", "HALT"},
    };
    const char *text = contents_of_file(EVERYTHING);
    for (size_t c = 0; c < sizeof changes / sizeof *changes; c++) {
        uint32_t line = 0;
        const Function *changed = function_of_text(text_with(text, changes[c][0], changes[c][1]));
        cr_assert(function_difference(function_of_text(text), changed, test_arena(), &line) != NULL,
                  "%s", changes[c][0]);
    }
}

static void assert_refused(const char *text, size_t length, const char *expected)
{
    Module module;
    Diagnostic diagnostic;
    cr_assert(not(module_read(text, length, "t.ra", NULL, test_arena(), &module, &diagnostic)),
              "accepted: %.200s", text);
    cr_expect(strstr(diagnostic.text, expected) != NULL, "got '%s', expected '%s'", diagnostic.text,
              expected);
}

Test(format, a_faulty_body_is_refused_with_its_place_and_cause)
{
    const char *cases[][2] = {
        {"%q:uaccrc = OP\nOP %q.sub_pair2\n",
         "t.ra:5:7: error: 'sub_pair2' is not a subregister of class uaccrc (it has sub_"},
        {"OP %typo\n", "4:4: error: %typo has no class"},
        {"%a:g8rx = OP\n", "4:4: error: target ppc64le has no class 'g8rx' (the nearest: g8rc"},
        {"%a:g8rc = OP %a:vsrc\n", "4:17: error: this register has class g8rc already"},
        {"OP $x99\n", "4:4: error: target ppc64le has no register $x99"},
        {"OP a\n", "4:4: error: no block is labelled 'a'"},
        {"OP $x3 $x4\n", "4:8: error: expected ',' or the end of the line, but found '$x4'"},
        {"OP $x3(tied-def 0)\n", "4:4: error: operand 0 is no definition"},
        {"$x3 = OP $v2(tied-def 0)\n", "4:10: error: tied operands need the same register file"},
        {"OP early-clobber $x3\n", "4:4: error: only a definition can be early-clobber"},
        {"%a:vsrc = COPY $x3\n", "4:16: error: a renaming or PHI stays in one register file"},
        {"%a:g8rc = COPY $x1\n", "4:16: error: $x1 is reserved"},
        {"%a:vsrc = COPY $vsrp1\n", "4:16: error: this supplies lanes 0 to 1"},
        {"%q:uaccrc = REG_SEQUENCE $v2, sub_pair0\n", "4:31: error: sub_pair0 has 2 lanes"},
        {"%q:uaccrc = OP %q[1..2]\n", "4:16: error: this operand needs a class"},
        {"%q:uaccrc = OP %q[4](class vsrc)\n", "4:16: error: class uaccrc has only the lanes"},
        {"$x3 = remat-cheap LI\n", "4:1: error: a rematerializable instruction has one"},
        {"NOP\nliveins: $x3\n", "5:1: error: live-ins and PHIs come first"},
        {"CALL clobber(nope)\n", "4:14: error: there is no clobber 'nope'"},
        {"a:\nsuccessors: a\n", "5:13: error: no edge may lead to the entry"},
        {"successors: b, b\nb:\n", "4:16: error: bb.1 is a successor of bb.0 twice"},
        {"a:\nNOP\nb:\n", "6:1: error: nothing leads here"},
        {"a:\na:\n", "5:1: error: two blocks are labelled 'a'"},
        {"succesors: b\n", "4:1: error: a label stands alone on its line"},
        {"B b\nb:\n", "4:3: error: this is no successor of its block"},
        {"successors: b\nb:\n%a:g8rc = PHI\n", "6:1: error: this PHI has 0 uses"},
        {"successors: b\nb:\n%a:g8rc = PHI %a, b\n", "6:15: error: bb.1 is no predecessor"},
        {"frequency: nan\n", "4:12: error: a frequency is a number"},
        {"no-edit(gprs) NOP\n", "4:9: error: target ppc64le has no register file 'gprs'"},
        {"+ move $x3 <- $x4\n", "4:3: error: this belongs in allocated code"},
        {"NOP\nreserved: +$x3\n", "5:1: error: this line is about the whole function"},
        {"\"名前\" $x3,\xc2\xa0$x4\n", "4:10: error: expected an operand, but found the byte 0xc2"},
        {"\"NOP\n", "4:1: error: this name has no closing quote"},
        {"", "3:1: error: a function needs a block"},
    };
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
        assert_refused(in_function(cases[c][0]), strlen(in_function(cases[c][0])), cases[c][1]);
}

Test(format, a_faulty_file_is_refused_with_its_place_and_cause)
{
    const char *cases[][2] = {
        {"", "t.ra:1:1: error: this file is empty"},
        {"\x7f\x45LF", "is this a binary file?"},
        {"\xff\xfer", "this text is UTF-16"},
        {"ralab 1\rtarget ppc64le\r", "lone CR"},
        {"function f {\n", "1:1: error: expected 'ralab 1'"},
        {"ralab 2\n", "1:7: error: this ralab reads version 1"},
        {"ralab 1\nfunction f {\n", "2:1: error: no target is named"},
        {"ralab 1\ntarget vax\n", "2:8: error: unknown target 'vax'"},
        {"ralab 1\n\ntarget {\n \"ralab_target\": 1,\n \"nmae\": 5}\n",
         "t.ra:5:10: error: a target has no key \"nmae\""},
    };
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
        assert_refused(cases[c][0], strlen(cases[c][0]), cases[c][1]);
}

Test(format, a_file_cut_inside_a_function_is_never_accepted)
{
    const char *text = contents_of_file(EVERYTHING);
    size_t start = (size_t)(strstr(text, "\nfunction") - text) + 2;
    size_t first_end = (size_t)(strstr(text + start, "\n}\n") - text) + 2;
    for (size_t length = start; length < strlen(text) - 1; length++)
        if (length < first_end || length > first_end + 2)
            assert_refused(text, length, "error: ");
}

Test(format, the_corpus_prints_as_it_is_stored)
{
    glob_t found;
    cr_assert(glob("corpus/*/*.ra", 0, NULL, &found) == 0);
    uint32_t functions = 0;
    for (size_t p = 0; p < found.gl_pathc; p++) {
        Module module = module_of_file(found.gl_pathv[p]);
        cr_assert(strcmp(text_of_module(&module), contents_of_file(found.gl_pathv[p])) == 0,
                  "%s differs; run scripts/import-corpus", found.gl_pathv[p]);
        for (uint32_t f = 0; f < module.count; f++)
            functions +=
                !f || strcmp(module.items[f].function.name, module.items[f - 1].function.name) != 0;
    }
    globfree(&found);
    cr_assert(ge(u32, functions, 100));
}

Test(format, random_functions_on_random_targets_read_back_the_same)
{
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    Module module = {0};
    for (uint64_t seed = 0; seed < 500; seed++) {
        const Target *target = generate_target(seed, false, test_arena());
        Generated made = generate_function(target, &recipe, seed, test_arena(), test_scratch());
        vec_push(test_arena(), &module, {made.function, NULL});
    }
    Module again = module_of_text(text_of_module(&module));
    assert_same_problems(&module, &again);
    for (uint32_t f = 0; f < module.count; f++)
        cr_assert(targets_equal(module.items[f].function.target, again.items[f].function.target));
}
