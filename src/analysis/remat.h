/* Which values can be rematerialized. */
#pragma once

#include "analysis/liveness.h"

typedef enum {
    REMAT_NEVER,
    REMAT_WITH_INPUTS, /* only where its inputs happen to be in registers */
    REMAT_ANYWHERE,
} Rematerializable;

/* Whether repeating its definition gives the value and nothing else. */
Rematerializable value_rematerializable(const Liveness *liveness, ValueId value);

enum {
    LONGEST_CHAIN = 3 /* repeats, of which each leaves the next one's input in their one register */
};

/* Whether `input` can be repeated in the lanes of `result`, for that one's repeat to read it there.
 */
bool value_chains_into(const Liveness *liveness, ValueId input, ValueId result);
