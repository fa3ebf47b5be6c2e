#include "alloc/forms/rescue.h"

#include "constraints/edit.h"

Rescue rescue_start(const Function *written, Arena *arena)
{
    return (Rescue){written, arena_zeros(arena, uint8_t, written->instructions.count),
                    arena_zeros(arena, bool, written->instructions.count)};
}

bool failure_had_choice(const Function *written, const Outcome *failure)
{
    for (uint32_t n = 0; n < failure->clashing.count; n++)
        if (instruction_has_choice(written,
                                   &written->instructions.items[failure->clashing.items[n]]))
            return true;
    return false;
}

/* Repeats are made from the rescued function, and have to be as written. */
static bool take_next_form(Rescue *rescue, uint32_t index)
{
    const Instruction *instruction = &rescue->written->instructions.items[index];
    uint8_t *form = &rescue->forms[index];
    while (!(instruction->flags & INSTRUCTION_REMAT) && *form < instruction->form_count)
        if (!form_has_impossible_tie(rescue->written, instruction, ++*form))
            return true;
    *form = 0;
    return false;
}

bool rescue_advance(Rescue *rescue, const Outcome *failure)
{
    const IndexVec *clashing = &failure->clashing;
    if (!failure_had_choice(rescue->written, failure))
        return false;
    bool changed = false;
    for (uint32_t n = 0; n < clashing->count; n++) {
        changed |= !rescue->uses_memory[clashing->items[n]];
        rescue->uses_memory[clashing->items[n]] = true;
    }
    for (uint32_t n = 0; !changed && n < clashing->count; n++)
        changed = take_next_form(rescue, clashing->items[n]);
    return changed;
}
