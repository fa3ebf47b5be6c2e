#include "alloc/ilp/model/deadlines.h"

static bool is_followed(const Instance *instance, const Value *value, ValueId id)
{
    return (instance->values[id].has_inputs ||
            instance->function->operands.items[value->operand].lane_count > 1) &&
           !instance->choices.forms[instance->values[id].remat];
}

Deadlines deadlines_find(const Scope *scope, Arena *arena)
{
    const Instance *instance = scope->instance;
    const Liveness *liveness = instance->liveness;
    uint32_t *deadlines = arena_nones(arena, uint32_t, scope->end_step - scope->first_step);
    uint32_t *of_value = arena_nones(arena, uint32_t, liveness->value_count);
    for (uint32_t step = scope->end_step; instance->reaches_inputs && step-- > scope->first_step;) {
        uint32_t due =
            step_is_erasable(liveness, step) ? deadlines[step - scope->first_step] : step;
        for_each_input (input, liveness, step) {
            const Value *value = &liveness->values[input.value];
            if (instance->values[input.value].remat == NONE || value->operand == NONE ||
                !scope_runs_step(scope, value->step) ||
                liveness->steps[value->step].block != liveness->steps[step].block ||
                !is_followed(instance, value, input.value))
                continue;
            uint32_t *deadline = &deadlines[value->step - scope->first_step];
            *deadline = due < *deadline ? due : *deadline;
            of_value[input.value] = due < of_value[input.value] ? due : of_value[input.value];
        }
    }
    return (Deadlines){deadlines, of_value};
}
