/* First the pressure is brought down to all the lanes that there are. Then callee-saved registers
 * are given up one by one, for as long as spilling instead is cheaper than a save and a restore. */
#include "alloc/spill/spill.h"

#include "alloc/spill/spiller.h"

static const Parameter SPILL_CUT =
    SWITCH_PARAMETER("spill-cut", "choose victims and place reloads by minimum cut");
static const Parameter CALLEE_SAVED =
    SWITCH_PARAMETER("callee-saved", "open only the callee-saved registers that pay");
/* A saved register also costs moves in and out, and a round of spilling costs a little less than it
 * seemed to. Much more than this undoes the discount for shrink-wrapping. */
static const Parameter SAVE_WEIGHT = NUMBER_PARAMETER(
    "save-weight", 1.15, 0, 100, "factor on a callee-saved register against spilling");
/* Those moves weigh as much as the save. Callers lose the register too, as LLVM does not tell them
 * that it is restored. */
static const Parameter LANE_SAVE_WEIGHT =
    NUMBER_PARAMETER("lane-save-weight", 3, 0, 100, "the same in a file whose spills are moves");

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
    return view_natives(spiller->view, (uint32_t)most) * spiller->view->file->lanes_per_native;
}

static void undo_changes(Spiller *spiller, uint32_t kept)
{
    while (spiller->changes.count > kept)
        spiller_set_out(spiller, spiller->changes.items[--spiller->changes.count], false);
}

/* Nothing is given up unless that saves more than `overhead` in all. */
static void give_up_saved_registers(Spiller *spiller, uint32_t floor, double overhead)
{
    const FileView *view = spiller->view;
    double worth = view->save_price *
                   parameter_value(view->configuration,
                                   view->file->spills_are_moves ? &LANE_SAVE_WEIGHT : &SAVE_WEIGHT);
    uint32_t saved_before = spiller->saved_lanes;
    spiller->changes.count = 0;
    while (spiller->saved_lanes > floor) {
        uint32_t kept = spiller->changes.count;
        spiller->saved_lanes -= view->file->lanes_per_native;
        double price = spiller_relieve(spiller, worth);
        if (price >= worth) {
            undo_changes(spiller, kept);
            spiller->saved_lanes += view->file->lanes_per_native;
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
static double price_of_first_spill(const FileView *view)
{
    return view->file->spills_are_moves ? view->prices->slot_register : 0;
}

static bool fits_with_all_lanes(Spiller *spiller)
{
    spiller->saved_lanes = MAX_FILE_LANES;
    for (uint32_t b = 0; b < spiller->bottlenecks.count; b++)
        if (bottleneck_excess(spiller, &spiller->bottlenecks.items[b]) > 0)
            return false;
    return true;
}

/* `floor` is how many callee-saved lanes earlier sets have opened. */
static void spill_set(Spiller *spiller, const PressureSet *set, bool is_last, uint32_t floor)
{
    bool choose_saved = !spiller->takes_all_saved && !set->least_width;

    spiller_find_bottlenecks(spiller, set);
    bool fits = fits_with_all_lanes(spiller);
    spiller->relief = NULL;
    if (fits && !(choose_saved && saved_lanes_in_use(spiller) > floor)) {
        spiller->saved_lanes = saved_lanes_in_use(spiller);
        return;
    }
    const uint32_t *before = spiller_count_bottlenecks(spiller);
    if (!spiller->values) {
        IndexVec candidates = spiller_candidates(spiller, is_last ? before : NULL);
        spiller_build_ranges(spiller, &candidates);
    }
    spiller_attach_ranges(spiller, set, before);
    if (!fits) {
        spiller_relieve(spiller, INFINITY);
        if (spiller->makes_cuts)
            spiller_refill(spiller);
    }
    spiller->saved_lanes = saved_lanes_in_use(spiller);

    if (choose_saved)
        give_up_saved_registers(spiller, floor, fits ? price_of_first_spill(spiller->view) : 0);
}

static Residency spill(FileView *view, Spiller spiller)
{
    view_measure_pressure(view);
    Arena *scratch = arena_borrow(view->scratch);
    spiller.view = view;
    spiller.liveness = view->liveness;
    spiller.scratch = spiller.cut.arena = scratch;
    spiller.tight_in_loop = arena_array(scratch, double, view->liveness->flow.loops.count);
    PressureSets sets = spiller_pressure_sets(&spiller);
    uint64_t *scarce = arena_zeros(view->scratch, uint64_t, view->words);
    uint32_t saved_lanes = 0;
    for (const PressureSet *set = sets.items; set < sets.items + sets.count; set++) {
        spill_set(&spiller, set, set == sets.items + sets.count - 1, saved_lanes);
        for (uint32_t w = 0;
             set->lanes != view->usable && spiller.bottlenecks.count && w < view->words; w++)
            scarce[w] |= set->lanes[w];
        if (!set->least_width && spiller.saved_lanes > saved_lanes)
            saved_lanes = spiller.saved_lanes;
    }
    Residency residency = spiller.values ? spiller_residency(&spiller) : (Residency){0};
    residency.saved_lanes =
        spiller.takes_all_saved ? mask_count(view->unsaved, view->words) : saved_lanes;
    residency.ignores_saves = spiller.takes_all_saved;
    residency.scarce = scarce;
    arena_give_back(view->scratch);
    return residency;
}

static bool may_be_crowded(FileView *view)
{
    uint64_t kept[MASK_WORDS];
    mask_copy(kept, view->usable, view->words);
    for (uint32_t w = 0; !view->survey->clobbers.count && w < view->words; w++)
        kept[w] &= ~view->unsaved[w];
    for (uint32_t c = 0; view->survey->clobbers.count && c < view->function->clobbers.count; c++)
        mask_and(kept, view_survivor_mask(view, c, 1, 1), view->words);
    return view->peak_pressure > mask_count(kept, view->words);
}

const uint32_t *spill_count_crowded(FileView *view)
{
    if (!may_be_crowded(view))
        return NULL;
    Spiller spiller = {.view = view,
                       .liveness = view->liveness,
                       .scratch = view->scratch,
                       .takes_all_saved = view->survey->clobbers.count};
    spiller_find_bottlenecks(&spiller, &(PressureSet){.lanes = view->usable});
    uint32_t count = 0;
    for (uint32_t b = 0; b < spiller.bottlenecks.count; b++) {
        Bottleneck bottleneck = spiller.bottlenecks.items[b];
        bool is_in_loop = bottleneck.frequency > view->function->blocks.items[0].frequency;
        if (bottleneck.excess > (is_in_loop ? bottleneck.saveable : 0))
            spiller.bottlenecks.items[count++] = bottleneck;
    }
    spiller.bottlenecks.count = count;
    return count ? spiller_count_bottlenecks(&spiller) : NULL;
}

static Residency spill_by_price(FileView *view)
{
    return spill(
        view, (Spiller){.makes_cuts = parameter_is_on(view->configuration, &SPILL_CUT),
                        .takes_all_saved = !parameter_is_on(view->configuration, &CALLEE_SAVED)});
}

static Residency spill_furthest_use(FileView *view)
{
    return spill(view, (Spiller){.goes_by_distance = true, .takes_all_saved = true});
}

static Residency spill_nothing(FileView *view)
{
    return (Residency){.saved_lanes = mask_count(view->unsaved, view->words),
                       .ignores_saves = true,
                       .scarce = arena_zeros(view->scratch, uint64_t, view->words)};
}

const SpillStage MIN_CUT_SPILLER = {
    {"min-cut", "what relieves the most for its price leaves, with reloads at a minimum cut",
     PARAMETERS(&SPILL_CUT, &CALLEE_SAVED, &SAVE_WEIGHT, &LANE_SAVE_WEIGHT, &BUSY_RELIEF,
                &DERIVED_SHARE, &REMAT_WEIGHT, &SPLIT_EDGE_RELOAD, &SMALLEST_SET)},
    spill_by_price};

const SpillStage FURTHEST_USE_SPILLER = {
    {"furthest-use",
     "what is next used furthest ahead leaves, as Belady has it; prices play no part",
     PARAMETERS(&SMALLEST_SET)},
    spill_furthest_use};

const SpillStage NO_SPILLER = {
    {"none", "nothing leaves beforehand; the assigner spills what it cannot place", NULL},
    spill_nothing};
