/* First the pressure is brought down to all the lanes that there are. Then callee-saved registers
 * are given up one by one, for as long as spilling instead is cheaper than a save and a restore. */
#include "alloc/spill/spiller.h"
#include "support/sort.h"

#include <math.h>

static bool pool_has(const Spiller *spiller, const Pool *pool, ValueId v)
{
    const Value *value = &spiller->liveness->values[v];
    if (pool->home)
        return value->lane_count > 1 && bank_home_mask(spiller->bank, value) == pool->home;
    return value->width >= pool->least_width;
}

/* How many lanes are wanted at each point, and across each clobber. */
typedef struct {
    const uint32_t *at_point;
    uint32_t *across;
} Wanted;

static Wanted count_wanted(const Spiller *spiller, const Pool *pool)
{
    const Liveness *liveness = spiller->liveness;
    const Bank *bank = spiller->bank;
    const Survey *survey = bank->survey;
    uint32_t points = 2 * liveness->step_count;
    uint32_t *across = arena_zeros(spiller->scratch, uint32_t, survey->clobbers.count + 1);
    uint32_t *at_point = pool->home ? arena_zeros(spiller->scratch, uint32_t, points + 1) : NULL;
    for (uint32_t n = 0; (at_point || survey->clobbers.count) && n < bank->work->values.count;
         n++) {
        ValueId v = bank->work->values.items[n];
        uint32_t lanes = pool_has(spiller, pool, v) ? liveness->values[v].lane_count : 0;
        for (uint32_t i = liveness->first_interval[v]; lanes && i < liveness->first_interval[v + 1];
             i++) {
            const Interval *interval = &liveness->intervals[i];
            across[survey->clobber_index[(interval->from + 1) / 2]] += lanes;
            across[survey->clobber_index[interval->to / 2]] -= lanes;
            if (at_point) {
                at_point[interval->from] += lanes;
                at_point[interval->to] -= lanes;
            }
        }
    }
    for (uint32_t c = 1; c < survey->clobbers.count; c++)
        across[c] += across[c - 1];
    for (Point point = 1; at_point && point < points; point++)
        at_point[point] += at_point[point - 1];
    return (Wanted){pool->home ? at_point : pool->least_width ? NULL : bank->pressure, across};
}

static Bottleneck bottleneck_for(const Spiller *spiller, Point point, uint32_t wanted,
                                 const uint64_t *lanes)
{
    const Bank *bank = spiller->bank;
    uint64_t saveable[MASK_WORDS];
    mask_copy(saveable, lanes, bank->words);
    mask_and(saveable, bank->unsaved, bank->words);
    uint32_t count = mask_count(saveable, bank->words);
    return (Bottleneck){.point = point,
                        .excess =
                            (int32_t)(wanted + count) - (int32_t)mask_count(lanes, bank->words),
                        .saveable = (uint16_t)count};
}

/* The lanes that the values of a pool can cover. */
static void pool_lanes(const Spiller *spiller, const Pool *pool, uint64_t *lanes)
{
    const Bank *bank = spiller->bank;
    mask_copy(lanes, pool->home ? pool->home : bank->usable, bank->words);
    if (pool->home)
        FOR_EACH_LANE(base, pool->home, bank->words)
    for (uint32_t lane = 1; lane < pool->lane_count; lane++)
        bits_add(lanes, base + lane);
}

static uint32_t narrowest_width(const Spiller *spiller, const Pool *pool)
{
    const IndexVec *values = &spiller->bank->work->values;
    uint32_t least = KEEPS_ALL;
    for (uint32_t n = 0; n < values->count; n++) {
        uint32_t width = spiller->liveness->values[values->items[n]].width;
        if (width < least && pool_has(spiller, pool, values->items[n]))
            least = width;
    }
    return least;
}

static void add_bottleneck(Spiller *spiller, Bottleneck bottleneck, uint32_t block)
{
    if (bottleneck.excess <= 0)
        return;
    bottleneck.frequency =
        (float)fmin(spiller->liveness->function->blocks.items[block].frequency + 1e-12, 1e25);
    vec_push(spiller->scratch, &spiller->bottlenecks, bottleneck);
}

/* A call may define a register that its clobber keeps, as it does the return address. */
static void find_survivors(Bank *bank, uint32_t step, uint32_t width, uint64_t *survivors)
{
    const Instruction *call = step_instruction(bank->liveness, step);
    const Operand *operands = instruction_operands(bank->function, call);
    mask_copy(survivors, bank_survivor_mask(bank, call->clobber, width, 1), bank->words);
    for (const Operand *result = operands; result < operands + call->operand_count; result++) {
        if (!(result->flags & OPERAND_DEF) || !(result->flags & OPERAND_PHYSICAL))
            continue;
        const Register *reg = &bank->function->target->registers[result->reg];
        for (uint32_t lane = 0; reg->file == bank->id && lane < reg->lane_count; lane++)
            bits_remove(survivors, reg->lanes[lane] - bank->file->first_lane);
    }
}

static void find_bottlenecks(Spiller *spiller, const Pool *pool)
{
    const Liveness *liveness = spiller->liveness;
    Bank *bank = spiller->bank;
    const IndexVec *clobbers = &bank->survey->clobbers;
    Wanted wanted = count_wanted(spiller, pool);
    uint64_t lanes[MASK_WORDS];
    pool_lanes(spiller, pool, lanes);
    Bottleneck anywhere = bottleneck_for(spiller, 0, 0, lanes);
    bool crowded = wanted.at_point && (int32_t)bank->peak_pressure + anywhere.excess > 0;
    uint32_t width = clobbers->count ? narrowest_width(spiller, pool) : 0;
    spiller->bottlenecks.count = spiller->blocks.count = 0;
    for (uint32_t b = 0, c = 0; b < liveness->function->blocks.count; b++) {
        uint32_t first = spiller->bottlenecks.count;
        Point end = block_end(liveness, b);
        for (Point point = block_start(liveness, b); point < end; c++) {
            Point stop = c < clobbers->count && write_point(clobbers->items[c]) < end
                             ? write_point(clobbers->items[c])
                             : end;
            for (; crowded && point < stop; point++)
                add_bottleneck(spiller,
                               (Bottleneck){point,
                                            anywhere.excess + (int32_t)wanted.at_point[point],
                                            anywhere.saveable, 0},
                               b);
            point = stop;
            if (stop == end)
                break;
            if (!wanted.across[c])
                continue;
            uint64_t survivors[MASK_WORDS];
            find_survivors(bank, stop / 2, width, survivors);
            mask_and(survivors, lanes, bank->words);
            add_bottleneck(spiller, bottleneck_for(spiller, stop, wanted.across[c], survivors), b);
        }
        if (spiller->bottlenecks.count > first) {
            vec_push(spiller->scratch, &spiller->blocks, first);
            vec_push(spiller->scratch, &spiller->bottlenecks,
                     {.point = end - 1, .excess = -MAX_LANES});
        }
    }
}

/* By point, and one more: the bottlenecks before it. The idle one that ends a block is passed only
 * at the next block's start, which `end_of_span` makes up for. */
static uint32_t *count_bottlenecks_before(const Spiller *spiller)
{
    uint32_t points = 2 * spiller->liveness->step_count;
    uint32_t *before = arena_array(spiller->scratch, uint32_t, points + 1);
    Point point = 0;
    for (uint32_t b = 0; b < spiller->bottlenecks.count; b++)
        for (; point <= spiller->bottlenecks.items[b].point; point++)
            before[point] = b;
    for (; point <= points; point++)
        before[point] = spiller->bottlenecks.count;
    return before;
}

static uint32_t end_of_span(const Spiller *spiller, uint32_t first, uint32_t end)
{
    return end > first && spiller->bottlenecks.items[end - 1].excess < 0 ? end - 1 : end;
}

static void order_blocks_by_heat(Spiller *spiller)
{
    uint32_t count = spiller->blocks.count;
    uint64_t *order = arena_array(spiller->scratch, uint64_t, count);
    for (uint32_t b = 0; b < count; b++) {
        uint32_t first = spiller->blocks.items[b];
        order[b] = sort_entry(key_descending(spiller->bottlenecks.items[first].frequency), first);
    }
    sort_entries(order, count, spiller->scratch);
    for (uint32_t b = 0; b < count; b++)
        spiller->blocks.items[b] = (uint32_t)order[b];
}

static void attach_stretches(Spiller *spiller, const Pool *pool, const uint32_t *before)
{
    Arena *scratch = spiller->scratch;
    uint32_t count = spiller->bottlenecks.count;
    uint32_t *first = spiller->first_starting = arena_zeros(scratch, uint32_t, count + 1);
    spiller->relief = arena_zeros(scratch, int32_t, count + 1);
    spiller->tight_before = arena_array(scratch, double, count + 1);
    spiller->by_start = arena_array(scratch, uint32_t, spiller->stretches.count);
    for (uint32_t s = 0; s < spiller->stretches.count; s++) {
        Stretch *stretch = &spiller->stretches.items[s];
        uint32_t start = stretch->first_bottleneck = before[stretch->from];
        uint32_t end = stretch->end_bottleneck =
            pool_has(spiller, pool, stretch->value)
                ? end_of_span(spiller, start, before[stretch->to])
                : start;
        stretch->stuck |= stretch->out;
        spiller->relief[start] += stretch->out ? stretch->lanes : 0;
        spiller->relief[end] -= stretch->out ? stretch->lanes : 0;
        first[start] += start < end && !stretch->stuck;
    }
    for (uint32_t b = 0; b < count; b++)
        first[b + 1] += first[b];
    for (uint32_t s = spiller->stretches.count; s-- > 0;) {
        const Stretch *stretch = &spiller->stretches.items[s];
        if (stretch->first_bottleneck < stretch->end_bottleneck && !stretch->stuck)
            spiller->by_start[--first[stretch->first_bottleneck]] = s;
    }
    for (uint32_t r = 0; r < spiller->regions.count; r++)
        spiller->regions.items[r].least_price = 0;
    order_blocks_by_heat(spiller);
}

/* The callee-saved lanes that the bottlenecks draw on as things stand, in whole registers. */
static uint32_t saved_lanes_in_use(const Spiller *spiller)
{
    int32_t relief = 0;
    int32_t most = 0;
    for (uint32_t b = 0; b < spiller->bottlenecks.count; b++) {
        const Bottleneck *bottleneck = &spiller->bottlenecks.items[b];
        relief += spiller->relief ? spiller->relief[b] : 0;
        int32_t used = bottleneck->excess - relief < bottleneck->saveable
                           ? bottleneck->excess - relief
                           : bottleneck->saveable;
        most = used > most ? used : most;
    }
    return bank_natives(spiller->bank, (uint32_t)most) * spiller->bank->file->lanes_per_native;
}

static void give_up_saved_registers(Spiller *spiller)
{
    uint32_t step = spiller->bank->file->lanes_per_native;
    while (spiller->saved_lanes) {
        spiller->saved_lanes -= step;
        if (spiller_relieve(spiller, spiller->bank->save_price))
            continue;
        while (spiller->changes.count)
            spiller_set_out(spiller, spiller->changes.items[--spiller->changes.count], false);
        spiller->saved_lanes += step;
        return;
    }
}

static bool fits_with_all_lanes(Spiller *spiller)
{
    spiller->saved_lanes = MAX_FILE_LANES;
    for (uint32_t b = 0; b < spiller->bottlenecks.count; b++)
        if (bottleneck_excess(spiller, &spiller->bottlenecks.items[b]) > 0)
            return false;
    return true;
}

static void spill_pool(Spiller *spiller, const Pool *pool, bool is_last)
{
    uint32_t disabled = spiller->bank->disabled_steps;
    bool choose_saved = is_last && !(disabled & STEP_CALLEE_SAVED);
    find_bottlenecks(spiller, pool);
    bool fits = fits_with_all_lanes(spiller);
    if (fits && !(choose_saved && spiller->bottlenecks.count)) {
        spiller->relief = NULL;
        spiller->saved_lanes = saved_lanes_in_use(spiller);
        return;
    }
    const uint32_t *before = count_bottlenecks_before(spiller);
    if (!spiller->values)
        spiller_build_stretches(spiller, is_last ? before : NULL);
    attach_stretches(spiller, pool, before);
    if (!fits) {
        spiller_relieve(spiller, INFINITY);
        if (!(disabled & STEP_SPILL_CUT))
            spiller_refill(spiller);
    }
    spiller->saved_lanes = saved_lanes_in_use(spiller);
    uint32_t saved_before = spiller->saved_lanes;
    if (choose_saved)
        give_up_saved_registers(spiller);
    if (spiller->saved_lanes != saved_before && !(disabled & STEP_SPILL_CUT))
        spiller_refill(spiller);
}

typedef VEC(Pool) Pools;

static void add_pool(Spiller *spiller, Pools *pools, Pool pool)
{
    for (uint32_t p = 0; p < pools->count; p++)
        if (pools->items[p].home == pool.home && pools->items[p].least_width == pool.least_width)
            return;
    vec_push(spiller->scratch, pools, pool);
}

static bool width_matters(Bank *bank, uint32_t narrow, uint32_t wide)
{
    for (uint32_t c = 0; c < bank->function->clobbers.count; c++)
        if (memcmp(bank_survivor_mask(bank, c, narrow, 1), bank_survivor_mask(bank, c, wide, 1),
                   bank->words * sizeof(uint64_t)) != 0)
            return true;
    return false;
}

/* Values too wide for some of the lanes that calls keep, and tuples confined to part of the file.
 */
static Pools find_smaller_pools(Spiller *spiller)
{
    Bank *bank = spiller->bank;
    Pools pools = {0};
    uint64_t widths[4] = {0};
    for (uint32_t n = 0; n < bank->work->values.count; n++) {
        const Value *value = &spiller->liveness->values[bank->work->values.items[n]];
        bits_add(widths, value->width);
        if (value->primed && value->lane_count > 1)
            add_pool(spiller, &pools, (Pool){0, bank_home_mask(bank, value), value->lane_count});
    }
    uint32_t narrower = NONE;
    FOR_EACH_LANE(width, widths, 4)
    {
        if (narrower != NONE && bank->survey->clobbers.count &&
            width_matters(bank, narrower, width))
            add_pool(spiller, &pools, (Pool){width, NULL, 0});
        narrower = width;
    }
    return pools;
}

Residency spill_decide(Bank *bank)
{
    Spiller spiller = {
        .bank = bank,
        .liveness = bank->liveness,
        .scratch = bank->scratch,
        .tight_in_loop = arena_array(bank->scratch, double, bank->liveness->flow.loops.count),
        .cut = {.arena = bank->scratch},
    };
    Pools pools = find_smaller_pools(&spiller);
    for (uint32_t p = 0; p < pools.count; p++)
        spill_pool(&spiller, &pools.items[p], false);
    spill_pool(&spiller, &(Pool){0}, true);
    return spiller.values ? spiller_residency(&spiller)
                          : (Residency){.saved_lanes = spiller.saved_lanes};
}
