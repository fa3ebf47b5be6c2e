/* Chooses the column to branch on, by the product of what its two branches gain. */
#pragma once

#include "alloc/ilp/solver/simplex.h"
#include "alloc/ilp/solver/solver.h"

/* What branching on a column has raised the bound by, for each unit of distance: down, then up. */
typedef struct {
    double gains[2];
    uint32_t counts[2];
} BranchHistory;

typedef struct {
    ColumnId column; /* NONE if the solution is whole */
    double value;
    double gains[2];  /* expected */
    double bounds[2]; /* proved */
} Branching;

void branch_history_add(BranchHistory *history, bool is_up, double gain, double distance);

/* Follows a solver_relax that was optimal, and spoils its results. `histories` is by column. */
Branching branching_choose(LinearSolver *solver, BranchHistory *histories, SolveLimits limits,
                           Arena *scratch);

double branch_distance(double value, bool is_up);
