#include "alloc/ilp/offer.h"

#include "alloc/forms/settle.h"
#include "alloc/ilp/round/round.h"
#include "alloc/ilp/round/schedule.h"
#include "constraints/checker.h"

#include <math.h>

enum {
    MOST_LESSONS = 3
};

static const double CROWDING_LOSS = 0.01; /* that is worth avoiding */
static const double ROUNDING_SHARE = 0.1; /* of the time left, for one solution */

double worth_rounding(const Subproblem *subproblem, bool tidies)
{
    double cost = subproblem->search->cost;
    if (isinf(cost))
        return cost;
    return (tidies ? cost + bound_tolerance(cost) : just_below(cost)) - subproblem->elsewhere;
}

/* `*least` falls to its cost. */
static bool offer(const Subproblem *subproblem, Allocation *allocation, bool tidies, double *least)
{
    IlpSearch *search = subproblem->search;
    if (subproblem->scope.instance->choices.any)
        forms_settle(search->function, search->prices, allocation, &search->scratch,
                     &search->checking);
    double cost =
        cost_of_allocation(search->function, allocation, search->weights, &search->checking).cost;
    *least = fmin(*least, cost);
    bool tidier =
        search->best && cost <= search->cost && allocation->edits.count < search->best->edits.count;
    if (cost >= search->cost - 1e-9 * cost && !(tidier && tidies))
        return false;
    Violations violations =
        check_allocation(search->function, allocation, &search->scratch, &search->checking);
    if (violations.count)
        search_log(search, subproblem->purpose, "dropped a wrong allocation: %s",
                   violations.items[0].message);
    return !violations.count && search_record(search, allocation, cost);
}

/* The plan learns from each attempt that fails. */
static bool trace_with_room(const IlpSearch *search, Rounding *rounding, RoundingPlan *plan,
                            Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    for (uint32_t lessons = 0;; lessons++) {
        bool traced = rounding_trace(rounding, plan, arena);
        if (lessons == MOST_LESSONS || search_is_over(search) ||
            (traced && !rounding_evict(rounding)))
            return traced;
        arena_rewind(arena, mark);
    }
}

bool offer_solution(Subproblem *subproblem, const double *solution, uint32_t tries, double deadline,
                    bool tidies)
{
    IlpSearch *search = subproblem->search;
    Arena *arena = &search->scratch;
    double promised = program_objective(&subproblem->model.program, solution);
    double patience = search->clock() + ROUNDING_SHARE * (deadline - search->clock());
    if (promised >= worth_rounding(subproblem, tidies))
        return false;
    ArenaMark start = arena_mark(arena);
    RoundingPlan plan = plan_build(&subproblem->model, solution, ++search->seed, arena);
    schedule_repeats(&plan, arena);
    ArenaMark mark = arena_mark(arena);
    uint32_t traced = 0;
    uint32_t coloured = 0;
    uint32_t tried = 0;
    double least = INFINITY;
    bool found = false;
    for (; tried < tries && promised < worth_rounding(subproblem, tidies) &&
           search->clock() < (tried ? patience : search->deadline);
         tried++) {
        Rounding rounding;
        Allocation allocation;
        plan_take_forms(&plan, (tried + search->seed) % 3 ? search->best : NULL, arena);
        const LaneId *bases = trace_with_room(search, &rounding, &plan, arena) && ++traced
                                  ? rounding_colour(&rounding)
                                  : NULL;
        if (bases && ++coloured && rounding_emit(&rounding, bases, &allocation))
            found |= offer(subproblem, &allocation, tidies, &least);
        arena_rewind(arena, mark);
    }
    for (uint32_t arc = 0; arc < subproblem->network.arcs.count; arc++)
        if (plan.is_crowded[arc] && least - subproblem->elsewhere > promised * (1 + CROWDING_LOSS))
            vec_push(subproblem->scope.arena, &subproblem->crowded_arcs, arc);
    search_log(search, subproblem->purpose,
               "a solution of %.6g rounds to %.6g: %u tries, %u traced, %u coloured", promised,
               least - subproblem->elsewhere, tried, traced, coloured);
    arena_rewind(arena, start);
    return found;
}
