#include "analysis/intervals.h"

#include "analysis/live_out.h"

typedef struct {
    Liveness *liveness;
    Arena *arena;
    VEC(Interval) intervals;
    LiveOut live;
} Builder;

/* Leaves in `first_interval` the end of each value that lives in one stretch of one block, and NONE
 * for the others, which it returns. */
static IndexVec find_ends(Liveness *liveness, Arena *scratch)
{
    const Step *steps = liveness->steps;
    const Use *uses = liveness->uses;
    const uint32_t *first_use = liveness->first_use;
    uint32_t *ends = liveness->first_interval;
    uint32_t value_count = liveness->value_count;
    IndexVec others = {arena_array(scratch, ValueId, value_count), 0, value_count};
    for (ValueId v = 0; v < value_count; v++) {
        const Value *value = &liveness->values[v];
        bool is_local = liveness->first_feed[v] == NONE;
        Point end = birth_of(value) + 1;
        if (first_use[v] < first_use[v + 1]) {
            uint32_t last = uses[first_use[v + 1] - 1].step;
            is_local &= (uses[first_use[v]].step > value->step) &
                        (steps[last].block == steps[value->step].block);
            end = write_point(last);
        }
        ends[v] = is_local ? end : NONE;
        others.items[others.count] = v;
        others.count += !is_local;
    }
    return others;
}

static inline void pass_through(Builder *builder, ValueId v, uint32_t block, uint32_t limit)
{
    const Liveness *liveness = builder->liveness;
    vec_reserve(builder->arena, &builder->intervals, builder->intervals.count + limit - block);
    while (block < limit) {
        uint32_t end = liveness_passage_end(liveness, liveness->values[v].file, block, limit);
        builder->intervals.items[builder->intervals.count++] =
            (Interval){v, block_start(liveness, block), block_start(liveness, end)};
        block = end;
    }
}

/* The block of the next toggle, or NONE after the last. */
static inline uint32_t take_toggle(const Toggle *toggles, uint32_t *toggle)
{
    if (*toggle == NONE)
        return NONE;
    const Toggle *taken = &toggles[*toggle];
    *toggle = taken->next;
    return taken->block;
}

/* Walks the blocks that define or use the value beside the runs in which it is live-out. */
static void add_intervals(Builder *builder, ValueId v, uint32_t toggle)
{
    const Liveness *liveness = builder->liveness;
    const Toggle *toggles = builder->live.toggles.items;
    const Value *value = &liveness->values[v];
    const Use *use = liveness->uses + liveness->first_use[v];
    const Use *end = liveness->uses + liveness->first_use[v + 1];
    uint32_t home = liveness->steps[value->step].block;
    for (uint32_t next_out = NONE, out_end = NONE;;) {
        if (next_out == out_end) {
            next_out = take_toggle(toggles, &toggle);
            out_end = take_toggle(toggles, &toggle);
        }
        uint32_t busy = use < end ? liveness->steps[use->step].block : NONE;
        busy = home < busy ? home : busy;
        if (next_out < busy) {
            uint32_t limit = out_end < busy ? out_end : busy;
            pass_through(builder, v, next_out, limit);
            next_out = limit;
            continue;
        }
        if (busy == NONE)
            return;
        Interval interval = {v, block_start(liveness, busy), block_end(liveness, busy)};
        Point last = 0;
        if (busy == home) {
            interval.from = birth_of(value);
            last = write_point(value->step);
            home = NONE;
        }
        for (; use < end && read_point(use->step) < interval.to; use++)
            last = read_point(use->step) > last ? read_point(use->step) : last;
        if (next_out == busy)
            next_out++;
        else
            interval.to = last + 1;
        vec_push(builder->arena, &builder->intervals, interval);
    }
}

static inline void add_local_intervals(Builder *builder, ValueId v, ValueId end)
{
    const Value *values = builder->liveness->values;
    uint32_t *first = builder->liveness->first_interval;
    uint32_t count = builder->intervals.count;
    vec_reserve(builder->arena, &builder->intervals, count + end - v);
    for (Interval *intervals = builder->intervals.items; v < end; v++) {
        intervals[count] = (Interval){v, birth_of(&values[v]), first[v]};
        first[v] = count++;
    }
    builder->intervals.count = count;
}

void intervals_build(Liveness *liveness, Arena *arena, Arena *scratch)
{
    uint32_t expected = liveness->value_count + 64 * liveness->function->blocks.count;
    Builder builder = {liveness,
                       scratch,
                       {arena_array(scratch, Interval, expected), 0, expected},
                       .live = live_out_prepare(liveness, scratch)};
    liveness->first_interval = arena_array(arena, uint32_t, liveness->value_count + 1);
    IndexVec others = find_ends(liveness, scratch);
    ValueId next = 0;
    for (uint32_t n = 0; n < others.count; n++) {
        if (n % LIVE_OUT_BATCH == 0)
            live_out_solve(&builder.live, others.items + n,
                           others.count - n < LIVE_OUT_BATCH ? others.count - n : LIVE_OUT_BATCH);
        ValueId v = others.items[n];
        add_local_intervals(&builder, next, v);
        liveness->first_interval[v] = builder.intervals.count;
        add_intervals(&builder, v, builder.live.first_toggle[n % LIVE_OUT_BATCH]);
        next = v + 1;
    }
    add_local_intervals(&builder, next, liveness->value_count);
    liveness->first_interval[liveness->value_count] = builder.intervals.count;
    liveness->intervals =
        memcpy(arena_array(arena, Interval, builder.intervals.count), builder.intervals.items,
               builder.intervals.count * sizeof(Interval));
}
