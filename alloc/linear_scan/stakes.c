/* Estimates of what a value loses without a register. Each looks at a bounded number of its uses,
 * intervals and loops, which keeps the pass linear. */
#include "alloc/linear_scan/scan.h"

enum {
    MOST_INTERVALS = 16,
    MOST_CLOBBERS = 16,
    MOST_USES = 8,
    MOST_LOOPS = 8,
    NEAREST_USES = 3
};

void scan_measure_calls_and_loops(Scan *scan)
{
    const Liveness *liveness = scan->liveness;
    const IndexVec *calls = &scan->view->survey->clobbers;
    scan->calls_before = arena_array(scan->arena, double, calls->count + 1);
    scan->calls_before[0] = 0;
    for (uint32_t c = 0; c < calls->count; c++)
        scan->calls_before[c + 1] =
            scan->calls_before[c] + step_frequency(liveness, calls->items[c]);
    const Flow *flow = &liveness->flow;
    scan->loop_end = arena_zeros(scan->arena, Point, flow->loops.count);
    for (uint32_t b = flow->loops.count ? scan->function->blocks.count : 0; b-- > 0;)
        for (uint32_t loop = flow->loop_of[b]; loop != NONE && !scan->loop_end[loop];
             loop = flow->loops.items[loop].parent)
            scan->loop_end[loop] = block_end(liveness, b);
}

static inline Point loop_start(const Scan *scan, uint32_t loop)
{
    return block_start(scan->liveness, scan->liveness->flow.loops.items[loop].header);
}

/* `loop` if the value is born before it, and so is live throughout; else NONE. */
static inline uint32_t if_born_before(const Scan *scan, ValueId v, uint32_t loop)
{
    return loop != NONE && birth_of(&scan->liveness->values[v]) < loop_start(scan, loop) ? loop
                                                                                         : NONE;
}

static inline uint32_t loop_at(const Scan *scan, ValueId v, Point point)
{
    return if_born_before(scan, v,
                          scan->liveness->flow.loop_of[block_of_point(scan->liveness, point)]);
}

static uint32_t outer_loop(const Scan *scan, ValueId v, uint32_t loop)
{
    const Flow *flow = &scan->liveness->flow;
    if (flow->loops.items[loop].depth + MOST_LOOPS <=
        flow->loops.items[flow->loop_of[scan->block]].depth)
        return NONE;
    return if_born_before(scan, v, flow->loops.items[loop].parent);
}

/* A value's uses before and from a point. */
typedef struct {
    const Use *first, *next, *end;
} UsesAround;

static inline UsesAround uses_around(Scan *scan, ValueId v, Point point)
{
    const Liveness *liveness = scan->liveness;
    uint32_t *next = &scan->values[v].next_use;
    uint32_t end = liveness->first_use[v + 1];
    while (*next < end && read_point(liveness->uses[*next].step) < point)
        ++*next;
    return (UsesAround){liveness->uses + liveness->first_use[v], liveness->uses + *next,
                        liveness->uses + end};
}

static bool was_used_since(UsesAround uses, Point point)
{
    return uses.next > uses.first && read_point(uses.next[-1].step) >= point;
}

static Point next_need(const ScanValue *value, UsesAround uses, Point point)
{
    Point next = uses.next < uses.end ? read_point(uses.next->step) : value->end - 1;
    return value->feeds_at >= point && value->feeds_at < next ? value->feeds_at : next;
}

/* A value that has been in memory is taken to be there still. */
static inline double price_in_memory(const Scan *scan, ValueId v, double departures, double returns)
{
    const Value *value = &scan->liveness->values[v];
    double repeat = value->repeatable ? view_remat_price(scan->view, v) : -1;
    if (repeat >= 0)
        return repeat * returns;
    double stores = scan->values[v].was_evicted
                        ? 0
                        : lesser(departures, step_frequency(scan->liveness, value->step));
    return price_spill(scan->view->price, value->lane_count) * stores +
           price_reload(scan->view->price, value->lane_count) * returns;
}

Stake scan_stake(Scan *scan, ValueId v, Point point)
{
    const ScanValue *value = &scan->values[v];
    UsesAround uses = uses_around(scan, v, point);
    Point next = next_need(value, uses, point);
    double departures = scan->frequency;
    for (uint32_t loop = if_born_before(scan, v, scan->liveness->flow.loop_of[scan->block]);
         loop != NONE && (next >= scan->loop_end[loop] || uses.next == uses.end);
         loop = outer_loop(scan, v, loop)) {
        if (was_used_since(uses, loop_start(scan, loop))) {
            Point last = read_point(uses.next[-1].step);
            double returns = lesser(departures, frequency_at(scan, last));
            return (Stake){price_in_memory(scan, v, departures, returns),
                           scan->loop_end[loop] - point + last - loop_start(scan, loop)};
        }
        if (value->feeds_at >= loop_start(scan, loop) && value->feeds_at < scan->loop_end[loop])
            break;
        departures = lesser(departures, scan->liveness->flow.loops.items[loop].entry_frequency);
    }
    /* The next use may be on a cold path, with a hot one right behind it. */
    double returns = value->feeds_at >= point ? frequency_at(scan, value->feeds_at) : 0;
    for (const Use *use = uses.next; use < uses.end && use < uses.next + NEAREST_USES; use++)
        returns = greater(returns, step_frequency(scan->liveness, use->step));
    return (Stake){price_in_memory(scan, v, departures, lesser(departures, returns)),
                   next > point ? next - point : 0};
}

Stake scan_stake_in_lane(Scan *scan, uint32_t lane)
{
    if (!scan->stakes)
        scan->stakes = arena_zeros(scan->arena, KnownStake, scan->view->lane_count);
    KnownStake *known = &scan->stakes[lane];
    Point point = read_point(scan->step);
    if (known->piece != scan->lanes[lane].piece || known->expires <= point) {
        Stake stake = scan_stake(scan, scan->lanes[lane].value, point);
        Point end = block_end(scan->liveness, scan->block);
        Point due = point + stake.distance;
        *known = (KnownStake){stake.price, scan->lanes[lane].piece, due, due < end ? due + 1 : end};
    }
    return (Stake){known->price, known->due - point};
}

typedef struct {
    uint32_t first; /* position among the survey's clobbers, or NONE */
    uint32_t clobbers;
    double frequency;
} Calls;

static inline void add_calls(const Scan *scan, Calls *calls, Point from, Point to)
{
    uint32_t first = scan->view->survey->clobber_index[(from + 1) / 2];
    uint32_t end = scan->view->survey->clobber_index[to / 2];
    if (first >= end)
        return;
    calls->first = calls->first == NONE ? first : calls->first;
    const OperandSurvey *survey = scan->view->survey;
    for (uint32_t c = first, seen = 0; c < end && scan->function->clobbers.count > 1;
         c = survey->next_other_clobber[c]) {
        if (seen++ == MOST_CLOBBERS) {
            calls->clobbers = UINT32_MAX;
            break;
        }
        calls->clobbers |=
            1U << step_instruction(scan->liveness, survey->clobbers.items[c])->clobber % 32;
    }
    calls->frequency += scan->calls_before[end] - scan->calls_before[first];
}

/* Within a loop, the calls that are behind come again. */
static Calls calls_crossed(const Scan *scan, ValueId v, Point point)
{
    const ScanValue *value = &scan->values[v];
    const Interval *interval = value->interval;
    Calls calls = {NONE, 0, 0};
    Point from = interval->from > point ? interval->from : point;
    for (const Interval *last = interval + MOST_INTERVALS;
         interval->to < value->end && interval < last; interval++) {
        if (interval[1].from == interval->to)
            continue;
        add_calls(scan, &calls, from, interval->to);
        from = interval[1].from > point ? interval[1].from : point;
    }
    add_calls(scan, &calls, from, value->end);
    uint32_t loop = loop_at(scan, v, point);
    if (loop != NONE)
        add_calls(scan, &calls, loop_start(scan, loop), point);
    return calls;
}

Crossing scan_crossing(Scan *scan, ValueId v, Point point)
{
    const Liveness *liveness = scan->liveness;
    Calls calls = calls_crossed(scan, v, point);
    if (calls.first == NONE)
        return (Crossing){NONE, 0, 0};
    uint32_t first_call = scan->view->survey->clobbers.items[calls.first];
    uint32_t loop = loop_at(scan, v, read_point(first_call));
    Point since = loop == NONE ? write_point(first_call) : loop_start(scan, loop);
    UsesAround uses = uses_around(scan, v, point);
    const Use *use = uses.next;
    while (use > uses.first && use + MOST_USES > uses.next && read_point(use[-1].step) >= since)
        use--;
    Point feeds_at = scan->values[v].feeds_at;
    double reads = feeds_at > since ? frequency_at(scan, feeds_at) : 0;
    for (; use < uses.end && use < uses.next + 4 * MOST_USES && reads < calls.frequency; use++)
        if (read_point(use->step) >= since)
            reads += step_frequency(liveness, use->step);
    return (Crossing){
        first_call, calls.clobbers,
        (float)lesser(price_in_memory(scan, v, calls.frequency, lesser(calls.frequency, reads)),
                      1e30)};
}

Crossing scan_frequent_calls(const Scan *scan, uint32_t loop)
{
    Calls calls = {NONE, 0, 0};
    add_calls(scan, &calls, loop_start(scan, loop), scan->loop_end[loop]);
    if (calls.frequency <= scan->liveness->flow.loops.items[loop].entry_frequency)
        return (Crossing){NONE, 0, 0};
    return (Crossing){scan->view->survey->clobbers.items[calls.first], calls.clobbers, 0};
}

double scan_uses_in_loop(Scan *scan, ValueId v, uint32_t loop)
{
    UsesAround uses = uses_around(scan, v, loop_start(scan, loop));
    Point feeds_at = scan->values[v].feeds_at;
    Point end = scan->loop_end[loop];
    double reads =
        feeds_at >= loop_start(scan, loop) && feeds_at < end ? frequency_at(scan, feeds_at) : 0;
    for (const Use *use = uses.next;
         use < uses.end && use < uses.next + MOST_USES && read_point(use->step) < end; use++)
        reads += step_frequency(scan->liveness, use->step);
    return reads;
}

uint32_t scan_idle_loop(Scan *scan, ValueId v)
{
    UsesAround uses = uses_around(scan, v, read_point(scan->step));
    Point next = uses.next < uses.end ? read_point(uses.next->step) : NONE;
    uint32_t idle = NONE;
    for (uint32_t loop = if_born_before(scan, v, scan->liveness->flow.loop_of[scan->block]);
         loop != NONE && next >= scan->loop_end[loop] &&
         !was_used_since(uses, loop_start(scan, loop)) &&
         scan->liveness->flow.loops.items[loop].entry_frequency <= scan->frequency;
         loop = outer_loop(scan, v, loop))
        idle = loop;
    return idle;
}
