/* First the pressure is brought down to all the lanes that there are. Then callee-saved registers
 * are given up one by one, for as long as spilling instead is cheaper than a save and a restore. */
#include "alloc/spill/spiller.h"

/* A saved register also costs moves in and out, and a round of spilling costs a little less than it
 * seemed to. More than this undoes the discount for shrink-wrapping. */
static const double ALLOWANCE = 1.15;
/* Where spills are moves, those moves weigh as much as the save. Callers lose the register too, as
 * LLVM does not tell them that it is restored. */
static const double ALLOWANCE_IN_LANES = 3;

/* The callee-saved lanes that the bottlenecks draw on as things stand, in whole registers. */
static uint32_t saved_lanes_in_use(const Spiller *spiller)
{
    int32_t relief = 0;
    int32_t most = 0;
    for (uint32_t b = 0; b < spiller->bottlenecks.count; b++) {
        const Bottleneck *bottleneck = &spiller->bottlenecks.items[b];
        relief += spiller->relief ? spiller->relief[b] : 0;
        int32_t used = bottleneck->excess - relief < bottleneck->saveable
                           ? bottleneck->excess - relief
                           : bottleneck->saveable;
        most = used > most ? used : most;
    }
    return bank_natives(spiller->bank, (uint32_t)most) * spiller->bank->file->lanes_per_native;
}

static void undo_changes(Spiller *spiller, uint32_t kept)
{
    while (spiller->changes.count > kept)
        spiller_set_out(spiller, spiller->changes.items[--spiller->changes.count], false);
}

/* Nothing is given up unless that saves more than `overhead` in all. */
static void give_up_saved_registers(Spiller *spiller, uint32_t floor, double overhead)
{
    const Bank *bank = spiller->bank;
    double worth =
        bank->save_price * (bank->file->spills_are_moves ? ALLOWANCE_IN_LANES : ALLOWANCE);
    uint32_t saved_before = spiller->saved_lanes;
    spiller->changes.count = 0;
    while (spiller->saved_lanes > floor) {
        uint32_t kept = spiller->changes.count;
        spiller->saved_lanes -= bank->file->lanes_per_native;
        double price = spiller_relieve(spiller, worth);
        if (price >= worth) {
            undo_changes(spiller, kept);
            spiller->saved_lanes += bank->file->lanes_per_native;
            break;
        }
        overhead -= worth - price;
    }
    if (overhead > 0) {
        undo_changes(spiller, 0);
        spiller->saved_lanes = saved_before;
    }
}

/* Slots that are lanes of another file take one of its registers, which has to be saved. */
static double price_of_first_spill(const Bank *bank)
{
    return bank->file->spills_are_moves ? bank->weights->store + bank->weights->load : 0;
}

static bool fits_with_all_lanes(Spiller *spiller)
{
    spiller->saved_lanes = MAX_FILE_LANES;
    for (uint32_t b = 0; b < spiller->bottlenecks.count; b++)
        if (bottleneck_excess(spiller, &spiller->bottlenecks.items[b]) > 0)
            return false;
    return true;
}

/* `floor` is how many callee-saved lanes earlier pools have opened. */
static void spill_pool(Spiller *spiller, const Pool *pool, bool is_last, uint32_t floor)
{
    uint32_t disabled = spiller->bank->disabled_steps;
    bool choose_saved = !(disabled & STEP_CALLEE_SAVED) && !pool->least_width;

    spiller_find_bottlenecks(spiller, pool);
    bool fits = fits_with_all_lanes(spiller);
    spiller->relief = NULL;
    if (fits && !(choose_saved && saved_lanes_in_use(spiller) > floor)) {
        spiller->saved_lanes = saved_lanes_in_use(spiller);
        return;
    }
    const uint32_t *before = spiller_count_bottlenecks(spiller);
    if (!spiller->values) {
        IndexVec candidates = spiller_candidates(spiller, is_last ? before : NULL);
        spiller_build_stretches(spiller, &candidates);
    }
    spiller_attach_stretches(spiller, pool, before);
    if (!fits) {
        spiller_relieve(spiller, INFINITY);
        if (!(disabled & STEP_SPILL_CUT))
            spiller_refill(spiller);
    }
    spiller->saved_lanes = saved_lanes_in_use(spiller);

    if (choose_saved)
        give_up_saved_registers(spiller, floor, fits ? price_of_first_spill(spiller->bank) : 0);
}

Residency spill_decide(Bank *bank)
{
    Arena *scratch = arena_borrow(bank->scratch);
    Spiller spiller = {
        .bank = bank,
        .liveness = bank->liveness,
        .scratch = scratch,
        .takes_all_saved = bank->disabled_steps & STEP_CALLEE_SAVED,
        .tight_in_loop = arena_array(scratch, double, bank->liveness->flow.loops.count),
        .cut = {.arena = scratch},
    };
    Pools pools = spiller_pools(&spiller);
    uint64_t *scarce = arena_zeros(bank->scratch, uint64_t, bank->words);
    uint32_t saved_lanes = 0;
    for (const Pool *pool = pools.items; pool < pools.items + pools.count; pool++) {
        spill_pool(&spiller, pool, pool == pools.items + pools.count - 1, saved_lanes);
        for (uint32_t w = 0;
             pool->lanes != bank->usable && spiller.bottlenecks.count && w < bank->words; w++)
            scarce[w] |= pool->lanes[w];
        if (!pool->least_width && spiller.saved_lanes > saved_lanes)
            saved_lanes = spiller.saved_lanes;
    }
    Residency residency = spiller.values ? spiller_residency(&spiller) : (Residency){0};
    residency.saved_lanes = bank->disabled_steps & STEP_CALLEE_SAVED
                                ? mask_count(bank->unsaved, bank->words)
                                : saved_lanes;
    residency.scarce = scarce;
    arena_give_back(bank->scratch);
    return residency;
}
