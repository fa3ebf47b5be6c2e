#include "alloc/coalesce/bundles.h"

uint32_t bundle_add(Bundles *bundles, BundleState state)
{
    Bundle fresh = {.first = NONE, .start = NONE, .base = NO_LANE, .state = (uint8_t)state};
    if (!bundles->emptied.count) {
        fresh.allowed = arena_array(bundles->scratch, uint64_t, bundles->words);
        vec_push(bundles->scratch, &bundles->all, fresh);
        return bundles->all.count - 1;
    }
    uint32_t index = bundles->emptied.items[--bundles->emptied.count];
    fresh.allowed = bundle_at(bundles, index)->allowed;
    fresh.footprint = bundle_at(bundles, index)->footprint;
    fresh.footprint.count = 0;
    *bundle_at(bundles, index) = fresh;
    return index;
}

/* Whether any usable lane will do for it. Most segments are of this kind. */
static inline bool only_passes_through(const Bundles *bundles, const Segment *segment)
{
    const FileView *view = bundles->view;
    const uint32_t *clobber_index = view->survey->clobber_index;
    return !segment->flags && segment->first_use == segment->end_use && segment->lanes == 1 &&
           clobber_index[segment->from / 2] == clobber_index[segment->to / 2] &&
           !(view->frameless &&
             view->frameless[block_of_point(bundles->graph->liveness, segment->from)]);
}

/* The first segment must come at offset 0, so that a base is always a lane of the file. */
void bundle_include(Bundles *bundles, uint32_t index, uint32_t member, int32_t offset)
{
    Bundle *bundle = bundle_at(bundles, index);
    Segment *segment = segment_at(bundles->graph, member);
    if (!bundle->count) {
        segment_allowed(bundles->graph, segment, segment->from, segment->to, bundle->allowed);
    } else if (offset || !only_passes_through(bundles, segment)) {
        uint64_t allowed[MASK_WORDS];
        segment_allowed(bundles->graph, segment, segment->from, segment->to, allowed);
        mask_and_at(bundle->allowed, allowed, offset, bundles->words);
    }
    segment->bundle = index;
    segment->offset = (int16_t)offset;
    segment->next = bundle->first;
    bundle->first = member;
    bundle->count++;
    bundle->size += segment->to - segment->from;
    bundle->start = segment->from < bundle->start ? segment->from : bundle->start;
    bundle->spans_blocks =
        bundle->spans_blocks ||
        segment->from <= block_start(bundles->graph->liveness,
                                     block_of_point(bundles->graph->liveness, segment->to - 1));
    bundle->has_spares |= segment->flags & SEGMENT_SPARE;
    bundle->has_links |= segment->first_link != NONE;
    uint32_t width = segment->lanes;
    FOR_EACH_LINK (l, bundles->graph, member) {
        const Link *link = &bundles->graph->links.items[l];
        if (!link->flags)
            continue;
        uint32_t reach = (uint32_t)(link->delta < 0 ? 0 : link->delta) +
                         segment_at(bundles->graph, link->other)->lanes;
        bundle->has_overlaps |= link->flags & LINK_OVERLAP;
        width = link->flags & LINK_RIGID && reach > width ? reach : width;
    }
    if (width > bundle->width)
        bundle->width = (uint8_t)(width < MAX_REGISTER_LANES ? width : MAX_REGISTER_LANES);
}

const Footprint *bundle_footprint(Bundles *bundles, uint32_t index)
{
    Footprint *footprint = &bundle_at(bundles, index)->footprint;
    if (footprint->count)
        return footprint;
    /* Most footprints are a patch or two, and there is one for nearly every value. */
    const Bundle *bundle = bundle_at(bundles, index);
    uint32_t expected =
        bundle->size / 64 * segment_at(bundles->graph, bundle->first)->lanes + 2U * bundle->width;
    if (footprint->capacity < expected) {
        footprint->capacity = expected;
        footprint->items = arena_array(bundles->scratch, Patch, footprint->capacity);
    }
    /* The list runs from the latest segment to the earliest, and footprints grow best in order. */
    bundles->work.count = 0;
    FOR_EACH_SEGMENT (s, bundles, index)
        vec_push(bundles->scratch, &bundles->work, s);
    while (bundles->work.count) {
        const Segment *segment =
            segment_at(bundles->graph, bundles->work.items[--bundles->work.count]);
        Point to = segment->to;
        for (; bundles->work.count; bundles->work.count--) {
            const Segment *next =
                segment_at(bundles->graph, bundles->work.items[bundles->work.count - 1]);
            if (next->from != to || next->offset != segment->offset ||
                next->lanes != segment->lanes)
                break;
            to = next->to;
        }
        footprint_add(footprint, segment->offset, segment->lanes, segment->from, to,
                      bundles->scratch);
    }
    return footprint;
}

uint32_t loose_adopt(Bundles *bundles, uint32_t index)
{
    Loose *loose = &bundles->graph->loose.items[index];
    ValueSegments *own = &bundles->graph->of_value[loose->value];
    if (own->first < own->end)
        return own->first;
    uint32_t adopted =
        segment_add(bundles->graph, loose->value, loose->from, loose->to, SEGMENT_DEFINES);
    Segment *segment = segment_at(bundles->graph, adopted);
    segment->first_use = bundles->graph->liveness->first_use[loose->value];
    segment->end_use = bundles->graph->liveness->first_use[loose->value + 1];
    segment->lane = segment->listed_lane = loose->lane;
    *own = (ValueSegments){adopted, adopted + 1, NO_LANE, .linked = true};
    uint32_t bundle = bundle_add(bundles, BUNDLE_WHOLE);
    bundle_include(bundles, bundle, adopted, 0);
    bundle_at(bundles, bundle)->base = loose->lane;
    loose->lane = NO_LANE;
    return adopted;
}

bool bundle_is_demanded(const Bundles *bundles, uint32_t bundle)
{
    FOR_EACH_SEGMENT (s, bundles, bundle)
        if (segment_is_demanded(bundles->graph, segment_at(bundles->graph, s)))
            return true;
    return false;
}

static void add_hint(Hints *hints, LaneId base, float weight)
{
    uint32_t at = 0;
    while (at < hints->count && hints->items[at].base != base)
        at++;
    if (at < hints->count)
        weight += hints->items[at].weight;
    else if (hints->count < MAX_HINTS)
        hints->count++;
    else if (weight <= hints->items[--at].weight)
        return;
    for (; at && hints->items[at - 1].weight < weight; at--)
        hints->items[at] = hints->items[at - 1];
    hints->items[at] = (struct Hint){base, weight};
}

void bundle_hints(const Bundles *bundles, uint32_t bundle, Hints *hints)
{
    hints->count = 0;
    if (!bundle_at(bundles, bundle)->has_links)
        return;
    FOR_EACH_SEGMENT (s, bundles, bundle) {
        FOR_EACH_LINK (l, bundles->graph, s) {
            const Link *link = &bundles->graph->links.items[l];
            const Segment *other = segment_at(bundles->graph, link->other);
            uint32_t base = (uint32_t)(other->lane - segment_at(bundles->graph, s)->offset);
            if (other->lane != NO_LANE && other->bundle != bundle &&
                base < bundles->view->lane_count)
                add_hint(hints, (LaneId)base, link->weight);
        }
    }
}
