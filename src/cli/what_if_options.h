/* --what-if, for the commands that share it. */
#pragma once

#include "cli/options.h"
#include "constraints/what_if.h"

typedef struct {
    Strings texts;
    /* Derived */
    WhatIf what_if;
} WhatIfOptions;

extern const Option WHAT_IF_OPTIONS[];

bool what_if_options_finish(WhatIfOptions *options, Arena *arena, Diagnostic *diagnostic);
