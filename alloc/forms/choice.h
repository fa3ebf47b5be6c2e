/* The forms that a function is allocated in. */
#pragma once

#include "alloc/forms/leanings.h"
#include "constraints/prices.h"

typedef struct {
    const Function *written;
    /* Both are NULL if it has no forms. */
    Function *chosen; /* its operands are those of the chosen forms, so its `forms` mean nothing */
    uint8_t *forms;   /* as in Allocation */
    Liveness *liveness;
    const Prices *prices;
    Leanings leanings;
} FormChoice;
