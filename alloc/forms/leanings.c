#include "alloc/forms/leanings.h"

#include "analysis/step_operands.h"
#include "ir/forms.h"
#include "support/sets.h"

enum {
    LEANS_PAST_CALLS = 2,
    FIRST_HASHED_BIT = 2
};

typedef enum {
    TO_LANE,
    TO_WEB,
    TO_TUPLE,
} Attraction;

static Leaning leaning_to(Attraction kind, uint32_t which)
{
    return (Leaning)1 << (FIRST_HASHED_BIT + (3 * which + kind) % (64 - FIRST_HASHED_BIT));
}

/* Where an operand holds a value of it, if that is not up to the value alone; else 0. */
static Leaning leaning_of_operand(const Liveness *liveness, ValueId v, uint32_t index,
                                  uint32_t lane)
{
    const Operand *operand = &liveness->function->operands.items[index];
    if (operand->flags & OPERAND_PHYSICAL)
        return leaning_to(TO_LANE, liveness->function->target->registers[operand->reg].lanes[lane]);
    bool follows_ties = operand->tied != NOT_TIED;
    return operand->lane_count == liveness->values[v].lane_count || follows_ties
               ? 0
               : leaning_to(TO_TUPLE, index);
}

static bool crosses_call(const Leanings *leanings, ValueId v)
{
    const Liveness *liveness = leanings->liveness;
    const uint32_t *calls = leanings->calls_before;
    for (uint32_t i = liveness->first_interval[v];
         calls[liveness->step_count] && i < liveness->first_interval[v + 1]; i++)
        if (calls[(liveness->intervals[i].from + 1) / 2] != calls[liveness->intervals[i].to / 2])
            return true;
    return false;
}

static Leaning own_leaning(Leanings *leanings, ValueId v)
{
    if (leanings->is_merged[v])
        return leaning_to(TO_WEB, set_of(leanings->webs, v));
    return crosses_call(leanings, v) ? LEANS_PAST_CALLS : 0;
}

static void find_wanted(Leanings *leanings, ValueId v)
{
    const Liveness *liveness = leanings->liveness;
    Leaning wanted = own_leaning(leanings, v);
    for (uint32_t u = liveness->first_use[v + 1]; !wanted && u-- > liveness->first_use[v];)
        wanted = leaning_of_operand(liveness, v, liveness->uses[u].operand,
                                    liveness->uses[u].operand_lane);
    leanings->wanted[v] = wanted;
}

static void find_origin(Leanings *leanings, ValueId v)
{
    const Value *value = &leanings->liveness->values[v];
    Leaning origin = own_leaning(leanings, v);
    if (!origin && value->operand != NONE)
        origin = leaning_of_operand(leanings->liveness, v, value->operand, value->operand_lane);
    leanings->origins[v] = origin ? origin : LEANS_NOWHERE;
    const Liveness *liveness = leanings->liveness;
    if (origin > LEANS_PAST_CALLS && !leanings->is_merged[v] &&
        step_instruction(liveness, value->step)->flags & INSTRUCTION_LIVE_INS)
        leanings->argument_until[__builtin_ctzll(origin)] =
            liveness->intervals[liveness->first_interval[v + 1] - 1].to;
}

/* A result that is not held anywhere itself can be wherever a source that it may take over is. */
static void inherit_origins(Leanings *leanings, ValueId v)
{
    const Liveness *liveness = leanings->liveness;
    const Value *value = &liveness->values[v];
    const Instruction *instruction = step_instruction(liveness, value->step);
    Leaning origins = 0;
    for (uint32_t form = 0; form <= instruction->form_count; form++) {
        uint32_t tied = operand_in_form(liveness->function, instruction, form,
                                        value->operand - instruction->first_operand)
                            .tied;
        uint32_t use = instruction->first_operand + tied;
        ValueId source = tied == NOT_TIED || !operand_is_allocated(liveness, use)
                             ? NONE
                             : operand_values(liveness, use)[value->operand_lane];
        origins |= source != NONE && value_dies_at(liveness, source, value->step)
                       ? leanings->origins[source]
                       : LEANS_NOWHERE;
    }
    leanings->origins[v] = origins;
}

Leanings leanings_find(const Liveness *liveness, Arena *arena)
{
    uint32_t count = liveness->value_count;
    Leanings leanings = {
        .liveness = liveness,
        .webs = sets_apart(count, arena),
        .is_merged = arena_zeros(arena, bool, count),
        .calls_before = arena_array(arena, uint32_t, liveness->step_count + 1),
        .origins = arena_array(arena, Leaning, count),
        .wanted = arena_array(arena, Leaning, count),
    };
    leanings.calls_before[0] = 0;
    for (uint32_t step = 0; step < liveness->step_count; step++)
        leanings.calls_before[step + 1] =
            leanings.calls_before[step] + (step_clobber(liveness, step) != NULL);
    for (ValueId merge = liveness->first_merge[0]; merge < count; merge++) {
        leanings.is_merged[merge] = true;
        for (uint32_t nth = 0; nth < argument_count(liveness, merge); nth++) {
            ValueId argument = argument_of(liveness, merge, nth);
            sets_join(leanings.webs, merge, argument);
            if (argument != NONE)
                leanings.is_merged[argument] = true;
        }
    }
    for (ValueId v = 0; v < count; v++) {
        find_wanted(&leanings, v);
        find_origin(&leanings, v);
    }
    for (ValueId v = 0; v < liveness->first_merge[0]; v++)
        if (leanings.origins[v] == LEANS_NOWHERE)
            inherit_origins(&leanings, v);
    return leanings;
}
