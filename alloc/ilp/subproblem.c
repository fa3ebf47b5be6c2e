#include "alloc/ilp/subproblem.h"

#include "alloc/ilp/cuts/conflicts.h"
#include "alloc/ilp/cuts/cuts.h"
#include "alloc/ilp/model/build.h"
#include "alloc/ilp/round/round.h"
#include "alloc/ilp/solver/solver.h"
#include "constraints/checker.h"

#include <math.h>
#include <stdarg.h>

enum {
    MOST_ROWS = 200000, /* which take some hundreds of megabytes */
    MOST_EXPORTED_ROWS = 500000,
    QUICK_TRIES = 3,
    PATIENT_TRIES = 12
};

static const double ROUNDING_SHARE = 0.15; /* of the time left, for one solution */
static const double HOPEFUL_ROWS = 20000;  /* GLPK may solve so many in one second */

typedef struct {
    IlpSearch *search;
    Subproblem *subproblem;
    LanePools pools;
    Network network;
    Model model;
    LinearSolver solver;
    bool found;         /* the best allocation comes from this run */
    bool tidies;        /* it is as good as it gets, and only fewer edits are sought */
    double start, rows; /* when it started, and how many were planned */
    double elsewhere;   /* the part of the best cost that the model does not see */
} SubproblemRun;

__attribute__((format(printf, 2, 3))) static void note(const SubproblemRun *run, const char *format,
                                                       ...)
{
    const IlpSearch *search = run->search;
    if (!search->settings->logs)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%6.2f s left, cost %.6g, bound %.6g: %s: ", search->deadline - search->clock(),
            search->cost, search->progress->bound, run->subproblem->purpose);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

static SolveLimits limits_of(const SubproblemRun *run)
{
    const IlpSearch *search = run->search;
    double enough = isinf(search->cost)
                        ? INFINITY
                        : search->cost - run->elsewhere - bound_tolerance(search->cost);
    if (run->tidies)
        enough += 2 * bound_tolerance(search->cost);
    return (SolveLimits){search->clock, run->subproblem->deadline, enough};
}

static bool is_settled(const SubproblemRun *run)
{
    return run->solver.bound >= limits_of(run).enough || search_is_over(run->search);
}

static void offer(SubproblemRun *run, const Allocation *allocation)
{
    IlpSearch *search = run->search;
    double cost =
        cost_of_allocation(search->function, allocation, search->weights, &search->checking).cost;
    bool tidier =
        search->best && cost <= search->cost && allocation->edits.count < search->best->edits.count;
    if (cost >= search->cost - 1e-9 * cost && !(tidier && run->tidies))
        return;
    Violations violations =
        check_allocation(search->function, allocation, &search->scratch, &search->checking);
    if (violations.count) {
        note(run, "dropped a wrong allocation: %s", violations.items[0].message);
    } else if (progress_record(search->progress, search->function, allocation, cost)) {
        run->found = true;
        search->cost = cost;
        search->best = &search->progress->best->allocation;
        note(run, "found a better allocation");
    }
}

static double objective_of(const SubproblemRun *run)
{
    const LinearProgram *program = &run->model.program;
    double sum = 0;
    for (uint32_t c = 0; c < program->variables.count; c++)
        sum += program->variables.items[c].cost * run->solver.solution[c];
    return sum;
}

static void round_solution(SubproblemRun *run, uint32_t tries)
{
    IlpSearch *search = run->search;
    Arena *arena = &search->scratch;
    double promised = objective_of(run);
    double patience =
        search->clock() + ROUNDING_SHARE * (run->subproblem->deadline - search->clock());
    ArenaMark start = arena_mark(arena);
    RoundingPlan plan = plan_build(&run->model, run->solver.solution, ++search->seed, arena);
    ArenaMark mark = arena_mark(arena);
    uint32_t traced = 0;
    uint32_t coloured = 0;
    uint32_t tried = 0;
    for (; tried < tries && !run->subproblem->only_bounds && promised < limits_of(run).enough &&
           search->clock() < (tried ? patience : search->deadline);
         tried++) {
        Rounding rounding;
        Allocation allocation;
        const LaneId *bases =
            rounding_trace(&rounding, &plan, arena) && ++traced ? rounding_colour(&rounding) : NULL;
        if (bases && ++coloured && rounding_emit(&rounding, bases, &allocation))
            offer(run, &allocation);
        arena_rewind(arena, mark);
    }
    note(run, "a solution of %.6g: %u tries, %u traced, %u coloured", promised, tried, traced,
         coloured);
    arena_rewind(arena, start);
}

/* False if the subproblem has nothing more to gain. */
static bool take_result(SubproblemRun *run, Solved solved)
{
    Subproblem *subproblem = run->subproblem;
    subproblem->bound = run->solver.bound;
    if (subproblem->proves && solved == SOLVED_INFEASIBLE && !run->search->best)
        run->search->progress->infeasible = true;
    if (subproblem->proves)
        search_raise_bound(run->search, subproblem->bound);
    if (solved == SOLVED_INFEASIBLE)
        note(run, "no solution");
    subproblem->finished = solved == SOLVED_INFEASIBLE || solved == SOLVED_CUT_OFF;
    return solved == SOLVED_OPTIMAL;
}

static uint32_t add_cuts(SubproblemRun *run)
{
    return cuts_add(&run->model, run->solver.solution, &run->search->scratch);
}

/* False unless the relaxation is solved, and breaks no cut. */
static bool relax_with_cuts(SubproblemRun *run)
{
    uint32_t rounds = 1;
    uint32_t rows = run->model.program.rows.count;
    bool solved;
    while ((solved = take_result(run, solver_relax(&run->solver, limits_of(run)))) && add_cuts(run))
        rounds++;
    note(run, "relaxed to %.6g in %d pivots, %u rounds, %u cuts", run->solver.bound,
         solver_pivots(&run->solver), rounds, run->model.program.rows.count - rows);
    return solved;
}

/* Finds a whole solution that breaks no cut, quickly rather than surely. */
static bool find_whole_solution(SubproblemRun *run)
{
    do {
        if (!relax_with_cuts(run) || !solver_dive(&run->solver, limits_of(run)))
            return false;
    } while (add_cuts(run));
    return true;
}

/* Many solutions cost the same, and some of them can be given lanes where others cannot. */
static void perturb(SubproblemRun *run, uint32_t times, uint32_t tries)
{
    Random random = {++run->search->seed};
    for (uint32_t n = 0; n < times && (run->tidies || !is_settled(run)) &&
                         run->search->clock() < run->subproblem->deadline;
         n++) {
        solver_perturb(&run->solver, &random);
        if (find_whole_solution(run))
            round_solution(run, tries);
    }
}

static void solve(SubproblemRun *run)
{
    LinearSolver *solver = &run->solver;
    for (bool dived = run->subproblem->only_bounds; relax_with_cuts(run) && !is_settled(run);) {
        if (!run->subproblem->relaxed)
            run->subproblem->rows_in_a_second = run->rows / sqrt(run->search->clock() - run->start);
        run->subproblem->relaxed = true;
        if (run->subproblem->only_relaxes)
            break;
        if (!solver->is_integral && !dived) {
            dived = true;
            if (solver_dive(solver, limits_of(run)))
                round_solution(run, QUICK_TRIES);
            continue;
        }
        if (!solver->is_integral) {
            bool solved = take_result(run, solver_branch(solver, limits_of(run)));
            note(run, "branched to %.6g", solver->bound);
            if (solver->has_solution)
                round_solution(run, QUICK_TRIES);
            if (!solved)
                break;
            if (!is_settled(run) && add_cuts(run))
                continue;
        }
        round_solution(run, PATIENT_TRIES);
        perturb(run, run->subproblem->perturbations, PATIENT_TRIES);
        run->subproblem->finished = true;
        break;
    }
    bool finished = run->subproblem->finished || is_settled(run);
    /* A repeat that an erased original pays for may well be pointless. */
    run->tidies =
        run->found && run->search->best->remat_registers.count && !run->subproblem->scope.outside;
    if (run->tidies)
        perturb(run, 1, QUICK_TRIES);
    run->subproblem->finished = finished;
}

/* The simplex takes time by the square of the rows. */
uint32_t subproblem_rows_in_time(const IlpSearch *search, double rows_in_a_second)
{
    return (uint32_t)fmin(rows_in_a_second * sqrt(fmax(search->deadline - search->clock(), 0)),
                          MOST_ROWS);
}

Subproblem subproblem_of_whole(IlpSearch *search, const char *purpose, double share_of_time)
{
    double now = search->clock();
    return (Subproblem){
        .scope = {.instance = &search->instance,
                  .prices = search->prices,
                  .arena = &search->of_subproblem,
                  .end_step = search->instance.liveness->step_count,
                  .costly = search->instance.costly,
                  .callee_saved_share = 1},
        .purpose = purpose,
        .deadline = now + share_of_time * (search->deadline - now),
        .ceiling = search->cost,
        .most_rows = subproblem_rows_in_time(search, HOPEFUL_ROWS),
        .starts_generously = search_saves_registers(search),
        .proves = true,
    };
}

void subproblem_run(IlpSearch *search, Subproblem *subproblem)
{
    SubproblemRun run = {.search = search,
                         .subproblem = subproblem,
                         .start = search->clock(),
                         .elsewhere = isinf(search->cost) ? 0 : search->cost - subproblem->ceiling};
    const char *path = subproblem->proves && !subproblem->scope.coarse ? search->model_path : NULL;
    arena_reset(subproblem->scope.arena);
    run.pools = pools_build(&subproblem->scope);
    /* Nodes of values that are not modelled have no rows. */
    uint32_t most_nodes =
        path ? MOST_EXPORTED_ROWS : subproblem->most_rows * (subproblem->scope.most_steps ? 10 : 2);
    uint64_t rows = network_build_for_conflicts(&run.network, &run.pools, most_nodes)
                        ? model_plan(&run.model, &run.network)
                        : UINT64_MAX;
    subproblem->too_large = rows > subproblem->most_rows;
    run.rows = (double)rows;
    if (subproblem->too_large && !(path && rows <= MOST_EXPORTED_ROWS)) {
        note(&run, "steps %u to %u: too large", subproblem->scope.first_step,
             subproblem->scope.end_step);
        return;
    }
    model_build(&run.model, subproblem->ceiling + bound_tolerance(subproblem->ceiling), path);
    const LinearProgram *program = &run.model.program;
    note(&run, "steps %u to %u: %u nodes, %u columns, %u rows", subproblem->scope.first_step,
         subproblem->scope.end_step, run.network.nodes.count, program->variables.count,
         program->rows.count);
    if (!subproblem->too_large) {
        run.solver = solver_open(program);
        if (subproblem->starts_generously)
            solver_start_generously(&run.solver, limits_of(&run));
        solve(&run);
        solver_close(&run.solver);
    }
    if (path && subproblem->bound >= search->exported_bound) {
        search->progress->exported =
            solver_export(program, "allocation", search->settings->format, path);
        search->exported_bound = subproblem->bound;
    }
}
