/* Global next-use distances, after Braun and Hack: the shortest way to a use over the arcs, where
 * leaving a loop counts as a long way. */
#include "alloc/spill/spiller.h"
#include "support/heap.h"
#include "support/sort.h"

enum {
    LOOP_EXIT_POINTS = 1 << 16,
    NEVER_USED = 1 << 30
};

static uint32_t loop_depth_at(const Liveness *liveness, Point point)
{
    uint32_t loop = liveness->flow.loop_of[block_of_point(liveness, point)];
    return loop == NONE ? 0 : liveness->flow.loops.items[loop].depth;
}

/* From the end of one range to the end of the next. */
static uint64_t distance_over(const Spiller *spiller, const SpillArc *arc)
{
    const SpillRange *from = &spiller->ranges.items[arc->from];
    const SpillRange *to = &spiller->ranges.items[arc->to];
    uint32_t inside = loop_depth_at(spiller->liveness, from->to - 1);
    uint32_t outside = loop_depth_at(spiller->liveness, to->from);
    return to->to - to->from +
           (inside > outside ? (uint64_t)(inside - outside) * LOOP_EXIT_POINTS : 0);
}

void spiller_measure_next_uses(Spiller *spiller)
{
    const SpillRange *ranges = spiller->ranges.items;
    const SpillArc *arcs = spiller->arcs.items;
    uint32_t *next_use = spiller->next_use =
        arena_array(spiller->scratch, uint32_t, spiller->ranges.count);
    Heap nearest = {0};
    for (uint32_t r = 0; r < spiller->ranges.count; r++) {
        next_use[r] = ranges[r].before_use ? 0 : NEVER_USED;
        if (ranges[r].before_use && ranges[r].first_in != NONE)
            heap_push(&nearest, sort_entry(0, r), spiller->scratch);
    }
    while (nearest.count) {
        uint64_t entry = heap_pop(&nearest);
        uint32_t r = (uint32_t)entry;
        if (entry >> 32 > next_use[r])
            continue;
        for (uint32_t a = ranges[r].first_in; a != NONE; a = arcs[a].next_in) {
            uint64_t distance = next_use[r] + distance_over(spiller, &arcs[a]);
            if (distance >= next_use[arcs[a].from])
                continue;
            next_use[arcs[a].from] = (uint32_t)distance;
            heap_push(&nearest, sort_entry((uint32_t)distance, arcs[a].from), spiller->scratch);
        }
    }
}
