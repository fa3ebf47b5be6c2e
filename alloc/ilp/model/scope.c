#include "alloc/ilp/model/scope.h"

static void own_gap(const Liveness *liveness, const Step *step, bool *own)
{
    const Function *function = liveness->function;
    const Block *block = &function->blocks.items[step->block];
    uint32_t first =
        step[-1].instruction == NONE ? block->first_instruction : step[-1].instruction + 1;
    uint32_t end = step->instruction == NONE ? block->first_instruction + block->instruction_count
                                             : step->instruction + 1;
    for (uint32_t index = first; index < end; index++)
        own[index] = true;
    own[place_at_end(function, step->block)] |= step->instruction == NONE;
}

bool *scope_own_places(const Scope *scope, Arena *arena)
{
    const Function *function = scope->instance->function;
    const Liveness *liveness = scope->instance->liveness;
    bool *own = arena_zeros(arena, bool, place_count(function));
    for (uint32_t step = scope->first_step; step <= scope->end_step && step < liveness->step_count;
         step++)
        if (step != liveness->entry_step[liveness->steps[step].block])
            own_gap(liveness, &liveness->steps[step], own);
    for (uint32_t e = 0; e < function->edges.count; e++) {
        const Edge *edge = &function->edges.items[e];
        own[place_on_edge(function, e)] =
            scope_has_step(scope, liveness->entry_step[edge->from + 1] - 1) ||
            scope_has_step(scope, liveness->entry_step[edge->to]);
    }
    return own;
}
