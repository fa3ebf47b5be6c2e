/* The validator's findings, in a form that lets the reader point at a column. */
#pragma once

#include "ir/function.h"

/* Each index is NONE unless it narrows the place. */
typedef struct {
    uint32_t block, edge, instruction, operand;
    Diagnostic cause;
} Fault;

bool function_has_no_fault(const Function *function, Arena *scratch, Fault *fault);
