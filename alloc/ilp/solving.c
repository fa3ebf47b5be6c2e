#include "alloc/ilp/solving.h"

#include "alloc/ilp/cuts/cuts.h"
#include "alloc/ilp/offer.h"
#include "alloc/ilp/solver/restriction.h"
#include "alloc/ilp/solver/simplex.h"
#include "alloc/ilp/solver/tree.h"

#include <math.h>

enum {
    MOST_STALLS = 3, /* rounds of cuts that gain nothing */
    MOST_DIVES = 4,
    RESTRICTION_NODES = 30,
    MOST_RESTRICTED_ROWS = 20000,
    QUICK_TRIES = 3,
    PATIENT_TRIES = 12
};

static const double LEAST_PROGRESS = 0.01; /* of the gap, in a round of cuts */
static const double NARROW_GAP = 0.1;
static const double NEARLY_WHOLE = 0.02;
/* Of the time left, for one restriction; and of the time spent, for all of them. */
static const double RESTRICTION_SHARE = 0.4, RESTRICTIONS_SHARE = 0.3;
static const double FIRST_RELAXING_SHARE = 0.75;

/* The model, or a restriction of it, while it is solved. */
typedef struct {
    Subproblem *subproblem;
    IlpSearch *search;
    LinearSolver *solver;
    RestrictedProgram *restriction; /* NULL for the model itself */
    double deadline;
    double start, restricting; /* seconds */
    bool found;                /* the best allocation comes from here */
    bool tidies;               /* it is as good as it gets, and only fewer edits are sought */
} Solving;

#define note(solving, ...)                                                                         \
    search_log((solving)->search, (solving)->subproblem->purpose, __VA_ARGS__)

/* A perturbed program is solved for other solutions of the same cost. */
static SolveLimits limits_of(void *context)
{
    const Solving *solving = context;
    search_catch_up(solving->search);
    double least = solving->subproblem->least_solution;
    double enough = worth_rounding(solving->subproblem, solving->tidies);
    if (!solving->solver->perturbed && isfinite(least))
        enough = fmin(enough, just_below(least));
    return (SolveLimits){solving->search->clock,
                         search_is_over(solving->search) ? 0 : solving->deadline, enough, 0};
}

static bool is_settled(const Solving *solving)
{
    return solving->subproblem->bound >= worth_rounding(solving->subproblem, false) ||
           search_is_over(solving->search);
}

static const double *model_solution(Solving *solving)
{
    return solving->restriction
               ? restriction_expand(solving->restriction, solving->solver->solution)
               : solving->solver->solution;
}

static void take_bound(Solving *solving, double bound)
{
    Subproblem *subproblem = solving->subproblem;
    IlpSearch *search = solving->search;
    if (solving->restriction)
        return;
    if (isinf(bound)) {
        note(solving, "no solution");
        subproblem->finished = true;
        if (subproblem->proves && !search->best)
            search->progress->infeasible = true;
        return;
    }
    subproblem->bound = fmax(subproblem->bound, bound);
    if (subproblem->proves)
        progress_raise_bound(search->progress, bound);
}

static bool add_cuts(void *context)
{
    Solving *solving = context;
    Model *model = &solving->subproblem->model;
    uint32_t rows = model->program.rows.count;
    uint32_t count = cuts_add(model, model_solution(solving), &solving->search->scratch);
    if (solving->restriction)
        restriction_update(solving->restriction);
    /* An approximate solution may break again what has been added. */
    return solving->restriction || solving->solver->ascent ? model->program.rows.count > rows
                                                           : count > 0;
}

/* False unless the relaxation is solved, and breaks no cut or has ceased to gain by them. */
static bool relax_with_cuts(Solving *solving)
{
    LinearSolver *solver = solving->solver;
    uint32_t rows = solver->program->rows.count;
    uint32_t rounds = 0;
    uint32_t stalls = 0;
    bool solved;
    do {
        double before = rounds++ ? solver->dual_value : -INFINITY;
        solved = solver_relax(solver, limits_of(solving)) == SOLVED_OPTIMAL;
        take_bound(solving, solver->bound);
        double gap = fmin(limits_of(solving).enough - solver->dual_value, 1 + solver->dual_value);
        /* The ascent's rounds are dear, so it is patient only while the gap is wide. */
        bool hurries = solver->ascent && gap < NARROW_GAP * (1 + solver->dual_value);
        stalls = solver->dual_value - before > LEAST_PROGRESS * gap ? 0
                 : hurries                                          ? MOST_STALLS
                                                                    : stalls + 1;
    } while (solved && (stalls < MOST_STALLS || solver->is_integral) && add_cuts(solving));
    if (!solving->restriction && !solver->perturbed)
        note(solving, "relaxed to %.6g in %u %s, %u rounds, %u cuts", solver->dual_value,
             solver->iterations, solver->ascent ? "iterations" : "pivots", rounds,
             solver->program->rows.count - rows);
    return solved;
}

static void round_solution(Solving *solving, uint32_t tries)
{
    if (!solving->subproblem->only_bounds)
        solving->found |= offer_solution(solving->subproblem, model_solution(solving), tries,
                                         solving->deadline, solving->tidies);
}

/* The solver's solution is whole, and breaks no cut. */
static void take_solution(Solving *solving)
{
    Subproblem *subproblem = solving->subproblem;
    subproblem->least_solution =
        fmin(subproblem->least_solution,
             program_objective(&subproblem->model.program, model_solution(solving)));
    round_solution(solving, solving->tidies ? QUICK_TRIES : PATIENT_TRIES);
}

/* Finds a whole solution quickly rather than surely. It follows relax_with_cuts. */
static void dive(Solving *solving)
{
    for (uint32_t n = 0; n < MOST_DIVES && solver_dive(solving->solver, limits_of(solving)); n++) {
        if (!add_cuts(solving)) {
            take_solution(solving);
            return;
        }
        /* Rounding adds the moves that it lacks. */
        if (!n)
            round_solution(solving, QUICK_TRIES);
        if (!relax_with_cuts(solving))
            return;
    }
}

/* Many solutions cost the same, and some of them can be given lanes where others cannot. */
static void perturb(Solving *solving, uint32_t times)
{
    Random random = {++solving->search->seed};
    for (uint32_t n = 0; n < times && (solving->tidies || !is_settled(solving)) &&
                         solving->search->clock() < solving->deadline;
         n++) {
        simplex_perturb(solving->solver, &random);
        if (!relax_with_cuts(solving))
            break;
        dive(solving);
    }
    simplex_perturb(solving->solver, NULL);
}

/* A repeat that an erased original pays for may well be pointless. */
static void tidy(Solving *solving)
{
    solving->tidies = solving->found && solving->search->best->remat_registers.count &&
                      !solving->subproblem->scope.outside;
    if (solving->tidies)
        perturb(solving, 1);
    solving->tidies = solving->found = false;
}

static void solve_restriction(Solving *whole, uint32_t perturbations);

static void visit(void *context, double bound)
{
    Solving *solving = context;
    take_bound(solving, bound);
    if (!solving->solver->ascent && solving->solver->is_integral)
        take_solution(solving);
    if (solving->solver->ascent &&
        solving->restricting <= RESTRICTIONS_SHARE * (solving->search->clock() - solving->start))
        solve_restriction(solving, 0);
}

/* False if nodes are left. */
static bool branch_and_cut(Solving *solving)
{
    TreeGuide guide = {solving, limits_of, add_cuts, visit,
                       solving->restriction ? RESTRICTION_NODES : 0};
    TreeResult result =
        tree_search(solving->solver, &guide, solving->restriction ? 0 : solving->subproblem->bound,
                    &solving->search->scratch);
    take_bound(solving, result.bound);
    if (!solving->restriction)
        note(solving, "branched to %.6g in %u nodes", result.bound, result.nodes);
    return result.finished;
}

/* Seeks whole solutions near the ascent's. */
static void solve_restriction(Solving *whole, uint32_t perturbations)
{
    IlpSearch *search = whole->search;
    double start = search->clock();
    arena_reset(&search->of_restriction);
    RestrictedProgram restriction =
        restriction_around(whole->solver, NEARLY_WHOLE, ROWS_HOLD, &search->of_restriction);
    if (!restriction.program.contradictory &&
        restriction.program.rows.count <= MOST_RESTRICTED_ROWS) {
        LinearSolver solver = solver_open(&restriction.program, BY_SIMPLEX);
        Solving part = {.subproblem = whole->subproblem,
                        .search = search,
                        .solver = &solver,
                        .restriction = &restriction,
                        .deadline = start + RESTRICTION_SHARE * (whole->deadline - start)};
        if (relax_with_cuts(&part)) {
            dive(&part);
            branch_and_cut(&part);
        }
        perturb(&part, perturbations);
        tidy(&part);
        solver_close(&solver);
    }
    whole->restricting += search->clock() - start;
}

static void relax_and_dive(Solving *solving)
{
    Subproblem *subproblem = solving->subproblem;
    double deadline = solving->deadline;
    bool by_ascent = solving->solver->ascent;
    bool rounds = !subproblem->only_bounds;
    if (by_ascent && rounds)
        solving->deadline = solving->start + FIRST_RELAXING_SHARE * (deadline - solving->start);
    else if (!by_ascent && !solving->solver->iterations && !subproblem->scope.outside &&
             !subproblem->scope.coarse && search_saves_registers(solving->search))
        simplex_start_generously(solving->solver, limits_of(solving));
    bool solved = relax_with_cuts(solving);
    subproblem->relaxed = solved || is_settled(solving);
    solving->deadline = deadline;
    if (by_ascent && rounds && !is_settled(solving))
        solve_restriction(solving, 0);
    else if (!by_ascent && solved && rounds)
        dive(solving);
}

void subproblem_solve(Subproblem *subproblem, double relaxing_deadline, double branching_deadline)
{
    IlpSearch *search = subproblem->search;
    Solving solving = {subproblem, search, &subproblem->solver, .deadline = relaxing_deadline,
                       .start = search->clock()};
    if (subproblem->too_large || search_is_over(search))
        return;
    if (!subproblem->relaxed)
        relax_and_dive(&solving);
    solving.deadline = branching_deadline;
    if (!subproblem->finished && !subproblem->only_relaxes && !is_settled(&solving))
        subproblem->finished = branch_and_cut(&solving);
    bool seeks_others = subproblem->finished && !subproblem->only_bounds && !is_settled(&solving);
    if (subproblem->solver.ascent && seeks_others) {
        solve_restriction(&solving, subproblem->perturbations);
    } else if (!subproblem->solver.ascent) {
        perturb(&solving, seeks_others ? subproblem->perturbations : 0);
        tidy(&solving);
    }
    subproblem->finished |= subproblem->bound >= worth_rounding(subproblem, false);
}

void subproblem_run(Subproblem *subproblem, double deadline)
{
    subproblem_open(subproblem);
    subproblem_solve(subproblem, deadline, deadline);
    subproblem_close(subproblem);
}
