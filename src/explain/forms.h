/* What an allocation pays for its forms, and which edits other forms would have saved. */
#pragma once

#include "constraints/prices.h"
#include "explain/cause.h"

/* What the instruction's form and its operands in memory cost, at its frequency. By instruction. */
double *form_costs_find(const Function *function, const Allocation *allocation,
                        const Weights *weights, Arena *arena);

typedef struct {
    const char *text; /* one sentence, without a full stop; NULL if no form would have helped */
    uint32_t instruction, form;
} OtherForm;

/* By edit. The allocation and `causes` are as for causes_find. */
OtherForm *other_forms_find(const Function *function, const Allocation *allocation,
                            const Cause *causes, const Weights *weights, Arena *arena,
                            Arena *scratch);
