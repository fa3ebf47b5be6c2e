#include "alloc/greedy/matrix.h"

enum {
    PERIOD = 128 /* points for which a lane has one list of tenants */
};

static uint32_t *tenants_of(const LaneMatrix *matrix, uint32_t period, uint32_t lane)
{
    return &matrix->first_tenant[(size_t)period * matrix->view->lane_count + lane];
}

static inline void add_tenant(LaneMatrix *matrix, uint32_t index, uint32_t lane, Point from,
                              Point to)
{
    for (uint32_t period = from / PERIOD; period <= (to - 1) / PERIOD; period++) {
        uint32_t *first = tenants_of(matrix, period, lane);
        vec_push(matrix->scratch, &matrix->tenants, {index, *first});
        *first = matrix->tenants.count - 1;
    }
}

static void segment_add_tenancy(LaneMatrix *matrix, uint32_t index)
{
    Segment *segment = segment_at(matrix->graph, index);
    if (segment->listed_lane == segment->lane)
        return;
    segment->listed_lane = segment->lane;
    for (uint32_t part = 0; part < segment->lanes; part++)
        add_tenant(matrix, index, segment->lane + part, segment->from, segment->to);
}

static void loose_add_tenancy(LaneMatrix *matrix, uint32_t index)
{
    const Loose *loose = &matrix->graph->loose.items[index];
    for (uint32_t part = 0; part < loose->lanes; part++)
        add_tenant(matrix, LOOSE_TENANT + index, loose->lane + part, loose->from, loose->to);
}

static void list_tenants(LaneMatrix *matrix)
{
    size_t count =
        (size_t)(2 * matrix->graph->liveness->step_count / PERIOD + 1) * matrix->view->lane_count;
    matrix->first_tenant = arena_nones(matrix->scratch, uint32_t, count);
    vec_reserve(matrix->scratch, &matrix->tenants,
                2 * (matrix->graph->segments.count + matrix->graph->loose.count));
    for (uint32_t n = 0; n < matrix->graph->loose.count; n++)
        if (matrix->graph->loose.items[n].lane != NO_LANE)
            loose_add_tenancy(matrix, n);
    for (uint32_t s = 0; s < matrix->graph->segments.count; s++)
        if (segment_at(matrix->graph, s)->lane != NO_LANE)
            segment_add_tenancy(matrix, s);
}

void segment_take_lane(LaneMatrix *matrix, uint32_t index, LaneId lane)
{
    Segment *segment = segment_at(matrix->graph, index);
    segment->lane = lane;
    occupancy_take(&matrix->occupancy, lane, segment->lanes, segment->from, segment->to);
    if (matrix->first_tenant)
        segment_add_tenancy(matrix, index);
    if (!(segment->flags & SEGMENT_FIXED && segment->flags & SEGMENT_DEFINES))
        for (uint32_t part = 0; part < segment->lanes; part++)
            lane_order_open(&matrix->order, lane + part);
}

void loose_take_lane(LaneMatrix *matrix, uint32_t index, LaneId base)
{
    Loose *loose = &matrix->graph->loose.items[index];
    loose->lane = matrix->graph->of_value[loose->value].loose_lane = base;
    occupancy_take(&matrix->occupancy, base, loose->lanes, loose->from, loose->to);
    for (uint32_t lane = base; lane < (uint32_t)base + loose->lanes; lane++)
        lane_order_open(&matrix->order, lane);
    if (matrix->first_tenant)
        loose_add_tenancy(matrix, index);
}

LaneMatrix matrix_build(Bundles *bundles)
{
    SegmentGraph *graph = bundles->graph;
    FileView *view = bundles->view;
    LaneMatrix matrix = {
        .graph = graph,
        .bundles = bundles,
        .view = view,
        .scratch = graph->scratch,
        .words = view->words,
        .occupancy = occupancy_empty(read_point(view->liveness->step_count), view->lane_count,
                                     graph->scratch),
        .order = lane_order_build(view, graph->residency, graph->scratch),
    };
    for (uint32_t f = 0; f < graph->fixed.count; f++)
        segment_take_lane(&matrix, graph->fixed.items[f],
                          segment_at(graph, graph->fixed.items[f])->lane);
    return matrix;
}

void bundle_assign(LaneMatrix *matrix, uint32_t index, LaneId base)
{
    Bundle *bundle = bundle_at(matrix->bundles, index);
    bundle->base = base;
    if (bundle->count == 1 || !bundle->footprint.count || matrix->first_tenant) {
        FOR_EACH_SEGMENT (s, matrix->bundles, index)
            segment_take_lane(matrix, s, (LaneId)(base + segment_at(matrix->graph, s)->offset));
        return;
    }
    FOR_EACH_SEGMENT (s, matrix->bundles, index)
        segment_at(matrix->graph, s)->lane = (LaneId)(base + segment_at(matrix->graph, s)->offset);
    for (const Patch *patch = bundle->footprint.items;
         patch < bundle->footprint.items + bundle->footprint.count; patch++) {
        occupancy_take_in_word(&matrix->occupancy, (uint32_t)(base + patch->offset), patch->word,
                               patch->points);
        lane_order_open(&matrix->order, (uint32_t)(base + patch->offset));
    }
}

static void retake_sharers(LaneMatrix *matrix, uint32_t main)
{
    FOR_EACH_LINK (l, matrix->graph, main) {
        const Segment *side = segment_at(matrix->graph, matrix->graph->links.items[l].other);
        if (matrix->graph->links.items[l].flags & LINK_OVERLAP && side->lane != NO_LANE)
            occupancy_take(&matrix->occupancy, side->lane, side->lanes, side->from, side->to);
    }
}

void bundle_unassign(LaneMatrix *matrix, uint32_t bundle)
{
    bundle_at(matrix->bundles, bundle)->base = NO_LANE;
    FOR_EACH_SEGMENT (s, matrix->bundles, bundle) {
        Segment *segment = segment_at(matrix->graph, s);
        occupancy_release(&matrix->occupancy, segment->lane, segment->lanes, segment->from,
                          segment->to);
        segment->lane = NO_LANE;
    }
    if (!bundle_at(matrix->bundles, bundle)->has_overlaps)
        return;
    /* Other holders of a shared lane keep it: the main segment, and the sides that shared with it.
     */
    FOR_EACH_SEGMENT (s, matrix->bundles, bundle) {
        retake_sharers(matrix, s);
        if (!(segment_at(matrix->graph, s)->flags & SEGMENT_SIDE))
            continue;
        FOR_EACH_LINK (l, matrix->graph, s) {
            uint32_t main = matrix->graph->links.items[l].other;
            if (matrix->graph->links.items[l].flags & LINK_OVERLAP &&
                segment_at(matrix->graph, main)->bundle != bundle)
                retake_sharers(matrix, main);
        }
    }
}

static void set_shared_points(LaneMatrix *matrix, uint32_t index, LaneId lane, bool taken)
{
    const Segment *own = segment_at(matrix->graph, index);
    FOR_EACH_LINK (l, matrix->graph, index) {
        const Segment *other = segment_at(matrix->graph, matrix->graph->links.items[l].other);
        if (!(matrix->graph->links.items[l].flags & LINK_OVERLAP) || other->lane != lane)
            continue;
        Point from = own->from > other->from ? own->from : other->from;
        Point to = own->to < other->to ? own->to : other->to;
        if (taken)
            occupancy_take(&matrix->occupancy, lane, own->lanes, from, to);
        else
            occupancy_release(&matrix->occupancy, lane, own->lanes, from, to);
    }
}

bool segment_fits(LaneMatrix *matrix, uint32_t index, LaneId lane, Point from, Point to)
{
    uint32_t lanes = segment_at(matrix->graph, index)->lanes;
    if (occupancy_is_free(&matrix->occupancy, lane, lanes, from, to))
        return true;
    set_shared_points(matrix, index, lane, false);
    bool fits = occupancy_is_free(&matrix->occupancy, lane, lanes, from, to);
    set_shared_points(matrix, index, lane, true);
    return fits;
}

bool bundle_fits(LaneMatrix *matrix, uint32_t bundle, LaneId base)
{
    FOR_EACH_SEGMENT (s, matrix->bundles, bundle) {
        const Segment *segment = segment_at(matrix->graph, s);
        if (!segment_fits(matrix, s, (LaneId)(base + segment->offset), segment->from, segment->to))
            return false;
    }
    return true;
}

static bool may_share(const LaneMatrix *matrix, uint32_t own, uint32_t other, LaneId lane)
{
    if (segment_at(matrix->graph, other)->lane != lane ||
        segment_at(matrix->graph, other)->value != segment_at(matrix->graph, own)->value)
        return false;
    uint32_t side = segment_at(matrix->graph, own)->flags & SEGMENT_SIDE ? own : other;
    FOR_EACH_LINK (l, matrix->graph, side)
        if (matrix->graph->links.items[l].flags & LINK_OVERLAP &&
            matrix->graph->links.items[l].other == (side == own ? other : own))
            return true;
    return false;
}

static bool add_victim(LaneMatrix *matrix, uint32_t bundle, uint32_t limit)
{
    for (uint32_t v = 0; v < matrix->victims.count; v++)
        if (matrix->victims.items[v] == bundle)
            return true;
    if (bundle == NONE || matrix->victims.count == limit)
        return false;
    vec_push(matrix->scratch, &matrix->victims, bundle);
    return true;
}

/* Whether the segment has since been listed in other lanes, or cut off before the period. */
static bool has_left(const Segment *tenant, uint32_t lane, uint32_t period)
{
    return lane - tenant->listed_lane >= tenant->lanes || tenant->to <= period * PERIOD;
}

/* Entries stay when a segment leaves its lane, so each is checked against where it is now. */
static bool add_victims_in_period(LaneMatrix *matrix, uint32_t index, LaneId lane, uint32_t period,
                                  uint32_t limit)
{
    const Segment own = *segment_at(matrix->graph, index);
    Tenant *tenants = matrix->tenants.items;
    for (uint32_t part = lane; part < (uint32_t)lane + own.lanes; part++) {
        for (uint32_t *entry = tenants_of(matrix, period, part), t = 0; (t = *entry) != NONE;) {
            if (tenants[t].index < LOOSE_TENANT &&
                has_left(segment_at(matrix->graph, tenants[t].index), part, period)) {
                *entry = tenants[t].next;
                continue;
            }
            entry = &tenants[t].next;
            if (tenants[t].index >= LOOSE_TENANT) {
                const Loose *loose = &matrix->graph->loose.items[tenants[t].index - LOOSE_TENANT];
                if (loose->from >= own.to || own.from >= loose->to)
                    continue;
                tenants[t].index = loose_adopt(matrix->bundles, tenants[t].index - LOOSE_TENANT);
            }
            const Segment *other = segment_at(matrix->graph, tenants[t].index);
            if (part - other->lane >= other->lanes || other->from >= own.to ||
                own.from >= other->to)
                continue;
            if (!may_share(matrix, index, tenants[t].index, lane) &&
                !add_victim(matrix, other->bundle, limit))
                return false;
        }
    }
    return true;
}

bool bundle_victims(LaneMatrix *matrix, uint32_t bundle, LaneId base, uint32_t limit)
{
    if (!matrix->first_tenant)
        list_tenants(matrix);
    matrix->victims.count = 0;
    FOR_EACH_SEGMENT (s, matrix->bundles, bundle) {
        const Segment own = *segment_at(matrix->graph, s);
        LaneId lane = (LaneId)(base + own.offset);
        Point from = own.from;
        while (from < own.to) {
            from = occupancy_free_until(&matrix->occupancy, lane, own.lanes, from, own.to);
            if (from < own.to && !add_victims_in_period(matrix, s, lane, from / PERIOD, limit))
                return false;
            from = (from / PERIOD + 1) * PERIOD;
        }
    }
    return true;
}
