#include "alloc/colour/colouring.h"
#include "support/sort.h"

enum {
    /* A larger bundle seldom fits anywhere, and each split has to visit all of it. */
    MOST_SEGMENTS_JOINED = 1000
};

uint32_t bundle_add(Colouring *colouring, BundleState state)
{
    Bundle fresh = {.first = NONE, .start = NONE, .base = NO_LANE, .state = (uint8_t)state};
    if (!colouring->emptied.count) {
        fresh.allowed = arena_array(colouring->scratch, uint64_t, colouring->words);
        vec_push(colouring->scratch, &colouring->bundles, fresh);
        return colouring->bundles.count - 1;
    }
    uint32_t index = colouring->emptied.items[--colouring->emptied.count];
    fresh.allowed = bundle_at(colouring, index)->allowed;
    fresh.footprint = bundle_at(colouring, index)->footprint;
    fresh.footprint.count = 0;
    *bundle_at(colouring, index) = fresh;
    return index;
}

/* Whether any usable lane will do for it. Most segments are of this kind. */
static inline bool only_passes_through(const Colouring *colouring, const Segment *segment)
{
    const FileView *view = colouring->view;
    const uint32_t *clobber_index = view->survey->clobber_index;
    return !segment->flags && segment->first_use == segment->end_use && segment->lanes == 1 &&
           clobber_index[segment->from / 2] == clobber_index[segment->to / 2] &&
           !(view->frameless &&
             view->frameless[block_of_point(colouring->liveness, segment->from)]);
}

/* The first segment must come at offset 0, so that a base is always a lane of the file. */
void bundle_include(Colouring *colouring, uint32_t index, uint32_t member, int32_t offset)
{
    Bundle *bundle = bundle_at(colouring, index);
    Segment *segment = segment_at(colouring, member);
    if (!bundle->count) {
        segment_allowed(colouring, segment, segment->from, segment->to, bundle->allowed);
    } else if (offset || !only_passes_through(colouring, segment)) {
        uint64_t allowed[MASK_WORDS];
        segment_allowed(colouring, segment, segment->from, segment->to, allowed);
        mask_and_at(bundle->allowed, allowed, offset, colouring->words);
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
        segment->from <=
            block_start(colouring->liveness, block_of_point(colouring->liveness, segment->to - 1));
    bundle->has_spares |= segment->flags & SEGMENT_SPARE;
    bundle->has_links |= segment->first_link != NONE;
    uint32_t width = segment->lanes;
    FOR_EACH_LINK (l, colouring, member) {
        const Link *link = &colouring->links.items[l];
        if (!link->flags)
            continue;
        uint32_t reach = (uint32_t)(link->delta < 0 ? 0 : link->delta) +
                         segment_at(colouring, link->other)->lanes;
        bundle->has_overlaps |= link->flags & LINK_OVERLAP;
        width = link->flags & LINK_RIGID && reach > width ? reach : width;
    }
    if (width > bundle->width)
        bundle->width = (uint8_t)(width < MAX_REGISTER_LANES ? width : MAX_REGISTER_LANES);
}

const Footprint *bundle_footprint(Colouring *colouring, uint32_t index)
{
    Footprint *footprint = &bundle_at(colouring, index)->footprint;
    if (footprint->count)
        return footprint;
    /* Most footprints are a patch or two, and there is one for nearly every value. */
    const Bundle *bundle = bundle_at(colouring, index);
    uint32_t expected =
        bundle->size / 64 * segment_at(colouring, bundle->first)->lanes + 2U * bundle->width;
    if (footprint->capacity < expected) {
        footprint->capacity = expected;
        footprint->items = arena_array(colouring->scratch, Patch, footprint->capacity);
    }
    /* The list runs from the latest segment to the earliest, and footprints grow best in order. */
    colouring->work.count = 0;
    FOR_EACH_SEGMENT (s, colouring, index)
        vec_push(colouring->scratch, &colouring->work, s);
    while (colouring->work.count) {
        const Segment *segment =
            segment_at(colouring, colouring->work.items[--colouring->work.count]);
        Point to = segment->to;
        for (; colouring->work.count; colouring->work.count--) {
            const Segment *next =
                segment_at(colouring, colouring->work.items[colouring->work.count - 1]);
            if (next->from != to || next->offset != segment->offset ||
                next->lanes != segment->lanes)
                break;
            to = next->to;
        }
        footprint_add(footprint, segment->offset, segment->lanes, segment->from, to,
                      colouring->scratch);
    }
    return footprint;
}

/* Where segments of `small`, moved up by `shift`, would meet the same value in `large`. */
static Footprint shared_points(Colouring *colouring, uint32_t small, uint32_t large, int32_t shift)
{
    Footprint shared = {0};
    FOR_EACH_SEGMENT (s, colouring, small) {
        const Segment *own = segment_at(colouring, s);
        FOR_EACH_LINK (l, colouring, s) {
            const Segment *other = segment_at(colouring, colouring->links.items[l].other);
            if (colouring->links.items[l].flags & LINK_OVERLAP && other->bundle == large &&
                other->offset == own->offset + shift)
                footprint_add(&shared, own->offset, own->lanes,
                              own->from > other->from ? own->from : other->from,
                              own->to < other->to ? own->to : other->to, colouring->scratch);
        }
    }
    return shared;
}

static bool footprints_clash(Colouring *colouring, uint32_t small, uint32_t large, int32_t shift)
{
    const Footprint *own = bundle_footprint(colouring, small);
    const Footprint *other = bundle_footprint(colouring, large);
    bool may_share =
        bundle_at(colouring, small)->has_overlaps && bundle_at(colouring, large)->has_overlaps;
    Footprint shared = {0};
    uint32_t cursor = 0;
    uint32_t shared_cursor = 0;
    for (const Patch *patch = own->items; patch < own->items + own->count; patch++) {
        uint64_t clash = footprint_overlap(other, patch, shift, &cursor);
        if (!clash)
            continue;
        if (may_share)
            shared = shared_points(colouring, small, large, shift);
        may_share = false;
        if (clash & ~footprint_overlap(&shared, patch, 0, &shared_cursor))
            return true;
    }
    return false;
}

static void absorb(Colouring *colouring, uint32_t small, uint32_t large, int32_t shift)
{
    Bundle *from = bundle_at(colouring, small);
    Bundle *into = bundle_at(colouring, large);
    mask_and_at(into->allowed, from->allowed, shift, colouring->words);
    footprint_merge(&into->footprint, &from->footprint, shift, colouring->scratch);
    uint32_t last = NONE;
    FOR_EACH_SEGMENT (s, colouring, small) {
        segment_at(colouring, s)->bundle = large;
        segment_at(colouring, s)->offset = (int16_t)(segment_at(colouring, s)->offset + shift);
        last = s;
    }
    segment_at(colouring, last)->next = into->first;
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
    vec_push(colouring->scratch, &colouring->emptied, small);
}

typedef struct {
    uint32_t small, large;
    int32_t shift;
} Joining;

typedef struct {
    Joining *joinings;
    uint32_t count;
} Refusals;

/* Clashes are remembered, by a hash, because the lanes of a tuple and the edges of a join ask for
 * the same joining over and over.  */
static bool try_to_join(Colouring *colouring, uint32_t from, const Link *link, Refusals refusals)
{
    const Segment *a = segment_at(colouring, from);
    const Segment *b = segment_at(colouring, link->other);
    if (a->bundle == NONE || b->bundle == NONE)
        return false;
    Joining joining = {b->bundle, a->bundle, a->offset + link->delta - b->offset};
    if (a->bundle == b->bundle)
        return !joining.shift;
    if (bundle_at(colouring, b->bundle)->count > bundle_at(colouring, a->bundle)->count)
        joining = (Joining){a->bundle, b->bundle, -joining.shift};
    Joining *refused =
        refusals.count
            ? &refusals.joinings[(joining.small * 40503 + joining.large) % refusals.count]
            : NULL;
    if (refused && !memcmp(&joining, refused, sizeof joining))
        return false;
    if (!(link->flags & LINK_RIGID)) {
        if (bundle_at(colouring, joining.large)->count > MOST_SEGMENTS_JOINED)
            return false;
        uint64_t allowed[MASK_WORDS];
        mask_copy(allowed, bundle_at(colouring, joining.large)->allowed, colouring->words);
        mask_and_at(allowed, bundle_at(colouring, joining.small)->allowed, joining.shift,
                    colouring->words);
        if (mask_is_empty(allowed, colouring->words) &&
            !mask_is_empty(bundle_at(colouring, joining.large)->allowed, colouring->words) &&
            !mask_is_empty(bundle_at(colouring, joining.small)->allowed, colouring->words))
            return false;
    }
    if (footprints_clash(colouring, joining.small, joining.large, joining.shift)) {
        if (refused)
            *refused = joining;
        return false;
    }
    absorb(colouring, joining.small, joining.large, joining.shift);
    return true;
}

bool bundles_join_segments(Colouring *colouring, uint32_t a, uint32_t b)
{
    return try_to_join(colouring, a, &(Link){.other = b}, (Refusals){0});
}

/* A rigid link may fail only because whole values were joined. If they were not, it needs search.
 */
static void learn_from_failed_link(Colouring *colouring, uint32_t l)
{
    Lessons *lessons = colouring->lessons;
    if (!lessons->delicate)
        lessons->delicate =
            arena_zeros(colouring->view->scratch, bool, colouring->liveness->value_count);
    bool learnt = false;
    for (uint32_t half = l; half < l + 2; half++) {
        uint32_t bundle = segment_at(colouring, colouring->links.items[half].other)->bundle;
        for (uint32_t s = bundle == NONE ? NONE : bundle_at(colouring, bundle)->first; s != NONE;
             s = segment_at(colouring, s)->next) {
            ValueId value = segment_at(colouring, s)->value;
            if (value == NONE || segment_at(colouring, s)->flags & SEGMENT_SIDE)
                continue;
            learnt |= !lessons->delicate[value];
            lessons->delicate_count += !lessons->delicate[value];
            lessons->delicate[value] = true;
        }
    }
    if (!learnt && !lessons->changed)
        pins_add(&lessons->pins, colouring->view, colouring->links.items[l].point / 2);
    lessons->changed = true;
}

static void bundle_alone(Colouring *colouring, uint32_t segment)
{
    if (!(segment_at(colouring, segment)->flags & SEGMENT_FIXED))
        bundle_include(colouring, bundle_add(colouring, BUNDLE_WHOLE), segment, 0);
}

/* Names the bundle in the segments that the value's own links reach from `first`. */
static void mark_connected(Colouring *colouring, uint32_t first, uint32_t bundle)
{
    ValueSegments mains = colouring->of_value[segment_at(colouring, first)->value];
    segment_at(colouring, first)->bundle = bundle;
    colouring->work.count = 0;
    vec_push(colouring->scratch, &colouring->work, first);
    while (colouring->work.count) {
        uint32_t segment = colouring->work.items[--colouring->work.count];
        FOR_EACH_LINK (l, colouring, segment) {
            uint32_t other = colouring->links.items[l].other;
            if (other < mains.first || other >= mains.end ||
                segment_at(colouring, other)->bundle != NONE ||
                segment_at(colouring, other)->flags & SEGMENT_FIXED)
                continue;
            segment_at(colouring, other)->bundle = bundle;
            vec_push(colouring->scratch, &colouring->work, other);
        }
    }
}

static void bundle_value(Colouring *colouring, ValueId v)
{
    ValueSegments mains = colouring->of_value[v];
    uint32_t bundle = NONE;
    for (uint32_t s = mains.first; s < mains.end; s++) {
        const Segment *segment = segment_at(colouring, s);
        if (segment->flags & SEGMENT_FIXED)
            continue;
        if (mains.linked && segment->bundle == NONE)
            mark_connected(colouring, s, bundle_add(colouring, BUNDLE_WHOLE));
        else if (!mains.linked && bundle == NONE)
            bundle = bundle_add(colouring, BUNDLE_WHOLE);
        bundle_include(colouring, mains.linked ? segment->bundle : bundle, s, 0);
    }
}

static void make_first_bundles(Colouring *colouring)
{
    const IndexVec *values = &colouring->view->work->values;

    uint32_t end_side = colouring->segments.count;
    IndexVec parts = {0};

    for (uint32_t n = 0; n < values->count; n++) {
        ValueId v = values->items[n];
        if (!value_is_delicate(colouring, v)) {
            bundle_value(colouring, v);
            continue;
        }
        for (uint32_t s = colouring->of_value[v].first; s < colouring->of_value[v].end; s++)
            segment_isolate_rigid_ends(colouring, s, &parts);
    }
    for (uint32_t p = 0; p < parts.count; p++)
        bundle_alone(colouring, parts.items[p]);
    for (uint32_t s = colouring->main_count; s < end_side; s++)
        bundle_alone(colouring, s);
}

void bundles_form(Colouring *colouring)
{
    make_first_bundles(colouring);
    uint64_t *soft = arena_array(colouring->scratch, uint64_t, colouring->links.count / 2);
    uint32_t count = 0;
    Refusals refused = {arena_nones(colouring->scratch, Joining, colouring->links.count / 16),
                        colouring->links.count / 16};
    for (uint32_t l = 0; l < colouring->links.count; l += 2) {
        const Link *link = &colouring->links.items[l];
        uint32_t a = segment_at(colouring, link[0].other)->bundle;
        uint32_t b = segment_at(colouring, link[1].other)->bundle;
        if (link->flags & LINK_RIGID) {
            if (!try_to_join(colouring, link[1].other, link, refused))
                learn_from_failed_link(colouring, l);
        } else if (a != b && a != NONE && b != NONE) {
            soft[count++] = sort_entry(key_descending(link->weight), l);
        }
    }
    if (colouring->lessons->changed || !colouring->coalesces)
        return;
    sort_entries(soft, count, colouring->scratch);
    if (window_of(read_point(colouring->liveness->step_count))) {
        for (uint32_t n = 0; n < count; n++)
            soft[n] = sort_entry(window_of(colouring->links.items[(uint32_t)soft[n] + 1].point),
                                 (uint32_t)soft[n]);
        sort_entries(soft, count, colouring->scratch);
    }
    for (uint32_t n = 0; n < count; n++) {
        const Link *link = &colouring->links.items[(uint32_t)soft[n]];
        try_to_join(colouring, link[1].other, link, refused);
    }
    if (colouring->keeps_copies)
        bundles_keep_copies(colouring);
}
