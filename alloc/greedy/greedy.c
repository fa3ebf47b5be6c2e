#include "alloc/greedy/greedy.h"

#include "alloc/greedy/steps.h"
#include "alloc/pipeline.h"

enum {
    RANK_BITS = 23,
    /* Bases at which to try moving others aside before a bundle is split. */
    DISPLACEMENT_TRIES = 12
};

static const Stage DEAREST_LINK = {.name = "dearest-link",
                                   .summary = "join values that want one register, hottest first"};
static const Parameter COALESCE = {
    "coalesce", "decides which values want fixed offsets from each other", PARAMETER_STAGE,
    .choices = STAGES(&DEAREST_LINK, &NO_COALESCING)};
static const Parameter KEEP_COPIES = {"keep-copies",
                                      "keep a second copy of a value between uses and round loops",
                                      PARAMETER_SWITCH, .initial = 1};
static const Parameter EVICT = {"evict", "take a register from cheaper values", PARAMETER_SWITCH,
                                .initial = 1};
static const Parameter RECOLOUR = {"recolour",
                                   "change registers along the hottest remaining copies",
                                   PARAMETER_SWITCH, .initial = 1};
static const Parameter PARK = {"park", "keep spilled values in idle registers outside their class",
                               PARAMETER_SWITCH, .initial = 1};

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
    uint32_t tries = 0;
    FOR_EACH_PREFERRED (base, &greedy->colouring->order, bases) {
        if (tries++ == DISPLACEMENT_TRIES)
            return false;
        if (greedy_displace(greedy, bundle, (LaneId)base, 1e-9))
            return true;
    }
    return false;
}

static void place(Greedy *greedy, uint32_t bundle)
{
    Colouring *colouring = greedy->colouring;
    uint64_t bases[MASK_WORDS];
    bundle_affordable(colouring, bundle, bases);
    LaneId base = bundle_find_base(colouring, bundle, bases);
    if (base != NO_LANE) {
        bundle_assign(colouring, bundle, base);
        return;
    }
    bool may_evict = parameter_is_on(colouring->view->configuration, &EVICT);
    if (may_evict && move_others_aside(greedy, bundle, bases))
        return;
    if (bundle_at(colouring, bundle)->state == BUNDLE_MINIMAL)
        bundle_settle_minimal(colouring, bundle);
    else if (!may_evict || bundle_at(colouring, bundle)->width == 1 ||
             bundle_at(colouring, bundle)->was_evicted ||
             bundle_at(colouring, bundle)->state != BUNDLE_WHOLE ||
             !bundle_evict(colouring, bundle, bases))
        greedy_split(greedy, bundle);
}

static void assign_all(Colouring *colouring)
{
    Greedy greedy = {.colouring = colouring, .cut = {.arena = colouring->scratch}};
    greedy_allow_effort(&greedy);
    colouring_take_hinted(colouring);
    colouring_enqueue_all(colouring);
    for (uint32_t bundle = colouring_dequeue(colouring); bundle != NONE;
         bundle = colouring_dequeue(colouring))
        place(&greedy, bundle);
    if (!colouring->lessons->changed && parameter_is_on(colouring->view->configuration, &RECOLOUR))
        greedy_recolour(&greedy);
    if (!colouring->lessons->changed && parameter_is_on(colouring->view->configuration, &PARK))
        colouring_park_spilled(colouring);
}

static bool assign(FileView *view, const Residency *residency, Placement *placement,
                   Outcome *outcome)
{
    Strategy strategy = {assign_all, rank,
                         parameter_stage(view->configuration, &COALESCE) == &DEAREST_LINK,
                         parameter_is_on(view->configuration, &KEEP_COPIES)};
    return colouring_assign(view, residency, &strategy, placement, outcome);
}

const AssignStage PRIORITY_ASSIGNER = {{"priority",
                                        "a priority queue of bundles, with eviction and splitting",
                                        PARAMETERS(&COALESCE, &KEEP_COPIES, &EVICT, &RECOLOUR,
                                                   &PARK, &PASSAGES, &RARE_CALL, &SHRINK_WRAP)},
                                       assign};
