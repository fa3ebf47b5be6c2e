#include "alloc/ilp/relaxing.h"

#include "alloc/ilp/cuts/cuts.h"
#include "alloc/ilp/offer.h"

#include <math.h>

enum {
    MOST_STALLS = 3,    /* rounds of cuts that gain nothing */
    FIRST_STRETCH = 400 /* iterations of the ascent */
};

static const double LEAST_PROGRESS = 0.01; /* of the gap, in a round of cuts */
static const double NARROW_GAP = 0.1;

Solving solving_start(Subproblem *subproblem, double deadline)
{
    return (Solving){subproblem, subproblem->search, &subproblem->solver, .deadline = deadline,
                     .least_solution = &subproblem->least_solution};
}

/* A perturbed program is solved for other solutions of the same cost. */
SolveLimits solving_limits(void *context)
{
    const Solving *solving = context;
    search_catch_up(solving->search);
    double least = solving->least_solution ? *solving->least_solution : INFINITY;
    double enough = worth_rounding(solving->subproblem, solving->tidies);
    if (!solving->solver->perturbed && isfinite(least))
        enough = fmin(enough, just_below(least));
    return (SolveLimits){solving->search->clock,
                         search_is_over(solving->search) ? 0 : solving->deadline, enough, 0};
}

bool solving_is_settled(const Solving *solving)
{
    return solving->subproblem->bound >= worth_rounding(solving->subproblem, false) ||
           search_is_over(solving->search);
}

const double *solving_solution(Solving *solving)
{
    return solving->restriction
               ? restriction_expand(solving->restriction, solving->solver->solution)
               : solving->solver->solution;
}

void solving_take_bound(Solving *solving, double bound)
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

bool solving_add_cuts(void *context)
{
    Solving *solving = context;
    Model *model = &solving->subproblem->model;
    uint32_t rows = model->program.rows.count;
    uint32_t count = cuts_add(model, solving_solution(solving), &solving->search->scratch);
    if (solving->restriction)
        restriction_update(solving->restriction);
    /* An approximate solution may break again what has been added. */
    return solving->restriction || solving->solver->ascent ? model->program.rows.count > rows
                                                           : count > 0;
}

/* The ascent's solution shows which cuts it needs long before it is exact. */
static Solved relax_in_stretches(Solving *solving)
{
    LinearSolver *solver = solving->solver;
    for (uint32_t start = solver->iterations;; solving_add_cuts(solving)) {
        SolveLimits limits = solving_limits(solving);
        limits.most_pivots = solver->ascent ? FIRST_STRETCH + (solver->iterations - start) / 5 : 0;
        Solved solved = solver_relax(solver, limits);
        solving_take_bound(solving, solver->bound);
        if (solved != SOLVED_PARTLY || !solver->ascent || limits.clock() >= limits.deadline)
            return solved;
    }
}

bool solving_relax(Solving *solving)
{
    LinearSolver *solver = solving->solver;
    uint32_t rows = solver->program->rows.count;
    uint32_t rounds = 0;
    uint32_t stalls = 0;
    bool solved;
    do {
        double before = rounds++ ? solver->dual_value : -INFINITY;
        solved = relax_in_stretches(solving) == SOLVED_OPTIMAL;
        double gap =
            fmin(solving_limits(solving).enough - solver->dual_value, 1 + solver->dual_value);
        /* The ascent's rounds are dear, so it is patient only while the gap is wide. */
        bool hurries = solver->ascent && gap < NARROW_GAP * (1 + solver->dual_value);
        stalls = solver->dual_value - before > LEAST_PROGRESS * gap ? 0
                 : hurries                                          ? MOST_STALLS
                                                                    : stalls + 1;
    } while (solved && (stalls < MOST_STALLS || solver->is_integral) && solving_add_cuts(solving));
    if (!solving->restriction && !solver->perturbed)
        note(solving, "relaxed to %.6g in %u %s, %u rounds, %u cuts", solver->dual_value,
             solver->iterations, solver->ascent ? "iterations" : "pivots", rounds,
             solver->program->rows.count - rows);
    return solved;
}
