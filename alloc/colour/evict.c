/* Eviction ends because it is one-way: a minimal bundle displaces what can still be split, and
 * otherwise only a bundle that ranks strictly lower. */
#include "alloc/colour/colouring.h"

#include <math.h>

enum {
    MOST_VICTIMS = 64,
    /* Bases whose victims are priced before the cheapest is taken. */
    MOST_CHOICES = 16,
    /* Points for which a lane has one list of tenants. */
    PERIOD = 128
};

static uint32_t *tenants_of(const Colouring *colouring, uint32_t period, uint32_t lane)
{
    return &colouring->first_tenant[(size_t)period * colouring->view->lane_count + lane];
}

static inline void add_tenant(Colouring *colouring, Tenant tenant, uint32_t lane, Point from,
                              Point to)
{
    for (uint32_t period = from / PERIOD; period <= (to - 1) / PERIOD; period++) {
        uint32_t *first = tenants_of(colouring, period, lane);
        tenant.next = *first;
        *first = colouring->tenants.count;
        vec_push(colouring->scratch, &colouring->tenants, tenant);
    }
}

void segment_add_tenancy(Colouring *colouring, uint32_t index)
{
    Segment *segment = segment_at(colouring, index);
    if (segment->listed_lane == segment->lane)
        return;
    segment->listed_lane = segment->lane;
    for (uint32_t part = 0; part < segment->lanes; part++)
        add_tenant(colouring, (Tenant){.index = index}, segment->lane + part, segment->from,
                   segment->to);
}

void loose_add_tenancy(Colouring *colouring, uint32_t index)
{
    const Loose *loose = &colouring->loose.items[index];
    for (uint32_t part = 0; part < loose->lanes; part++)
        add_tenant(colouring, (Tenant){.index = index, .is_loose = true}, loose->lane + part,
                   loose->from, loose->to);
}

static void list_tenants(Colouring *colouring)
{
    size_t count =
        (size_t)(2 * colouring->liveness->step_count / PERIOD + 1) * colouring->view->lane_count;
    colouring->first_tenant = arena_nones(colouring->scratch, uint32_t, count);
    vec_reserve(colouring->scratch, &colouring->tenants,
                2 * (colouring->segments.count + colouring->loose.count));
    for (uint32_t n = 0; n < colouring->next_loose; n++)
        if (colouring->loose.items[n].lane != NO_LANE)
            loose_add_tenancy(colouring, n);
    for (uint32_t s = 0; s < colouring->segments.count; s++)
        if (segment_at(colouring, s)->lane != NO_LANE)
            segment_add_tenancy(colouring, s);
}

static bool may_share(const Colouring *colouring, uint32_t own, uint32_t other, LaneId lane)
{
    if (segment_at(colouring, other)->lane != lane ||
        segment_at(colouring, other)->value != segment_at(colouring, own)->value)
        return false;
    uint32_t side = segment_at(colouring, own)->flags & SEGMENT_SIDE ? own : other;
    FOR_EACH_LINK (l, colouring, side)
        if (colouring->links.items[l].flags & LINK_OVERLAP &&
            colouring->links.items[l].other == (side == own ? other : own))
            return true;
    return false;
}

static bool add_victim(Colouring *colouring, uint32_t bundle, uint32_t limit)
{
    for (uint32_t v = 0; v < colouring->victims.count; v++)
        if (colouring->victims.items[v] == bundle)
            return true;
    if (bundle == NONE || colouring->victims.count == limit)
        return false;
    vec_push(colouring->scratch, &colouring->victims, bundle);
    return true;
}

/* Entries stay when a segment leaves its lane, so each is checked against where it is now. */
static bool add_victims_in_period(Colouring *colouring, uint32_t index, LaneId lane,
                                  uint32_t period, uint32_t limit)
{
    const Segment own = *segment_at(colouring, index);
    Tenant *tenants = colouring->tenants.items;
    for (uint32_t part = lane; part < (uint32_t)lane + own.lanes; part++) {
        for (uint32_t t = *tenants_of(colouring, period, part); t != NONE; t = tenants[t].next) {
            if (tenants[t].is_loose) {
                const Loose *loose = &colouring->loose.items[tenants[t].index];
                if (loose->from >= own.to || own.from >= loose->to)
                    continue;
                tenants[t] =
                    (Tenant){loose_adopt(colouring, tenants[t].index), false, tenants[t].next};
            }
            const Segment *other = segment_at(colouring, tenants[t].index);
            if (part - other->lane >= other->lanes || other->from >= own.to ||
                own.from >= other->to)
                continue;
            if (!may_share(colouring, index, tenants[t].index, lane) &&
                !add_victim(colouring, other->bundle, limit))
                return false;
        }
    }
    return true;
}

bool bundle_victims(Colouring *colouring, uint32_t bundle, LaneId base, uint32_t limit)
{
    if (!colouring->first_tenant)
        list_tenants(colouring);
    colouring->victims.count = 0;
    FOR_EACH_SEGMENT (s, colouring, bundle) {
        const Segment own = *segment_at(colouring, s);
        LaneId lane = (LaneId)(base + own.offset);
        Point from = own.from;
        while (from < own.to) {
            from = occupancy_free_until(&colouring->occupancy, lane, own.lanes, from, own.to);
            if (from < own.to && !add_victims_in_period(colouring, s, lane, from / PERIOD, limit))
                return false;
            from = (from / PERIOD + 1) * PERIOD;
        }
    }
    return true;
}

static bool bundle_is_demanded(const Colouring *colouring, uint32_t bundle)
{
    FOR_EACH_SEGMENT (s, colouring, bundle)
        if (segment_is_demanded(colouring, segment_at(colouring, s)))
            return true;
    return false;
}

/* Among minimal bundles: the demanded before the rest, then the wider, then the one with fewer
 * choices. */
static uint32_t standing(const Colouring *colouring, uint32_t index)
{
    const Bundle *bundle = bundle_at(colouring, index);
    return (uint32_t)bundle_is_demanded(colouring, index) << 24 | (uint32_t)bundle->width << 16 |
           (MAX_FILE_LANES - mask_count(bundle->allowed, colouring->words));
}

static double price_of_victims(const Colouring *colouring, uint32_t index)
{
    const Bundle *bundle = bundle_at(colouring, index);
    double price = 0;
    for (uint32_t v = 0; v < colouring->victims.count; v++) {
        uint32_t other = colouring->victims.items[v];
        const Bundle *victim = bundle_at(colouring, other);
        bool is_minimal = victim->state == BUNDLE_MINIMAL;
        bool gives_way =
            bundle->state == BUNDLE_MINIMAL
                ? !is_minimal || standing(colouring, other) < standing(colouring, index)
                : !is_minimal && victim->width < bundle->width;
        if (!gives_way)
            return INFINITY;
        /* A long bundle with few segments is the cheapest to move aside or to do without. */
        price += victim->width *
                 (is_minimal ? 8 : 1 + (double)victim->count / victim->size + 4.0 / victim->size);
    }
    return price;
}

bool bundle_evict(Colouring *colouring, uint32_t bundle, const uint64_t *bases)
{
    double lowest = INFINITY;
    LaneId best = NO_LANE;
    Hints hints;
    bundle_hints(colouring, bundle, &hints);
    uint32_t choices = 0;
    FOR_EACH_PREFERRED (next, &colouring->order, bases) {
        LaneId base = (LaneId)next;
        if (choices == MOST_CHOICES || !bundle_victims(colouring, bundle, base, MOST_VICTIMS))
            continue;
        double price = price_of_victims(colouring, bundle) *
                       (hints.count && hints.items[0].base == base ? 0.4 : 1);
        choices += !isinf(price);
        if (price < lowest) {
            lowest = price;
            best = base;
        }
    }
    if (best == NO_LANE)
        return false;
    bundle_victims(colouring, bundle, best, MOST_VICTIMS);
    for (uint32_t v = 0; v < colouring->victims.count; v++) {
        bundle_at(colouring, colouring->victims.items[v])->was_evicted = true;
        bundle_unassign(colouring, colouring->victims.items[v]);
        colouring_enqueue(colouring, colouring->victims.items[v]);
    }
    bundle_assign(colouring, bundle, best);
    return true;
}

/* Whether moving others aside could help: at each of its points enough lanes are free. */
static bool has_room(const Colouring *colouring, uint32_t bundle)
{
    FOR_EACH_SEGMENT (s, colouring, bundle) {
        const Segment *segment = segment_at(colouring, s);
        for (Point point = segment->from; point < segment->to; point++) {
            uint64_t lanes[MASK_WORDS];
            mask_copy(lanes, colouring->view->usable, colouring->words);
            mask_and_not(lanes, occupancy_full_lanes(&colouring->occupancy, point / 64),
                         colouring->words);
            if (!lane_order_may_open(&colouring->order))
                mask_and_not(lanes, colouring->order.unopened, colouring->words);
            uint32_t wanted = segment->lanes;
            for (uint32_t lane = mask_next(lanes, colouring->words, 0); wanted;
                 lane = mask_next(lanes, colouring->words, lane + 1)) {
                if (lane == NONE)
                    return false;
                wanted -= !occupancy_has(&colouring->occupancy, lane, point);
            }
        }
    }
    return true;
}

static double price_of_dropping(const Colouring *colouring, uint32_t bundle)
{
    const FileView *view = colouring->view;
    const Segment *segment = segment_at(colouring, bundle_at(colouring, bundle)->first);
    double price = view_remat_price(view, segment->value);
    if (price < 0)
        price = (view->price->spill + view->price->reload) * view_natives(view, segment->lanes);
    return price * step_frequency(colouring->liveness, segment->from / 2);
}

static void pin_demands(Colouring *colouring, uint32_t bundle)
{
    FOR_EACH_SEGMENT (s, colouring, bundle)
        if (segment_is_demanded(colouring, segment_at(colouring, s)))
            pins_add(&colouring->lessons->pins, colouring->view,
                     (segment_at(colouring, s)->to - 1) / 2);
    colouring->lessons->changed = true;
}

void bundle_settle_minimal(Colouring *colouring, uint32_t bundle)
{
    uint64_t affordable[MASK_WORDS];
    bundle_affordable(colouring, bundle, affordable);
    const uint64_t *allowed = bundle_at(colouring, bundle)->allowed;
    bool demanded = bundle_is_demanded(colouring, bundle);
    bool roomy = has_room(colouring, bundle);
    if (roomy && bundle_evict(colouring, bundle, affordable))
        return;
    if (demanded || price_of_dropping(colouring, bundle) >= colouring->view->save_price) {
        LaneId base = bundle_find_base(colouring, bundle, allowed);
        if (base != NO_LANE) {
            bundle_assign(colouring, bundle, base);
            return;
        }
    }
    if (demanded && !bundle_evict(colouring, bundle, allowed))
        pin_demands(colouring, bundle);
}
