#include "alloc/ilp/model/pools.h"

#include "support/sort.h"

#include <math.h>

enum {
    MOST_SUBSETS = 32,
    /* A class that lacks no more lanes than this runs short only when the whole file does. */
    FEW_LANES = 2
};

static const uint64_t CALL_CROSSERS = (uint64_t)1 << 63;

/* The lanes of a class that does not cover its file. */
typedef struct {
    LaneSet lanes;
    FileId file;
    uint32_t free_lanes;
} ClassSubset;

typedef struct {
    LanePools *pools;
    const Scope *scope;
    const Instance *instance;
    const Liveness *liveness;
    ClassSubset subsets[MOST_SUBSETS];
    uint32_t subset_count;
    uint32_t *class_subset; /* by class: its bit, 0 if it has none, or NONE until first asked */
    uint32_t splitting;     /* the subsets that pools must respect */
    bool *applied;          /* by clobber */
} PoolBuilder;

static bool is_allocatable(const PoolBuilder *builder, uint32_t lane)
{
    return !lane_set_has(&builder->instance->function->reserved, lane);
}

static uint32_t subset_bit(PoolBuilder *builder, const Operand *operand)
{
    const Target *target = builder->instance->target;
    ClassSubset subset = {.file = target->classes[operand->cls].file};
    for (uint32_t k = 0; k < operand->lane_count; k++)
        candidate_lanes(builder->instance->function, operand, k, &subset.lanes);
    const RegisterFile *file = &target->files[subset.file];
    bool covers = true;
    for (uint32_t lane = file->first_lane; lane < file->first_lane + file->lane_count; lane++) {
        bool member = lane_set_has(&subset.lanes, lane);
        covers &= member || !is_allocatable(builder, lane);
        subset.free_lanes += member && !lane_set_has(&builder->scope->costly, lane);
    }
    for (uint32_t s = 0; s < builder->subset_count; s++)
        if (memcmp(&builder->subsets[s].lanes, &subset.lanes, sizeof subset.lanes) == 0)
            return 1U << s;
    if (covers || builder->subset_count == MOST_SUBSETS)
        return 0;
    builder->subsets[builder->subset_count] = subset;
    return 1U << builder->subset_count++;
}

static void name_lane(PoolBuilder *builder, ValueId value, LaneId lane)
{
    LanePools *pools = builder->pools;
    ValueNeeds *web = &pools->needs[builder->instance->values[value].web];
    for (uint32_t n = web->last_named; n != NONE; n = pools->named.items[n].previous)
        if (pools->named.items[n].lane == lane)
            return;
    vec_push(builder->scope->arena, &pools->named, {lane, web->last_named});
    web->last_named = pools->named.count - 1;
    web->named_mask |= (uint64_t)1 << lane % 63;
}

static uint32_t subset_of(PoolBuilder *builder, const Operand *operand)
{
    if (builder->class_subset[operand->cls] == NONE)
        builder->class_subset[operand->cls] = subset_bit(builder, operand);
    return builder->class_subset[operand->cls];
}

/* The classes that the operand has in some forms only. */
static uint32_t subsets_of_forms(PoolBuilder *builder, uint32_t step, uint32_t index)
{
    const FormChoices *choices = &builder->instance->choices;
    uint32_t number = builder->liveness->steps[step].instruction;
    const Instruction *instruction = &choices->written->instructions.items[number];
    uint32_t subsets = 0;
    for_each_form (form, choices->operands[index].class_varies ? choices->forms[number] : 0) {
        Operand operand = operand_in_form(choices->written, instruction, (uint32_t)form,
                                          index - instruction->first_operand);
        if (operand.cls != choices->loose->operands.items[index].cls)
            subsets |= subset_of(builder, &operand);
    }
    return subsets;
}

static void note_operand(PoolBuilder *builder, uint32_t step, uint32_t index)
{
    const Operand *operand = &builder->instance->function->operands.items[index];
    const ValueId *values = operand_values(builder->liveness, index);
    bool physical = operand->flags & OPERAND_PHYSICAL;
    uint32_t optional = subsets_of_forms(builder, step, index);
    builder->splitting |= optional;
    for (uint32_t k = 0; k < operand->lane_count; k++) {
        if (values[k] == NONE)
            continue;
        builder->pools->needs[builder->instance->values[values[k]].web].tells_classes_apart |=
            !!optional;
        if (physical)
            name_lane(builder, values[k],
                      builder->instance->target->registers[operand->reg].lanes[k]);
        else
            builder->pools->needs[values[k]].subsets |= subset_of(builder, operand);
    }
}

static void name_held_lanes(PoolBuilder *builder, Point point)
{
    const Holdings *outside = builder->scope->outside;
    for_each_in (index, outside->of_block, block_of_point(builder->liveness, point)) {
        const Hold *hold = &outside->holds.items[*index];
        if (!hold->in_slot && hold->from <= point && point < hold->to)
            name_lane(builder, hold->value, (LaneId)hold->cell);
    }
}

static void name_border_lanes(PoolBuilder *builder)
{
    const Scope *scope = builder->scope;
    const Liveness *liveness = builder->liveness;
    if (scope->first_step)
        name_held_lanes(builder, read_point(scope->first_step) - 1);
    if (scope->end_step < liveness->step_count)
        name_held_lanes(builder, read_point(scope->end_step));
    for (uint32_t e = 0; e < liveness->function->edges.count; e++) {
        Point last = block_end(liveness, liveness->function->edges.items[e].from) - 1;
        Point first = block_start(liveness, liveness->function->edges.items[e].to);
        if (scope_has_step(scope, last / 2) != scope_has_step(scope, first / 2))
            name_held_lanes(builder, scope_has_step(scope, last / 2) ? first : last);
    }
}

static bool have_common_lane(const PoolBuilder *builder, uint32_t subsets)
{
    for (uint32_t word = 0; word < LANE_SET_WORDS; word++) {
        uint64_t common = UINT64_MAX;
        for (uint32_t rest = subsets; rest; rest &= rest - 1)
            common &= builder->subsets[__builtin_ctz(rest)].lanes.words[word];
        if (common)
            return true;
    }
    return false;
}

static void find_disjoint_classes(PoolBuilder *builder)
{
    uint32_t count = builder->liveness->value_count;
    uint32_t *web_subsets = arena_zeros(builder->scope->arena, uint32_t, count);
    for (ValueId v = 0; v < count; v++)
        web_subsets[builder->instance->values[v].web] |= builder->pools->needs[v].subsets;
    for (ValueId web = 0; web < count; web++) {
        if (have_common_lane(builder, web_subsets[web]))
            continue;
        builder->pools->needs[web].tells_classes_apart = true;
        builder->splitting |= web_subsets[web];
    }
}

/* A value that is confined to a subset is confined to each wider one too. */
static void close_subsets(PoolBuilder *builder)
{
    uint32_t wider[MOST_SUBSETS] = {0};
    for (uint32_t a = 0; a < builder->subset_count; a++) {
        for (uint32_t b = 0; b < builder->subset_count; b++) {
            uint64_t outside = 0;
            for (uint32_t word = 0; word < LANE_SET_WORDS; word++)
                outside |=
                    builder->subsets[a].lanes.words[word] & ~builder->subsets[b].lanes.words[word];
            wider[a] |= (uint32_t)!outside << b;
        }
    }
    for (ValueId v = 0; v < builder->liveness->value_count; v++)
        for (uint32_t rest = builder->pools->needs[v].subsets; rest; rest &= rest - 1)
            builder->pools->needs[v].subsets |= wider[__builtin_ctz(rest)];
}

/* By point of the window: lanes live in each file, then lanes confined to each subset. */
static int32_t *count_live_lanes(const PoolBuilder *builder, uint32_t stride)
{
    const Liveness *liveness = builder->liveness;
    Point first = read_point(builder->scope->first_step);
    Point end = read_point(builder->scope->end_step);
    int32_t *counts =
        arena_zeros(builder->scope->arena, int32_t, (size_t)(end - first + 1) * stride);
    const Instance *instance = builder->instance;
    uint32_t past = instance->block_intervals.first[block_of_point(liveness, end - 1) + 1];
    for (uint32_t i = instance->block_intervals.first[block_of_point(liveness, first)]; i < past;
         i++) {
        const Interval *interval = &liveness->intervals[instance->block_intervals.items[i]];
        if (interval->to <= first || interval->from >= end)
            continue;
        const Value *value = &liveness->values[interval->value];
        int32_t *from =
            counts + (size_t)(interval->from > first ? interval->from - first : 0) * stride;
        int32_t *to = counts + (size_t)((interval->to < end ? interval->to : end) - first) * stride;
        uint64_t columns = (uint64_t)builder->pools->needs[interval->value].subsets << MAX_FILES;
        for (columns |= 1U << value->file; columns; columns &= columns - 1) {
            from[__builtin_ctzll(columns)] += value->lane_count;
            to[__builtin_ctzll(columns)] -= value->lane_count;
        }
    }
    for (size_t i = stride; i < (size_t)(end - first) * stride; i++)
        counts[i] += counts[i - stride];
    return counts;
}

static void weigh_point(PoolBuilder *builder, StepPressure *pressure, const int32_t *counts,
                        Shortage shortage)
{
    const uint16_t *free_lanes = builder->pools->free_lanes;
    for (uint32_t f = 0; f < builder->instance->target->file_count; f++) {
        pressure->shortage[f] |= counts[f] > free_lanes[f] ? shortage : 0;
        pressure->live[f] = counts[f] > pressure->live[f] ? counts[f] : pressure->live[f];
    }
    for (uint32_t s = 0; s < builder->subset_count; s++) {
        const ClassSubset *subset = &builder->subsets[s];
        int32_t confined = counts[MAX_FILES + s];
        int32_t other_lanes = free_lanes[subset->file] - (int32_t)subset->free_lanes;
        bool shows_in_total =
            other_lanes <= FEW_LANES && counts[subset->file] - confined >= other_lanes;
        if (confined > (int32_t)subset->free_lanes && !shows_in_total)
            pressure->tight |= 1U << s;
    }
    builder->splitting |= pressure->tight;
}

static void weigh_steps(PoolBuilder *builder)
{
    const Scope *scope = builder->scope;
    const Function *function = builder->instance->function;
    uint32_t stride = MAX_FILES + builder->subset_count;
    int32_t *counts = count_live_lanes(builder, stride);
    for (uint32_t s = 0; s < scope->end_step - scope->first_step; s++) {
        int32_t *at_read = counts + (size_t)2 * s * stride;
        for_each_operand (index, builder->liveness, scope->first_step + s) {
            const Operand *operand = &function->operands.items[index];
            if (operand_is_written_early(operand))
                at_read[operand_file(function->target, operand)] += operand->lane_count;
        }
        weigh_point(builder, &builder->pools->pressure[s], at_read, SHORTAGE_AT_READ);
        weigh_point(builder, &builder->pools->pressure[s], at_read + stride, SHORTAGE_AT_WRITE);
    }
}

static bool are_alike(const PoolBuilder *builder, LaneId a, LaneId b)
{
    const Function *function = builder->instance->function;
    const LaneSet *costly = &builder->scope->costly;
    if (lane_set_has(costly, a) != lane_set_has(costly, b))
        return false;
    for (uint32_t c = 0; c < function->clobbers.count; c++)
        if (builder->applied[c] &&
            function->clobbers.items[c].keeps[a] != function->clobbers.items[c].keeps[b])
            return false;
    for (uint32_t rest = builder->splitting; rest; rest &= rest - 1) {
        const LaneSet *lanes = &builder->subsets[__builtin_ctz(rest)].lanes;
        if (lane_set_has(lanes, a) != lane_set_has(lanes, b))
            return false;
    }
    return true;
}

static void pool_lanes(PoolBuilder *builder, FileId f)
{
    LanePools *pools = builder->pools;
    const RegisterFile *file = &builder->instance->target->files[f];
    bool named = builder->scope->named_files >> f & 1;
    uint32_t first = pools->pools.count;
    for (LaneId lane = file->first_lane; lane < file->first_lane + file->lane_count; lane++) {
        if (!is_allocatable(builder, lane))
            continue;
        uint32_t p = named ? pools->pools.count : first;
        while (p < pools->pools.count && !are_alike(builder, pools->pools.items[p].example, lane))
            p++;
        if (p == pools->pools.count)
            vec_push(builder->scope->arena, &pools->pools,
                     {f, lane, 0, lane_set_has(&builder->scope->costly, lane)});
        pools->pools.items[p].size++;
        pools->pool_of[lane] = (uint16_t)p;
    }
}

static void note_call(LanePools *pools, StepPressure *pressure, const Clobber *clobber)
{
    uint32_t survivors[MAX_FILES] = {0};
    int32_t free_survivors[MAX_FILES] = {0};
    for (uint32_t p = 0; p < pools->pools.count; p++) {
        const LanePool *pool = &pools->pools.items[p];
        survivors[pool->file] += clobber->keeps[pool->example] > 0;
        if (clobber->keeps[pool->example] != KEEPS_ALL)
            pressure->shortage[pool->file] |= SHORTAGE_CALL;
        else if (!pool->costly)
            free_survivors[pool->file] += pool->size;
    }
    for (uint32_t f = 0; f < MAX_FILES; f++) {
        bool short_of_survivors = pressure->live[f] > free_survivors[f];
        if (short_of_survivors && pressure->shortage[f] & SHORTAGE_CALL)
            pressure->shortage[f] |= SHORTAGE_OF_SURVIVORS;
        if (survivors[f] <= 1 || pools->scope->coarse || !short_of_survivors)
            pressure->shortage[f] |= SHORTAGE_ONE_SURVIVOR;
    }
}

static void note_demands(PoolBuilder *builder)
{
    const Scope *scope = builder->scope;
    for (uint32_t step = scope->first_step; step < scope->end_step; step++) {
        for_each_operand (index, builder->liveness, step)
            if (!scope->coarse && scope_has_step(scope, step))
                note_operand(builder, step, index);
        const Clobber *clobber = step_clobber(builder->liveness, step);
        if (clobber)
            builder->applied[clobber - builder->instance->function->clobbers.items] = true;
    }
    if (scope->outside)
        name_border_lanes(builder);
}

/* They share a bit of the filter, so that where one has a node, all do. */
static void find_call_crossers(LanePools *pools)
{
    const Scope *scope = pools->scope;
    const Liveness *liveness = scope->instance->liveness;
    for (uint32_t step = scope->first_step; step < scope->end_step; step++) {
        if (!step_clobber(liveness, step))
            continue;
        for_each_in (i, scope->instance->block_intervals, liveness->steps[step].block) {
            const Interval *interval = &liveness->intervals[*i];
            ValueNeeds *web = &pools->needs[scope->instance->values[interval->value].web];
            if (interval->from > read_point(step) || interval->to <= write_point(step))
                continue;
            web->crosses_call = true;
            web->named_mask |= CALL_CROSSERS;
        }
    }
}

/* A step in a hot loop forces little more than one outside, since spills move out of the loop. */
static const double HEAT_DISCOUNT = 8;

static double severity(const LanePools *pools, uint32_t step, FileId file)
{
    const Liveness *liveness = pools->scope->instance->liveness;
    const StepPressure *pressure = pools_pressure(pools, step);
    if (!(pressure->shortage[file] & ~SHORTAGE_ONE_SURVIVOR) ||
        !scope_runs_step(pools->scope, step))
        return 0;
    double excess = pressure->live[file] -
                    (pressure->shortage[file] & SHORTAGE_CALL ? 0 : pools->free_lanes[file]);
    double frequency = liveness->function->blocks.items[liveness->steps[step].block].frequency;
    return excess * (fmin(frequency, 1) + log1p(frequency) / HEAT_DISCOUNT);
}

/* A few steps often force most of a function's callee-saved registers and spills. With only those
 * counted, only the values that pass them need to be modelled. */
static void keep_worst_steps(LanePools *pools, FileId file)
{
    const Scope *scope = pools->scope;
    const Liveness *liveness = scope->instance->liveness;
    uint32_t count = scope->end_step - scope->first_step;
    uint64_t *order = arena_array(scope->arena, uint64_t, count);
    for (uint32_t s = 0; s < count; s++)
        order[s] = sort_entry(key_descending(severity(pools, scope->first_step + s, file)), s);
    sort_entries(order, count, scope->arena);
    bool *has_one = arena_zeros(scope->arena, bool, liveness->function->blocks.count);
    uint32_t kept = 0;
    for (uint32_t n = 0; n < count; n++) {
        bool *block = &has_one[liveness->steps[scope->first_step + (uint32_t)order[n]].block];
        if (*block || kept == scope->most_steps)
            pools->pressure[(uint32_t)order[n]].shortage[file] = 0;
        else
            kept += *block = true;
    }
}

LanePools pools_build(const Scope *scope)
{
    const Instance *instance = scope->instance;
    const Target *target = instance->target;
    Arena *arena = scope->arena;
    LanePools pools = {
        .scope = scope,
        .pool_of = arena_nones(arena, uint16_t, target->lane_count),
        .pressure = arena_zeros(arena, StepPressure, scope->end_step - scope->first_step),
        .needs = arena_array(arena, ValueNeeds, instance->liveness->value_count),
    };
    PoolBuilder builder = {
        .pools = &pools,
        .scope = scope,
        .instance = instance,
        .liveness = instance->liveness,
        .class_subset = arena_nones(arena, uint32_t, target->class_count),
        .applied = arena_zeros(arena, bool, instance->function->clobbers.count),
    };
    for (ValueId v = 0; v < instance->liveness->value_count; v++)
        pools.needs[v] = (ValueNeeds){.last_named = NONE};
    for (uint32_t lane = 0; lane < target->lane_count; lane++)
        pools.free_lanes[target->lane_file[lane]] +=
            is_allocatable(&builder, lane) && !lane_set_has(&scope->costly, lane);
    note_demands(&builder);
    find_disjoint_classes(&builder);
    close_subsets(&builder);
    weigh_steps(&builder);
    for (FileId f = 0; f < target->file_count; f++)
        if (instance->liveness->files >> f & 1)
            pool_lanes(&builder, f);
    for (uint32_t step = scope->first_step; step < scope->end_step; step++)
        if (step_clobber(instance->liveness, step))
            note_call(&pools, &pools.pressure[step - scope->first_step],
                      step_clobber(instance->liveness, step));
    if (scope->thorough)
        find_call_crossers(&pools);
    for (FileId f = 0; f < target->file_count && scope->most_steps; f++)
        keep_worst_steps(&pools, f);
    return pools;
}
