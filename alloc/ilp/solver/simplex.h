/* GLPK. Its own time limits are soft and its errors end the process, so this is used only in a
 * worker. */
#pragma once

#include "alloc/ilp/solver/export_format.h"
#include "alloc/ilp/solver/solver_state.h"
#include "support/random.h"

/* Silences GLPK, and makes its errors end the process with status 1. */
void simplex_take_over_thread(void);

/* False if GLPK was built with one state for the whole process. */
bool simplex_allows_threads(void);

struct glp_prob *simplex_open(const LinearProgram *program);
void simplex_close(struct glp_prob *problem);

/* Sets the solver's duals, and its solution if that is optimal. */
Solved simplex_run(LinearSolver *solver, SolveLimits limits);

/* Finds a first basis with the columns that start held high at their upper bounds. From there the
 * primal simplex is several times quicker than the dual is from nothing, but has no bound until it
 * ends. */
void simplex_start_generously(LinearSolver *solver, SolveLimits limits);

/* The status of each column, then of each row that there was. */
typedef struct {
    uint8_t *statuses;
    uint32_t rows;
} Basis;

Basis simplex_basis(const LinearSolver *solver, Arena *arena);
void simplex_return_to(LinearSolver *solver, Basis basis);

/* Raises costs a little and at random, so that later solutions are other ones, with fewer edits
 * that happen to be free. Bounds are then true, but weak. NULL restores the costs. */
void simplex_perturb(LinearSolver *solver, Random *random);

/* The program must be `named`. */
bool simplex_export(const LinearProgram *program, const char *name, ExportFormat format,
                    const char *path);
