/* The forms that a function is allocated in. */
#pragma once

#include "alloc/forms/leanings.h"
#include "constraints/prices.h"

/* A few bytes are not worth a narrower class, which may cost moves. `shorten` works toward it among
 * free registers, and settling takes the form where they fit. */
static inline bool form_is_only_shorter(const Form *form)
{
    return !form->moves && form->bytes < 0;
}

/* Whether all forms are of that kind, so that there is nothing to choose beforehand. */
static inline bool forms_are_only_shorter(const Function *function)
{
    for (uint32_t f = 0; f < function->forms.count; f++)
        if (!form_is_only_shorter(&function->forms.items[f]))
            return false;
    for (uint32_t c = 0; c < function->constraints.count; c++)
        if (function->constraints.items[c].tied != NOT_TIED ||
            function->constraints.items[c].flags & OPERAND_MEMORY)
            return false;
    return true;
}

typedef struct {
    const Function *written;
    /* Both are NULL if it has no forms. */
    Function *chosen; /* its operands are those of the chosen forms, so its `forms` mean nothing */
    uint8_t *forms;   /* as in Allocation */
    Liveness *liveness;
    const Prices *prices;
    Leanings leanings;
} FormChoice;
