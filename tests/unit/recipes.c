/* Whatever stages and constants a name picks, the allocation is legal. */
#include "alloc/registry.h"
#include "gen/generate.h"
#include "support/inspect.h"

enum {
    FUNCTIONS = 12
};

static const Function *random_functions(void)
{
    Function *functions = arena_array(test_arena(), Function, FUNCTIONS);
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    for (uint64_t seed = 0, count = 0; count < FUNCTIONS; seed++) {
        Generated made = generate_function(generate_target(seed, false, test_arena()), &recipe,
                                           seed, test_arena(), test_scratch());
        if (made.feasible)
            functions[count++] = made.function;
    }
    return functions;
}

static void expect_legal(const char *name, const Function *functions)
{
    for (uint32_t f = 0; f < FUNCTIONS; f++)
        cr_expect(allocate_function(name, &functions[f]).outcome.status == OUTCOME_ALLOCATED,
                  "%s on %s", name, functions[f].name);
}

static Configuration configuration_of(const char *name)
{
    Allocator allocator;
    Diagnostic diagnostic;
    cr_assert(builtin_allocator_find(name, test_arena(), &allocator, &diagnostic), "%s", name);
    return allocator.configuration;
}

static const Stage *const *choices_of(const char *decision)
{
    const Parameter *const *parameter = builtin_allocator_named("greedy")->parameters;
    while (strcmp((*parameter)->name, decision) != 0)
        parameter++;
    return (*parameter)->choices;
}

Test(recipes, every_spiller_goes_with_every_assigner)
{
    const Function *functions = random_functions();
    for (const Stage *const *spiller = choices_of("spill"); *spiller; spiller++)
        for (const Stage *const *assigner = choices_of("assign"); *assigner; assigner++)
            expect_legal(arena_printf(test_arena(), "greedy:spill=%s:assign=%s", (*spiller)->name,
                                      (*assigner)->name),
                         functions);
}

Test(recipes, every_number_may_be_at_either_end_of_its_range)
{
    const Function *functions = random_functions();
    for (const Stage *const *assigner = choices_of("assign"); *assigner; assigner++) {
        const char *name = arena_printf(test_arena(), "greedy:assign=%s", (*assigner)->name);
        Configuration configuration = configuration_of(name);
        for (uint32_t s = 0; s < 2 * configuration.all.count; s++) {
            const Parameter *parameter = configuration.all.items[s / 2].parameter;
            if (parameter->kind == PARAMETER_NUMBER || parameter->kind == PARAMETER_INTEGER)
                expect_legal(arena_printf(test_arena(), "%s:%s=%.15g", name, parameter->name,
                                          s % 2 ? parameter->most : parameter->least),
                             functions);
        }
    }
}

Test(recipes, an_undefined_use_whose_class_is_all_reserved_is_infeasible)
{
    const Function *function =
        function_on("gfx900", "reserved: +$vgpr0..$vgpr255\nbb.0:\n OP undef %a:vgpr_32\n");
    const char *const allocators[] = {"greedy", "linear-scan", "graph-colouring", "ssa"};
    for (uint32_t a = 0; a < sizeof allocators / sizeof *allocators; a++) {
        Outcome outcome = attempt_function(allocators[a], function).outcome;
        cr_assert(eq(int, outcome.status, OUTCOME_INFEASIBLE), "%s", allocators[a]);
        cr_assert(ne(ptr, strstr(outcome.message, "vgpr_32"), NULL));
    }
}
