#include "cli/source.h"

#include "support/random.h"
#include "target/load.h"

const Option SOURCE_OPTIONS[] = {
    {"seed", 's', OPTION_COUNT, offsetof(FunctionSource, seed), "N", "1",
     "the seed of the first function; each next one has the next"},
    {"target", 't', OPTION_TARGET, offsetof(FunctionSource, target_name), "TARGET", "any",
     "a built-in target, a JSON file, 'random', or 'any' for a mix of built-in and random ones"},
    {"shape", 0, OPTION_TEXT, offsetof(FunctionSource, shape_name), SHAPE_NAMES, "random",
     "the kind of function, which also sets the defaults of the knobs below"},
#define KNOB(id, name, low, high, most, help)                                                      \
    {name,                                                                                         \
     0,                                                                                            \
     OPTION_TEXT,                                                                                  \
     offsetof(FunctionSource, knob_texts[KNOB_##id]),                                              \
     "RANGE",                                                                                      \
     NULL,                                                                                         \
     help " (random shape: " #low ".." #high ")"},
#include "gen/knobs.def"
#undef KNOB
    {0},
};

static bool add_target(FunctionSource *source, const char *name, Arena *arena,
                       Diagnostic *diagnostic)
{
    const Target *target = target_load(name, arena, diagnostic);
    vec_push(arena, &source->targets, target);
    return target != NULL;
}

static bool choose_targets(FunctionSource *source, FileUses *files, Arena *arena,
                           Diagnostic *diagnostic)
{
    bool any = strcmp(source->target_name, "any") == 0;
    if (strcmp(source->target_name, "random") == 0 || (any && source->recipe.shape == SHAPE_TINY)) {
        vec_push(arena, &source->targets, NULL);
        return true;
    }
    if (!any)
        return (target_builtin_text(source->target_name) ||
                file_uses_read(files, source->target_name, diagnostic)) &&
               add_target(source, source->target_name, arena, diagnostic);
    for (uint32_t t = 0; target_builtin_name(t); t++) {
        if (!add_target(source, target_builtin_name(t), arena, diagnostic))
            return false;
        vec_push(arena, &source->targets, NULL);
    }
    return true;
}

bool source_finish(FunctionSource *source, FileUses *files, Arena *arena, Diagnostic *diagnostic)
{
    source->recipe = recipe_for(shape_named(source->shape_name));
    for (uint32_t k = 0; k < KNOB_COUNT; k++)
        if (source->knob_texts[k] &&
            !recipe_parse_knob(&source->recipe, k, source->knob_texts[k], diagnostic))
            return false;
    return choose_targets(source, files, arena, diagnostic);
}

Generated source_generate(const FunctionSource *source, uint64_t seed, Arena *arena, Arena *scratch)
{
    Random random = random_stream(seed, 2);
    const Target *target = source->targets.items[random_below(&random, source->targets.count)];
    if (!target)
        target = generate_target(seed, source->recipe.shape == SHAPE_TINY, arena);
    return generate_function(target, &source->recipe, seed, arena, scratch);
}
