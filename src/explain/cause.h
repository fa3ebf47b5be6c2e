/* The reason for one edit. */
#pragma once

#include "ir/allocation.h"

typedef enum {
    CAUSE_ABI,              /* an argument or result has its register */
    CAUSE_FIXED_REGISTER,   /* another instruction names its register */
    CAUSE_TIE,              /* a tied result would overwrite a value that is still needed */
    CAUSE_EARLY_CLOBBER,    /* a result may not share a source's register */
    CAUSE_REPEATED_LANE,    /* one value is needed in two lanes at once */
    CAUSE_TUPLE_PLACEMENT,  /* values must lie side by side */
    CAUSE_DISJOINT_CLASSES, /* no register suits both ends */
    CAUSE_CALL,             /* a call would clobber the value */
    CAUSE_PRESSURE,         /* another value takes the register */
    CAUSE_MERGE,            /* paths that join hold the value in different registers */
    CAUSE_PRIMING,          /* an instruction needs the accumulator in the other state */
    CAUSE_UNUSED,           /* what it carries is undefined, or never read */
    CAUSE_CHOICE,           /* no constraint is at work */
    CAUSE_KINDS
} CauseKind;

typedef struct {
    CauseKind kind;
    const char *text;     /* one sentence, without a full stop */
    uint32_t instruction; /* whose constraint it is, or NONE */
    /* For disjoint classes: the operand that confines the value, in the function's numbering. */
    uint32_t narrowing_operand;
    /* The operand whose definition the edit carries, or NONE for a merge of several. Edits of two
     * allocations of one function that agree in this do the same job. */
    uint32_t definition;
    const char *variable; /* what the source calls what it carries; may be NULL */
    uint8_t idle_lanes;   /* how many of its lanes are undefined, or never read */
} Cause;
