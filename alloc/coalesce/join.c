#include "alloc/coalesce/join.h"

const Parameter BUNDLE_LIMIT = INTEGER_PARAMETER(
    "bundle-limit", 1000, 0, 1e9,
    "segments past which a bundle is not joined: it would seldom fit, and splits visit all of it");

/* Where segments of `small`, moved up by `shift`, would meet the same value in `large`. */
static Footprint shared_points(Bundles *bundles, uint32_t small, uint32_t large, int32_t shift)
{
    Footprint shared = {0};
    FOR_EACH_SEGMENT (s, bundles, small) {
        const Segment *own = segment_at(bundles->graph, s);
        FOR_EACH_LINK (l, bundles->graph, s) {
            const Segment *other = segment_at(bundles->graph, bundles->graph->links.items[l].other);
            if (bundles->graph->links.items[l].flags & LINK_OVERLAP && other->bundle == large &&
                other->offset == own->offset + shift)
                footprint_add(&shared, own->offset, own->lanes,
                              own->from > other->from ? own->from : other->from,
                              own->to < other->to ? own->to : other->to, bundles->scratch);
        }
    }
    return shared;
}

static bool footprints_clash(Bundles *bundles, uint32_t small, uint32_t large, int32_t shift)
{
    const Footprint *own = bundle_footprint(bundles, small);
    const Footprint *other = bundle_footprint(bundles, large);
    bool may_share =
        bundle_at(bundles, small)->has_overlaps && bundle_at(bundles, large)->has_overlaps;
    Footprint shared = {0};
    uint32_t cursor = 0;
    uint32_t shared_cursor = 0;
    for (const Patch *patch = own->items; patch < own->items + own->count; patch++) {
        uint64_t clash = footprint_overlap(other, patch, shift, &cursor);
        if (!clash)
            continue;
        if (may_share)
            shared = shared_points(bundles, small, large, shift);
        may_share = false;
        if (clash & ~footprint_overlap(&shared, patch, 0, &shared_cursor))
            return true;
    }
    return false;
}

static void absorb(Bundles *bundles, uint32_t small, uint32_t large, int32_t shift)
{
    Bundle *from = bundle_at(bundles, small);
    Bundle *into = bundle_at(bundles, large);
    mask_and_at(into->allowed, from->allowed, shift, bundles->words);
    footprint_merge(&into->footprint, &from->footprint, shift, bundles->scratch);
    uint32_t last = NONE;
    FOR_EACH_SEGMENT (s, bundles, small) {
        segment_at(bundles->graph, s)->bundle = large;
        segment_at(bundles->graph, s)->offset =
            (int16_t)(segment_at(bundles->graph, s)->offset + shift);
        last = s;
    }
    segment_at(bundles->graph, last)->next = into->first;
    into->first = from->first;
    into->count += from->count;
    into->size += from->size;
    into->start = from->start < into->start ? from->start : into->start;
    into->width = from->width > into->width ? from->width : into->width;
    into->has_spares |= from->has_spares;
    into->has_links |= from->has_links;
    into->has_overlaps |= from->has_overlaps;
    into->spans_blocks |= from->spans_blocks;
    from->first = NONE;
    from->count = 0;
    vec_push(bundles->scratch, &bundles->emptied, small);
}

Refusals refusals_empty(const Bundles *bundles)
{
    uint32_t count = bundles->graph->links.count / 16;
    return (Refusals){arena_nones(bundles->scratch, Joining, count), count};
}

/* Clashes are remembered, by a hash, because the lanes of a tuple and the edges of a join ask for
 * the same joining over and over.  */
bool bundles_join(Bundles *bundles, uint32_t from, const Link *link, Refusals refusals)
{
    const Segment *a = segment_at(bundles->graph, from);
    const Segment *b = segment_at(bundles->graph, link->other);
    if (a->bundle == NONE || b->bundle == NONE)
        return false;
    Joining joining = {b->bundle, a->bundle, a->offset + link->delta - b->offset};
    if (a->bundle == b->bundle)
        return !joining.shift;
    if (bundle_at(bundles, b->bundle)->count > bundle_at(bundles, a->bundle)->count)
        joining = (Joining){a->bundle, b->bundle, -joining.shift};
    Joining *refused =
        refusals.count
            ? &refusals.joinings[(joining.small * 40503 + joining.large) % refusals.count]
            : NULL;
    if (refused && !memcmp(&joining, refused, sizeof joining))
        return false;
    if (!(link->flags & LINK_RIGID)) {
        if (bundle_at(bundles, joining.large)->count >
            parameter_integer(bundles->view->configuration, &BUNDLE_LIMIT))
            return false;
        uint64_t allowed[MASK_WORDS];
        mask_copy(allowed, bundle_at(bundles, joining.large)->allowed, bundles->words);
        mask_and_at(allowed, bundle_at(bundles, joining.small)->allowed, joining.shift,
                    bundles->words);
        if (mask_is_empty(allowed, bundles->words) &&
            !mask_is_empty(bundle_at(bundles, joining.large)->allowed, bundles->words) &&
            !mask_is_empty(bundle_at(bundles, joining.small)->allowed, bundles->words))
            return false;
    }
    if (footprints_clash(bundles, joining.small, joining.large, joining.shift)) {
        if (refused)
            *refused = joining;
        return false;
    }
    absorb(bundles, joining.small, joining.large, joining.shift);
    return true;
}
