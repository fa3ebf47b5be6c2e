#include "alloc/postpone/on_demand.h"

#include "alloc/postpone/rewrite.h"
#include "analysis/remat.h"
#include "analysis/step_operands.h"

enum {
    LEAST_FOR_BASE = 3 /* two free a lane only until the first of them is due */
};

typedef struct {
    const Liveness *liveness;
    const uint32_t *crowded_before;
    uint32_t *due;     /* by step: the later one before which it runs, or NONE if it stays */
    uint32_t *sharing; /* by value: the instructions that would keep it live for longer */
} Schedule;

static bool is_crowded(const Schedule *schedule, uint32_t from_step, uint32_t to_step)
{
    return schedule->crowded_before[read_point(from_step + 1)] <
           schedule->crowded_before[read_point(to_step)];
}

/* Its readers have their places already. */
static void find_due(Schedule *schedule, ValueId v)
{
    const Liveness *liveness = schedule->liveness;
    uint32_t step = liveness->values[v].step;
    uint32_t due = NONE;
    for (uint32_t u = liveness->first_use[v]; u < liveness->first_use[v + 1]; u++) {
        uint32_t reader = liveness->uses[u].step;
        uint32_t runs = schedule->due[reader] == NONE ? reader : schedule->due[reader];
        if (liveness->steps[reader].block == liveness->steps[step].block && runs < due)
            due = runs;
    }
    schedule->due[step] = due != NONE && is_crowded(schedule, step, due) ? due : NONE;
}

static bool is_at_hand(const Schedule *schedule, ValueId input, uint32_t due)
{
    const Liveness *liveness = schedule->liveness;
    return schedule->due[liveness->values[input].step] == due ||
           liveness_interval_at(liveness, input, read_point(due)) != NONE;
}

static void count_bases(Schedule *schedule, uint32_t step)
{
    for_each_input (input, schedule->liveness, step)
        schedule->sharing[input.value] += !is_at_hand(schedule, input.value, schedule->due[step]);
}

static bool inputs_are_at_hand(const Schedule *schedule, uint32_t step)
{
    for_each_input (input, schedule->liveness, step)
        if (schedule->sharing[input.value] < LEAST_FOR_BASE &&
            !is_at_hand(schedule, input.value, schedule->due[step]))
            return false;
    return true;
}

IndexVec on_demand_find(const FileView *view, const uint32_t *crowded_before)
{
    const Liveness *liveness = view->liveness;
    Schedule schedule = {liveness, crowded_before,
                         arena_nones(view->scratch, uint32_t, liveness->step_count),
                         arena_zeros(view->scratch, uint32_t, liveness->value_count)};
    IndexVec late_first = {0};
    for (uint32_t n = view->work->values.count; n-- > 0;) {
        ValueId v = view->work->values.items[n];
        const Value *value = &liveness->values[v];
        if (!value->repeatable ||
            !is_crowded(&schedule, value->step,
                        liveness->entry_step[liveness->steps[value->step].block + 1]) ||
            !instruction_can_be_postponed(view->function, step_instruction(liveness, value->step)))
            continue;
        find_due(&schedule, v);
        if (schedule.due[value->step] != NONE)
            vec_push(view->scratch, &late_first, v);
    }
    for (uint32_t n = 0; n < late_first.count; n++)
        count_bases(&schedule, liveness->values[late_first.items[n]].step);
    for (uint32_t n = late_first.count; n-- > 0;) {
        uint32_t step = liveness->values[late_first.items[n]].step;
        if (!inputs_are_at_hand(&schedule, step))
            schedule.due[step] = NONE;
    }
    /* Those that stay want their inputs earlier. */
    IndexVec found = {0};
    bool has_inputs = false;
    for (const ValueId *v = late_first.items; v != late_first.items + late_first.count; v++) {
        uint32_t step = liveness->values[*v].step;
        if (schedule.due[step] != NONE)
            find_due(&schedule, *v);
        if (schedule.due[step] == NONE)
            continue;
        vec_push(view->scratch, &found, *v);
        has_inputs |= step_instruction(liveness, step)->operand_count > 1;
    }
    /* The spiller puts off a constant by itself. */
    return has_inputs ? found : (IndexVec){0};
}
