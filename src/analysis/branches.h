/* Predicts branches from the shape of the code around them, and from a compiler's clues.
 *
 * Each way out of a block gets a score, and its probability is in proportion to the score's
 * exponential. Odds in the function's own frequencies that no heuristic of LLVM's gives are
 * evidence, such as __builtin_expect or a call that does not return, and are kept. */
#pragma once

#include "analysis/clues.h"
#include "analysis/flow.h"

typedef struct {
    double *probability; /* by edge */
    bool *is_cold;       /* by block: every way to it goes against evidence */
} Prediction;

/* `clues` is by block, or NULL. */
Prediction branches_predict(const Function *function, const Flow *flow, const BranchClues *clues,
                            Arena *arena);
