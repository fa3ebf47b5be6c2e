#include "gen/recipe.h"

#include "ir/function.h"

#include <ctype.h>
#include <stdlib.h>

static const struct {
    const char *name;
    KnobRange range;
    uint32_t most;
} KNOBS[] = {
#define KNOB(id, name, low, high, most, help) {name, {low, high}, most},
#include "gen/knobs.def"
#undef KNOB
};

static const uint32_t LIKE_REAL_CODE[KNOB_COUNT] = {
    [KNOB_SIZE] = 1000,    [KNOB_PRESSURE] = 40,      [KNOB_BRANCHES] = 12, [KNOB_LOOPS] = 10,
    [KNOB_TUPLES] = 20,    [KNOB_SUBREGISTERS] = 10,  [KNOB_RENAMES] = 10,  [KNOB_TIES] = 10,
    [KNOB_FIXED] = 1,      [KNOB_EARLY_CLOBBERS] = 2, [KNOB_CALLS] = 2,     [KNOB_REMAT] = 5,
    [KNOB_COALESCED] = 50,
};

Recipe recipe_for(FunctionShape shape)
{
    Recipe recipe = {.shape = shape};
    for (uint32_t k = 0; k < KNOB_COUNT; k++) {
        recipe.knobs[k] = KNOBS[k].range;
        if (shape >= SHAPE_ONE_BLOCK)
            recipe_set(&recipe, k, LIKE_REAL_CODE[k]);
    }
    if (shape == SHAPE_TINY) {
        recipe.knobs[KNOB_SIZE] = (KnobRange){4, 10};
        recipe.knobs[KNOB_PRESSURE] = (KnobRange){2, 4};
        recipe.knobs[KNOB_REGISTERS] = (KnobRange){4, 8};
        recipe.knobs[KNOB_BRANCHES] = (KnobRange){0, 35};
        recipe_set(&recipe, KNOB_CROWDED, 0);
    }
    /* In SSA form each level would keep its own values live through all the levels within it. */
    if (shape == SHAPE_DEEP_LOOPS)
        recipe_set(&recipe, KNOB_COALESCED, 100);
    if (shape == SHAPE_MANY_LIVE)
        recipe_set(&recipe, KNOB_PRESSURE, 0);
    return recipe;
}

static bool parse_bound(const char **text, uint32_t most, uint32_t *bound)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    unsigned long long number = strtoull(*text, &end, 10);
    *text = end;
    *bound = (uint32_t)number;
    return number <= most;
}

bool recipe_parse_knob(Recipe *recipe, Knob knob, const char *text, Diagnostic *diagnostic)
{
    KnobRange range = {0};
    const char *rest = text;
    bool parsed = parse_bound(&rest, KNOBS[knob].most, &range.low);
    range.high = range.low;
    if (parsed && strncmp(rest, "..", 2) == 0) {
        rest += 2;
        parsed = parse_bound(&rest, KNOBS[knob].most, &range.high);
    }
    if (!parsed || *rest || range.low > range.high)
        return diagnose(diagnostic, (SourcePlace){0},
                        "--%s takes a number up to %u or a range such as 2..10, not '%s'",
                        KNOBS[knob].name, KNOBS[knob].most, text);
    recipe->knobs[knob] = range;
    return true;
}

FunctionShape shape_named(const char *name)
{
    const char *names = SHAPE_NAMES;
    for (uint32_t shape = 0; shape < SHAPE_COUNT; shape++) {
        size_t length = strcspn(names, "|");
        if (strlen(name) == length && memcmp(name, names, length) == 0)
            return shape;
        names += length + 1;
    }
    return SHAPE_COUNT;
}
