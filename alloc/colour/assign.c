#include "alloc/colour/colouring.h"

void colouring_prepare_lanes(Colouring *colouring)
{
    const FileView *view = colouring->view;
    colouring->occupancy = occupancy_empty(read_point(colouring->liveness->step_count),
                                           view->lane_count, colouring->scratch);
    colouring->order = lane_order_build(view, colouring->residency, colouring->scratch);
}

void segment_take_lane(Colouring *colouring, uint32_t index, LaneId lane)
{
    Segment *segment = segment_at(colouring, index);
    segment->lane = lane;
    occupancy_take(&colouring->occupancy, lane, segment->lanes, segment->from, segment->to);
    if (colouring->first_tenant)
        segment_add_tenancy(colouring, index);
    if (!(segment->flags & SEGMENT_FIXED && segment->flags & SEGMENT_DEFINES))
        for (uint32_t part = 0; part < segment->lanes; part++)
            lane_order_open(&colouring->order, lane + part);
}

void bundle_assign(Colouring *colouring, uint32_t index, LaneId base)
{
    Bundle *bundle = bundle_at(colouring, index);
    bundle->base = base;
    if (bundle->count == 1 || !bundle->footprint.count || colouring->first_tenant) {
        FOR_EACH_SEGMENT (s, colouring, index)
            segment_take_lane(colouring, s, (LaneId)(base + segment_at(colouring, s)->offset));
        return;
    }
    FOR_EACH_SEGMENT (s, colouring, index)
        segment_at(colouring, s)->lane = (LaneId)(base + segment_at(colouring, s)->offset);
    for (const Patch *patch = bundle->footprint.items;
         patch < bundle->footprint.items + bundle->footprint.count; patch++) {
        occupancy_take_in_word(&colouring->occupancy, (uint32_t)(base + patch->offset), patch->word,
                               patch->points);
        lane_order_open(&colouring->order, (uint32_t)(base + patch->offset));
    }
}

static void retake_sharers(Colouring *colouring, uint32_t main)
{
    FOR_EACH_LINK (l, colouring, main) {
        const Segment *side = segment_at(colouring, colouring->links.items[l].other);
        if (colouring->links.items[l].flags & LINK_OVERLAP && side->lane != NO_LANE)
            occupancy_take(&colouring->occupancy, side->lane, side->lanes, side->from, side->to);
    }
}

void bundle_unassign(Colouring *colouring, uint32_t bundle)
{
    bundle_at(colouring, bundle)->base = NO_LANE;
    FOR_EACH_SEGMENT (s, colouring, bundle) {
        Segment *segment = segment_at(colouring, s);
        occupancy_release(&colouring->occupancy, segment->lane, segment->lanes, segment->from,
                          segment->to);
        segment->lane = NO_LANE;
    }
    if (!bundle_at(colouring, bundle)->has_overlaps)
        return;
    /* Other holders of a shared lane keep it: the main segment, and the sides that shared with it.
     */
    FOR_EACH_SEGMENT (s, colouring, bundle) {
        retake_sharers(colouring, s);
        if (!(segment_at(colouring, s)->flags & SEGMENT_SIDE))
            continue;
        FOR_EACH_LINK (l, colouring, s) {
            uint32_t main = colouring->links.items[l].other;
            if (colouring->links.items[l].flags & LINK_OVERLAP &&
                segment_at(colouring, main)->bundle != bundle)
                retake_sharers(colouring, main);
        }
    }
}

static void set_shared_points(Colouring *colouring, uint32_t index, LaneId lane, bool taken)
{
    const Segment *own = segment_at(colouring, index);
    FOR_EACH_LINK (l, colouring, index) {
        const Segment *other = segment_at(colouring, colouring->links.items[l].other);
        if (!(colouring->links.items[l].flags & LINK_OVERLAP) || other->lane != lane)
            continue;
        Point from = own->from > other->from ? own->from : other->from;
        Point to = own->to < other->to ? own->to : other->to;
        if (taken)
            occupancy_take(&colouring->occupancy, lane, own->lanes, from, to);
        else
            occupancy_release(&colouring->occupancy, lane, own->lanes, from, to);
    }
}

bool segment_fits(Colouring *colouring, uint32_t index, LaneId lane, Point from, Point to)
{
    uint32_t lanes = segment_at(colouring, index)->lanes;
    if (occupancy_is_free(&colouring->occupancy, lane, lanes, from, to))
        return true;
    set_shared_points(colouring, index, lane, false);
    bool fits = occupancy_is_free(&colouring->occupancy, lane, lanes, from, to);
    set_shared_points(colouring, index, lane, true);
    return fits;
}

bool bundle_fits(Colouring *colouring, uint32_t bundle, LaneId base)
{
    FOR_EACH_SEGMENT (s, colouring, bundle) {
        const Segment *segment = segment_at(colouring, s);
        if (!segment_fits(colouring, s, (LaneId)(base + segment->offset), segment->from,
                          segment->to))
            return false;
    }
    return true;
}
