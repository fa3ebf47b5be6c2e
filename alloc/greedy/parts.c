#include "alloc/greedy/parts.h"

#include "alloc/greedy/choose.h"
#include "alloc/segments/links.h"

enum {
    /* Steps up to which a segment is first tried whole. */
    SHORT = 64,
    /* After this many, parts go on alone, led by their hints: each split visits all of them. */
    MOST_SPLITS = 3,
    MANY_PARTS = 1000
};

static void affordable_lanes(LaneMatrix *matrix, const Segment *segment, Point from, Point to,
                             uint64_t *lanes)
{
    segment_allowed(matrix->graph, segment, from, to, lanes);
    if (!lane_order_may_open(&matrix->order))
        mask_without_unopened(matrix, segment, 0, lanes);
}

static void free_lanes(const Parts *parts, uint32_t index, Point from, Point to, uint64_t *lanes)
{
    LaneMatrix *matrix = parts->matrix;
    const Segment *segment = segment_at(matrix->graph, index);
    uint64_t allowed[MASK_WORDS];
    affordable_lanes(matrix, segment, from, to, allowed);
    if (parts->only_bases)
        mask_and_at(allowed, parts->only_bases, -segment->offset, matrix->words);
    mask_copy(lanes, allowed, matrix->words);
    occupancy_keep_free(&matrix->occupancy, lanes, segment->lanes, from, to);
    FOR_EACH_LINK (l, matrix->graph, index) {
        LaneId lane = segment_at(matrix->graph, matrix->graph->links.items[l].other)->lane;
        if (matrix->graph->links.items[l].flags & LINK_OVERLAP && lane != NO_LANE &&
            bits_has(allowed, lane) && !bits_has(lanes, lane) &&
            segment_fits(matrix, index, lane, from, to))
            bits_add(lanes, lane);
    }
}

static bool fits_until(const Parts *parts, uint32_t index, uint32_t step)
{
    const LaneMatrix *matrix = parts->matrix;
    uint64_t lanes[MASK_WORDS];
    const Segment *segment = segment_at(matrix->graph, index);
    free_lanes(parts, index, segment->from,
               read_point(step) < segment->to ? read_point(step) : segment->to, lanes);
    return !mask_is_empty(lanes, matrix->words);
}

/* The gap before which the most of a segment fits in one lane, at least its first; or NONE if it is
 * best left whole. The search doubles from the start, so it costs no more than the part found. */
static uint32_t best_cut(const Parts *parts, uint32_t index)
{
    const LaneMatrix *matrix = parts->matrix;
    const Gaps *gaps = &matrix->view->gaps;
    const Segment *segment = segment_at(matrix->graph, index);
    uint32_t first = gap_after(gaps, segment->from / 2);
    uint32_t end = (segment->to + 1) / 2;
    if (first >= end || segment->flags & SEGMENT_SIDE)
        return NONE;
    uint32_t good = segment->from / 2;
    uint32_t bad = end + 1;
    for (uint32_t stride = 16; bad - good > 1; stride *= bad > end ? 4 : 1) {
        uint32_t probe = bad > end ? (good + stride < end ? good + stride : end) : (good + bad) / 2;
        *(fits_until(parts, index, probe) ? &good : &bad) = probe;
    }
    if (good == end)
        return NONE;
    return good <= first ? first : gap_at_or_before(gaps, good);
}

static bool is_passage(const LaneMatrix *matrix, uint32_t index)
{
    return spans_blocks(matrix->graph->liveness, segment_at(matrix->graph, index)->from,
                        segment_at(matrix->graph, index)->to);
}

static bool has_rigid_link(const LaneMatrix *matrix, uint32_t index)
{
    FOR_EACH_LINK (l, matrix->graph, index)
        if (matrix->graph->links.items[l].flags & LINK_RIGID)
            return true;
    return false;
}

/* Lists a segment, cut so that its rigid links hold only the ends that they need. */
static void add_segment(Parts *parts, uint32_t index)
{
    LaneMatrix *matrix = parts->matrix;
    uint32_t first_new = matrix->graph->segments.count;
    if (is_passage(matrix, index) && has_rigid_link(matrix, index))
        segment_divide_passage(matrix->graph, index, 1);
    for (uint32_t end = matrix->graph->segments.count; first_new < end; first_new++)
        segment_isolate_rigid_ends(matrix->graph, first_new, &parts->segments);
    segment_isolate_rigid_ends(matrix->graph, index, &parts->segments);
}

/* Lists the shorter passages of one that fits nowhere.  */
static void divide_passage(Parts *parts, uint32_t index)
{
    LaneMatrix *matrix = parts->matrix;
    const Segment *segment = segment_at(matrix->graph, index);
    uint32_t blocks = 1 + block_of_point(matrix->graph->liveness, segment->to - 1) -
                      block_of_point(matrix->graph->liveness, segment->from);
    uint32_t first_new = matrix->graph->segments.count;
    segment_divide_passage(matrix->graph, index, (blocks + 3) / 4);
    for (uint32_t end = matrix->graph->segments.count; first_new < end; first_new++)
        add_segment(parts, first_new);
    add_segment(parts, index);
}

static void cut_to_fit(Parts *parts)
{
    LaneMatrix *matrix = parts->matrix;
    parts->segments.count = parts->members.count = parts->free_lanes.count = 0;
    FOR_EACH_SEGMENT (s, matrix->bundles, parts->bundle) {
        if (segment_at(matrix->graph, s)->flags & SEGMENT_SPARE)
            continue;
        if (!(segment_at(matrix->graph, s)->flags & SEGMENT_SIDE))
            link_value(matrix->graph, segment_at(matrix->graph, s)->value);
        vec_push(matrix->scratch, &parts->members, s);
    }
    for (uint32_t m = parts->members.count; m-- > 0;)
        add_segment(parts, parts->members.items[m]);
    for (uint32_t n = 0; n < parts->segments.count; n++) {
        uint32_t index = parts->segments.items[n];
        vec_reserve(matrix->scratch, &parts->free_lanes, (n + 1) * matrix->words);
        parts->free_lanes.count = (n + 1) * matrix->words;
        uint64_t *lanes = parts->free_lanes.items + (size_t)n * matrix->words;
        const Segment *segment = segment_at(matrix->graph, index);
        bool passage = is_passage(matrix, index);
        bool is_short = passage || (segment->to + 1) / 2 - segment->from / 2 <= SHORT;
        if (is_short)
            free_lanes(parts, index, segment->from, segment->to, lanes);
        if (passage && mask_is_empty(lanes, matrix->words)) {
            divide_passage(parts, index);
            parts->segments.items[n--] = parts->segments.items[--parts->segments.count];
            continue;
        }
        uint32_t gap =
            is_short && !mask_is_empty(lanes, matrix->words) ? NONE : best_cut(parts, index);
        segment_at(matrix->graph, index)->bundle = parts->bundle;
        if (gap != NONE)
            vec_push(matrix->scratch, &parts->segments, segment_cut(matrix->graph, index, gap));
        if (gap != NONE || !is_short)
            free_lanes(parts, index, segment_at(matrix->graph, index)->from,
                       segment_at(matrix->graph, index)->to, lanes);
    }
}

static void add_member(Parts *parts, uint32_t segment)
{
    parts->part_of.items[segment] = parts->parts.count;
    vec_push(parts->matrix->scratch, &parts->members, segment);
}

static void gather_part(Parts *parts, uint32_t seed)
{
    LaneMatrix *matrix = parts->matrix;
    BundlePart part = {.first = parts->members.count, .start = NONE};
    vec_reserve(matrix->scratch, &parts->free_bases, parts->free_bases.count + parts->words);
    parts->free_bases.count += parts->words;
    uint64_t *bases = part_bases(parts, parts->parts.count);
    memset(bases, 0xff, parts->words * sizeof *bases);
    add_member(parts, seed);
    for (; part.first + part.count < parts->members.count; part.count++) {
        uint32_t index = parts->members.items[part.first + part.count];
        const Segment *segment = segment_at(matrix->graph, index);
        const uint64_t *lanes =
            parts->free_lanes.items + (size_t)parts->position.items[index] * matrix->words;
        for (uint32_t w = 0; w < parts->words; w++)
            bases[w] &=
                bits_window(lanes, matrix->words, 64 * (int32_t)w - parts->bias + segment->offset);
        part.start = segment->from < part.start ? segment->from : part.start;
        FOR_EACH_LINK (l, matrix->graph, index) {
            const Link *link = &matrix->graph->links.items[l];
            if (link->flags & LINK_RIGID && parts->part_of.items[link->other] == NONE)
                add_member(parts, link->other);
        }
    }
    part.blocked = mask_is_empty(bases, parts->words);
    vec_push(matrix->scratch, &parts->parts, part);
}

bool parts_are_worn_out(const Parts *parts)
{
    return bundle_at(parts->matrix->bundles, parts->bundle)->splits == MOST_SPLITS &&
           parts->parts.count > MANY_PARTS;
}

void parts_make(Parts *parts, LaneMatrix *matrix, uint32_t bundle, const uint64_t *only_bases)
{
    if (parts->matrix)
        vec_push(matrix->scratch, &matrix->bundles->emptied, parts->bundle);
    parts->matrix = matrix;
    parts->only_bases = only_bases;
    parts->bundle = bundle;
    cut_to_fit(parts);
    bundle_at(matrix->bundles, bundle)->first = NONE;
    bundle_at(matrix->bundles, bundle)->count = 0;
    vec_reserve(matrix->scratch, &parts->part_of, matrix->graph->segments.count);
    vec_reserve(matrix->scratch, &parts->position, matrix->graph->segments.count);
    int32_t lowest = 0;
    parts->bias = 0;
    for (uint32_t n = 0; n < parts->segments.count; n++) {
        int32_t offset = segment_at(matrix->graph, parts->segments.items[n])->offset;
        parts->part_of.items[parts->segments.items[n]] = NONE;
        parts->position.items[parts->segments.items[n]] = n;
        parts->bias = offset > parts->bias ? offset : parts->bias;
        lowest = offset < lowest ? offset : lowest;
    }
    parts->words = bits_words((uint32_t)((int32_t)matrix->view->lane_count + parts->bias - lowest));
    parts->parts.count = parts->members.count = parts->free_bases.count = 0;
    for (uint32_t n = 0; n < parts->segments.count; n++)
        if (parts->part_of.items[parts->segments.items[n]] == NONE)
            gather_part(parts, parts->segments.items[n]);
}

uint32_t part_hint(const Parts *parts, uint32_t segment, const Link *link)
{
    LaneId lane = segment_at(parts->matrix->graph, link->other)->lane;
    return lane == NO_LANE
               ? NONE
               : (uint32_t)(lane - segment_at(parts->matrix->graph, segment)->offset + parts->bias);
}

uint32_t parts_preferred_bit(const Parts *parts, const uint64_t *bits)
{
    uint64_t bases[MASK_WORDS];
    for (uint32_t w = 0; w < parts->matrix->words; w++)
        bases[w] = bits_window(bits, parts->words, 64 * (int32_t)w + parts->bias);
    FOR_EACH_PREFERRED (base, &parts->matrix->order, bases)
        return (uint32_t)base + (uint32_t)parts->bias;
    return mask_next(bits, parts->words, 0);
}

uint32_t parts_take_chosen(Parts *parts, BundleState state, uint32_t bit)
{
    LaneMatrix *matrix = parts->matrix;
    uint32_t bundle = bundle_add(matrix->bundles, state);
    bundle_at(matrix->bundles, bundle)->splits =
        (uint8_t)(bundle_at(matrix->bundles, parts->bundle)->splits +
                  (bundle_at(matrix->bundles, parts->bundle)->splits < MOST_SPLITS));
    int32_t origin =
        segment_at(matrix->graph, part_member(parts, parts->chosen.items[0], 0))->offset;
    for (uint32_t c = 0; c < parts->chosen.count; c++) {
        BundlePart *part = &parts->parts.items[parts->chosen.items[c]];
        part->taken = true;
        for (uint32_t nth = 0; nth < part->count; nth++) {
            uint32_t segment = parts->members.items[part->first + nth];
            bundle_include(matrix->bundles, bundle, segment,
                           segment_at(matrix->graph, segment)->offset - origin);
        }
    }
    if (bit != NONE)
        bundle_assign(matrix, bundle, (LaneId)((int32_t)bit - parts->bias + origin));
    return bundle;
}

static void choose_linked(Parts *parts)
{
    LaneMatrix *matrix = parts->matrix;
    for (uint32_t next = 0; next < parts->chosen.count; next++) {
        uint32_t part = parts->chosen.items[next];
        for (uint32_t nth = 0; nth < parts->parts.items[part].count; nth++) {
            FOR_EACH_LINK (l, matrix->graph, part_member(parts, part, nth)) {
                uint32_t other = part_across(parts, &matrix->graph->links.items[l]);
                if (other == NONE || parts->parts.items[other].taken ||
                    parts->parts.items[other].blocked)
                    continue;
                parts->parts.items[other].taken = true;
                vec_push(matrix->scratch, &parts->chosen, other);
            }
        }
    }
}

/* A rigid part can be blocked though each of its segments fits somewhere; those are single steps,
 * so every blocked part is a minimal bundle. */
void parts_queue_rest(Parts *parts, BundleQueue *queue)
{
    for (uint32_t p = 0; p < parts->parts.count; p++) {
        BundlePart *part = &parts->parts.items[p];
        if (part->taken)
            continue;
        part->taken = true;
        parts->chosen.count = 0;
        vec_push(parts->matrix->scratch, &parts->chosen, p);
        if (!part->blocked &&
            bundle_at(parts->matrix->bundles, parts->bundle)->splits < MOST_SPLITS)
            choose_linked(parts);
        queue_push(queue,
                   parts_take_chosen(parts, part->blocked ? BUNDLE_MINIMAL : BUNDLE_PART, NONE));
    }
}
