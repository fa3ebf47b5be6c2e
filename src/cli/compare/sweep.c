#include "cli/compare/sweep.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Plan *plan;
    const char *name;
    Arena *arena;
    Diagnostic *diagnostic;
} Sweep;

/* Each takes a copy of a contender, which has its new `point`. */
typedef struct {
    bool (*concerns)(const Sweep *sweep, const Contender *contender);
    bool (*vary)(const Sweep *sweep, const char *value, Contender *twin);
    const char *lack; /* why it would concern nobody */
} SweepKind;

static bool is_anyone(const Sweep *sweep, const Contender *contender)
{
    (void)sweep, (void)contender;
    return true;
}

static bool is_ours(const Sweep *sweep, const Contender *contender)
{
    (void)sweep;
    return contender->kind == CONTENDER_OURS;
}

static bool has_parameter(const Sweep *sweep, const Contender *contender)
{
    const Configuration *configuration = &contender->allocator.configuration;
    for (uint32_t s = 0; s < configuration->all.count; s++)
        if (strcmp(configuration->all.items[s].parameter->name, sweep->name) == 0)
            return true;
    return false;
}

static bool vary_registers(const Sweep *sweep, const char *value, Contender *twin)
{
    (void)value;
    WhatIf *what_if = arena_zeros(sweep->arena, WhatIf, 1);
    if (twin->what_if)
        *what_if = *twin->what_if;
    twin->what_if = what_if;
    return what_if_parse(twin->point, sweep->arena, what_if, sweep->diagnostic);
}

static bool vary_weight(const Sweep *sweep, const char *value, Contender *twin)
{
    (void)value;
    twin->is_reweighted = true;
    return weights_parse(twin->point, &twin->options.weights, sweep->diagnostic);
}

static bool vary_time_limit(const Sweep *sweep, const char *value, Contender *twin)
{
    Setup setup = {0};
    bool is_stored =
        option_store(TIME_LIMIT_OPTIONS, value, &setup, sweep->arena, sweep->diagnostic);
    twin->options.time_limit = setup.allocator_options.time_limit;
    return is_stored;
}

static bool vary_parameter(const Sweep *sweep, const char *value, Contender *twin)
{
    (void)value;
    const char *name = arena_printf(sweep->arena, "%s:%s", twin->allocator.name, twin->point);
    return setup_find_allocator(&sweep->plan->setup, name, sweep->arena, &twin->allocator,
                                sweep->diagnostic);
}

static SweepKind kind_of(const Sweep *sweep)
{
    static const char ONLY_OURS[] = "it needs one of ralab's allocators";
    Weights weights = weights_default();
    Diagnostic unknown;
    if (strcmp(sweep->name, "registers") == 0)
        return (SweepKind){is_ours, vary_registers, ONLY_OURS};
    if (strcmp(sweep->name, "time-limit") == 0)
        return (SweepKind){is_ours, vary_time_limit, ONLY_OURS};
    if (weights_parse(arena_printf(sweep->arena, "%s=1", sweep->name), &weights, &unknown))
        return (SweepKind){is_anyone, vary_weight, NULL};
    return (SweepKind){has_parameter, vary_parameter,
                       "it is not registers, time-limit, a weight, or a parameter of these "
                       "allocators, which 'ralab allocators' lists"};
}

static bool read_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && isfinite(*number);
}

/* `item` is a value, or FIRST..LAST, or FIRST..LAST/STEP. Past the most that a run takes, it stops.
 */
static bool add_values(const Sweep *sweep, const char *item, Strings *values)
{
    static const double ROUNDING = 1e-9;
    Arena *arena = sweep->arena;
    const char *dots = strstr(item, "..");
    if (!dots) {
        vec_push(arena, values, item);
        return true;
    }
    const char *slash = strchrnul(dots, '/');
    double first, last, step = 1;
    if (!read_number(arena_string(arena, item, (size_t)(dots - item)), &first) ||
        !read_number(arena_string(arena, dots + 2, (size_t)(slash - dots - 2)), &last) ||
        (*slash && !read_number(slash + 1, &step)) || step <= 0 || last < first)
        return diagnose(sweep->diagnostic, (SourcePlace){0},
                        "--sweep: '%s' is not a rising range, such as 4..16 or 4..16/2", item);
    for (int n = 0; n <= MAX_CONTENDERS && n <= (last - first) / step + ROUNDING; n++)
        vec_push(arena, values, arena_printf(arena, "%.10g", first + n * step));
    return true;
}

static bool enter_series(const Sweep *sweep, SweepKind kind, Contender original, Strings values)
{
    Arena *arena = sweep->arena;
    for (uint32_t v = 0; v < values.count; v++) {
        if (strings_have((Strings){values.items, v, 0}, values.items[v]))
            continue;
        Contender twin = original;
        twin.series = original.name;
        twin.point = arena_printf(arena, "%s=%s", sweep->name, values.items[v]);
        twin.name = arena_printf(arena, "%s at %s", twin.series, twin.point);
        if (!kind.vary(sweep, values.items[v], &twin))
            return false;
        vec_push(arena, &sweep->plan->contenders, twin);
    }
    return true;
}

bool sweep_enter(Plan *plan, const char *text, Arena *arena, Diagnostic *diagnostic)
{
    size_t length = strcspn(text, "=, ");
    Sweep sweep = {plan, arena_string(arena, text, length), arena, diagnostic};
    Strings items = strings_split(text + length, "=, ", arena), values = {0};
    if (text[length] != '=' || !items.count || strpbrk(text + length + 1, "=:"))
        return diagnose(diagnostic, (SourcePlace){0},
                        "--sweep takes one name and its values, as in registers=8,12,16, not '%s'",
                        text);
    for (uint32_t i = 0; i < items.count && values.count <= MAX_CONTENDERS; i++)
        if (!add_values(&sweep, items.items[i], &values))
            return false;
    SweepKind kind = kind_of(&sweep);
    uint32_t count = plan->contenders.count;
    for (uint32_t c = 0; c < count; c++)
        if (kind.concerns(&sweep, &plan->contenders.items[c]) &&
            !enter_series(&sweep, kind, plan->contenders.items[c], values))
            return false;
    return plan->contenders.count > count ||
           diagnose(diagnostic, (SourcePlace){0}, "cannot sweep '%s': %s", sweep.name, kind.lack);
}
