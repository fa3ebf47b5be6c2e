#include "cli/attempt.h"

#include "constraints/checker.h"
#include "ir/text.h"

bool allocators_find(Strings names, Arena *arena, Allocators *allocators, Diagnostic *diagnostic)
{
    for (uint32_t a = 0; a < names.count; a++)
        if (!allocator_find(names.items[a], arena, vec_add(arena, allocators), diagnostic))
            return false;
    return true;
}

Attempt attempt_allocation(const Allocator *allocator, const Function *function,
                           const AllocatorOptions *options, Arena *arena, Arena *scratch)
{
    Attempt attempt = {.outcome = allocator_run(allocator, function, options, arena, scratch)};
    const Outcome *outcome = &attempt.outcome;
    if (outcome->status != OUTCOME_ALLOCATED) {
        attempt.failure = outcome->status == OUTCOME_INFEASIBLE ? "infeasible" : "gave-up";
        attempt.message = outcome->message ? outcome->message : "";
        return attempt;
    }
    Violations violations = check_allocation(function, &outcome->allocation, arena, scratch);
    if (violations.count) {
        attempt.failure = violation_kind_name(violations.items[0].kind);
        attempt.message = violations.items[0].message;
    } else {
        attempt.cost = cost_of_allocation(function, &outcome->allocation, &options->weights).cost;
    }
    return attempt;
}

void print_case(FILE *out, const char *comment, const Function *function, Arena *arena)
{
    while (*comment) {
        int length = (int)strcspn(comment, "\r\n");
        fprintf(out, "; %.*s\n", length, comment);
        comment += length + (comment[length] != '\0');
    }
    text_print_header(out);
    module_print_function(&(ModulePrinter){.out = out, .arena = arena}, function, NULL);
}
