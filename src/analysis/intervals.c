/* Each value is followed up the control flow from its uses to its definition, so the time is the
 * size of the result. */
#include "analysis/intervals.h"

typedef struct {
    Liveness *liveness;
    Arena *arena;
    VEC(Interval) intervals;
    uint32_t *first_feed; /* by value: its list in `feeds` */
    struct Feed {
        uint32_t block, next; /* at whose end it feeds a merge */
    } *feeds;
    /* For the value in hand; all clear between values. */
    uint64_t *live_blocks;
    size_t lowest_block, highest_block;
    Point *live_until;                /* by block */
    uint32_t *first_source, *sources; /* by block, and one more: its reachable predecessors */
    uint32_t *found;                  /* the live blocks */
    size_t found_count;
} Walk;

static void list_feeds(Walk *walk)
{
    const Liveness *liveness = walk->liveness;
    const Function *function = liveness->function;
    walk->first_feed = arena_nones(walk->arena, uint32_t, liveness->value_count);
    walk->feeds = arena_array(walk->arena, struct Feed, liveness->argument_count);
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
        const Value *merge = &liveness->values[v];
        const Block *block = &function->blocks.items[liveness->steps[merge->step].block];
        for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
            uint32_t index = merge->first_argument + nth;
            ValueId argument = liveness->arguments[index];
            if (argument == NONE)
                continue;
            uint32_t from = function->edges.items[block_incoming(function, block, nth)].from;
            walk->feeds[index] = (struct Feed){from, walk->first_feed[argument]};
            walk->first_feed[argument] = index;
        }
    }
}

static void list_sources(Walk *walk)
{
    const Function *function = walk->liveness->function;
    walk->first_source = arena_array(walk->arena, uint32_t, function->blocks.count + 1);
    walk->sources = arena_array(walk->arena, uint32_t, function->edges.count);
    uint32_t count = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        walk->first_source[b] = count;
        for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
            uint32_t from = function->edges.items[block_incoming(function, block, nth)].from;
            if (flow_reaches(&walk->liveness->flow, from))
                walk->sources[count++] = from;
        }
    }
    walk->first_source[function->blocks.count] = count;
}

static inline void extend(Walk *walk, uint32_t block, Point until)
{
    if (!walk->live_until[block]) {
        bits_add(walk->live_blocks, block);
        walk->found[walk->found_count++] = block;
        walk->lowest_block = block < walk->lowest_block ? block : walk->lowest_block;
        walk->highest_block = block > walk->highest_block ? block : walk->highest_block;
    }
    walk->live_until[block] = until > walk->live_until[block] ? until : walk->live_until[block];
}

static void mark_live_blocks(Walk *walk, ValueId v, uint32_t home)
{
    const Liveness *liveness = walk->liveness;
    walk->lowest_block = walk->highest_block = home;
    walk->found_count = 0;
    extend(walk, home, write_point(liveness->values[v].step) + 1);
    for (uint32_t u = liveness->first_use[v]; u < liveness->first_use[v + 1]; u++) {
        uint32_t step = liveness->uses[u].step;
        extend(walk, liveness->steps[step].block, read_point(step) + 1);
    }
    for (uint32_t f = walk->first_feed[v]; f != NONE; f = walk->feeds[f].next)
        extend(walk, walk->feeds[f].block, block_end(liveness, walk->feeds[f].block));
    for (size_t next = 1; next < walk->found_count; next++) {
        uint32_t block = walk->found[next];
        const uint32_t *end = walk->sources + walk->first_source[block + 1];
        for (const uint32_t *from = walk->sources + walk->first_source[block]; from < end; from++)
            extend(walk, *from, block_end(liveness, *from));
    }
}

static void add_intervals(Walk *walk, ValueId v)
{
    const Liveness *liveness = walk->liveness;
    const Value *value = &liveness->values[v];
    uint32_t home = liveness->steps[value->step].block;
    Point born = birth_of(value);
    const Use *first = liveness->uses + liveness->first_use[v];
    const Use *end = liveness->uses + liveness->first_use[v + 1];
    if (walk->first_feed[v] == NONE &&
        (first == end ||
         (first->step > value->step && liveness->steps[end[-1].step].block == home))) {
        Point last = first == end ? born : read_point(end[-1].step);
        vec_push(walk->arena, &walk->intervals, {v, born, last + 1});
        return;
    }
    mark_live_blocks(walk, v, home);
    vec_reserve(walk->arena, &walk->intervals, walk->intervals.count + (uint32_t)walk->found_count);
    Interval *next = walk->intervals.items + walk->intervals.count;
    walk->intervals.count += (uint32_t)walk->found_count;
    for (size_t word = walk->lowest_block / 64; word <= walk->highest_block / 64; word++) {
        for (uint64_t bits = walk->live_blocks[word]; bits; bits &= bits - 1) {
            uint32_t block = 64 * (uint32_t)word + (uint32_t)__builtin_ctzll(bits);
            Point from = block == home ? born : block_start(liveness, block);
            *next++ = (Interval){v, from, walk->live_until[block]};
            walk->live_until[block] = 0;
        }
        walk->live_blocks[word] = 0;
    }
}

void intervals_build(Liveness *liveness, Arena *arena, Arena *scratch)
{
    uint32_t block_count = liveness->function->blocks.count;
    Walk walk = {
        .liveness = liveness,
        .arena = scratch,
        .live_blocks = arena_zeros(scratch, uint64_t, bits_words(block_count)),
        .live_until = arena_zeros(scratch, Point, block_count),
        .found = arena_array(scratch, uint32_t, block_count),
    };
    list_feeds(&walk);
    list_sources(&walk);
    vec_reserve(scratch, &walk.intervals, liveness->value_count + 64 * block_count);
    liveness->first_interval = arena_array(arena, uint32_t, liveness->value_count + 1);
    for (ValueId v = 0; v < liveness->value_count; v++) {
        liveness->first_interval[v] = walk.intervals.count;
        add_intervals(&walk, v);
    }
    liveness->first_interval[liveness->value_count] = walk.intervals.count;
    liveness->intervals = memcpy(arena_array(arena, Interval, walk.intervals.count),
                                 walk.intervals.items, walk.intervals.count * sizeof(Interval));
}

uint32_t liveness_interval_at(const Liveness *liveness, ValueId value, Point point)
{
    uint32_t low = liveness->first_interval[value];
    /* Halving a count needs no branch that depends on the data. */
    for (uint32_t count = liveness->first_interval[value + 1] - low; count > 1; count -= count / 2)
        low += liveness->intervals[low + count / 2].from <= point ? count / 2 : 0;
    const Interval *interval = &liveness->intervals[low];
    return interval->from <= point && point < interval->to ? low : NONE;
}
