/* The options that commands share. A command keeps a Setup in its settings, lists the groups that
 * it wants with the Setup's offset, and calls setup_finish first. */
#pragma once

#include "cli/options.h"
#include "host/allocators.h"

#include <regex.h>

typedef struct {
    /* INPUT_OPTIONS */
    const char *target_name, *filter, *llc, *clang;
    Strings llc_arguments, clang_arguments;
    /* WEIGHT_OPTIONS, and a command's own --time-limit or TIME_LIMIT_OPTIONS */
    const char *weights_text;
    AllocatorOptions allocator_options;
    /* Set by the command: take LLVM's code before PHI elimination. */
    bool ssa_stage;
    /* Derived */
    const Target *target; /* NULL without --target */
    regex_t filter_pattern;
} Setup;

extern const Option INPUT_OPTIONS[], WEIGHT_OPTIONS[], TIME_LIMIT_OPTIONS[];

bool setup_finish(Setup *setup, Arena *arena, Diagnostic *diagnostic);

/* Whether the function passes --filter. */
bool setup_selects(const Setup *setup, const char *function_name);
