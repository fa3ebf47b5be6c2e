#include "constraints/violation.h"

const char *violation_kind_name(ViolationKind kind)
{
    static const char *const names[] = {
        [VIOLATION_MALFORMED] = "malformed",
        [VIOLATION_CLASS] = "class",
        [VIOLATION_ALIGNMENT] = "alignment",
        [VIOLATION_NON_CONSECUTIVE] = "non-consecutive",
        [VIOLATION_TIE] = "tie",
        [VIOLATION_EARLY_CLOBBER] = "early-clobber",
        [VIOLATION_FIXED_REGISTER] = "fixed-register",
        [VIOLATION_RESERVED_REGISTER] = "reserved-register",
        [VIOLATION_CALL_CLOBBER] = "call-clobber",
        [VIOLATION_PRIMING] = "priming",
        [VIOLATION_FORBIDDEN_EDIT] = "forbidden-edit",
        [VIOLATION_WRONG_VALUE] = "wrong-value",
        [VIOLATION_UNDEFINED_READ] = "undefined-read",
    };
    return names[kind];
}
