#include "host/attempt.h"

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
    attempt.assessment =
        assess_allocation(function, &outcome->allocation, &options->weights, arena, scratch);
    if (attempt.assessment.violations.count) {
        const Violation *first = attempt.assessment.violations.items;
        attempt.failure = violation_kind_name(first->kind);
        attempt.message = first->message;
    }
    return attempt;
}

Outcome allocator_run_if(const WhatIf *what_if, const Allocator *allocator,
                         const Function *function, const AllocatorOptions *options, Arena *arena,
                         Arena *scratch)
{
    if (!what_if || !what_if->no_forms)
        return allocator_run(allocator, function, options, arena, scratch);
    Function plain = function_without_forms(function, arena);
    Outcome outcome = allocator_run(allocator, &plain, options, arena, scratch);
    if (outcome.status == OUTCOME_ALLOCATED && outcome.has_bound)
        outcome.lower_bound +=
            cost_of_allocation(function, &outcome.allocation, &options->weights, scratch).cost -
            cost_of_allocation(&plain, &outcome.allocation, &options->weights, scratch).cost;
    return outcome;
}
