/* After a spiller, values leave their registers where it says, and come back at the starts of
 * blocks or for their uses. The scan then evicts only where that does not fit. */
#include "alloc/linear_scan/scan.h"
#include "support/sort.h"

typedef VEC(uint64_t) Events;

static Schedule schedule_of(Scan *scan, Events *events)
{
    sort_entries(events->items, events->count, scan->arena);
    vec_push(scan->arena, events, sort_entry(NONE, NONE));
    return (Schedule){events->items, (Point)(events->items[0] >> 32)};
}

static ValueId take_next(Schedule *schedule)
{
    ValueId v = (ValueId)*schedule->next++;
    schedule->due = (Point)(*schedule->next >> 32);
    return v;
}

void scan_read_advice(Scan *scan)
{
    const Liveness *liveness = scan->liveness;
    const IndexVec *values = &scan->view->work->values;
    scan->arrivals.due = scan->departures.due = NONE;
    if (!scan->residency->spilled)
        return;
    Events arrivals = {0};
    Events departures = {0};
    for (const ValueId *v = values->items; v < values->items + values->count; v++) {
        IntervalSpan ranges = residency_of(scan->residency, liveness, *v);
        for (const Interval *range = ranges.first;
             residency_spills(scan->residency, *v) && range < ranges.end; range++) {
            if (range->from == block_start(liveness, block_of_point(liveness, range->from)))
                vec_push(scan->arena, &arrivals, sort_entry(range->from, *v));
            if (range->to != block_end(liveness, block_of_point(liveness, range->to - 1)))
                vec_push(scan->arena, &departures, sort_entry(range->to, *v));
        }
    }
    scan->arrivals = schedule_of(scan, &arrivals);
    scan->departures = schedule_of(scan, &departures);
}

static bool is_resident(const Scan *scan, ValueId v, Point point)
{
    IntervalSpan ranges = residency_of(scan->residency, scan->liveness, v);
    for (const Interval *end = ranges.end; ranges.first < end;) {
        const Interval *middle = ranges.first + (end - ranges.first) / 2;
        if (middle->to <= point)
            ranges.first = middle + 1;
        else
            end = middle;
    }
    return ranges.first < ranges.end && ranges.first->from <= point;
}

static void send_to_memory(Scan *scan, ValueId v, Point point)
{
    if (point == write_point(scan->step))
        scan_close_after_reading(scan, scan->values[v].lane);
    else
        scan_close_piece(scan, scan->values[v].lane, point);
    scan_leave_in_memory(scan, v);
}

void scan_follow_departures(Scan *scan, Point point)
{
    while (scan->departures.due <= point && gap_is_editable(&scan->view->gaps, scan->step)) {
        ValueId v = take_next(&scan->departures);
        if (scan->values[v].lane != NO_LANE && !is_resident(scan, v, point))
            send_to_memory(scan, v, point);
    }
}

void scan_follow_advice_at_entry(Scan *scan)
{
    Point start = read_point(scan->step);
    FOR_EACH_HELD_LANE (lane, scan) {
        ValueId v = scan->lanes[lane].value;
        if (residency_spills(scan->residency, v) && !is_resident(scan, v, start))
            send_to_memory(scan, v, start);
    }
    while (scan->arrivals.due <= start) {
        bool is_now = scan->arrivals.due == start;
        ValueId v = take_next(&scan->arrivals);
        if (is_now && scan->values[v].lane == NO_LANE && scan_is_live(&scan->values[v], start))
            scan_admit(scan, v, start, scan_stake(scan, v, start));
    }
}
