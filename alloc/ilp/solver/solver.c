#include "alloc/ilp/solver/solver.h"

#include "alloc/ilp/solver/ascent.h"
#include "alloc/ilp/solver/simplex.h"

#include <math.h>

static const double FRACTION = 1e-5;
static const double SMALLEST_UNIT = 1e-4, NO_REMAINDER = 1e-9, UNIT_MARGIN = 1e-3;

/* Euclid's, which gives up below the smallest unit. */
static double common_unit(double unit, double amount)
{
    amount = fabs(amount);
    while (amount > NO_REMAINDER && unit > 0) {
        double rest = fabs(remainder(unit, amount));
        unit = amount;
        amount = rest;
    }
    return unit < SMALLEST_UNIT ? 0 : unit;
}

static bool is_priced_real(const LinearVariable *variable)
{
    return variable->rank == RANK_REAL && variable->cost > 0;
}

/* A real column with a price is 0 at best, or as high as one of its rows makes it. */
static double find_unit(const LinearProgram *program)
{
    double unit = 1;
    for (uint32_t c = 0; c < program->variables.count; c++) {
        const LinearVariable *variable = &program->variables.items[c];
        unit = common_unit(unit, variable->cost * (is_priced_real(variable) ? variable->lower : 1));
    }
    for (const LinearRow *row = program->rows.items;
         row != program->rows.items + program->rows.count && unit > 0; row++) {
        double scale = 0;
        for_each_term (term, program, row)
            if (is_priced_real(&program->variables.items[term->column]))
                scale = program->variables.items[term->column].cost / term->factor;
        for_each_term (term, program, row)
            unit = common_unit(unit, scale * term->factor);
        unit = common_unit(unit, scale * row->limit);
    }
    return unit;
}

double solver_round_up(const LinearSolver *solver, double value)
{
    double unit = solver->unit;
    return unit > 0 ? fmax(value, unit * ceil(value / unit - UNIT_MARGIN - 1e-9 * value / unit))
                    : value;
}

LinearSolver solver_open(const LinearProgram *program, SolveMethod method)
{
    uint32_t count = program->variables.count;
    LinearSolver solver = {
        .program = program,
        .problem = method == BY_SIMPLEX ? simplex_open(program) : NULL,
        .lower = arena_array(program->arena, double, count),
        .upper = arena_array(program->arena, double, count),
        .unit = find_unit(program),
        .reduced_costs = arena_array(program->arena, double, count),
        .solution = arena_zeros(program->arena, double, count),
    };
    solver_widen(&solver);
    if (method == BY_ASCENT)
        ascent_open(&solver);
    return solver;
}

void solver_close(LinearSolver *solver)
{
    if (solver->problem)
        simplex_close(solver->problem);
}

void solver_follow(LinearSolver *solver, const LinearSolver *leader)
{
    const LinearProgram *program = solver->program;
    size_t size = program->variables.count * sizeof(double);
    memcpy(solver->lower, leader->lower, size);
    memcpy(solver->upper, leader->upper, size);
    memcpy(solver->solution, leader->solution, size);
    solver->duals.count = 0;
    for (uint32_t r = 0; r < leader->duals.count; r++)
        vec_push(program->arena, &solver->duals, leader->duals.items[r]);
    solver->estimate = leader->estimate;
    ascent_follow(solver, leader);
}

void solver_widen(LinearSolver *solver)
{
    for (uint32_t c = 0; c < solver->program->variables.count; c++) {
        solver->lower[c] = solver->program->variables.items[c].lower;
        solver->upper[c] = solver->program->variables.items[c].upper;
    }
}

/* A cut of one column has become a bound of the program. False if that leaves no room. */
static bool take_bounds(LinearSolver *solver)
{
    bool room = true;
    for (uint32_t c = 0; c < solver->program->variables.count; c++) {
        const LinearVariable *variable = &solver->program->variables.items[c];
        if (variable->lower > solver->lower[c])
            solver->lower[c] = variable->lower;
        if (variable->upper < solver->upper[c])
            solver->upper[c] = variable->upper;
        room &= solver->lower[c] <= solver->upper[c];
    }
    return room;
}

/* The least of (c + y A).x - y.b within the bounds, which is a bound for any duals y. */
static double weigh_duals(LinearSolver *solver)
{
    const LinearProgram *program = solver->program;
    double *costs = solver->reduced_costs;
    double value = 0;
    for (uint32_t c = 0; c < program->variables.count; c++)
        costs[c] = program->variables.items[c].cost;
    for (uint32_t r = 0; r < program->rows.count; r++) {
        const LinearRow *row = &program->rows.items[r];
        double dual = solver->duals.items[r];
        if (dual == 0 || (dual < 0 && !row->exact))
            continue;
        value -= dual * row->limit;
        for_each_term (term, program, row)
            costs[term->column] += dual * term->factor;
    }
    for (uint32_t c = 0; c < program->variables.count; c++)
        value += costs[c] * (costs[c] > 0 ? solver->lower[c] : solver->upper[c]);
    return value;
}

double solver_fraction(const LinearSolver *solver, ColumnId column)
{
    double distance = fabs(solver->solution[column] - rint(solver->solution[column]));
    return solver->program->variables.items[column].rank != RANK_REAL && distance > FRACTION
               ? distance
               : 0;
}

static void snap_solution(LinearSolver *solver)
{
    solver->is_integral = true;
    for (uint32_t c = 0; c < solver->program->variables.count; c++) {
        if (solver_fraction(solver, c) > 0)
            solver->is_integral = false;
        else if (solver->program->variables.items[c].rank != RANK_REAL)
            solver->solution[c] = rint(solver->solution[c]);
    }
}

Solved solver_relax(LinearSolver *solver, SolveLimits limits)
{
    const LinearProgram *program = solver->program;
    solver->has_solution = solver->is_integral = false;
    solver->bound = solver->dual_value = INFINITY;
    if (program->contradictory || !take_bounds(solver))
        return SOLVED_INFEASIBLE;
    while (solver->duals.count < program->rows.count)
        vec_push(program->arena, &solver->duals, 0);
    SolveLimits lowered = limits;
    if (solver->unit > 0 && isfinite(limits.enough))
        lowered.enough =
            fmin(limits.enough, solver_round_up(solver, limits.enough) -
                                    (1 - 10 * UNIT_MARGIN) * solver->unit + 2e-9 * limits.enough);
    if (solver->ascent && !solver->surcharges)
        solver->dual_value = weigh_duals(solver);
    Solved solved = solver->problem ? simplex_run(solver, lowered) : ascent_run(solver, lowered);
    if (solved == SOLVED_INFEASIBLE)
        return solved;
    solver->dual_value = weigh_duals(solver);
    /* The ascent's own reckoning is exact only near the duals that it starts from. */
    if (solver->ascent && solved == SOLVED_CUT_OFF && solver->dual_value < lowered.enough) {
        solved = ascent_run(solver, lowered);
        solver->dual_value = weigh_duals(solver);
    }
    solver->bound = solver_round_up(solver, solver->dual_value);
    solver->has_solution = solved == SOLVED_OPTIMAL;
    if (solver->has_solution)
        snap_solution(solver);
    if (solver->bound >= limits.enough)
        return SOLVED_CUT_OFF;
    return solver->has_solution ? SOLVED_OPTIMAL : SOLVED_PARTLY;
}

/* The fractional column of the highest rank that is nearest to being rounded up. */
static ColumnId next_to_round(const LinearSolver *solver)
{
    ColumnId best = NONE;
    double best_score = 0;
    for (uint32_t c = 0; c < solver->program->variables.count; c++) {
        double value = solver->solution[c];
        if (solver_fraction(solver, c) == 0)
            continue;
        double score =
            (solver->program->variables.items[c].rank == RANK_GLOBAL) + value - floor(value);
        if (score > best_score) {
            best = c;
            best_score = score;
        }
    }
    return best;
}

bool solver_dive(LinearSolver *solver, SolveLimits limits)
{
    while (solver->has_solution && !solver->is_integral) {
        ColumnId column = next_to_round(solver);
        double value = solver->solution[column];
        double lower = solver->lower[column];
        solver->lower[column] = ceil(value);
        if (solver_relax(solver, limits) == SOLVED_OPTIMAL)
            continue;
        solver->lower[column] = lower;
        solver->upper[column] = floor(value);
        solver->has_solution = solver_relax(solver, limits) == SOLVED_OPTIMAL;
    }
    solver_widen(solver);
    return solver->has_solution;
}
