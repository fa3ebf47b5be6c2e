#include "alloc/ilp/subproblem.h"

#include "alloc/ilp/cuts/conflicts.h"
#include "alloc/ilp/model/build.h"
#include "alloc/ilp/model/network_build.h"
#include "alloc/ilp/solver/simplex.h"

#include <math.h>

enum {
    MOST_SIMPLEX_ROWS = 4000,
    FEWEST_STEPS_TO_PLAN_TWICE = 1000,
    MOST_ROWS = 500000, /* which take nearly a gigabyte */
};

/* The ascent gets close to the optimum of so many rows, as they are planned, in one second. */
static const double ROWS_IN_A_SECOND = 30000;

Subproblem subproblem_of_whole(IlpSearch *search, const Instance *instance, const char *purpose,
                               double share_of_time)
{
    double seconds = fmax(share_of_time * (search->deadline - search->clock()), 0);
    return (Subproblem){
        .search = search,
        .scope = {.instance = instance,
                  .prices = search->prices,
                  .arena = &search->of_subproblem,
                  .end_step = instance->liveness->step_count,
                  .costly = instance->costly,
                  .callee_saved_share = 1},
        .purpose = purpose,
        .ceiling = search->cost,
        .most_rows = (uint32_t)fmin(MOST_SIMPLEX_ROWS + ROWS_IN_A_SECOND * seconds, MOST_ROWS),
        .proves = true,
    };
}

static const char *export_path(const Subproblem *subproblem)
{
    return subproblem->proves && !subproblem->scope.coarse && subproblem->scope.least_frequency == 0
               ? subproblem->search->model_path
               : NULL;
}

/* On a large network the search for conflicts takes seconds, and what it finds only adds rows. */
static bool may_fit(Subproblem *subproblem, uint32_t most_nodes)
{
    const Scope *scope = &subproblem->scope;
    if (scope->coarse || scope->end_step - scope->first_step < FEWEST_STEPS_TO_PLAN_TWICE)
        return true;
    ArenaMark mark = arena_mark(scope->arena);
    const bool *none = arena_zeros(scope->arena, bool, scope->instance->liveness->value_count);
    Model model;
    bool fits = network_build(&subproblem->network, &subproblem->pools, none, most_nodes) &&
                model_plan(&model, &subproblem->network) <= most_nodes;
    arena_rewind(scope->arena, mark);
    return fits;
}

void subproblem_open(Subproblem *subproblem)
{
    IlpSearch *search = subproblem->search;
    const Scope *scope = &subproblem->scope;
    bool exports = export_path(subproblem);
    subproblem->least_solution = INFINITY;
    subproblem->elsewhere = isinf(search->cost) ? 0 : search->cost - subproblem->ceiling;
    subproblem->model = (Model){0};
    subproblem->spares[0] = (LinearSolver){0};
    subproblem->sharpening_strength = 1;
    subproblem->tree = NULL;
    subproblem->crowded_arcs = (IndexVec){0};
    subproblem->of_tree = (Arena){.on_exhausted = search->lasting.on_exhausted};
    arena_reset(scope->arena);
    subproblem->pools = pools_build(scope);
    /* Nodes of values that are not modelled have no rows. */
    uint32_t most_nodes =
        exports ? MOST_ROWS : subproblem->most_rows * (scope->most_steps ? 10 : 1);
    uint64_t rows =
        may_fit(subproblem, most_nodes) &&
                network_build_for_conflicts(&subproblem->network, &subproblem->pools, most_nodes)
            ? model_plan(&subproblem->model, &subproblem->network)
            : UINT64_MAX;
    subproblem->too_large = rows > subproblem->most_rows;
    if (subproblem->too_large && !(exports && rows <= MOST_ROWS)) {
        search_log(search, subproblem->purpose, "steps %u to %u: too large", scope->first_step,
                   scope->end_step);
        return;
    }
    model_build(&subproblem->model, subproblem->ceiling + bound_tolerance(subproblem->ceiling),
                exports);
    const LinearProgram *program = &subproblem->model.program;
    search_log(search, subproblem->purpose, "steps %u to %u: %u nodes, %u columns, %u rows",
               scope->first_step, scope->end_step, subproblem->network.nodes.count,
               program->variables.count, program->rows.count);
    /* Only the simplex can tell that there is no solution. */
    if (!subproblem->too_large)
        subproblem->solver = solver_open(
            program,
            program->rows.count > MOST_SIMPLEX_ROWS && search->best ? BY_ASCENT : BY_SIMPLEX);
}

void subproblem_close(Subproblem *subproblem)
{
    IlpSearch *search = subproblem->search;
    if (!subproblem->too_large)
        solver_close(&subproblem->solver);
    arena_free(&subproblem->of_tree);
    if (!subproblem->model.program.named || !export_path(subproblem) ||
        subproblem->bound < search->exported_bound)
        return;
    search->progress->exported = simplex_export(&subproblem->model.program, "allocation",
                                                search->settings->format, export_path(subproblem));
    search->exported_bound = subproblem->bound;
}
