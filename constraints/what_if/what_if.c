#include "constraints/what_if/steps.h"

#include "ir/forms.h"

#include <stdlib.h>

static const char *after_prefix(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

static bool parse_register_count(const char *digits, WhatIf *what_if, Diagnostic *diagnostic)
{
    char *end = NULL;
    long count = strtol(digits, &end, 10);
    if (*end || count < 1 || count > MAX_FILE_LANES)
        return diagnose(diagnostic, (SourcePlace){0},
                        "the what-if 'registers' needs a number from 1 to %d, not '%s'",
                        MAX_FILE_LANES, digits);
    what_if->registers = (uint32_t)count;
    return true;
}

static bool parse_switch(const char *word, Arena *arena, WhatIf *what_if, Diagnostic *diagnostic)
{
    const char *class_name = after_prefix(word, "widen=");
    const char *digits = after_prefix(word, "registers=");
    if (digits)
        return parse_register_count(digits, what_if, diagnostic);
    if (class_name && *class_name)
        vec_push(arena, &what_if->widened_classes, class_name);
    else if (strcmp(word, "no-ties") == 0)
        what_if->no_ties = true;
    else if (strcmp(word, "no-early-clobbers") == 0)
        what_if->no_early_clobbers = true;
    else if (strcmp(word, "no-alignment") == 0)
        what_if->no_alignment = true;
    else if (strcmp(word, "no-forms") == 0)
        what_if->no_forms = true;
    else if (strcmp(word, "rvv-overlap") == 0)
        what_if->rvv_overlap = true;
    else
        return diagnose(diagnostic, (SourcePlace){0},
                        "'%s' is not a what-if (there are " WHAT_IF_SWITCHES ")", word);
    return true;
}

bool what_if_parse(const char *text, Arena *arena, WhatIf *what_if, Diagnostic *diagnostic)
{
    for (char *rest = arena_string(arena, text, strlen(text)); rest;)
        if (!parse_switch(strsep(&rest, ","), arena, what_if, diagnostic))
            return false;
    what_if->text = what_if->text ? arena_printf(arena, "%s,%s", what_if->text, text) : text;
    return true;
}

static void relax(const WhatIf *what_if, uint16_t *tied, uint8_t *flags)
{
    if (what_if->no_ties)
        *tied = NOT_TIED;
    if (what_if->no_early_clobbers)
        *flags &= (uint8_t)~OPERAND_EARLY_CLOBBER;
}

static void drop_operand_constraints(const WhatIf *what_if, Function *function, Arena *arena)
{
    function->operands.capacity = function->constraints.capacity = 0;
    vec_reserve(arena, &function->operands, function->operands.count);
    vec_reserve(arena, &function->constraints, function->constraints.count);
    for (uint32_t o = 0; o < function->operands.count; o++)
        relax(what_if, &function->operands.items[o].tied, &function->operands.items[o].flags);
    for (uint32_t c = 0; c < function->constraints.count; c++)
        relax(what_if, &function->constraints.items[c].tied, &function->constraints.items[c].flags);
}

bool what_if_apply(const WhatIf *what_if, const Function *function, Arena *arena, Function *changed,
                   Diagnostic *diagnostic)
{
    *changed = *function;
    if (what_if->no_alignment || what_if->widened_classes.count)
        changed->target = what_if_grow_classes(what_if, function->target, arena, diagnostic);
    if (!changed->target)
        return false;
    drop_operand_constraints(what_if, changed, arena);
    if (what_if->rvv_overlap)
        what_if_allow_rvv_overlap(changed, arena);
    if (what_if->registers)
        function_limit_registers(changed, what_if->registers);
    return true;
}

Function function_without_forms(const Function *function, Arena *arena)
{
    Function plain = function_in_forms(function, &(Allocation){0}, arena);
    plain.operands.capacity = 0;
    vec_reserve(arena, &plain.operands, plain.operands.count);
    for (uint32_t o = 0; o < plain.operands.count; o++)
        plain.operands.items[o].flags &= (uint8_t)~OPERAND_MEMORY;
    return plain;
}
