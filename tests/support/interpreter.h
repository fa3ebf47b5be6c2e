/* Runs a function and its allocation side by side, on concrete values along random paths, and notes
 * where the allocated code goes wrong. It is the judge of the checker, and shares no code with it.
 */
#pragma once

#include "constraints/checker.h"

/* Sets of ViolationKind. An instruction that cannot be encoded is VIOLATION_CLASS, for any reason.
 */
typedef struct {
    uint32_t *at_operand; /* of an original instruction */
    uint32_t *at_edit;    /* a repeat's operands included */
} Faults;

/* The allocation must be well formed: its indices in range, its registers and slots with their
 * operands' lane counts, and only such operands in memory as may be. */
Faults interpret(const Function *function, const Allocation *allocation, uint32_t path_count,
                 Arena *arena);
