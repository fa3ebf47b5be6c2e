#include "alloc/ilp/solver/sharpening.h"

#include "support/random.h"

static const double KNEE = 0.3; /* the surcharge falls fastest below this fraction */
static const double NOISE = 0.2;
static const double IDLE = 0.05; /* even for a whole edit, if something else may pay for it */

void sharpening_charge(LinearSolver *solver, double rate, uint64_t noise)
{
    Random random = {noise};
    for (ColumnId c = 0; c < solver->program->variables.count; c++) {
        const LinearVariable *variable = &solver->program->variables.items[c];
        if (variable->tie_break == 0 || variable->rank == RANK_REAL ||
            variable->rank == RANK_GLOBAL)
            continue;
        double value = solver->solution[c];
        double lack = value < 1 ? KNEE * (1 - value) / (value + KNEE) : 0;
        solver->surcharges[c] = rate * variable->tie_break *
                                (lack + (variable->cost == 0 ? IDLE : 0)) *
                                (1 + NOISE * random_below(&random, 1000) / 1000);
    }
}
