#include "alloc/greedy/greedy.h"

#include "alloc/greedy/steps.h"

enum {
    RANK_BITS = 23,
    /* Bases at which to try moving others aside before a bundle is split. */
    DISPLACEMENT_TRIES = 12
};

/* A value may leave its register just for a call that runs less often than this. */
static const double RARE_CALL_SHARE = 0.25;

/* Wide bundles first, as they are the hardest to fit. Then those confined to few lanes, the long
 * ones that span blocks, and last the local ones in program order, which packs them tightest. */
static uint32_t rank(const Bundle *bundle, const Bank *bank)
{
    uint32_t largest = (1U << RANK_BITS) - 1;
    bool confined = !masks_meet(bundle->allowed, bank->free_of_charge, bank->words);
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
    FOR_EACH_PREFERRED(base, greedy->colouring, bases)
    {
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
    bool may_evict = !(colouring->bank->disabled_steps & STEP_EVICT);
    if (may_evict && move_others_aside(greedy, bundle, bases))
        return;
    if (bundle_at(colouring, bundle)->stage == BUNDLE_ATOM)
        atom_settle(colouring, bundle);
    else if (!may_evict || bundle_at(colouring, bundle)->width == 1 ||
             bundle_at(colouring, bundle)->was_evicted ||
             bundle_at(colouring, bundle)->stage != BUNDLE_WHOLE ||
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
    if (!colouring->lessons->changed && !(colouring->bank->disabled_steps & STEP_RECOLOUR))
        greedy_recolour(&greedy);
    if (!colouring->lessons->changed && !(colouring->bank->disabled_steps & STEP_PARK))
        colouring_park_spilled(colouring);
}

void greedy_run(const Allocator *allocator, Problem *problem, Outcome *outcome)
{
    colouring_allocate(problem,
                       &(Strategy){assign_all, rank, allocator->disabled_steps, RARE_CALL_SHARE},
                       outcome);
}
