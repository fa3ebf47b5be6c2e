#include "gen/generate.h"
#include "gen/reduce.h"
#include "ir/forms.h"
#include "support/text.h"
#include "target/load.h"

#include <stdlib.h>

static const Target *target_named(const char *name)
{
    Diagnostic diagnostic;
    const Target *target = target_load(name, test_arena(), &diagnostic);
    cr_assert(target != NULL, "%s", diagnostic.text);
    return target;
}

static Function generate_valid(const Target *target, const Recipe *recipe, uint64_t seed)
{
    Function function =
        generate_function(target, recipe, seed, test_arena(), test_scratch()).function;
    Diagnostic diagnostic;
    cr_assert(function_validate(&function, NULL, test_scratch(), &diagnostic), "%s",
              diagnostic.text);
    return function;
}

static const char *text_of(const Function *function)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    text_print_header(out);
    text_print_function(out, function, NULL);
    fclose(out);
    const char *kept = arena_string(test_arena(), text, length);
    free(text);
    return kept;
}

Test(generator, functions_are_valid_and_survive_printing)
{
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe_set(&recipe, KNOB_INFEASIBLE, 10);
    recipe.knobs[KNOB_NEEDED_FORMS] = (KnobRange){0, 60};
    const Target *built_in[] = {target_named("ppc64le"), target_named("riscv64")};
    for (uint64_t seed = 0; seed < 600; seed++) {
        const Target *target = seed % 10 < 2 ? built_in[seed % 10]
                                             : generate_target(seed, seed % 10 == 2, test_arena());
        Function function = generate_valid(target, &recipe, seed);
        uint32_t line = 0;
        const char *difference = function_difference(
            &function, function_of_text(text_of(&function)), test_arena(), &line);
        cr_assert(difference == NULL, "seed %d, line %u: %s", (int)seed, line, difference);
    }
}

Test(generator, each_knob_decides_whether_its_feature_appears)
{
    static const struct {
        Knob knob;
        const char *sign;
    } features[] = {
        {KNOB_BRANCHES, "successors"},
        {KNOB_UNREACHABLE, "unreachable"},
        {KNOB_TUPLES, ":vsrp"},
        {KNOB_SUBREGISTERS, ".sub"},
        {KNOB_RENAMES, "REG_SEQUENCE"},
        {KNOB_UNDEFINED, "undef"},
        {KNOB_EARLY_CLOBBERS, "early-clobber"},
        {KNOB_CALLS, "clobber("},
        {KNOB_PRIMING, "primed"},
        {KNOB_REMAT, "remat-"},
        {KNOB_NO_EDIT, "no-edit("},
        {KNOB_INFEASIBLE, "IMPOSSIBLE"},
        {KNOB_TIES, "tied-def"},
        {KNOB_FIXED, "liveins"},
        {KNOB_FORMS, "| OTHER_CLASS"},
        {KNOB_MEMORY, "or-memory"},
        {KNOB_FOR_SIZE, "for-size"},
    };
    const Target *target = target_named("ppc64le");
    for (size_t f = 0; f < sizeof features / sizeof *features; f++) {
        for (uint32_t value = 0; value <= 40; value += 40) {
            Recipe recipe = recipe_for(SHAPE_RANDOM);
            /* Priming brings ties, ties bring narrow views, and landing pads bring live-ins. */
            recipe_set(&recipe, KNOB_TIES, 0);
            recipe_set(&recipe, KNOB_PRIMING, 0);
            recipe_set(&recipe, KNOB_NO_EDIT, 0);
            recipe_set(&recipe, KNOB_REGISTERS, 0);
            recipe_set(&recipe, KNOB_FORMS, 0);
            recipe_set(&recipe, features[f].knob, value);
            bool seen = false;
            for (uint64_t seed = 0; seed < 60 && !seen; seed++) {
                Function function = generate_valid(target, &recipe, seed);
                seen = strstr(text_of(&function), features[f].sign) != NULL;
            }
            cr_assert(seen == (value > 0), "%s at %u", features[f].sign, value);
        }
    }
}

Test(generator, forms_come_in_every_kind_and_leave_the_code_as_it_is)
{
    static const char *const signs[] = {
        "| COMMUTED",    "| TWO_ADDRESS", "| UNTIED early-clobber", "moves 1",
        "| OTHER_CLASS", "| SHORT",       "| FOLDED or-memory"};
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe_set(&recipe, KNOB_SIZE, 2000);
    recipe_set(&recipe, KNOB_TIES, 50);
    recipe_set(&recipe, KNOB_FORMS, 0);
    Function plain = generate_valid(target_named("riscv64"), &recipe, 1);
    recipe_set(&recipe, KNOB_FORMS, 50);
    recipe_set(&recipe, KNOB_MEMORY, 20);
    Function function = generate_valid(plain.target, &recipe, 1);
    const char *text = text_of(&function);
    for (size_t s = 0; s < sizeof signs / sizeof *signs; s++)
        cr_expect(strstr(text, signs[s]) != NULL, "%s", signs[s]);
    cr_assert(function.operands.count == plain.operands.count);
    for (uint32_t o = 0; o < plain.operands.count; o++)
        cr_assert(function.operands.items[o].reg == plain.operands.items[o].reg);
}

Test(generator, ssa_form_defines_each_register_once)
{
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe_set(&recipe, KNOB_COALESCED, 0);
    uint32_t phis = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        Function function =
            generate_valid(generate_target(seed, false, test_arena()), &recipe, seed);
        uint32_t *definitions = arena_zeros(test_arena(), uint32_t, function.virtuals.count);
        for (uint32_t o = 0; o < function.operands.count; o++) {
            const Operand *operand = &function.operands.items[o];
            if ((operand->flags & (OPERAND_DEF | OPERAND_PHYSICAL)) == OPERAND_DEF)
                cr_assert(definitions[operand->reg]++ == 0);
        }
        for (uint32_t i = 0; i < function.instructions.count; i++)
            phis += function.instructions.items[i].kind == INSTRUCTION_PHI;
    }
    cr_assert(phis > 100);
}

Test(generator, growth_shapes_have_the_size_and_form_that_is_asked)
{
    enum {
        SIZE = 4000
    };
    for (FunctionShape shape = SHAPE_ONE_BLOCK; shape < SHAPE_COUNT; shape++) {
        Recipe recipe = recipe_for(shape);
        recipe_set(&recipe, KNOB_SIZE, SIZE);
        Function function = generate_valid(target_named("aarch64"), &recipe, 1);
        cr_assert(abs((int)function.instructions.count - SIZE) < SIZE / 10, "%u",
                  function.instructions.count);
        Flow flow = flow_build(&function, test_arena());
        if (shape == SHAPE_ONE_BLOCK)
            cr_assert(function.blocks.count == 1);
        if (shape == SHAPE_MANY_BLOCKS)
            cr_assert(function.blocks.count > SIZE / 10);
        if (shape == SHAPE_DEEP_LOOPS)
            cr_assert(flow.loops.items[0].depth >= 100);
        if (shape == SHAPE_BIG_SWITCH)
            cr_assert(function.blocks.items[1].successor_count > SIZE / 10);
    }
}

static bool has_early_clobber_in_a_loop(void *context, const Function *function)
{
    (void)context;
    Flow flow = flow_build(function, test_arena());
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        for (uint32_t n = 0; flow.loop_of[b] != NONE && n < block->instruction_count; n++) {
            const Instruction *instruction =
                &function->instructions.items[block->first_instruction + n];
            for (uint32_t o = 0; o < instruction->operand_count; o++)
                if (instruction_operands(function, instruction)[o].flags & OPERAND_EARLY_CLOBBER)
                    return true;
        }
    }
    return false;
}

Test(reducer, leaves_only_what_the_property_needs)
{
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe_set(&recipe, KNOB_SIZE, 120);
    uint32_t reduced_count = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        Function function =
            generate_valid(generate_target(seed, false, test_arena()), &recipe, seed);
        if (!has_early_clobber_in_a_loop(NULL, &function))
            continue;
        Function reduced =
            reduce_function(&function, has_early_clobber_in_a_loop, NULL, test_arena());
        cr_assert(has_early_clobber_in_a_loop(NULL, function_of_text(text_of(&reduced))));
        cr_assert(reduced.instructions.count == 1 && reduced.operands.count == 1 &&
                      reduced.blocks.count == 2,
                  "%s", text_of(&reduced));
        reduced_count++;
    }
    cr_assert(reduced_count >= 20);
}

/* Its first operand is tied as written, and to another use in some form. */
static bool has_commuted_form(void *context, const Function *function)
{
    (void)context;
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        for (uint32_t form = 1; form <= instruction->form_count; form++) {
            uint16_t written = operand_in_form(function, instruction, 0, 0).tied;
            uint16_t other = operand_in_form(function, instruction, form, 0).tied;
            if (written != NOT_TIED && other != NOT_TIED && written != other)
                return true;
        }
    }
    return false;
}

Test(reducer, keeps_a_form_true_while_its_operands_go)
{
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe_set(&recipe, KNOB_FORMS, 80);
    recipe_set(&recipe, KNOB_MEMORY, 20);
    uint32_t reduced_count = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        Function function =
            generate_valid(generate_target(seed, false, test_arena()), &recipe, seed);
        if (!has_commuted_form(NULL, &function))
            continue;
        Function reduced = reduce_function(&function, has_commuted_form, NULL, test_arena());
        const char *text = text_of(&reduced);
        cr_assert(has_commuted_form(NULL, function_of_text(text)));
        cr_assert(reduced.forms.count == 1 && reduced.constraints.count == 3, "%s", text);
        cr_assert(strstr(text, "or-memory") == NULL && strstr(text, " bytes ") == NULL, "%s", text);
        reduced_count++;
    }
    cr_assert(reduced_count >= 20);
}
