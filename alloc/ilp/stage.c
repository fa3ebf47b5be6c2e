#include "alloc/ilp/search.h"

#include "alloc/ilp/weave.h"
#include "constraints/checker.h"

#include <math.h>
#include <stdarg.h>

enum {
    MOST_EXPORTED_ROWS = 500000,

    QUICK_WEAVES = 3,
    PATIENT_WEAVES = 12
};

static const double WEAVING_SHARE = 0.15; /* of the time left, for one solution */

typedef struct {
    Search *search;
    Stage *stage;
    Pools pools;
    Routes routes;
    Model model;
    Solver solver;
    bool found;       /* the best allocation comes from this attempt */
    bool tidies;      /* it is as good as it gets, and only fewer edits are sought */
    double elsewhere; /* the part of the best cost that the model does not see */
} Attempt;

__attribute__((format(printf, 2, 3))) static void note(const Attempt *attempt, const char *format,
                                                       ...)
{
    const Search *search = attempt->search;
    if (!search->settings->logs)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%6.2f s left, cost %.6g, bound %.6g: %s: ", search->deadline - search->clock(),
            search->cost, search->ledger->bound, attempt->stage->purpose);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

static SolveLimits limits_of(const Attempt *attempt)
{
    const Search *search = attempt->search;
    double enough = isinf(search->cost)
                        ? INFINITY
                        : search->cost - attempt->elsewhere - bound_tolerance(search->cost);
    if (attempt->tidies)
        enough += 2 * bound_tolerance(search->cost);
    return (SolveLimits){search->clock, attempt->stage->deadline, enough};
}

static bool is_settled(const Attempt *attempt)
{
    return attempt->solver.bound >= limits_of(attempt).enough || search_is_over(attempt->search);
}

static void offer(Attempt *attempt, const Allocation *allocation)
{
    Search *search = attempt->search;
    double cost = cost_of_allocation(search->function, allocation, search->weights).cost;
    bool tidier =
        search->best && cost <= search->cost && allocation->edits.count < search->best->edits.count;
    if (cost >= search->cost - 1e-9 * cost && !(tidier && attempt->tidies))
        return;
    Violations violations =
        check_allocation(search->function, allocation, &search->scratch, &search->checking);
    if (violations.count) {
        note(attempt, "dropped a wrong allocation: %s", violations.items[0].message);
    } else if (ledger_record(search->ledger, search->function, allocation, cost)) {
        attempt->found = true;
        search->cost = cost;
        search->best = &search->ledger->best->allocation;
        note(attempt, "found a better allocation");
    }
}

static double objective_of(const Attempt *attempt)
{
    const Program *program = &attempt->model.program;
    double sum = 0;
    for (uint32_t c = 0; c < program->variables.count; c++)
        sum += program->variables.items[c].cost * attempt->solver.solution[c];
    return sum;
}

static void weave_solution(Attempt *attempt, uint32_t tries)
{
    Search *search = attempt->search;
    Arena *arena = &search->scratch;
    double promised = objective_of(attempt);
    double patience =
        search->clock() + WEAVING_SHARE * (attempt->stage->deadline - search->clock());
    ArenaMark start = arena_mark(arena);
    Guide guide = guide_build(&attempt->model, attempt->solver.solution, ++search->seed, arena);
    ArenaMark mark = arena_mark(arena);
    uint32_t woven = 0;
    uint32_t coloured = 0;
    uint32_t tried = 0;
    for (; tried < tries && !attempt->stage->only_bounds && promised < limits_of(attempt).enough &&
           search->clock() < (tried ? patience : search->deadline);
         tried++) {
        Weave weave;
        Allocation allocation;
        const LaneId *bases =
            weave_build(&weave, &guide, arena) && ++woven ? weave_colour(&weave) : NULL;
        if (bases && ++coloured && weave_emit(&weave, bases, &allocation))
            offer(attempt, &allocation);
        arena_rewind(arena, mark);
    }
    note(attempt, "a solution of %.6g: %u tries, %u traced, %u coloured", promised, tried, woven,
         coloured);
    arena_rewind(arena, start);
}

/* False if the stage has nothing more to gain. */
static bool take_result(Attempt *attempt, Solved solved)
{
    Stage *stage = attempt->stage;
    stage->bound = attempt->solver.bound;
    if (stage->proves && solved == SOLVED_INFEASIBLE && !attempt->search->best)
        attempt->search->ledger->infeasible = true;
    if (stage->proves)
        search_raise_bound(attempt->search, stage->bound);
    if (solved == SOLVED_INFEASIBLE)
        note(attempt, "no solution");
    stage->finished = solved == SOLVED_INFEASIBLE || solved == SOLVED_CUT_OFF;
    return solved == SOLVED_OPTIMAL;
}

static uint32_t add_cuts(Attempt *attempt)
{
    return model_add_cuts(&attempt->model, attempt->solver.solution, &attempt->search->scratch);
}

/* False unless the relaxation is solved, and breaks no cut. */
static bool relax_with_cuts(Attempt *attempt)
{
    uint32_t rounds = 1;
    uint32_t rows = attempt->model.program.rows.count;
    bool solved;
    while ((solved = take_result(attempt, solver_relax(&attempt->solver, limits_of(attempt)))) &&
           add_cuts(attempt))
        rounds++;
    note(attempt, "relaxed to %.6g in %d pivots, %u rounds, %u cuts", attempt->solver.bound,
         solver_pivots(&attempt->solver), rounds, attempt->model.program.rows.count - rows);
    return solved;
}

/* Finds a whole solution that breaks no cut, quickly rather than surely. */
static bool find_whole_solution(Attempt *attempt)
{
    do {
        if (!relax_with_cuts(attempt) || !solver_dive(&attempt->solver, limits_of(attempt)))
            return false;
    } while (add_cuts(attempt));
    return true;
}

/* Many solutions cost the same, and some of them can be given lanes where others cannot. */
static void shake(Attempt *attempt, uint32_t times, uint32_t weaves)
{
    Random random = {++attempt->search->seed};
    for (uint32_t n = 0; n < times && (attempt->tidies || !is_settled(attempt)) &&
                         attempt->search->clock() < attempt->stage->deadline;
         n++) {
        solver_shake(&attempt->solver, &random);
        if (find_whole_solution(attempt))
            weave_solution(attempt, weaves);
    }
}

static void solve(Attempt *attempt)
{
    Solver *solver = &attempt->solver;
    for (bool dived = attempt->stage->only_bounds;
         relax_with_cuts(attempt) && !is_settled(attempt);) {
        attempt->stage->relaxed = true;
        if (attempt->stage->only_relaxes)
            break;
        if (!solver->is_integral && !dived) {
            dived = true;
            if (solver_dive(solver, limits_of(attempt)))
                weave_solution(attempt, QUICK_WEAVES);
            continue;
        }
        if (!solver->is_integral) {
            bool solved = take_result(attempt, solver_branch(solver, limits_of(attempt)));
            note(attempt, "branched to %.6g", solver->bound);
            if (solver->has_solution)
                weave_solution(attempt, QUICK_WEAVES);
            if (!solved)
                break;
            if (!is_settled(attempt) && add_cuts(attempt))
                continue;
        }
        weave_solution(attempt, PATIENT_WEAVES);
        shake(attempt, attempt->stage->shakes, PATIENT_WEAVES);
        attempt->stage->finished = true;
        break;
    }
    bool finished = attempt->stage->finished || is_settled(attempt);
    /* A repeat that an erased original pays for may well be pointless. */
    attempt->tidies = attempt->found && attempt->search->best->remat_registers.count &&
                      !attempt->stage->scope.outside;
    if (attempt->tidies)
        shake(attempt, 1, QUICK_WEAVES);
    attempt->stage->finished = finished;
}

void stage_run(Search *search, Stage *stage)
{
    Attempt attempt = {.search = search,
                       .stage = stage,
                       .elsewhere = isinf(search->cost) ? 0 : search->cost - stage->ceiling};
    const char *path = stage->proves && !stage->scope.coarse ? search->model_path : NULL;
    arena_reset(stage->scope.arena);
    attempt.pools = pools_build(&stage->scope);
    /* Stations of values that are not modelled have no rows. */
    uint32_t most_stations =
        path ? MOST_EXPORTED_ROWS : stage->most_rows * (stage->scope.most_strained ? 10 : 2);
    uint64_t rows = routes_build_for_conflicts(&attempt.routes, &attempt.pools, most_stations)
                        ? model_plan(&attempt.model, &attempt.routes)
                        : UINT64_MAX;
    stage->too_large = rows > stage->most_rows;
    if (stage->too_large && !(path && rows <= MOST_EXPORTED_ROWS)) {
        note(&attempt, "steps %u to %u: too large", stage->scope.first_step, stage->scope.end_step);
        return;
    }
    model_build(&attempt.model, stage->ceiling + bound_tolerance(stage->ceiling), path);
    const Program *program = &attempt.model.program;
    note(&attempt, "steps %u to %u: %u stations, %u columns, %u rows", stage->scope.first_step,
         stage->scope.end_step, attempt.routes.stations.count, program->variables.count,
         program->rows.count);
    if (!stage->too_large) {
        attempt.solver = solver_open(program);
        solve(&attempt);
        solver_close(&attempt.solver);
    }
    if (path && stage->bound >= search->exported_bound) {
        search->ledger->exported =
            solver_export(program, "allocation", search->settings->format, path);
        search->exported_bound = stage->bound;
    }
}
