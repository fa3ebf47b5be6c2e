/* Only the blocks that a value of the batch reaches are visited, and every visit adds a bit, so the
 * time is at most that of following each value by itself. */
#include "analysis/live_out.h"

static void list_sources(LiveOut *live)
{
    const Function *function = live->liveness->function;
    live->first_source = arena_array(live->arena, uint32_t, function->blocks.count + 1);
    live->sources = arena_array(live->arena, uint32_t, function->edges.count);
    uint32_t count = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        live->first_source[b] = count;
        for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
            uint32_t from = function->edges.items[block_incoming(function, block, nth)].from;
            if (flow_reaches(&live->liveness->flow, from))
                live->sources[count++] = from;
        }
    }
    live->first_source[function->blocks.count] = count;
}

LiveOut live_out_prepare(const Liveness *liveness, Arena *arena)
{
    uint32_t count = liveness->function->blocks.count;
    LiveOut live = {
        .liveness = liveness,
        .arena = arena,
        .bits = arena_zeros(arena, struct BlockBits, count + 1),
        .touched = arena_zeros(arena, uint64_t, bits_words(count + 1)),
        .pending = arena_zeros(arena, uint64_t, bits_words(count + 1)),
    };
    list_sources(&live);
    return live;
}

static inline void touch(LiveOut *live, uint32_t block)
{
    bits_add(live->touched, block);
    live->lowest = block < live->lowest ? block : live->lowest;
    live->highest = block > live->highest ? block : live->highest;
}

static inline void add_live_in(LiveOut *live, uint32_t block, uint64_t values)
{
    struct BlockBits *bits = &live->bits[block];
    if (!(values & ~(bits->in | bits->defined)))
        return;
    bits->in |= values & ~bits->defined;
    bits_add(live->pending, block);
    touch(live, block);
}

static inline void add_live_out(LiveOut *live, uint32_t block, uint64_t values)
{
    live->bits[block].out |= values;
    add_live_in(live, block, values);
}

static void add_value(LiveOut *live, ValueId v, uint64_t bit)
{
    const Liveness *liveness = live->liveness;
    uint32_t home = liveness->steps[liveness->values[v].step].block;
    live->bits[home].defined |= bit;
    touch(live, home);
    for (uint32_t u = liveness->first_use[v]; u < liveness->first_use[v + 1]; u++)
        add_live_in(live, liveness->steps[liveness->uses[u].step].block, bit);
    for (uint32_t f = liveness->first_feed[v]; f != NONE; f = liveness->feeds[f].next)
        add_live_out(live, liveness->function->edges.items[liveness->feeds[f].edge].from, bit);
}

/* From the last block to the first. Returns whether there was anything to do. */
static bool sweep(LiveOut *live)
{
    bool any = false;
    for (uint32_t word = live->highest / 64 + 1; word-- > live->lowest / 64;) {
        for (uint64_t ahead = ~(uint64_t)0; live->pending[word] & ahead;) {
            uint32_t bit = 63 - (uint32_t)__builtin_clzll(live->pending[word] & ahead);
            uint32_t block = 64 * word + bit;
            ahead = ((uint64_t)1 << bit) - 1;
            bits_remove(live->pending, block);
            for (uint32_t s = live->first_source[block]; s < live->first_source[block + 1]; s++)
                add_live_out(live, live->sources[s], live->bits[block].in);
            any = true;
        }
    }
    return any;
}

static inline void add_toggles(LiveOut *live, uint32_t block, uint64_t values)
{
    if (!values)
        return;
    vec_reserve(live->arena, &live->toggles, live->toggles.count + LIVE_OUT_BATCH);
    for (; values; values &= values - 1) {
        uint32_t *first = &live->first_toggle[__builtin_ctzll(values)];
        live->toggles.items[live->toggles.count] = (Toggle){block, *first};
        *first = live->toggles.count++;
    }
}

static void collect_toggles(LiveOut *live)
{
    uint32_t later = NONE;
    uint64_t out_later = 0;
    for (uint32_t word = live->highest / 64 + 1; word-- > live->lowest / 64;) {
        while (live->touched[word]) {
            uint32_t block = 64 * word + 63 - (uint32_t)__builtin_clzll(live->touched[word]);
            uint64_t out = live->bits[block].out;
            if (later != block + 1) {
                add_toggles(live, later, out_later);
                out_later = 0;
            }
            add_toggles(live, block + 1, out ^ out_later);
            later = block;
            out_later = out;
            bits_remove(live->touched, block);
            live->bits[block] = (struct BlockBits){0};
        }
    }
    add_toggles(live, later, out_later);
}

void live_out_solve(LiveOut *live, const ValueId *values, uint32_t count)
{
    live->lowest = NONE;
    live->highest = live->toggles.count = 0;
    for (uint32_t n = 0; n < count; n++) {
        live->first_toggle[n] = NONE;
        add_value(live, values[n], (uint64_t)1 << n);
    }
    while (sweep(live))
        continue;
    collect_toggles(live);
}
