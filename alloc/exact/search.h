/* The exact search: registers for the choices of a run, or a proof that there are none. */
#pragma once

#include "alloc/exact/run.h"

typedef enum {
    RUN_SOLVED,
    RUN_INFEASIBLE, /* proven */
    RUN_UNDECIDED,  /* the search reached its limit, or the run is a wide one with no answer */
} RunVerdict;

/* What the caller would pay for a register. Cheaper ones are tried first, for a while: the answer
 * is a good one, and not always the cheapest. Prices are not negative. */
typedef struct {
    double (*of)(void *context, const Choice *choice, RegId reg);
    void *context;
} ChoicePrices;

/* Fills `registers`, by choice. `prices` may be NULL. It works in the run's arena. */
RunVerdict run_solve(const Run *run, const ChoicePrices *prices, RegId *registers);

/* Sets the outcome's status, and a message that names the run's instructions and their demands. */
void run_report_failure(const Run *run, RunVerdict verdict, Outcome *outcome);
