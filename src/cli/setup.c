#include "cli/setup.h"

#include "target/load.h"

const Option INPUT_OPTIONS[] = {
    {"target", 't', OPTION_TARGET, offsetof(Setup, target_name), "NAME", NULL,
     "for inputs that name no processor: ppc64le, riscv64, aarch64, gfx900, gfx90a, gfx1100, or "
     "for .ra files the path of a target description"},
    {"filter", 0, OPTION_TEXT, offsetof(Setup, filter), "REGEX", NULL,
     "take only the functions whose names match this extended regular expression"},
    {"llc", 0, OPTION_PATH, offsetof(Setup, llc), "PATH", "llc-22", "the llc of LLVM 22 to run"},
    {"llc-arg", 0, OPTION_TEXTS, offsetof(Setup, llc_arguments), "ARG", NULL,
     "one more argument for llc; may be repeated"},
    {"clang", 0, OPTION_PATH, offsetof(Setup, clang), "PATH", "clang-22",
     "the clang to run on .c files"},
    {"clang-arg", 0, OPTION_TEXTS, offsetof(Setup, clang_arguments), "ARG", NULL,
     "one more argument for clang; may be repeated"},
    {0},
};

const Option WEIGHT_OPTIONS[] = {
    {"weights", 0, OPTION_TEXT, offsetof(Setup, weights_text), "TEXT", NULL,
     "override weights of the cost, as in load=3,move=0.5"},
    {0},
};

const Option TIME_LIMIT_OPTIONS[] = {
    {"time-limit", 0, OPTION_NUMBER, offsetof(Setup, allocator_options.time_limit), "SECONDS", "5",
     "how long ilp may search in each function"},
    {0},
};

static bool compile_filter(Setup *setup, Diagnostic *diagnostic)
{
    int error = regcomp(&setup->filter_pattern, setup->filter, REG_EXTENDED | REG_NOSUB);
    if (!error)
        return true;
    char cause[128];
    regerror(error, &setup->filter_pattern, cause, sizeof cause);
    return diagnose(diagnostic, (SourcePlace){0}, "--filter '%s': %s", setup->filter, cause);
}

bool setup_finish(Setup *setup, Arena *arena, Diagnostic *diagnostic)
{
    Weights *weights = &setup->allocator_options.weights;
    *weights = weights_default();
    if (setup->weights_text && !weights_parse(setup->weights_text, weights, diagnostic))
        return false;
    if (setup->target_name && !(setup->target = target_load(setup->target_name, arena, diagnostic)))
        return false;
    return !setup->filter || compile_filter(setup, diagnostic);
}

bool setup_selects(const Setup *setup, const char *function_name)
{
    return !setup->filter || regexec(&setup->filter_pattern, function_name, 0, NULL, 0) == 0;
}
