#include "alloc/parameters.h"

#include <math.h>
#include <stdlib.h>

/* One setting as it is written. */
typedef struct {
    const char *text, *name;
    const char *value; /* NULL in "NAME" and "no-NAME" */
    bool negated, is_taken;
} Clause;

typedef struct {
    const char *name;
    VEC(Clause) clauses;
    Configuration *configuration;
    Arena *arena;
    Diagnostic *diagnostic;
} NameParser;

const char *setting_text(Setting setting, Arena *arena)
{
    if (setting.parameter->kind == PARAMETER_SWITCH)
        return setting.value != 0 ? "on" : "off";
    if (setting.parameter->kind == PARAMETER_STAGE)
        return setting.parameter->choices[(uint32_t)setting.value]->name;
    return arena_printf(arena, "%.15g", setting.value);
}

const char *parameter_range_text(const Parameter *parameter, Arena *arena)
{
    if (parameter->kind == PARAMETER_SWITCH)
        return "on or off";
    if (parameter->kind != PARAMETER_STAGE)
        return arena_printf(arena, "a %snumber from %.15g to %.15g",
                            parameter->kind == PARAMETER_INTEGER ? "whole " : "", parameter->least,
                            parameter->most);
    const char *text = parameter->choices[0]->name;
    for (const Stage *const *choice = parameter->choices + 1; *choice; choice++)
        text = arena_printf(arena, "%s%s%s", text, choice[1] ? ", " : " or ", (*choice)->name);
    return text;
}

bool parameter_is_in_force(const Configuration *configuration, const Parameter *parameter)
{
    for (uint32_t s = 0; s < configuration->all.count; s++)
        if (configuration->all.items[s].parameter == parameter)
            return true;
    return false;
}

static void add_clauses(NameParser *parser, const char *text, bool is_taken)
{
    do {
        size_t length = strcspn(text, ":");
        size_t name_length = strcspn(text, ":=");
        Clause clause = {.text = arena_string(parser->arena, text, length),
                         .name = arena_string(parser->arena, text, name_length),
                         .negated = name_length == length && !strncmp(text, "no-", 3),
                         .is_taken = is_taken};
        clause.value = name_length < length ? clause.text + name_length + 1 : NULL;
        clause.name += clause.negated ? 3 : 0;
        vec_push(parser->arena, &parser->clauses, clause);
        text += length;
    } while (*text++);
}

static bool read_value(const Parameter *parameter, const Clause *clause, double *value)
{
    const char *text = clause->value;
    if (parameter->kind == PARAMETER_SWITCH) {
        *value = text ? !strcmp(text, "on") : !clause->negated;
        return !text || !strcmp(text, "on") || !strcmp(text, "off");
    }
    if (parameter->kind == PARAMETER_STAGE) {
        text = clause->negated ? "none" : text;
        for (uint32_t c = 0; text && parameter->choices[c]; c++) {
            *value = c;
            if (!strcmp(parameter->choices[c]->name, text))
                return true;
        }
        return false;
    }
    if (!text)
        return false;
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && !*end && *value >= parameter->least && *value <= parameter->most &&
           (parameter->kind == PARAMETER_NUMBER || *value == floor(*value));
}

/* Of several clauses for one parameter, the last counts. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as stages nest
static bool set_parameters(NameParser *parser, const Parameter *const *parameters)
{
    Configuration *configuration = parser->configuration;
    for (; parameters && *parameters; parameters++) {
        const Parameter *parameter = *parameters;
        Setting setting = {parameter, parameter->initial};
        if (parameter_is_in_force(configuration, parameter))
            continue;
        for (uint32_t c = 0; c < parser->clauses.count; c++) {
            Clause *clause = &parser->clauses.items[c];
            if (strcmp(clause->name, parameter->name) != 0)
                continue;
            clause->is_taken = true;
            if (!read_value(parameter, clause, &setting.value))
                return diagnose(parser->diagnostic, (SourcePlace){0}, "'%s' in '%s': %s= takes %s",
                                clause->text, parser->name, parameter->name,
                                parameter_range_text(parameter, parser->arena));
        }
        vec_push(parser->arena, &configuration->all, setting);
        if (setting.value != parameter->initial)
            vec_push(parser->arena, &configuration->changed, setting);
        if (parameter->kind == PARAMETER_STAGE &&
            !set_parameters(parser, parameter_stage(configuration, parameter)->parameters))
            return false;
    }
    return true;
}

/* The choice of a stage that would bring the named parameter into force, or NULL. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as stages nest
static const char *choice_with(const Parameter *const *parameters, const char *name,
                               const char *choice, Arena *arena)
{
    const char *found = NULL;
    for (; !found && parameters && *parameters; parameters++) {
        const Parameter *parameter = *parameters;
        if (!strcmp(parameter->name, name))
            return choice;
        for (const Stage *const *stage = parameter->choices; !found && stage && *stage; stage++)
            found =
                choice_with((*stage)->parameters, name,
                            arena_printf(arena, "%s=%s", parameter->name, (*stage)->name), arena);
    }
    return found;
}

static bool refuse(NameParser *parser, const Parameter *const *parameters, const Clause *clause)
{
    const char *choice = choice_with(parameters, clause->name, NULL, parser->arena);
    if (choice)
        return diagnose(parser->diagnostic, (SourcePlace){0},
                        "'%s' would change nothing in '%s': it belongs to %s", clause->text,
                        parser->name, choice);
    const char *known = "";
    for (uint32_t s = 0; s < parser->configuration->all.count; s++) {
        const Parameter *parameter = parser->configuration->all.items[s].parameter;
        known = arena_printf(parser->arena,
                             parameter->kind == PARAMETER_SWITCH ? "%s%sno-%s" : "%s%s%s=", known,
                             s ? ", " : "", parameter->name);
    }
    return diagnose(parser->diagnostic, (SourcePlace){0},
                    "unknown switch or parameter '%s' in '%s' (%.*s takes %s)", clause->text,
                    parser->name, (int)strcspn(parser->name, ":"), parser->name,
                    *known ? known : "none");
}

bool configuration_parse(const Parameter *const *parameters, const char *recipe, const char *name,
                         Arena *arena, Configuration *configuration, Diagnostic *diagnostic)
{
    *configuration = (Configuration){0};
    NameParser parser = {
        .name = name, .configuration = configuration, .arena = arena, .diagnostic = diagnostic};
    if (recipe)
        add_clauses(&parser, recipe, true);
    if (strchr(name, ':'))
        add_clauses(&parser, strchr(name, ':') + 1, false);
    if (!set_parameters(&parser, parameters))
        return false;
    for (uint32_t c = 0; c < parser.clauses.count; c++)
        if (!parser.clauses.items[c].is_taken)
            return refuse(&parser, parameters, &parser.clauses.items[c]);
    return true;
}
