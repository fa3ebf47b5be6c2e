#include "alloc/colour/colouring.h"

static void add_to_order(Colouring *colouring, const uint64_t *lanes, bool scarce)
{
    const RegisterFile *file = colouring->bank->file;
    uint64_t chosen[MASK_WORDS];
    for (uint32_t w = 0; w < colouring->words; w++) {
        chosen[w] = lanes[w] &
                    (scarce ? colouring->residency->scarce[w] : ~colouring->residency->scarce[w]);
        if (file->sets_occupancy && chosen[w])
            vec_push(colouring->scratch, &colouring->order, {chosen[w], w});
    }
    if (file->sets_occupancy || mask_is_empty(chosen, colouring->words))
        return;
    for (uint32_t n = 0, previous = NONE; n < file->lane_count; n++) {
        uint32_t lane = file->order[n] - file->first_lane;
        if (!bits_has(chosen, lane))
            continue;
        if (lane < previous || lane / 64 != previous / 64)
            vec_push(colouring->scratch, &colouring->order, {0, lane / 64});
        colouring->order.items[colouring->order.count - 1].lanes |= (uint64_t)1 << lane % 64;
        previous = lane;
    }
}

void colouring_prepare_lanes(Colouring *colouring)
{
    const Bank *bank = colouring->bank;
    colouring->occupancy = occupancy_empty(read_point(colouring->liveness->step_count),
                                           bank->lane_count, colouring->scratch);
    mask_copy(colouring->unopened, bank->unsaved, bank->words);
    add_to_order(colouring, bank->free_of_charge, false);
    add_to_order(colouring, bank->free_of_charge, true);
    /* The budget of callee-saved lanes must serve the confined values too. */
    add_to_order(colouring, bank->unsaved, true);
    add_to_order(colouring, bank->unsaved, false);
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
            colouring_open_lane(colouring, lane + part);
}

void bundle_assign(Colouring *colouring, uint32_t index, LaneId base)
{
    Bundle *bundle = bundle_at(colouring, index);
    bundle->base = base;
    if (bundle->count == 1 || !bundle->footprint.count || colouring->first_tenant) {
        FOR_EACH_SEGMENT(s, colouring, index)
        segment_take_lane(colouring, s, (LaneId)(base + segment_at(colouring, s)->offset));
        return;
    }
    FOR_EACH_SEGMENT(s, colouring, index)
    segment_at(colouring, s)->lane = (LaneId)(base + segment_at(colouring, s)->offset);
    for (const Patch *patch = bundle->footprint.items;
         patch < bundle->footprint.items + bundle->footprint.count; patch++) {
        occupancy_take_in_word(&colouring->occupancy, (uint32_t)(base + patch->offset), patch->word,
                               patch->points);
        colouring_open_lane(colouring, (uint32_t)(base + patch->offset));
    }
}

static void retake_sharers(Colouring *colouring, uint32_t main)
{
    FOR_EACH_LINK(l, colouring, main)
    {
        const Segment *side = segment_at(colouring, colouring->links.items[l].other);
        if (colouring->links.items[l].flags & LINK_OVERLAP && side->lane != NO_LANE)
            occupancy_take(&colouring->occupancy, side->lane, side->lanes, side->from, side->to);
    }
}

void bundle_unassign(Colouring *colouring, uint32_t bundle)
{
    bundle_at(colouring, bundle)->base = NO_LANE;
    FOR_EACH_SEGMENT(s, colouring, bundle)
    {
        Segment *segment = segment_at(colouring, s);
        occupancy_release(&colouring->occupancy, segment->lane, segment->lanes, segment->from,
                          segment->to);
        segment->lane = NO_LANE;
    }
    if (!bundle_at(colouring, bundle)->has_overlaps)
        return;
    /* Other holders of a shared lane keep it: the main segment, and the sides that shared with it.
     */
    FOR_EACH_SEGMENT(s, colouring, bundle)
    {
        retake_sharers(colouring, s);
        if (!(segment_at(colouring, s)->flags & SEGMENT_SIDE))
            continue;
        FOR_EACH_LINK(l, colouring, s)
        {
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
    FOR_EACH_LINK(l, colouring, index)
    {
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
    FOR_EACH_SEGMENT(s, colouring, bundle)
    {
        const Segment *segment = segment_at(colouring, s);
        if (!segment_fits(colouring, s, (LaneId)(base + segment->offset), segment->from,
                          segment->to))
            return false;
    }
    return true;
}
