#include "constraints/checker.h"

#include "constraints/check/rules.h"
#include "constraints/check/trace.h"
#include "ir/forms.h"

Violations check_allocation(const Function *function, const Allocation *allocation, Arena *arena,
                            Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Check check = {.function = function,
                   .written = function,
                   .target = function->target,
                   .allocation = allocation,
                   .arena = arena,
                   .scratch = scratch};
    Function formed;
    if (rules_check_forms_exist(&check)) {
        formed = function_in_forms(function, allocation, scratch);
        check.function = &formed;
        if (rules_check_well_formed(&check) && rules_check_constraints(&check)) {
            Trace trace = trace_function(&check);
            claims_prove(&trace);
        }
    }
    /* A caller with one arena for both keeps the messages. */
    if (arena != scratch || check.violations.count == 0)
        arena_rewind(scratch, mark);
    return check.violations;
}
