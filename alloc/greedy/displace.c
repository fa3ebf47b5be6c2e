#include "alloc/greedy/displace.h"

#include "alloc/greedy/choose.h"

const Parameter EFFORT = NUMBER_PARAMETER(
    "effort", 1, 0, 1e6, "how often displacing, and then recolouring, may visit each segment");
const Parameter DISPLACED_BUNDLES =
    INTEGER_PARAMETER("displaced-bundles", 4, 0, 1000, "how many bundles may move aside for one");
const Parameter DISPLACED_SEGMENTS =
    INTEGER_PARAMETER("displaced-segments", 48, 0, 1e6, "how many segments those may have in all");

enum {
    SEGMENTS_FOR_FREE = 200, /* small functions get more than their share */
    /* So the search goes on for as long as it pays, as it does in a file that is full throughout.
     */
    EARNED_BY_SUCCESS = 48
};

Displacer displacer_make(LaneMatrix *matrix)
{
    double size = SEGMENTS_FOR_FREE + matrix->graph->segments.count + matrix->graph->loose.count;
    return (Displacer){.matrix = matrix,
                       .effort_left =
                           (int64_t)(size * parameter_value(matrix->view->configuration, &EFFORT))};
}

double links_kept(const LaneMatrix *matrix, uint32_t bundle, LaneId base)
{
    double weight = 0;
    if (!bundle_at(matrix->bundles, bundle)->has_links)
        return 0;
    FOR_EACH_SEGMENT (s, matrix->bundles, bundle) {
        FOR_EACH_LINK (l, matrix->graph, s) {
            const Segment *other = segment_at(matrix->graph, matrix->graph->links.items[l].other);
            if (other->bundle != bundle &&
                other->lane == base + segment_at(matrix->graph, s)->offset)
                weight += matrix->graph->links.items[l].weight;
        }
    }
    return weight;
}

static void put_back(Displacer *displacer, uint32_t bundle)
{
    LaneMatrix *matrix = displacer->matrix;
    bundle_unassign(matrix, bundle);
    for (uint32_t d = 0; d < displacer->displaced.count; d++)
        if (bundle_at(matrix->bundles, displacer->displaced.items[d])->base != NO_LANE)
            bundle_unassign(matrix, displacer->displaced.items[d]);
    for (uint32_t d = 0; d < displacer->displaced.count; d++)
        bundle_assign(matrix, displacer->displaced.items[d],
                      (LaneId)displacer->previous_bases.items[d]);
}

bool displace(Displacer *displacer, uint32_t bundle, LaneId base, double gain)
{
    LaneMatrix *matrix = displacer->matrix;
    const Configuration *configuration = matrix->view->configuration;
    displacer->effort_left -= bundle_at(matrix->bundles, bundle)->count;
    if (displacer->effort_left < 0 ||
        !bundle_victims(matrix, bundle, base, parameter_integer(configuration, &DISPLACED_BUNDLES)))
        return false;
    uint32_t moved = 0;
    for (uint32_t v = 0; v < matrix->victims.count; v++)
        moved += bundle_at(matrix->bundles, matrix->victims.items[v])->count;
    if (moved > parameter_integer(configuration, &DISPLACED_SEGMENTS))
        return false;
    displacer->effort_left -= 4 * (int64_t)moved;
    double kept_before = links_kept(matrix, bundle, base);
    displacer->displaced.count = displacer->previous_bases.count = 0;
    for (uint32_t v = 0; v < matrix->victims.count; v++) {
        uint32_t victim = matrix->victims.items[v];
        LaneId previous = bundle_at(matrix->bundles, victim)->base;
        vec_push(matrix->scratch, &displacer->displaced, victim);
        vec_push(matrix->scratch, &displacer->previous_bases, previous);
        gain -= links_kept(matrix, victim, previous);
        bundle_unassign(matrix, victim);
    }
    gain += links_kept(matrix, bundle, base) - kept_before;
    bundle_assign(matrix, bundle, base);
    for (uint32_t d = 0; d < displacer->displaced.count; d++) {
        uint32_t victim = displacer->displaced.items[d];
        uint64_t bases[MASK_WORDS];
        bundle_affordable(matrix, victim, bases);
        LaneId refuge = bundle_find_base(matrix, victim, bases);
        if (refuge == NO_LANE) {
            put_back(displacer, bundle);
            return false;
        }
        gain += links_kept(matrix, victim, refuge);
        bundle_assign(matrix, victim, refuge);
    }
    if (gain <= 0)
        put_back(displacer, bundle);
    else
        displacer->effort_left += EARNED_BY_SUCCESS;
    return gain > 0;
}
