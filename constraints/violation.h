/* What can be wrong with an allocation. */
#pragma once

#include "ir/allocation.h"

typedef enum {
    VIOLATION_MALFORMED,
    VIOLATION_CLASS,
    VIOLATION_ALIGNMENT,
    VIOLATION_NON_CONSECUTIVE,
    VIOLATION_TIE,
    VIOLATION_EARLY_CLOBBER,
    VIOLATION_FIXED_REGISTER,
    VIOLATION_RESERVED_REGISTER,
    VIOLATION_CALL_CLOBBER,
    VIOLATION_PRIMING,
    VIOLATION_FORBIDDEN_EDIT,
    VIOLATION_WRONG_VALUE,
    VIOLATION_UNDEFINED_READ,
} ViolationKind;

typedef struct {
    ViolationKind kind;
    Place place;      /* an instruction's own faults are at the place before it */
    uint32_t edit;    /* the edit at fault, or NONE */
    uint32_t operand; /* the operand at fault, in the function's numbering, or NONE */
    const char *message;
} Violation;

typedef VEC(Violation) Violations;

/* As reports spell it: "early-clobber". */
const char *violation_kind_name(ViolationKind kind);

enum {
    MAX_VIOLATIONS = 100
};
