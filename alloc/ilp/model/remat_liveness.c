#include "alloc/ilp/model/remat_liveness.h"

#include "analysis/step_operands.h"

enum {
    MOST_ADDED_INTERVALS = 1 << 21
};

typedef VEC(Interval) IntervalVec;

typedef struct {
    const Liveness *liveness;
    Arena *arena;
    IntervalVec *of_value;
    uint64_t added;
} InputReach;

/* Both are sorted, and so is the result, which has one interval in each block of either. */
static IntervalVec unite(const InputReach *reach, ValueId value, IntervalVec own, IntervalVec other)
{
    IntervalVec united = {arena_array(reach->arena, Interval, own.count + other.count), 0, 0};

    for (uint32_t a = 0, b = 0; a < own.count || b < other.count;) {
        bool takes_own =
            b == other.count || (a < own.count && own.items[a].from <= other.items[b].from);
        Interval next = takes_own ? own.items[a++] : other.items[b++];
        Interval *last = united.count ? &united.items[united.count - 1] : NULL;
        if (last && block_of_point(reach->liveness, last->from) ==
                        block_of_point(reach->liveness, next.from))
            last->to = next.to > last->to ? next.to : last->to;
        else
            united.items[united.count++] = (Interval){value, next.from, next.to};
    }
    return united;
}

static void reach_from(InputReach *reach, uint32_t step, ValueId result)
{
    const Liveness *liveness = reach->liveness;
    IntervalVec range = reach->of_value[result];
    if (range.count == 1 && range.items[0].to == range.items[0].from + 1)
        return;
    for_each_input (input, liveness, step) {
        reach->added += reach->of_value[input.value].count + range.count;
        if (reach->added <= MOST_ADDED_INTERVALS)
            reach->of_value[input.value] =
                unite(reach, input.value, reach->of_value[input.value], range);
    }
}

static void reach_from_step(InputReach *reach, uint32_t step)
{
    const Liveness *liveness = reach->liveness;
    for_each_operand (index, liveness, step) {
        const Operand *def = &liveness->function->operands.items[index];
        for (uint32_t k = 0; def->flags & OPERAND_DEF && k < def->lane_count; k++)
            reach_from(reach, step, operand_values(liveness, index)[k]);
    }
}

bool liveness_reach_inputs(Liveness *liveness, Arena *arena)
{
    InputReach reach = {liveness, arena, arena_array(arena, IntervalVec, liveness->value_count), 0};
    uint32_t *first = liveness->first_interval;
    for (ValueId v = 0; v < liveness->value_count; v++)
        reach.of_value[v] =
            (IntervalVec){liveness->intervals + first[v], first[v + 1] - first[v], 0};
    for (uint32_t r = liveness->flow.reachable_count; r-- > 0;) {
        uint32_t block = liveness->flow.order[r];
        for (uint32_t step = liveness->entry_step[block + 1]; step-- > liveness->entry_step[block];)
            if (step_is_erasable(liveness, step))
                reach_from_step(&reach, step);
    }
    if (reach.added > MOST_ADDED_INTERVALS)
        return false;
    IntervalVec all = {0};
    for (ValueId v = 0; v < liveness->value_count; v++) {
        first[v] = all.count;
        for (uint32_t i = 0; i < reach.of_value[v].count; i++)
            vec_push(arena, &all, reach.of_value[v].items[i]);
    }
    first[liveness->value_count] = all.count;
    liveness->intervals = all.items;
    return true;
}
