/* GLPK, for a LinearProgram. Its own time limits are soft and its errors end the process, so this
 * is used only in a worker. */
#pragma once

#include "alloc/ilp/solver/export_format.h"
#include "alloc/ilp/solver/program.h"
#include "support/random.h"

typedef enum {
    SOLVED_OPTIMAL,
    SOLVED_INFEASIBLE,
    SOLVED_CUT_OFF, /* the bound has reached `enough` */
    SOLVED_PARTLY,  /* time ran out, or the numbers went wrong */
} Solved;

typedef struct {
    double (*clock)(void);
    double deadline;
    double enough; /* a bound this high ends the search */
} SolveLimits;

typedef struct {
    const LinearProgram *program;
    struct glp_prob *problem;
    uint32_t loaded_rows;
    double bound;     /* the best so far; it stays true as rows are added */
    double *solution; /* of the last call, if `has_solution` */
    bool has_solution, is_integral;
    bool perturbed, primal_is_feasible;
} LinearSolver;

/* Silences GLPK, and makes its errors end the process with status 1. */
void solver_take_over_process(void);

LinearSolver solver_open(const LinearProgram *program);
void solver_close(LinearSolver *solver);
int solver_pivots(const LinearSolver *solver);

/* Finds a first basis with the columns that start held high at their upper bounds. From there the
 * primal simplex is several times quicker than the dual is from nothing, but has no bound until it
 * ends. */
void solver_start_generously(LinearSolver *solver, SolveLimits limits);

/* Takes in the program's new rows, and solves it without integrality from the last basis. The bound
 * is worked out from the duals, so it is true however that ends. */
Solved solver_relax(LinearSolver *solver, SolveLimits limits);

/* Both follow a solver_relax that was optimal. The first rounds column after column, without going
 * back, and says whether it found a solution. The second is branch and bound. */
bool solver_dive(LinearSolver *solver, SolveLimits limits);
Solved solver_branch(LinearSolver *solver, SolveLimits limits);

/* Raises costs a little and at random, so that later solutions are other ones, with fewer edits
 * that happen to be free. The bound stays as it is from then on. */
void solver_perturb(LinearSolver *solver, Random *random);

/* The program must be `named`. */
bool solver_export(const LinearProgram *program, const char *name, ExportFormat format,
                   const char *path);
