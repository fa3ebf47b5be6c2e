#include "alloc/greedy/greedy.h"

#include "alloc/coalesce/coalesce.h"
#include "alloc/coalesce/copies.h"
#include "alloc/greedy/attempts.h"
#include "alloc/greedy/choose.h"
#include "alloc/greedy/displace.h"
#include "alloc/greedy/evict.h"
#include "alloc/greedy/park.h"
#include "alloc/greedy/recolour.h"
#include "alloc/linear_scan/linear_scan.h"
#include "alloc/pipeline.h"
#include "alloc/postpone/choice.h"
#include "alloc/segments/links.h"
#include "alloc/shared/frame.h"

static const Parameter EVICT = SWITCH_PARAMETER("evict", "take a register from cheaper values");
static const Parameter RECOLOUR =
    SWITCH_PARAMETER("recolour", "change registers along the hottest remaining copies");
static const Parameter PARK =
    SWITCH_PARAMETER("park", "keep spilled values in idle registers outside their class");
static const Parameter DISPLACEMENT_TRIES =
    INTEGER_PARAMETER("displacement-tries", 12, 0, MAX_FILE_LANES,
                      "bases at which to try moving others aside before a bundle is split");

enum {
    RANK_BITS = 23
};

typedef struct {
    LaneMatrix *matrix;
    BundleQueue queue;
    Displacer displacer;
    Splitter splitter;
} Greedy;

/* Wide bundles first, as they are the hardest to fit. Then those confined to few lanes, the long
 * ones that span blocks, and last the local ones in program order, which packs them tightest. */
static uint32_t rank(const Bundle *bundle, const FileView *view)
{
    uint32_t largest = (1U << RANK_BITS) - 1;
    bool confined = !masks_meet(bundle->allowed, view->free_of_charge, view->words);
    uint32_t within = bundle->spans_blocks
                          ? largest - (bundle->size < largest ? bundle->size : largest)
                          : bundle->start & largest;
    return (uint32_t)(MAX_REGISTER_LANES - bundle->width) << (RANK_BITS + 2) |
           (uint32_t)!confined << (RANK_BITS + 1) | (uint32_t)!bundle->spans_blocks << RANK_BITS |
           within;
}

static bool move_others_aside(Greedy *greedy, uint32_t bundle, const uint64_t *bases)
{
    uint32_t tries = parameter_integer(greedy->matrix->view->configuration, &DISPLACEMENT_TRIES);
    FOR_EACH_PREFERRED (base, &greedy->matrix->order, bases) {
        if (tries-- == 0)
            return false;
        if (displace(&greedy->displacer, bundle, (LaneId)base, 1e-9))
            return true;
    }
    return false;
}

static bool is_fresh_tuple(const Bundle *bundle)
{
    return bundle->width > 1 && bundle->state == BUNDLE_WHOLE && !bundle->was_evicted;
}

static void place(Greedy *greedy, uint32_t bundle)
{
    LaneMatrix *matrix = greedy->matrix;
    uint64_t bases[MASK_WORDS];
    bundle_affordable(matrix, bundle, bases);
    LaneId base = bundle_find_base(matrix, bundle, bases);
    if (base != NO_LANE) {
        bundle_assign(matrix, bundle, base);
        return;
    }
    bool may_evict = parameter_is_on(matrix->view->configuration, &EVICT);
    if (may_evict && move_others_aside(greedy, bundle, bases))
        return;
    if (bundle_at(matrix->bundles, bundle)->state == BUNDLE_MINIMAL)
        bundle_settle_minimal(&greedy->queue, bundle);
    else if (!(may_evict && is_fresh_tuple(bundle_at(matrix->bundles, bundle)) &&
               bundle_evict(&greedy->queue, bundle, bases)))
        split_bundle(&greedy->splitter, bundle, &greedy->queue);
}

static void assign_all(LaneMatrix *matrix)
{
    const Configuration *configuration = matrix->view->configuration;
    take_hinted_bases(matrix);
    Greedy greedy = {matrix,
                     queue_build(matrix, rank),
                     displacer_make(matrix),
                     {.matrix = matrix, .cut = {.arena = matrix->scratch}}};
    for (uint32_t bundle = queue_pop(&greedy.queue); bundle != NONE;
         bundle = queue_pop(&greedy.queue))
        place(&greedy, bundle);
    if (matrix->graph->lessons->changed)
        return;
    if (parameter_is_on(configuration, &RECOLOUR))
        recolour(&greedy.splitter);
    if (parameter_is_on(configuration, &PARK))
        park_spilled(matrix);
}

static bool assign(FileView *view, const Residency *residency, Placement *placement,
                   Outcome *outcome)
{
    return assign_bundles(view, residency, assign_all, placement, outcome);
}

const AssignStage PRIORITY_ASSIGNER = {
    {"priority", "a priority queue of bundles, with eviction and splitting",
     PARAMETERS(&COALESCE_BUNDLES, &KEEP_COPIES, &EVICT, &RECOLOUR, &PARK, &UNHOIST, &ON_DEMAND,
                &SHORTEN, &PAIR_SLOTS, &RIVAL, &PACK, &WAVE_PRICE, &PASSAGES, &SHRINK_WRAP,
                &RARE_CALL, &WRAP_BELOW, &REMAT_COPY, &SPLIT_EDGE_MOVE, &EFFORT,
                &DISPLACEMENT_TRIES, &DISPLACED_BUNDLES, &DISPLACED_SEGMENTS, &HINT_WEIGHT,
                &BLOCKED_WEIGHT, &SPLIT_WEIGHT, &NEGLIGIBLE_MOVES, &PART_SHARE)},
    .run = assign,
    .rival = &SCAN_ASSIGNER};
