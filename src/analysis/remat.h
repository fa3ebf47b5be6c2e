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
