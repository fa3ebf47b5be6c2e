#include "alloc/ilp/vertices.h"

#include "alloc/ilp/offer.h"
#include "alloc/ilp/solver/simplex.h"

#include <math.h>

enum {
    MOST_DIVES = 4,
    RESTRICTION_NODES = 30,
    MOST_RESTRICTED_ROWS = 20000,
    QUICK_TRIES = 3,
    PATIENT_TRIES = 12
};

static const double NEARLY_WHOLE = 0.02;
static const double RESTRICTION_SHARE = 0.3; /* of the time left */

static void round_solution(Solving *solving, uint32_t tries)
{
    solving->offered = true;
    if (!solving->subproblem->only_bounds)
        solving->found |= offer_solution(solving->subproblem, solving_solution(solving), tries,
                                         solving->deadline, solving->tidies);
}

/* The solver's solution is whole, and breaks no cut. */
static void take_solution(Solving *solving)
{
    double cost = program_objective(&solving->subproblem->model.program, solving_solution(solving));
    if (solving->least_solution)
        *solving->least_solution = fmin(*solving->least_solution, cost);
    round_solution(solving, solving->tidies ? QUICK_TRIES : PATIENT_TRIES);
}

void vertices_dive(Solving *solving)
{
    for (uint32_t n = 0; n < MOST_DIVES && solver_dive(solving->solver, solving_limits(solving));
         n++) {
        if (!solving_add_cuts(solving)) {
            take_solution(solving);
            return;
        }
        /* Rounding adds the moves that it lacks. */
        if (!n)
            round_solution(solving, QUICK_TRIES);
        if (!solving_relax(solving))
            return;
    }
}

static void perturb(Solving *solving, uint32_t times)
{
    Random random = {++solving->search->seed};
    for (uint32_t n = 0; n < times && (solving->tidies || !solving_is_settled(solving)) &&
                         solving->search->clock() < solving->deadline;
         n++) {
        simplex_perturb(solving->solver, &random);
        if (!solving_relax(solving))
            break;
        vertices_dive(solving);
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

void vertices_perturb(Solving *solving, uint32_t times)
{
    perturb(solving, times);
    tidy(solving);
}

static void visit(void *context, double bound)
{
    Solving *solving = context;
    solving_take_bound(solving, bound);
    if (solving->solver->is_integral)
        take_solution(solving);
}

TreeGuide vertices_guide(Solving *solving)
{
    return (TreeGuide){solving, solving_limits, solving_add_cuts, visit,
                       .most_nodes = solving->restriction ? RESTRICTION_NODES : 0};
}

static void solve_restriction(Solving *part)
{
    /* Cuts may ask for edits that are fixed at 0, so the first dive has none. */
    if (solver_relax(part->solver, solving_limits(part)) != SOLVED_OPTIMAL)
        return;
    vertices_dive(part);
    if (solving_relax(part)) {
        Tree *tree = tree_open(part->solver, 0, &part->search->of_restricted_tree);
        TreeGuide guide = vertices_guide(part);
        tree_search(tree, &guide);
        arena_reset(&part->search->of_restricted_tree);
    }
    vertices_perturb(part, 0);
}

bool vertices_near_ascent(Solving *whole)
{
    IlpSearch *search = whole->search;
    double start = search->clock();
    arena_reset(&search->of_restriction);
    RestrictedProgram restriction =
        restriction_around(whole->solver, NEARLY_WHOLE, ROWS_HOLD, &search->of_restriction);
    Solving part =
        solving_start(whole->subproblem, start + RESTRICTION_SHARE * (whole->deadline - start));
    if (restriction.program.rows.count <= MOST_RESTRICTED_ROWS) {
        LinearSolver solver = solver_open(&restriction.program, BY_SIMPLEX);
        double least = INFINITY;
        part.least_solution = &least;
        part.solver = &solver;
        part.restriction = &restriction;
        solve_restriction(&part);
        solver_close(&solver);
    }
    return part.offered;
}

void vertices_round_anyway(Solving *solving)
{
    round_solution(solving, QUICK_TRIES);
}
