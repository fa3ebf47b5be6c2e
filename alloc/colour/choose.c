/* Picks a free base for a bundle. */
#include "alloc/colour/colouring.h"
#include "support/sort.h"

enum {
    FEW_SEGMENTS = 16,
    /* Patches whose full lanes are ruled out at once, before bases are tried one by one. */
    SAMPLED_PATCHES = 4
};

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

void bundle_hints(const Colouring *colouring, uint32_t bundle, Hints *hints)
{
    hints->count = 0;
    if (!bundle_at(colouring, bundle)->has_links)
        return;
    FOR_EACH_SEGMENT (s, colouring, bundle) {
        FOR_EACH_LINK (l, colouring, s) {
            const Link *link = &colouring->links.items[l];
            const Segment *other = segment_at(colouring, link->other);
            uint32_t base = (uint32_t)(other->lane - segment_at(colouring, s)->offset);
            if (other->lane != NO_LANE && other->bundle != bundle &&
                base < colouring->view->lane_count)
                add_hint(hints, (LaneId)base, link->weight);
        }
    }
}

void mask_without_unopened(const Colouring *colouring, const Segment *segment, int32_t offset,
                           uint64_t *bases)
{
    for (int32_t lane = 0; lane < segment->lanes; lane++)
        mask_and_not_at(bases, colouring->order.unopened, offset + lane, colouring->words);
}

void bundle_affordable(const Colouring *colouring, uint32_t bundle, uint64_t *bases)
{
    mask_copy(bases, bundle_at(colouring, bundle)->allowed, colouring->words);
    if (lane_order_may_open(&colouring->order) ||
        mask_is_empty(colouring->order.unopened, colouring->words))
        return;
    if (bundle_at(colouring, bundle)->width == 1) {
        mask_and_not(bases, colouring->order.unopened, colouring->words);
        return;
    }
    FOR_EACH_SEGMENT (s, colouring, bundle)
        mask_without_unopened(colouring, segment_at(colouring, s), segment_at(colouring, s)->offset,
                              bases);
}

/* `blocker` is the patch that ruled out the last base, and is likely to rule out this one. */
static inline bool footprint_fits(const Occupancy *occupancy, const Footprint *footprint,
                                  uint32_t base, uint32_t *blocker)
{
    const Patch *patches = footprint->items;
    if (occupancy_row(occupancy, patches[*blocker].word)[(int32_t)base + patches[*blocker].offset] &
        patches[*blocker].points)
        return false;
    for (uint32_t p = 0; p < footprint->count; p++) {
        if (occupancy_row(occupancy, patches[p].word)[(int32_t)base + patches[p].offset] &
            patches[p].points) {
            *blocker = p;
            return false;
        }
    }
    return true;
}

static LaneId first_free_base(Colouring *colouring, const Footprint *footprint,
                              const uint64_t *bases)
{
    uint64_t likely[MASK_WORDS];
    mask_copy(likely, bases, colouring->words);
    for (uint32_t p = 0; p < footprint->count; p += 1 + footprint->count / SAMPLED_PATCHES)
        mask_and_not_at(likely,
                        occupancy_full_lanes(&colouring->occupancy, footprint->items[p].word),
                        footprint->items[p].offset, colouring->words);
    LaneId unopened = NO_LANE;
    uint32_t blocker = 0;
    FOR_EACH_PREFERRED (base, &colouring->order, likely) {
        bool is_unopened = bits_has(colouring->order.unopened, (uint32_t)base);
        if ((is_unopened && unopened != NO_LANE) ||
            !footprint_fits(&colouring->occupancy, footprint, (uint32_t)base, &blocker))
            continue;
        if (!is_unopened)
            return (LaneId)base;
        unopened = (LaneId)base;
    }
    return unopened;
}

/* A move is cheapest when its lane is idle on the far side too: it then joins no chain or cycle. */
static LaneId base_clear_of_moves(Colouring *colouring, uint32_t bundle, const uint64_t *bases)
{
    Footprint *wider = &colouring->sketch;
    wider->count = 0;
    footprint_merge(wider, bundle_footprint(colouring, bundle), 0, colouring->scratch);
    FOR_EACH_SEGMENT (s, colouring, bundle) {
        const Segment *own = segment_at(colouring, s);
        FOR_EACH_LINK (l, colouring, s) {
            Point far = colouring->links.items[l ^ 1].point;
            if (segment_at(colouring, colouring->links.items[l].other)->bundle != bundle)
                footprint_add(wider, own->offset, own->lanes, far, far + 1, colouring->scratch);
        }
    }
    LaneId base = first_free_base(colouring, wider, bases);
    return base == NO_LANE || bits_has(colouring->order.unopened, base) ? NO_LANE : base;
}

/* The lane of a value that dies where this one is defined, or NO_LANE. Many instructions have a
 * shorter form that overwrites an input. */
static LaneId lane_of_dying_input(const Colouring *colouring, Point birth)
{
    const Liveness *liveness = colouring->liveness;
    const Instruction *instruction = step_instruction(liveness, birth / 2);
    for (uint32_t index = instruction->first_operand;
         index < instruction->first_operand + instruction->operand_count; index++) {
        ValueId v =
            liveness->operand_lanes[index] == NONE ? NONE : operand_values(liveness, index)[0];
        if (v == NONE || liveness->intervals[liveness->first_interval[v + 1] - 1].to != birth ||
            liveness->values[v].file != colouring->view->id)
            continue;
        const ValueSegments *input = &colouring->of_value[v];
        if (input->first == input->end)
            return input->loose_lane;
        if (segment_at(colouring, input->end - 1)->to == birth)
            return segment_at(colouring, input->end - 1)->lane;
    }
    return NO_LANE;
}

/* The points of a short range, in its first and its last word. */
typedef struct {
    const uint64_t *first_row, *last_row;
    uint64_t first_points, last_points;
} ShortRange;

static inline bool short_range_fits(const ShortRange *range, uint64_t base, uint32_t lanes)
{
    do
        if ((range->first_row[base] & range->first_points) |
            (range->last_row[base] & range->last_points))
            return false;
    while (base++, --lanes);
    return true;
}

LaneId base_for_short_result(Colouring *colouring, Point from, Point to, uint32_t lanes,
                             const uint64_t *bases)
{
    const Occupancy *occupancy = &colouring->occupancy;
    ShortRange range = {
        occupancy_row(occupancy, from / 64), occupancy_row(occupancy, (to - 1) / 64),
        points_in_word(from / 64, from, to), points_in_word((to - 1) / 64, from, to)};
    LaneId lane = colouring->view->file->sets_occupancy || lanes > 1
                      ? NO_LANE
                      : lane_of_dying_input(colouring, from);
    if (lane != NO_LANE && short_range_fits(&range, lane, 1) && bits_has(bases, lane) &&
        bits_has(colouring->view->free_of_charge, lane) &&
        !bits_has(colouring->residency->scarce, lane))
        return lane;
    LaneId unopened = NO_LANE;
    uint64_t likely[MASK_WORDS];
    mask_copy(likely, bases, colouring->words);
    mask_and_not(likely, occupancy_full_lanes(occupancy, from / 64), colouring->words);
    FOR_EACH_PREFERRED (base, &colouring->order, likely) {
        if (!short_range_fits(&range, base, lanes))
            continue;
        if (!bits_has(colouring->order.unopened, (uint32_t)base))
            return (LaneId)base;
        unopened = unopened == NO_LANE ? (LaneId)base : unopened;
    }
    return unopened;
}

LaneId bundle_find_base(Colouring *colouring, uint32_t index, const uint64_t *bases)
{
    Hints hints;
    bundle_hints(colouring, index, &hints);
    for (uint32_t h = 0; h < hints.count; h++)
        if (bits_has(bases, hints.items[h].base) &&
            bundle_fits(colouring, index, hints.items[h].base))
            return hints.items[h].base;
    const Bundle *bundle = bundle_at(colouring, index);
    bool may_matter = hints.count && bundle->count <= FEW_SEGMENTS &&
                      masks_meet(bases, colouring->view->free_of_charge, colouring->words);
    LaneId base = may_matter ? base_clear_of_moves(colouring, index, bases) : NO_LANE;
    if (base != NO_LANE)
        return base;
    const Segment *only = segment_at(colouring, bundle->first);
    if (bundle->count == 1 && only->flags & SEGMENT_DEFINES &&
        only->to - only->from <= SHORT_POINTS)
        return base_for_short_result(colouring, only->from, only->to, only->lanes, bases);
    return first_free_base(colouring, bundle_footprint(colouring, index), bases);
}

/* So far only fixed segments have lanes, so only the bundles linked to those have hints. */
static bool *find_hinted(const Colouring *colouring)
{
    bool *hinted = arena_zeros(colouring->scratch, bool, colouring->bundles.count);
    for (uint32_t f = 0; f < colouring->fixed.count; f++) {
        FOR_EACH_LINK (l, colouring, colouring->fixed.items[f]) {
            uint32_t bundle = segment_at(colouring, colouring->links.items[l].other)->bundle;
            if (bundle != NONE)
                hinted[bundle] = true;
        }
    }
    return hinted;
}

void colouring_take_hinted(Colouring *colouring)
{
    const bool *hinted = find_hinted(colouring);
    uint64_t *order = arena_array(colouring->scratch, uint64_t, colouring->bundles.count);
    uint32_t count = 0;
    Hints hints;
    for (uint32_t b = 0; b < colouring->bundles.count; b++) {
        if (!hinted[b])
            continue;
        bundle_hints(colouring, b, &hints);
        if (hints.count)
            order[count++] = sort_entry(key_descending(hints.items[0].weight), b);
    }
    sort_entries(order, count, colouring->scratch);
    for (uint32_t n = 0; n < count; n++) {
        uint32_t bundle = (uint32_t)order[n];
        uint64_t bases[MASK_WORDS];
        bundle_affordable(colouring, bundle, bases);
        bundle_hints(colouring, bundle, &hints);
        if (bits_has(bases, hints.items[0].base) &&
            bundle_fits(colouring, bundle, hints.items[0].base))
            bundle_assign(colouring, bundle, hints.items[0].base);
    }
}
