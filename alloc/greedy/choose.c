#include "alloc/greedy/choose.h"

#include "support/sort.h"

enum {
    FEW_SEGMENTS = 16,
    /* Patches whose full lanes are ruled out at once, before bases are tried one by one. */
    SAMPLED_PATCHES = 4
};

void mask_without_unopened(const LaneMatrix *matrix, const Segment *segment, int32_t offset,
                           uint64_t *bases)
{
    for (int32_t lane = 0; lane < segment->lanes; lane++)
        mask_and_not_at(bases, matrix->order.unopened, offset + lane, matrix->words);
}

void bundle_affordable(const LaneMatrix *matrix, uint32_t bundle, uint64_t *bases)
{
    mask_copy(bases, bundle_at(matrix->bundles, bundle)->allowed, matrix->words);
    if (lane_order_may_open(&matrix->order) || mask_is_empty(matrix->order.unopened, matrix->words))
        return;
    if (bundle_at(matrix->bundles, bundle)->width == 1) {
        mask_and_not(bases, matrix->order.unopened, matrix->words);
        return;
    }
    FOR_EACH_SEGMENT (s, matrix->bundles, bundle)
        mask_without_unopened(matrix, segment_at(matrix->graph, s),
                              segment_at(matrix->graph, s)->offset, bases);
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

static LaneId first_free_base(LaneMatrix *matrix, const Footprint *footprint, const uint64_t *bases)
{
    uint64_t likely[MASK_WORDS];
    mask_copy(likely, bases, matrix->words);
    for (uint32_t p = 0; p < footprint->count; p += 1 + footprint->count / SAMPLED_PATCHES)
        mask_and_not_at(likely, occupancy_full_lanes(&matrix->occupancy, footprint->items[p].word),
                        footprint->items[p].offset, matrix->words);
    LaneId unopened = NO_LANE;
    uint32_t blocker = 0;
    FOR_EACH_PREFERRED (base, &matrix->order, likely) {
        bool is_unopened = bits_has(matrix->order.unopened, (uint32_t)base);
        if ((is_unopened && unopened != NO_LANE) ||
            !footprint_fits(&matrix->occupancy, footprint, (uint32_t)base, &blocker))
            continue;
        if (!is_unopened)
            return (LaneId)base;
        unopened = (LaneId)base;
    }
    return unopened;
}

/* A move is cheapest when its lane is idle on the far side too: it then joins no chain or cycle. */
static LaneId base_clear_of_moves(LaneMatrix *matrix, uint32_t bundle, const uint64_t *bases)
{
    Footprint *wider = &matrix->sketch;
    wider->count = 0;
    footprint_merge(wider, bundle_footprint(matrix->bundles, bundle), 0, matrix->scratch);
    FOR_EACH_SEGMENT (s, matrix->bundles, bundle) {
        const Segment *own = segment_at(matrix->graph, s);
        FOR_EACH_LINK (l, matrix->graph, s) {
            Point far = matrix->graph->links.items[l ^ 1].point;
            if (segment_at(matrix->graph, matrix->graph->links.items[l].other)->bundle != bundle)
                footprint_add(wider, own->offset, own->lanes, far, far + 1, matrix->scratch);
        }
    }
    LaneId base = first_free_base(matrix, wider, bases);
    return base == NO_LANE || bits_has(matrix->order.unopened, base) ? NO_LANE : base;
}

/* The lane of a value that dies where this one is defined, or NO_LANE. Many instructions have a
 * shorter form that overwrites an input. */
static LaneId lane_of_dying_input(const LaneMatrix *matrix, Point birth)
{
    const Liveness *liveness = matrix->graph->liveness;
    const Instruction *instruction = step_instruction(liveness, birth / 2);
    for (uint32_t index = instruction->first_operand;
         index < instruction->first_operand + instruction->operand_count; index++) {
        ValueId v =
            liveness->operand_lanes[index] == NONE ? NONE : operand_values(liveness, index)[0];
        if (v == NONE || liveness->intervals[liveness->first_interval[v + 1] - 1].to != birth ||
            liveness->values[v].file != matrix->view->id)
            continue;
        const ValueSegments *input = &matrix->graph->of_value[v];
        if (input->first == input->end)
            return input->loose_lane;
        if (segment_at(matrix->graph, input->end - 1)->to == birth)
            return segment_at(matrix->graph, input->end - 1)->lane;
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

LaneId base_for_short_result(LaneMatrix *matrix, Point from, Point to, uint32_t lanes,
                             const uint64_t *bases)
{
    const Occupancy *occupancy = &matrix->occupancy;
    ShortRange range = {
        occupancy_row(occupancy, from / 64), occupancy_row(occupancy, (to - 1) / 64),
        points_in_word(from / 64, from, to), points_in_word((to - 1) / 64, from, to)};
    LaneId lane = matrix->view->file->sets_occupancy || lanes > 1
                      ? NO_LANE
                      : lane_of_dying_input(matrix, from);
    if (lane != NO_LANE && short_range_fits(&range, lane, 1) && bits_has(bases, lane) &&
        bits_has(matrix->view->free_of_charge, lane) &&
        !bits_has(matrix->graph->residency->scarce, lane))
        return lane;
    LaneId unopened = NO_LANE;
    uint64_t likely[MASK_WORDS];
    mask_copy(likely, bases, matrix->words);
    mask_and_not(likely, occupancy_full_lanes(occupancy, from / 64), matrix->words);
    FOR_EACH_PREFERRED (base, &matrix->order, likely) {
        if (!short_range_fits(&range, base, lanes))
            continue;
        if (!bits_has(matrix->order.unopened, (uint32_t)base))
            return (LaneId)base;
        unopened = unopened == NO_LANE ? (LaneId)base : unopened;
    }
    return unopened;
}

LaneId bundle_find_base(LaneMatrix *matrix, uint32_t index, const uint64_t *bases)
{
    Hints hints;
    bundle_hints(matrix->bundles, index, &hints);
    for (uint32_t h = 0; h < hints.count; h++)
        if (bits_has(bases, hints.items[h].base) && bundle_fits(matrix, index, hints.items[h].base))
            return hints.items[h].base;
    const Bundle *bundle = bundle_at(matrix->bundles, index);
    bool may_matter = hints.count && bundle->count <= FEW_SEGMENTS &&
                      masks_meet(bases, matrix->view->free_of_charge, matrix->words);
    LaneId base = may_matter ? base_clear_of_moves(matrix, index, bases) : NO_LANE;
    if (base != NO_LANE)
        return base;
    const Segment *only = segment_at(matrix->graph, bundle->first);
    if (bundle->count == 1 && only->flags & SEGMENT_DEFINES &&
        only->to - only->from <= SHORT_POINTS)
        return base_for_short_result(matrix, only->from, only->to, only->lanes, bases);
    return first_free_base(matrix, bundle_footprint(matrix->bundles, index), bases);
}

/* So far only fixed segments have lanes, so only the bundles linked to those have hints. */
static bool *find_hinted(const LaneMatrix *matrix)
{
    bool *hinted = arena_zeros(matrix->scratch, bool, matrix->bundles->all.count);
    for (uint32_t f = 0; f < matrix->graph->fixed.count; f++) {
        FOR_EACH_LINK (l, matrix->graph, matrix->graph->fixed.items[f]) {
            uint32_t bundle =
                segment_at(matrix->graph, matrix->graph->links.items[l].other)->bundle;
            if (bundle != NONE)
                hinted[bundle] = true;
        }
    }
    return hinted;
}

void take_hinted_bases(LaneMatrix *matrix)
{
    const bool *hinted = find_hinted(matrix);
    uint64_t *order = arena_array(matrix->scratch, uint64_t, matrix->bundles->all.count);
    uint32_t count = 0;
    Hints hints;
    for (uint32_t b = 0; b < matrix->bundles->all.count; b++) {
        if (!hinted[b])
            continue;
        bundle_hints(matrix->bundles, b, &hints);
        if (hints.count)
            order[count++] = sort_entry(key_descending(hints.items[0].weight), b);
    }
    sort_entries(order, count, matrix->scratch);
    for (uint32_t n = 0; n < count; n++) {
        uint32_t bundle = (uint32_t)order[n];
        uint64_t bases[MASK_WORDS];
        bundle_affordable(matrix, bundle, bases);
        bundle_hints(matrix->bundles, bundle, &hints);
        if (bits_has(bases, hints.items[0].base) &&
            bundle_fits(matrix, bundle, hints.items[0].base))
            bundle_assign(matrix, bundle, hints.items[0].base);
    }
}
