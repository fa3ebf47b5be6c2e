#include "analysis/intervals.h"

#include "analysis/live_out.h"

typedef struct {
    Liveness *liveness;
    Arena *arena;
    VEC(Interval) intervals;
    LiveOut live;
    ValueId batch[LIVE_OUT_BATCH];
    uint32_t batch_count, batch_done;
} Builder;

static inline bool stays_at_home(const Builder *builder, ValueId v)
{
    const Liveness *liveness = builder->liveness;
    uint32_t step = liveness->values[v].step;
    const Use *first = liveness->uses + liveness->first_use[v];
    const Use *end = liveness->uses + liveness->first_use[v + 1];
    return builder->live.first_feed[v] == NONE &&
           (first == end || (first->step > step &&
                             liveness->steps[end[-1].step].block == liveness->steps[step].block));
}

/* Returns the first value that is left for later batches. */
static ValueId solve_batch(Builder *builder, ValueId v)
{
    builder->batch_count = builder->batch_done = 0;
    for (; v < builder->liveness->value_count && builder->batch_count < LIVE_OUT_BATCH; v++)
        if (!stays_at_home(builder, v))
            builder->batch[builder->batch_count++] = v;
    if (builder->batch_count)
        live_out_solve(&builder->live, builder->batch, builder->batch_count);
    return v;
}

static void pass_through(Builder *builder, ValueId v, uint32_t block, uint32_t limit)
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

static inline void add_only_interval(Builder *builder, ValueId v)
{
    const Liveness *liveness = builder->liveness;
    Point born = birth_of(&liveness->values[v]);
    uint32_t end = liveness->first_use[v + 1];
    Point last = liveness->first_use[v] == end ? born : read_point(liveness->uses[end - 1].step);
    vec_push(builder->arena, &builder->intervals, {v, born, last + 1});
}

void intervals_build(Liveness *liveness, Arena *arena, Arena *scratch)
{
    uint32_t expected = liveness->value_count + 64 * liveness->function->blocks.count;
    Builder builder = {liveness,
                       scratch,
                       {arena_array(scratch, Interval, expected), 0, expected},
                       .live = live_out_prepare(liveness, scratch)};
    liveness->first_interval = arena_array(arena, uint32_t, liveness->value_count + 1);
    for (ValueId v = 0; v < liveness->value_count;) {
        for (ValueId end = solve_batch(&builder, v); v < end; v++) {
            liveness->first_interval[v] = builder.intervals.count;
            if (builder.batch_done < builder.batch_count && builder.batch[builder.batch_done] == v)
                add_intervals(&builder, v, builder.live.first_toggle[builder.batch_done++]);
            else
                add_only_interval(&builder, v);
        }
    }
    liveness->first_interval[liveness->value_count] = builder.intervals.count;
    liveness->intervals =
        memcpy(arena_array(arena, Interval, builder.intervals.count), builder.intervals.items,
               builder.intervals.count * sizeof(Interval));
}
