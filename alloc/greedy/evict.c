#include "alloc/greedy/evict.h"

#include "alloc/greedy/choose.h"

#include <math.h>

enum {
    MOST_VICTIMS = 64,
    /* Bases whose victims are priced before the cheapest is taken. */
    MOST_CHOICES = 16
};

/* Among minimal bundles: the demanded before the rest, then the wider, then the one with fewer
 * choices. */
static uint32_t standing(const LaneMatrix *matrix, uint32_t index)
{
    const Bundle *bundle = bundle_at(matrix->bundles, index);
    return (uint32_t)bundle_is_demanded(matrix->bundles, index) << 24 |
           (uint32_t)bundle->width << 16 |
           (MAX_FILE_LANES - mask_count(bundle->allowed, matrix->words));
}

static double price_of_victims(const LaneMatrix *matrix, uint32_t index, uint32_t own_standing)
{
    const Bundle *bundle = bundle_at(matrix->bundles, index);
    double price = 0;
    for (uint32_t v = 0; v < matrix->victims.count; v++) {
        uint32_t other = matrix->victims.items[v];
        const Bundle *victim = bundle_at(matrix->bundles, other);
        bool is_minimal = victim->state == BUNDLE_MINIMAL;
        bool gives_way = bundle->state == BUNDLE_MINIMAL
                             ? !is_minimal || standing(matrix, other) < own_standing
                             : !is_minimal && victim->width < bundle->width;
        if (!gives_way)
            return INFINITY;
        /* A long bundle with few segments is the cheapest to move aside or to do without. */
        price += victim->width *
                 (is_minimal ? 8 : 1 + (double)victim->count / victim->size + 4.0 / victim->size);
    }
    return price;
}

bool bundle_evict(BundleQueue *queue, uint32_t bundle, const uint64_t *bases)
{
    LaneMatrix *matrix = queue->matrix;
    double lowest = INFINITY;
    LaneId best = NO_LANE;
    Hints hints;
    bundle_hints(matrix->bundles, bundle, &hints);
    uint32_t choices = 0;
    bool is_minimal = bundle_at(matrix->bundles, bundle)->state == BUNDLE_MINIMAL;
    uint32_t own_standing = is_minimal ? standing(matrix, bundle) : 0;
    FOR_EACH_PREFERRED (next, &matrix->order, bases) {
        LaneId base = (LaneId)next;
        if (choices == MOST_CHOICES || !bundle_victims(matrix, bundle, base, MOST_VICTIMS))
            continue;
        double price = price_of_victims(matrix, bundle, own_standing) *
                       (hints.count && hints.items[0].base == base ? 0.4 : 1);
        choices += !isinf(price);
        if (price < lowest) {
            lowest = price;
            best = base;
        }
    }
    if (best == NO_LANE)
        return false;
    bundle_victims(matrix, bundle, best, MOST_VICTIMS);
    for (uint32_t v = 0; v < matrix->victims.count; v++) {
        bundle_at(matrix->bundles, matrix->victims.items[v])->was_evicted = true;
        bundle_unassign(matrix, matrix->victims.items[v]);
        queue_push(queue, matrix->victims.items[v]);
    }
    bundle_assign(matrix, bundle, best);
    return true;
}

/* Whether moving others aside could help: at each of its points enough lanes are free. */
static bool has_room(const LaneMatrix *matrix, uint32_t bundle)
{
    FOR_EACH_SEGMENT (s, matrix->bundles, bundle) {
        const Segment *segment = segment_at(matrix->graph, s);
        for (Point point = segment->from; point < segment->to; point++) {
            uint64_t lanes[MASK_WORDS];
            mask_copy(lanes, matrix->view->usable, matrix->words);
            mask_and_not(lanes, occupancy_full_lanes(&matrix->occupancy, point / 64),
                         matrix->words);
            if (!lane_order_may_open(&matrix->order))
                mask_and_not(lanes, matrix->order.unopened, matrix->words);
            uint32_t wanted = segment->lanes;
            for (uint32_t lane = mask_next(lanes, matrix->words, 0); wanted;
                 lane = mask_next(lanes, matrix->words, lane + 1)) {
                if (lane == NONE)
                    return false;
                wanted -= !occupancy_has(&matrix->occupancy, lane, point);
            }
        }
    }
    return true;
}

static double price_of_dropping(const LaneMatrix *matrix, uint32_t bundle)
{
    const FileView *view = matrix->view;
    const Segment *segment = segment_at(matrix->graph, bundle_at(matrix->bundles, bundle)->first);
    double price = view_remat_price(view, segment->value);
    if (price < 0)
        price = (view->price->spill + view->price->reload) * view_natives(view, segment->lanes);
    return price * step_frequency(matrix->graph->liveness, segment->from / 2);
}

static void pin_demands(LaneMatrix *matrix, uint32_t bundle)
{
    FOR_EACH_SEGMENT (s, matrix->bundles, bundle)
        if (segment_is_demanded(matrix->graph, segment_at(matrix->graph, s)))
            pins_add(&matrix->graph->lessons->pins, matrix->view,
                     (segment_at(matrix->graph, s)->to - 1) / 2);
    matrix->graph->lessons->changed = true;
}

void bundle_settle_minimal(BundleQueue *queue, uint32_t bundle)
{
    LaneMatrix *matrix = queue->matrix;
    uint64_t affordable[MASK_WORDS];
    bundle_affordable(matrix, bundle, affordable);
    const uint64_t *allowed = bundle_at(matrix->bundles, bundle)->allowed;
    bool demanded = bundle_is_demanded(matrix->bundles, bundle);
    bool roomy = has_room(matrix, bundle);
    if (roomy && bundle_evict(queue, bundle, affordable))
        return;
    if (demanded || price_of_dropping(matrix, bundle) >= matrix->view->save_price) {
        LaneId base = bundle_find_base(matrix, bundle, allowed);
        if (base != NO_LANE) {
            bundle_assign(matrix, bundle, base);
            return;
        }
    }
    if (demanded && !bundle_evict(queue, bundle, allowed))
        pin_demands(matrix, bundle);
}
