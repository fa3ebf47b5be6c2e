/* The back edge has to restore whatever the header starts with, in every round. So the header
 * starts with what the loop will want: its values in registers, and in those that its calls keep.
 */
#include "alloc/linear_scan/scan.h"
#include "support/sort.h"

enum {
    /* Of the values in memory only the latest are considered, so that many loops stay linear. */
    MOST_EVICTED = 256
};

typedef struct {
    uint32_t loop;
    Crossing calls; /* none unless they are frequent */
    VEC(uint64_t) candidates;
} LoopPlan;

static bool survives(const Scan *scan, const LoopPlan *plan, uint32_t lane)
{
    const Clobber *clobbers = scan->function->clobbers.items;
    uint8_t width = scan->liveness->values[scan->lanes[lane].value].width;
    bool is_kept =
        step_clobber(scan->liveness, plan->calls.first)->keeps[lane + scan->first_lane] >= width;
    for (uint32_t c = 0; c < 32 && plan->calls.clobbers >> c && c < scan->function->clobbers.count;
         c++)
        is_kept &=
            !(plan->calls.clobbers >> c & 1) || clobbers[c].keeps[lane + scan->first_lane] >= width;
    return is_kept;
}

static void list_exposed(Scan *scan, LoopPlan *plan)
{
    FOR_EACH_HELD_LANE (lane, scan) {
        ValueId v = scan->lanes[lane].value;
        if (!scan->values[v].crossing.price || survives(scan, plan, lane))
            continue;
        Crossing crossing = scan_crossing(scan, v, read_point(scan->step));
        if (crossing.first < scan->loop_end[plan->loop] / 2)
            vec_push(scan->arena, &plan->candidates, sort_entry(key_descending(crossing.price), v));
    }
}

static void list_evicted(Scan *scan, LoopPlan *plan)
{
    IndexVec *evicted = &scan->evicted;
    Point start = read_point(scan->step);
    double entries = scan->liveness->flow.loops.items[plan->loop].entry_frequency;
    uint32_t kept = evicted->count > MOST_EVICTED ? evicted->count - MOST_EVICTED : 0;
    for (uint32_t n = kept; n < evicted->count; n++) {
        ValueId v = evicted->items[n];
        if (scan->values[v].end <= start)
            continue;
        evicted->items[kept++] = v;
        if (scan->values[v].lane != NO_LANE || residency_spills(scan->residency, v) ||
            !scan_is_live(&scan->values[v], start))
            continue;
        double reads = scan_uses_in_loop(scan, v, plan->loop);
        if (reads > entries)
            vec_push(scan->arena, &plan->candidates,
                     sort_entry(key_descending(view_remat_price(scan->view, v) >= 0
                                                   ? reads * view_remat_price(scan->view, v)
                                                   : reads * scan->view->price->reload),
                                v));
    }
    evicted->count = kept;
}

static void move_misfits(Scan *scan, uint32_t loop)
{
    Point start = read_point(scan->step);
    FOR_EACH_HELD_LANE (lane, scan) {
        ValueId v = scan->lanes[lane].value;
        if (lane_suits(scan, &scan->values[v], lane) || !scan_uses_in_loop(scan, v, loop))
            continue;
        LaneRequest request = request_for_value(scan, v, start);
        uint32_t base = scan_choose_vacant(scan, &request);
        if (base != NONE && lane_suits(scan, &scan->values[v], base))
            scan_move(scan, v, base, start);
    }
}

void scan_prepare_loop(Scan *scan, uint32_t loop)
{
    LoopPlan plan = {loop, scan_frequent_calls(scan, loop), {0}};
    Point start = read_point(scan->step);
    move_misfits(scan, loop);
    if (plan.calls.first != NONE)
        list_exposed(scan, &plan);
    list_evicted(scan, &plan);
    sort_entries(plan.candidates.items, plan.candidates.count, scan->arena);
    for (uint32_t n = 0; n < plan.candidates.count; n++) {
        ValueId v = (uint32_t)plan.candidates.items[n];
        if (plan.calls.first != NONE && scan_shelter(scan, v, start, plan.calls))
            continue;
        if (scan->values[v].lane == NO_LANE)
            scan_admit(scan, v, start, scan_stake(scan, v, start));
    }
}
