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

/* The allocation's indices must be in range, and its registers have their operands' lane counts. */
Faults interpret(const Function *function, const Allocation *allocation, uint32_t path_count,
                 Arena *arena);
