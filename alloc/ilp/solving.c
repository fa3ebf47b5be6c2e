#include "alloc/ilp/solving.h"

#include "alloc/ilp/descent.h"
#include "alloc/ilp/offer.h"
#include "alloc/ilp/solver/simplex.h"
#include "alloc/ilp/vertices.h"

enum {
    STALLING_ITERATIONS = 800
};

static const double STALLING_GAIN = 0.002; /* of the gap */

/* Of the time that is left. */
static const double RELAXING_SHARE = 0.5, DESCENDING_SHARE = 0.9;

static bool is_open(const Subproblem *subproblem)
{
    return !subproblem->too_large && !search_is_over(subproblem->search);
}

static void note_if_finished(Subproblem *subproblem)
{
    subproblem->finished |= subproblem->bound >= worth_rounding(subproblem, false);
}

void subproblem_relax(Subproblem *subproblem, double deadline)
{
    if (!is_open(subproblem) || subproblem->relaxed)
        return;
    Solving solving = solving_start(subproblem, deadline);
    LinearSolver *solver = &subproblem->solver;
    if (!solver->ascent && !solver->iterations && !subproblem->scope.outside &&
        !subproblem->scope.coarse && search_saves_registers(subproblem->search))
        simplex_start_generously(solver, solving_limits(&solving));
    double before = subproblem->bound;
    uint32_t iterations = solver->iterations;
    bool solved = solving_relax(&solving);
    bool has_stalled =
        solver->ascent && solver->iterations - iterations > STALLING_ITERATIONS &&
        subproblem->bound - before < STALLING_GAIN * (worth_rounding(subproblem, false) - before);
    subproblem->relaxed = solved || has_stalled || solving_is_settled(&solving);
    if (!solver->ascent && solved && !subproblem->only_bounds) {
        vertices_dive(&solving);
        vertices_perturb(&solving, 0);
    }
    note_if_finished(subproblem);
}

void subproblem_descend(Subproblem *subproblem, double deadline)
{
    Solving solving = solving_start(subproblem, deadline);
    if (is_open(subproblem) && !subproblem->only_bounds && !solving_is_settled(&solving))
        descent_run(&solving);
    note_if_finished(subproblem);
}

static void take_bound(void *context, double bound)
{
    solving_take_bound(context, bound);
}

static ColumnId find_branch(void *context)
{
    return descent_find_branch(context);
}

static void branch_and_cut(Solving *solving)
{
    Subproblem *subproblem = solving->subproblem;
    TreeGuide guide = vertices_guide(solving);
    if (solving->solver->ascent) {
        guide.visit = take_bound;
        guide.find_branch = find_branch;
    }
    if (!subproblem->tree)
        subproblem->tree = tree_open(solving->solver, subproblem->bound, &subproblem->of_tree);
    TreeResult result = tree_search(subproblem->tree, &guide);
    solving_take_bound(solving, result.bound);
    note(solving, "branched to %.6g in %u nodes", result.bound, result.nodes);
    subproblem->finished = result.finished;
}

void subproblem_branch(Subproblem *subproblem, double deadline)
{
    if (!is_open(subproblem))
        return;
    Solving solving = solving_start(subproblem, deadline);
    if (!subproblem->finished && !solving_is_settled(&solving))
        branch_and_cut(&solving);
    bool seeks_others =
        subproblem->finished && !subproblem->only_bounds && !solving_is_settled(&solving);
    if (!subproblem->solver.ascent)
        vertices_perturb(&solving, seeks_others ? subproblem->perturbations : 0);
    note_if_finished(subproblem);
}

void subproblem_solve(Subproblem *subproblem, double deadline)
{
    double (*clock)(void) = subproblem->search->clock;
    if (is_open(subproblem) && subproblem->solver.ascent && !subproblem->only_bounds) {
        subproblem_relax(subproblem, clock() + RELAXING_SHARE * (deadline - clock()));
        subproblem_descend(subproblem, clock() + DESCENDING_SHARE * (deadline - clock()));
    }
    subproblem_relax(subproblem, deadline);
    if (!subproblem->only_relaxes)
        subproblem_branch(subproblem, deadline);
}

void subproblem_run(Subproblem *subproblem, double deadline)
{
    subproblem_open(subproblem);
    subproblem_solve(subproblem, deadline);
    subproblem_close(subproblem);
}
