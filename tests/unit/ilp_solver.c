/* The ascent, the restriction and the tree, against the simplex and against enumeration, on random
 * covering programs whose costs are as far apart as frequencies are. */
#include "alloc/ilp/solver/restriction.h"
#include "alloc/ilp/solver/tree.h"
#include "support/clock.h"
#include "support/random.h"
#include "support/text.h"

#include <math.h>

enum {
    PROGRAMS = 40,
    FEW_COLUMNS = 12
};

static const double CLOSE = 1e-6;

static LinearProgram random_program(uint64_t seed, uint32_t columns)
{
    Random random = {seed};
    LinearProgram program = {.arena = test_arena(), .ceiling = INFINITY};
    for (uint32_t c = 0; c < columns; c++)
        program_column(&program, NULL, RANK_CHOICE,
                       seed % 2 ? exp(random_below(&random, 600) / 100.0)
                                : 0.2 * random_between(&random, 1, 9),
                       1);
    for (uint32_t r = 0; r < 2 * columns; r++) {
        for (uint32_t t = 0; t < 3; t++)
            row_add(&program, -1, random_below(&random, columns));
        row_at_most(&program, NULL, -1);
    }
    return program;
}

static SolveLimits up_to(double enough)
{
    return (SolveLimits){clock_thread_seconds, clock_thread_seconds() + 5, enough, 0};
}

static double relaxed_optimum(const LinearProgram *program)
{
    LinearSolver solver = solver_open(program, BY_SIMPLEX);
    cr_assert(eq(int, solver_relax(&solver, up_to(INFINITY)), SOLVED_OPTIMAL));
    solver_close(&solver);
    return solver.dual_value;
}

static bool obeys(const LinearProgram *program, const double *solution)
{
    bool all = true;
    for (uint32_t c = 0; c < program->variables.count; c++)
        all &= solution[c] >= program->variables.items[c].lower - CLOSE;
    for (uint32_t r = 0; r < program->rows.count; r++) {
        double sum = 0;
        for_each_term (term, program, &program->rows.items[r])
            sum += term->factor * solution[term->column];
        all &= sum <= program->rows.items[r].limit + CLOSE;
    }
    return all;
}

Test(solver, the_ascent_comes_close_to_the_simplex_from_below)
{
    for (uint64_t seed = 1; seed <= PROGRAMS; seed++) {
        LinearProgram program = random_program(seed, 150);
        double optimum = relaxed_optimum(&program);
        LinearSolver solver = solver_open(&program, BY_ASCENT);
        cr_assert(eq(int, solver_relax(&solver, up_to(INFINITY)), SOLVED_OPTIMAL));
        cr_assert(le(dbl, solver.dual_value, optimum * (1 + CLOSE)));
        cr_assert(ge(dbl, solver.dual_value, optimum * 0.99));
    }
}

Test(solver, a_restriction_has_only_solutions_of_the_whole)
{
    uint32_t solved = 0;
    for (uint64_t seed = 1; seed <= PROGRAMS; seed++) {
        LinearProgram program = random_program(seed, 150);
        LinearSolver ascent = solver_open(&program, BY_ASCENT);
        solver_relax(&ascent, up_to(INFINITY));
        RestrictedProgram restriction =
            restriction_around(&ascent, 0.02, ROWS_HOLD, test_scratch());
        LinearSolver part = solver_open(&restriction.program, BY_SIMPLEX);
        if (solver_relax(&part, up_to(INFINITY)) == SOLVED_OPTIMAL) {
            const double *solution = restriction_expand(&restriction, part.solution);
            cr_assert(obeys(&program, solution));
            cr_assert(
                epsilon_eq(dbl, program_objective(&program, solution), part.dual_value, 1e-4));
            solved++;
        }
        solver_close(&part);
    }
    cr_assert(gt(u32, solved, PROGRAMS / 2));
}

static double least_by_enumeration(const LinearProgram *program)
{
    double least = INFINITY;
    for (uint32_t bits = 0; bits < 1U << FEW_COLUMNS; bits++) {
        double solution[FEW_COLUMNS];
        for (uint32_t c = 0; c < FEW_COLUMNS; c++)
            solution[c] = bits >> c & 1;
        if (obeys(program, solution))
            least = fmin(least, program_objective(program, solution));
    }
    return least;
}

static SolveLimits limits_of(void *enough)
{
    return up_to(*(double *)enough);
}

static bool no_cuts(void *context)
{
    (void)context;
    return false;
}

static void look_away(void *context, double bound)
{
    (void)context;
    (void)bound;
}

/* It is told of a dearer solution only, so that a bound which is too high would show. */
Test(solver, the_tree_proves_the_least_whole_cost_by_either_method)
{
    for (uint64_t seed = 1; seed <= PROGRAMS; seed++) {
        LinearProgram program = random_program(seed, FEW_COLUMNS);
        double least = least_by_enumeration(&program);
        double enough = 1.2 * least - CLOSE;
        for (SolveMethod method = BY_SIMPLEX; method <= BY_ASCENT; method++) {
            LinearSolver solver = solver_open(&program, method);
            TreeGuide guide = {&enough, limits_of, no_cuts, look_away, NULL, 0};
            TreeResult result = tree_search(tree_open(&solver, 0, test_scratch()), &guide);
            solver_close(&solver);
            cr_assert(result.finished, "seed %d, method %d", (int)seed, method);
            cr_assert(le(dbl, result.bound, least * (1 + CLOSE)));
            cr_assert(ge(dbl, result.bound, least * (method == BY_SIMPLEX ? 1 - CLOSE : 0.99)));
        }
    }
}
