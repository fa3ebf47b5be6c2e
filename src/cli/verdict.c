#include "cli/verdict.h"

#include "report/demangle.h"
#include "support/escape.h"

const char *verdict_subject(const Function *function, Arena *arena)
{
    const char *name = demangled(function->name, arena);
    return function->phase ? arena_printf(arena, "%s, phase %s", name, function->phase) : name;
}

ExitStatus verdict_print_faults(FILE *out, const char *path, const Function *function,
                                const json_t *row, Arena *arena)
{
    if (!result_failed(row))
        return EXIT_FINE;
    const char *subject = verdict_subject(function, arena);
    const json_t *violations = json_object_get(row, "violations"), *violation;
    size_t v;
    json_array_foreach (violations, v, violation) {
        double line = result_number(violation, "line");
        print_line(out, "%s%s: %s: %s at %s: %s", path,
                   line > 0 ? arena_printf(arena, ":%.0f", line) : "", subject,
                   result_text(violation, "kind"), result_text(violation, "place"),
                   result_text(violation, "message"));
    }
    if (!json_array_size(violations))
        print_line(out, "%s: %s: %s: %s", path, subject, result_text(row, "status"),
                   result_text(row, "message"));
    return EXIT_FAULT;
}

static const char *counted(const json_t *row, const char *plural, const char *singular,
                           Arena *arena)
{
    double count = result_number(row, plural);
    return arena_printf(arena, "%.0f %s", count, count == 1 ? singular : plural);
}

const char *verdict_figures(const json_t *row, Arena *arena)
{
    const char *bound = "";
    if (json_is_true(json_object_get(row, "optimal")))
        bound = " (optimal)";
    else if (json_object_get(row, "lower_bound"))
        bound = arena_printf(arena, " (not proven optimal; the bound is %g)",
                             result_number(row, "lower_bound"));
    const char *fallback = result_text(row, "fallback");
    return arena_printf(
        arena, "cost %g%s: %s, %s, %s, %s%s%s", result_number(row, "cost"), bound,
        counted(row, "copies", "copy", arena), counted(row, "spills", "spill", arena),
        counted(row, "reloads", "reload", arena), counted(row, "remats", "remat", arena),
        *fallback ? "; the work of " : "", fallback);
}
