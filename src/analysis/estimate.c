#include "analysis/estimate.h"

#include "analysis/branches.h"
#include "analysis/propagation.h"

#include <math.h>

/* Among edits of one size, the colder is still the better. */
static const double FLAT_TIE_BREAK = 1e-3;
/* What an instruction's bytes weigh, as a share of how often the average one runs. */
static const double SIZE_SHARE = 0.007;

const char *estimate_name(Estimate estimate)
{
    static const char *const NAMES[] = {"auto", "llvm", "hedged", "damped", "flat"};
    return estimate <= ESTIMATE_FLAT ? NAMES[estimate] : NULL;
}

bool estimate_is_for_size(Estimate estimate)
{
    return estimate == ESTIMATE_DAMPED || estimate == ESTIMATE_FLAT;
}

bool estimate_predicts(Estimate estimate)
{
    return estimate == ESTIMATE_HEDGED || estimate == ESTIMATE_DAMPED;
}

bool estimate_find(const char *name, Estimate *estimate, Diagnostic *diagnostic)
{
    for (*estimate = ESTIMATE_AUTO; estimate_name(*estimate); ++*estimate)
        if (strcmp(name, estimate_name(*estimate)) == 0)
            return true;
    return diagnose(diagnostic, (SourcePlace){0},
                    "'%s' is no estimate of frequencies (there are auto, llvm, hedged, damped and "
                    "flat)",
                    name);
}

static double flattened(double frequency)
{
    return 1 + FLAT_TIE_BREAK * (frequency - 1) / (frequency + 1);
}

/* Bytes decide outside loops, but an edit in a hot one is worth several elsewhere. */
static double damped(double frequency)
{
    return (3 + sqrt(frequency)) / 4;
}

static void rescale(Function *function, double (*scale)(double))
{
    for (uint32_t b = 0; b < function->blocks.count; b++)
        function->blocks.items[b].frequency = scale(function->blocks.items[b].frequency);
    for (uint32_t e = 0; e < function->edges.count; e++)
        function->edges.items[e].frequency = scale(function->edges.items[e].frequency);
}

double instructions_run(const Function *function)
{
    const Block *blocks = function->blocks.items;
    double executed = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++)
        executed += blocks[b].frequency * blocks[b].instruction_count;
    return executed;
}

/* An edit takes bytes even where it never runs. The entry stays the unit. */
static void add_price_of_size(Function *function)
{
    Block *blocks = function->blocks.items;
    double price = SIZE_SHARE * instructions_run(function) / (function->instructions.count + 1);
    for (uint32_t b = 1; b < function->blocks.count; b++)
        blocks[b].frequency += price;
    for (uint32_t e = 0; e < function->edges.count; e++)
        function->edges.items[e].frequency += price;
}

static void hedge(Function *function, const BranchClues *clues, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Flow flow = flow_build(function, scratch);
    Prediction prediction = branches_predict(function, &flow, clues, scratch);
    frequencies_propagate(function, &flow, &prediction, scratch);
    add_price_of_size(function);
    arena_rewind(scratch, mark);
}

void frequencies_estimate(Function *function, Estimate estimate, const BranchClues *clues,
                          Arena *scratch)
{
    if (estimate_predicts(estimate) && function->blocks.count > 1)
        hedge(function, clues, scratch);
    if (estimate_is_for_size(estimate))
        rescale(function, estimate == ESTIMATE_FLAT ? flattened : damped);
}
