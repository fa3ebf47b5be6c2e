/* The frequencies that allocators are fed and scored by. */
#pragma once

#include "analysis/clues.h"
#include "ir/function.h"

typedef enum {
    /* By what the function is compiled for: DAMPED or FLAT for size, LLVM with a profile or for a
     * GPU, and else HEDGED. */
    ESTIMATE_AUTO,
    ESTIMATE_LLVM,   /* those that the function came with */
    ESTIMATE_HEDGED, /* predicted anew, and raised where a wrong guess would be dear */
    ESTIMATE_DAMPED, /* mostly flat, but hot loops count for more */
    ESTIMATE_FLAT,   /* every block counts once, as its bytes do */
} Estimate;

bool estimate_is_for_size(Estimate estimate);

/* NULL past the last one. */
const char *estimate_name(Estimate estimate);
/* Whether it predicts branches, and so has a use for clues. */
bool estimate_predicts(Estimate estimate);
bool estimate_find(const char *name, Estimate *estimate, Diagnostic *diagnostic);

/* Replaces the frequencies. ESTIMATE_AUTO must have been resolved. `scratch` is rewound. */
void frequencies_estimate(Function *function, Estimate estimate, const BranchClues *clues,
                          Arena *scratch);

/* In one call, by the function's present frequencies. */
double instructions_run(const Function *function);
