#include "alloc/registry.h"
#include "support/inspect.h"

static const char *value_in(const char *name, const char *parameter)
{
    Allocator allocator;
    Diagnostic diagnostic = {0};
    cr_assert(builtin_allocator_find(name, test_arena(), &allocator, &diagnostic), "%s",
              diagnostic.text);
    for (uint32_t s = 0; s < allocator.configuration.all.count; s++)
        if (!strcmp(allocator.configuration.all.items[s].parameter->name, parameter))
            return setting_text(allocator.configuration.all.items[s], test_arena());
    return "not in force";
}

static void expect_refusal(const char *name, const char *reason)
{
    Allocator allocator;
    Diagnostic diagnostic = {0};
    cr_expect(not(builtin_allocator_find(name, test_arena(), &allocator, &diagnostic)), "%s", name);
    cr_expect(strstr(diagnostic.text, reason) != NULL, "%s: %s", name, diagnostic.text);
}

Test(names, choose_stages_and_set_constants)
{
    cr_expect_str_eq(value_in("greedy", "spill"), "min-cut");
    cr_expect_str_eq(value_in("greedy:spill=furthest-use", "spill"), "furthest-use");
    cr_expect_str_eq(value_in("greedy:no-coalesce", "coalesce"), "none");
    cr_expect_str_eq(value_in("greedy:rare-call=0.125", "rare-call"), "0.125");
    cr_expect_str_eq(value_in("greedy:no-remat", "remat"), "off");
    cr_expect_str_eq(value_in("greedy:remat=off:remat", "remat"), "on");
}

Test(names, a_stage_brings_its_own_parameters)
{
    cr_expect_str_eq(value_in("greedy", "spill-cut"), "on");
    cr_expect_str_eq(value_in("greedy:spill=none", "spill-cut"), "not in force");
    cr_expect_str_eq(value_in("linear-scan:no-evict:assign=priority", "evict"), "off");
}

Test(names, what_would_be_ignored_is_refused)
{
    expect_refusal("ilp:no-remat", "'no-remat' in 'ilp:no-remat'");
    expect_refusal("linear-scan:no-recolour", "belongs to assign=priority");
    expect_refusal("greedy:no-spill-cut:spill=furthest-use", "belongs to spill=min-cut");
    expect_refusal("greedy:no-remat:fast", "no-recolour");
    expect_refusal("greedy:", "unknown switch");
    expect_refusal("greed", "unknown allocator");
}

Test(names, a_bad_value_is_refused_with_the_good_ones)
{
    expect_refusal("greedy:spill=belady", "furthest-use");
    expect_refusal("greedy:spill", "furthest-use");
    expect_refusal("greedy:no-assign", "priority");
    expect_refusal("greedy:remat=1", "on or off");
    const char *const numbers[] = {"", "=", "=2", "=-1", "=nan", "=0.5x"};
    for (uint32_t n = 0; n < sizeof numbers / sizeof *numbers; n++)
        expect_refusal(arena_printf(test_arena(), "greedy:rare-call%s", numbers[n]), "from 0 to 1");
}
