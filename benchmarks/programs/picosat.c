// A solver: random formulas of three literals a clause, at the ratio where they are hardest.
#include "driver.h"
#include <picosat.h>

enum {
    VARIABLES = 140,
    CLAUSES = VARIABLES * 426 / 100
};

static void work(void)
{
    for (int formula = 0; formula < 3; formula++) {
        PicoSAT *solver = picosat_init();
        for (int clause = 0; clause < CLAUSES; clause++) {
            for (int i = 0; i < 3; i++) {
                int variable = (int)(1 + next_random() % VARIABLES);
                picosat_add(solver, next_random() % 2 ? variable : -variable);
            }
            picosat_add(solver, 0);
        }
        int answer = picosat_sat(solver, -1);
        note_number((uint64_t)answer);
        for (int variable = 1; answer == PICOSAT_SATISFIABLE && variable <= VARIABLES; variable++)
            note_number(picosat_deref(solver, variable) > 0);
        picosat_reset(solver);
    }
}
