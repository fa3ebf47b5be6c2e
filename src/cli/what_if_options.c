#include "cli/what_if_options.h"

const Option WHAT_IF_OPTIONS[] = {
    {"what-if", 0, OPTION_TEXTS, offsetof(WhatIfOptions, texts), "SWITCHES", NULL,
     "price constraints by allocating under others too; any of " WHAT_IF_SWITCHES},
    {0},
};

bool what_if_options_finish(WhatIfOptions *options, Arena *arena, Diagnostic *diagnostic)
{
    for (uint32_t t = 0; t < options->texts.count; t++)
        if (!what_if_parse(options->texts.items[t], arena, &options->what_if, diagnostic))
            return false;
    return true;
}
