#include "alloc/forms/fold.h"

#include "analysis/step_operands.h"

typedef struct {
    FormChoice *choice;
    Liveness *liveness;
    FileView *view;
    const Residency *residency;
    Placement *placement;
    bool *is_struck; /* by range of the residency */
} Folder;

/* The range that brings the use's value in for this step alone, or NONE. */
static uint32_t range_for_one_use(const Folder *folder, uint32_t step, uint32_t operand)
{
    const Residency *residency = folder->residency;
    ValueId v = leading_value(folder->liveness, operand);
    if (v == NONE || folder->liveness->function->operands.items[operand].flags & OPERAND_DEF ||
        !residency_spills(residency, v))
        return NONE;
    uint32_t index = residency_range_at(residency, v, read_point(step));
    if (index == NONE)
        return NONE;
    const Interval *range = &residency->ranges[index];
    bool continues = index > residency->first_range[v] && range[-1].to == range->from;
    return range->from == read_point(step) && range->to == write_point(step) && !continues ? index
                                                                                           : NONE;
}

static bool is_only_reader(const Liveness *liveness, uint32_t step, uint32_t operand)
{
    for_each_input (input, liveness, step)
        if (input.operand != operand && input.value == leading_value(liveness, operand))
            return false;
    return true;
}

static void fold_use(Liveness *liveness, MemoryUse use, Placement *placement, Arena *arena)
{
    liveness->operand_lanes[use.operand] = NONE;
    vec_push(arena, &placement->memory_uses, use);
}

/* True if a constraint changed. */
static bool fold_step(Folder *folder, uint32_t step)
{
    Liveness *liveness = folder->liveness;
    OperandRange operands = step_operands(liveness, step);
    uint64_t in_memory = 0;
    for (uint32_t o = operands.first; o < operands.end && o - operands.first < 64; o++)
        in_memory |= (uint64_t)(range_for_one_use(folder, step, o) != NONE) << (o - operands.first);
    bool changed =
        folder->choice->chosen &&
        forms_choose_again(folder->choice, step, folder->view->id, folder->residency, in_memory);
    for (; in_memory; in_memory &= in_memory - 1) {
        uint32_t o = operands.first + (uint32_t)__builtin_ctzll(in_memory);
        ValueId v = leading_value(liveness, o);
        if (!use_is_worth_folding(liveness, v, (Use){step, o, 0}) ||
            liveness->function->operands.items[o].tied != NOT_TIED ||
            !is_only_reader(liveness, step, o))
            continue;
        folder->is_struck[range_for_one_use(folder, step, o)] = true;
        fold_use(liveness, (MemoryUse){v, step, o}, folder->placement, folder->view->scratch);
    }
    return changed;
}

static void unlist_folded_uses(Liveness *liveness)
{
    uint32_t count = 0;
    for (ValueId v = 0, use = 0; v < liveness->value_count; v++) {
        for (; use < liveness->first_use[v + 1]; use++)
            if (operand_is_allocated(liveness, liveness->uses[use].operand))
                liveness->uses[count++] = liveness->uses[use];
        liveness->first_use[v + 1] = count;
    }
}

static void strike_ranges(const Folder *folder, Residency *residency)
{
    Liveness *liveness = folder->liveness;
    uint32_t *first_range = arena_array(folder->view->scratch, uint32_t, liveness->value_count + 1);
    Interval *ranges =
        arena_array(folder->view->scratch, Interval, residency->first_range[liveness->value_count]);
    uint32_t range_count = 0;
    for (ValueId v = 0; v < liveness->value_count; v++) {
        first_range[v] = range_count;
        for (uint32_t r = residency->first_range[v]; r < residency->first_range[v + 1]; r++)
            if (!folder->is_struck[r])
                ranges[range_count++] = residency->ranges[r];
    }
    first_range[liveness->value_count] = range_count;
    residency->first_range = first_range;
    residency->ranges = ranges;
}

bool forms_fold(FormChoice *choice, FileView *view, Residency *residency, Placement *placement)
{
    if (!residency->spilled)
        return false;
    Liveness *liveness = choice->liveness;
    uint32_t range_count = residency->first_range[liveness->value_count];
    Folder folder = {choice,    liveness,  view,
                     residency, placement, arena_zeros(view->scratch, bool, range_count)};
    /* A second choice could undo what the first has folded. */
    bool *is_done = arena_zeros(view->scratch, bool, liveness->step_count);
    for (uint32_t u = 0; u < placement->memory_uses.count; u++)
        is_done[placement->memory_uses.items[u].step] = true;
    uint32_t folded_before = placement->memory_uses.count;
    bool changed = false;
    for (uint32_t r = 0; r < range_count; r++) {
        uint32_t step = residency->ranges[r].to / 2;
        if (residency->ranges[r].to != write_point(step) || is_done[step] ||
            liveness->steps[step].instruction == NONE)
            continue;
        is_done[step] = true;
        changed |= fold_step(&folder, step);
    }
    if (placement->memory_uses.count == folded_before)
        return changed;
    strike_ranges(&folder, residency);
    unlist_folded_uses(liveness);
    return true;
}

void forms_fold_all(Liveness *liveness, const bool *marked, Placement *placement, Arena *arena)
{
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        if (liveness->steps[step].instruction == NONE || !marked[liveness->steps[step].instruction])
            continue;
        for_each_operand (o, liveness, step) {
            const Operand *use = &liveness->function->operands.items[o];
            ValueId v = leading_value(liveness, o);
            if (v != NONE && !(use->flags & OPERAND_DEF) && use->tied == NOT_TIED &&
                use_may_read_slot(liveness, v, (Use){step, o, 0}))
                fold_use(liveness, (MemoryUse){v, step, o}, placement, arena);
        }
    }
    unlist_folded_uses(liveness);
    /* A definition could be put off until after a use that is no longer seen. */
    placement->sinks &= !placement->memory_uses.count;
}
