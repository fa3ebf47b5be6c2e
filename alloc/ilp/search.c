#include "alloc/ilp/search.h"

#include <math.h>
#include <stdarg.h>

#define ARENAS_OF(search)                                                                          \
    {&(search)->lasting,       &(search)->of_pooled,         &(search)->of_best,                   \
     &(search)->of_subproblem, &(search)->of_restriction,    &(search)->scratch,                   \
     &(search)->checking,      &(search)->of_restricted_tree}

void search_set_exhausted(IlpSearch *search, jmp_buf *exhausted)
{
    Arena *arenas[] = ARENAS_OF(search);
    for (size_t a = 0; a < sizeof arenas / sizeof(Arena *); a++)
        arenas[a]->on_exhausted = exhausted;
}

void search_free(IlpSearch *search)
{
    Arena *arenas[] = ARENAS_OF(search);
    for (size_t a = 0; a < sizeof arenas / sizeof(Arena *); a++)
        arena_free(arenas[a]);
}

const Instance *search_instance(IlpSearch *search, LaneGrouping grouping, RepeatInputs inputs)
{
    if (!search->instances[grouping][inputs]) {
        Instance *instance = arena_array(&search->lasting, Instance, 1);
        *instance =
            instance_build(search->function, search->prices, grouping, inputs, &search->lasting);
        search->instances[grouping][inputs] = instance;
    }
    return search->instances[grouping][inputs];
}

bool search_is_over(const IlpSearch *search)
{
    const Incumbent *best = search->progress->best;
    double cost = best ? best->cost : search->cost;
    return search->progress->infeasible || search->clock() >= search->deadline ||
           (isfinite(cost) && search->progress->bound >= cost - bound_tolerance(cost));
}

double search_deadline(const IlpSearch *search, double share)
{
    double now = search->clock();
    return now + share * (search->deadline - now);
}

bool search_saves_registers(IlpSearch *search)
{
    return search->best &&
           cost_of_allocation(search->function, search->best, search->weights, &search->checking)
               .callee_saved;
}

static void take_best(IlpSearch *search)
{
    arena_reset(&search->of_best);
    Allocation *best = arena_array(&search->of_best, Allocation, 1);
    search->cost = progress_copy_best(search->progress, search->function, best, &search->of_best);
    search->best = best;
}

bool search_record(IlpSearch *search, const Allocation *allocation, double cost)
{
    if (!progress_record(search->progress, search->function, allocation, cost))
        return false;
    take_best(search);
    return true;
}

void search_catch_up(IlpSearch *search)
{
    const Incumbent *best = search->progress->best;
    if (best && best->cost < search->cost)
        take_best(search);
}

void search_log(const IlpSearch *search, const char *purpose, const char *format, ...)
{
    if (!search->settings->logs)
        return;
    char event[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(event, sizeof event, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%6.2f s left, cost %.6g, bound %.6g: %s: %s\n",
            search->deadline - search->clock(), search->cost, search->progress->bound, purpose,
            event);
}
