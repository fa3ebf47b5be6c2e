#include "alloc/greedy/recolour.h"

#include "alloc/greedy/choose.h"
#include "alloc/greedy/displace.h"
#include "support/sort.h"

#include <stdlib.h>

const Parameter NEGLIGIBLE_MOVES = NUMBER_PARAMETER(
    "negligible-moves", 0.04, 0, 1,
    "recolouring leaves the lightest moves alone, up to this share of all and one");
const Parameter PART_SHARE = NUMBER_PARAMETER(
    "part-share", 0.02, 0, 100,
    "the share of the same for which a bundle as long as the function is taken apart");

typedef struct {
    LaneMatrix *matrix;
    Splitter *splitter;
    Displacer displacer;
    double broken_weight; /* of the links when recolouring began, and of one move */
} Recolourer;

static bool move_bundle(Recolourer *recolourer, uint32_t index, LaneId lane)
{
    LaneMatrix *matrix = recolourer->matrix;
    const Segment *segment = segment_at(matrix->graph, index);
    uint32_t bundle = segment->bundle;
    uint32_t base = (uint32_t)(lane - segment->offset);
    if (bundle == NONE || base >= matrix->view->lane_count ||
        !bits_has(bundle_at(matrix->bundles, bundle)->allowed, base))
        return false;
    recolourer->displacer.effort_left -= bundle_at(matrix->bundles, bundle)->count;
    uint64_t bases[MASK_WORDS];
    bundle_affordable(matrix, bundle, bases);
    LaneId previous = bundle_at(matrix->bundles, bundle)->base;
    double gain = links_kept(matrix, bundle, (LaneId)base) - links_kept(matrix, bundle, previous);
    if (gain <= 0 || !bits_has(bases, base))
        return false;
    bundle_unassign(matrix, bundle);
    if (displace(&recolourer->displacer, bundle, (LaneId)base, 0.999 * gain))
        return true;
    bundle_assign(matrix, bundle, previous);
    return false;
}

/* Only the block in which the link is attached has to move. */
static bool fits_alone(LaneMatrix *matrix, uint32_t index, Point point, LaneId lane)
{
    const Segment *segment = segment_at(matrix->graph, index);
    uint32_t block = block_of_point(matrix->graph->liveness, point);
    Point start = block_start(matrix->graph->liveness, block);
    Point end = block_end(matrix->graph->liveness, block);
    Point from = segment->from > start ? segment->from : start;
    Point to = segment->to < end ? segment->to : end;
    uint64_t allowed[MASK_WORDS];
    segment_allowed(matrix->graph, segment, from, to, allowed);
    return bits_has(allowed, lane) && segment_fits(matrix, index, lane, from, to);
}

/* Parts find their free lanes with the whole bundle away, so two of its bases must be far enough
 * apart that the parts which move cannot land on those which stay. */
static bool clears_itself(const LaneMatrix *matrix, uint32_t bundle, uint32_t base)
{
    int32_t low = INT32_MAX;
    int32_t high = INT32_MIN;
    FOR_EACH_SEGMENT (s, matrix->bundles, bundle) {
        const Segment *segment = segment_at(matrix->graph, s);
        low = segment->offset < low ? segment->offset : low;
        high = segment->offset + segment->lanes > high ? segment->offset + segment->lanes : high;
    }
    return abs((int32_t)base - bundle_at(matrix->bundles, bundle)->base) >= high - low;
}

/* The move may be cheaper on colder edges, as when an argument stays put on an early exit. */
static bool move_part_of_bundle(Recolourer *recolourer, uint32_t link)
{
    LaneMatrix *matrix = recolourer->matrix;
    uint32_t index = matrix->graph->links.items[link ^ 1].other;
    LaneId lane = segment_at(matrix->graph, matrix->graph->links.items[link].other)->lane;
    uint32_t bundle = segment_at(matrix->graph, index)->bundle;
    uint32_t base = (uint32_t)(lane - segment_at(matrix->graph, index)->offset);
    if (bundle == NONE || base >= matrix->view->lane_count ||
        !bundle_at(matrix->bundles, bundle)->spans_blocks ||
        bundle_at(matrix->bundles, bundle)->has_spares ||
        !fits_alone(matrix, index, matrix->graph->links.items[link].point, lane))
        return false;
    /* The work goes with the bundle's size, and the gain only with the link's weight. */
    if (matrix->graph->links.items[link].weight <
        parameter_value(matrix->view->configuration, &PART_SHARE) * recolourer->broken_weight *
            bundle_at(matrix->bundles, bundle)->size / matrix->graph->liveness->step_count)
        return false;
    recolourer->displacer.effort_left -= 4 * (int64_t)bundle_at(matrix->bundles, bundle)->count;
    if (!clears_itself(matrix, bundle, base))
        return false;
    split_to_move(recolourer->splitter, bundle, (LaneId)base,
                  links_kept(matrix, bundle, (LaneId)base));
    return segment_at(matrix->graph, matrix->graph->links.items[link ^ 1].other)->lane == lane;
}

static bool is_broken(const Segment *a, const Segment *b)
{
    return a->lane != b->lane && a->lane != NO_LANE && b->lane != NO_LANE && a->bundle != b->bundle;
}

static void mend(Recolourer *recolourer, uint32_t link)
{
    LaneMatrix *matrix = recolourer->matrix;
    uint32_t a = matrix->graph->links.items[link].other;
    uint32_t b = matrix->graph->links.items[link + 1].other;
    if (is_broken(segment_at(matrix->graph, a), segment_at(matrix->graph, b)) &&
        !move_bundle(recolourer, a, segment_at(matrix->graph, b)->lane) &&
        !move_bundle(recolourer, b, segment_at(matrix->graph, a)->lane) &&
        !move_part_of_bundle(recolourer, link + 1))
        move_part_of_bundle(recolourer, link);
}

void recolour(Splitter *splitter)
{
    LaneMatrix *matrix = splitter->matrix;
    uint64_t *broken = arena_array(matrix->scratch, uint64_t, matrix->graph->links.count / 2);
    uint32_t count = 0;
    double broken_weight = matrix->view->price->move;
    for (uint32_t l = 0; l < matrix->graph->links.count; l += 2) {
        const Link *link = &matrix->graph->links.items[l];
        if (is_broken(segment_at(matrix->graph, link[0].other),
                      segment_at(matrix->graph, link[1].other))) {
            broken[count++] = sort_entry(key_descending(link->weight), l);
            broken_weight += link->weight;
        }
    }
    sort_entries(broken, count, matrix->scratch);
    double negligible = 0;
    while (count &&
           (negligible += matrix->graph->links.items[(uint32_t)broken[count - 1]].weight) <
               parameter_value(matrix->view->configuration, &NEGLIGIBLE_MOVES) * broken_weight)
        count--;
    Recolourer recolourer = {matrix, splitter, displacer_make(matrix), broken_weight};
    for (uint32_t n = 0; n < count && recolourer.displacer.effort_left > 0; n++)
        mend(&recolourer, (uint32_t)broken[n]);
}
