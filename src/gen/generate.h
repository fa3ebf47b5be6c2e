/* Seeded random functions and targets, for fuzzing, tests and benchmarks.
 *
 *   Recipe recipe = recipe_for(SHAPE_DEEP_LOOPS);
 *   recipe_set(&recipe, KNOB_SIZE, 100000);
 *   Generated made = generate_function(target, &recipe, seed, arena, scratch);
 */
#pragma once

#include "gen/recipe.h"
#include "ir/function.h"

typedef struct {
    Function function;
    bool feasible; /* known by construction, either way */
} Generated;

/* The function is named after its seed and lives in `arena`; `scratch`, another arena, is rewound.
 */
Generated generate_function(const Target *target, const Recipe *recipe, uint64_t seed, Arena *arena,
                            Arena *scratch);

/* One to three small files, or if `tiny` one file of two to four lanes. */
const Target *generate_target(uint64_t seed, bool tiny, Arena *arena);
