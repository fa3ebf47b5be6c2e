#include "constraints/check/rules.h"
#include "constraints/check/trace.h"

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

Violations check_allocation(const Function *function, const Allocation *allocation, Arena *arena,
                            Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Check check = {.function = function,
                   .target = function->target,
                   .allocation = allocation,
                   .arena = arena,
                   .scratch = scratch};
    if (rules_check_form(&check) && rules_check_constraints(&check)) {
        Trace trace = trace_function(&check);
        claims_prove(&trace);
    }
    /* A caller with one arena for both keeps the messages. */
    if (arena != scratch || check.violations.count == 0)
        arena_rewind(scratch, mark);
    return check.violations;
}
