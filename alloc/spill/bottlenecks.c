#include "alloc/spill/spiller.h"
#include "support/sort.h"

/* How many lanes are wanted at each point, and across each clobber. */
typedef struct {
    const uint32_t *at_point;
    uint32_t *across;
} Wanted;

static Wanted count_wanted(const Spiller *spiller, const PressureSet *set)
{
    const Liveness *liveness = spiller->liveness;
    const FileView *view = spiller->view;
    const OperandSurvey *survey = view->survey;
    uint32_t points = 2 * liveness->step_count;
    uint32_t *across = arena_zeros(spiller->scratch, uint32_t, survey->clobbers.count + 1);
    uint32_t *at_point = set->confined ? arena_zeros(spiller->scratch, uint32_t, points + 1) : NULL;
    for (uint32_t n = 0; (at_point || survey->clobbers.count) && n < view->work->values.count;
         n++) {
        ValueId v = view->work->values.items[n];
        uint32_t lanes = set_has(spiller, set, v) ? liveness->values[v].lane_count : 0;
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
    return (Wanted){set->confined ? at_point : set->least_width ? NULL : view->pressure, across};
}

static Bottleneck bottleneck_for(const Spiller *spiller, Point point, uint32_t wanted,
                                 const uint64_t *lanes)
{
    const FileView *view = spiller->view;
    uint64_t saveable[MASK_WORDS];
    mask_copy(saveable, lanes, view->words);
    mask_and(saveable, view->unsaved, view->words);
    uint32_t count = mask_count(saveable, view->words);
    return (Bottleneck){.point = point,
                        .excess =
                            (int32_t)(wanted + count) - (int32_t)mask_count(lanes, view->words),
                        .saveable = (uint16_t)count};
}

static uint32_t narrowest_width(const Spiller *spiller, const PressureSet *set)
{
    const IndexVec *values = &spiller->view->work->values;
    uint32_t least = KEEPS_ALL;
    for (uint32_t n = 0; n < values->count; n++) {
        uint32_t width = spiller->liveness->values[values->items[n]].width;
        if (width < least && set_has(spiller, set, values->items[n]))
            least = width;
    }
    return least;
}

static inline void add_bottleneck(Spiller *spiller, Bottleneck bottleneck, uint32_t block)
{
    if (bottleneck.excess <= (spiller->takes_all_saved ? bottleneck.saveable : 0))
        return;
    bottleneck.frequency = bounded(spiller->liveness->function->blocks.items[block].frequency);
    vec_push(spiller->scratch, &spiller->bottlenecks, bottleneck);
}

/* A range ends only before a use. So between uses, whatever relieves one point relieves the later
 * ones too, and those are bottlenecks of their own only where more lanes are wanted. */
static void add_peaks(Spiller *spiller, const uint32_t *wanted, Point from, Point to,
                      Bottleneck anywhere)
{
    const Step *steps = spiller->liveness->steps;
    FileMask file = spiller->view->gaps.file;
    int32_t harmless = spiller->takes_all_saved ? anywhere.saveable : 0;
    anywhere.frequency = bounded(step_frequency(spiller->liveness, from / 2));
    vec_reserve(spiller->scratch, &spiller->bottlenecks, spiller->bottlenecks.count + to - from);
    Bottleneck *next = spiller->bottlenecks.items + spiller->bottlenecks.count;
    uint32_t peak = 0;

    for (Point point = from; point < to; point++) {
        if ((int32_t)wanted[point] <= harmless - anywhere.excess) {
            peak = 0;
            continue;
        }
        bool counts = (wanted[point] > peak) | (~point & ((steps[point / 2].reads & file) != 0));
        peak = counts ? wanted[point] : peak;
        /* It is written even if it is not kept, which spares an unpredictable branch. */
        *next = (Bottleneck){point, anywhere.excess + (int32_t)peak, anywhere.saveable,
                             anywhere.frequency, 0};
        next += counts;
    }
    spiller->bottlenecks.count = (uint32_t)(next - spiller->bottlenecks.items);
}

/* A call may define a register that its clobber keeps, as it does the return address. */
static void find_survivors(FileView *view, uint32_t step, uint32_t width, uint64_t *survivors)
{
    const Instruction *call = step_instruction(view->liveness, step);
    const Operand *operands = instruction_operands(view->function, call);
    mask_copy(survivors, view_survivor_mask(view, call->clobber, width, 1), view->words);
    for (const Operand *result = operands; result < operands + call->operand_count; result++) {
        if (!(result->flags & OPERAND_DEF) || !(result->flags & OPERAND_PHYSICAL))
            continue;
        const Register *reg = &view->function->target->registers[result->reg];
        for (uint32_t lane = 0; reg->file == view->id && lane < reg->lane_count; lane++)
            bits_remove(survivors, reg->lanes[lane] - view->file->first_lane);
    }
}

void spiller_find_bottlenecks(Spiller *spiller, const PressureSet *set)
{
    const Liveness *liveness = spiller->liveness;
    FileView *view = spiller->view;
    const IndexVec *clobbers = &view->survey->clobbers;
    Wanted wanted = count_wanted(spiller, set);
    const uint64_t *lanes = set->lanes;
    Bottleneck anywhere = bottleneck_for(spiller, 0, 0, lanes);
    bool crowded = wanted.at_point && (int32_t)view->peak_pressure + anywhere.excess >
                                          (spiller->takes_all_saved ? anywhere.saveable : 0);
    uint32_t width = clobbers->count ? narrowest_width(spiller, set) : 0;
    spiller->bottlenecks.count = spiller->blocks.count = 0;
    for (uint32_t b = 0, c = 0; b < liveness->function->blocks.count; b++) {
        uint32_t first = spiller->bottlenecks.count;
        Point end = block_end(liveness, b);
        for (Point point = block_start(liveness, b); point < end; c++) {
            Point stop = c < clobbers->count && write_point(clobbers->items[c]) < end
                             ? write_point(clobbers->items[c])
                             : end;
            if (crowded && point < stop)
                add_peaks(spiller, wanted.at_point, point, stop, anywhere);
            point = stop;
            if (stop == end)
                break;
            if (!wanted.across[c])
                continue;
            uint64_t survivors[MASK_WORDS];
            find_survivors(view, stop / 2, width, survivors);
            mask_and(survivors, lanes, view->words);
            add_bottleneck(spiller, bottleneck_for(spiller, stop, wanted.across[c], survivors), b);
        }
        if (spiller->bottlenecks.count > first) {
            for (uint32_t own = first; own < spiller->bottlenecks.count; own++)
                spiller->bottlenecks.items[own].idle = spiller->bottlenecks.count;
            vec_push(spiller->scratch, &spiller->blocks, first);
            vec_push(spiller->scratch, &spiller->bottlenecks,
                     {.point = end - 1, .excess = -MAX_LANES});
        }
    }
}

const uint32_t *spiller_count_bottlenecks(const Spiller *spiller)
{
    uint32_t points = 2 * spiller->liveness->step_count;
    uint32_t *before = arena_zeros(spiller->scratch, uint32_t, points + 1);
    for (uint32_t b = 0, count = spiller->bottlenecks.count; b < count; b++)
        before[spiller->bottlenecks.items[b].point + 1]++;
    for (uint32_t point = 1, sum = 0; point <= points; point++)
        sum = before[point] += sum;
    return before;
}

/* A span stops short of the idle bottleneck that ends its block. */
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

void spiller_attach_ranges(Spiller *spiller, const PressureSet *set, const uint32_t *before)
{
    Arena *scratch = spiller->scratch;
    uint32_t count = spiller->bottlenecks.count;
    /* A range after the last bottleneck starts at this one. */
    vec_reserve(scratch, &spiller->bottlenecks, count + 1);
    spiller->bottlenecks.items[count] = (Bottleneck){0};
    uint32_t *starting = spiller->first_starting = arena_zeros(scratch, uint32_t, count + 1);
    spiller->relief = arena_zeros(scratch, int32_t, count + 1);
    spiller->tight_before = arena_array(scratch, struct Tight, count + 1);
    for (uint32_t s = 0; s < spiller->ranges.count; s++) {
        SpillRange *range = &spiller->ranges.items[s];
        uint32_t start = range->first_bottleneck = before[range->from - range->after_tie];
        range->end_bottleneck = set_has(spiller, set, range->value)
                                    ? end_of_span(spiller, start, before[range->to])
                                    : start;
        range->stuck |= range->out;
        if (range->out)
            spiller_add_relief(spiller, range, range->lanes);
        if (!range->stuck)
            FOR_EACH_SPAN (first, end, spiller, range)
                starting[first]++;
    }
    for (uint32_t b = 0; b < count; b++)
        starting[b + 1] += starting[b];
    spiller->by_start = arena_array(scratch, uint32_t, starting[count]);
    for (uint32_t s = spiller->ranges.count; s-- > 0;) {
        const SpillRange *range = &spiller->ranges.items[s];
        if (!range->stuck)
            FOR_EACH_SPAN (first, end, spiller, range)
                spiller->by_start[--starting[first]] = s;
    }
    for (uint32_t r = 0; r < spiller->regions.count; r++)
        region_forget_prices(&spiller->regions.items[r]);
    order_blocks_by_heat(spiller);
}
