#include "alloc/colour/colouring.h"

#include "alloc/shared/frame.h"
#include "alloc/shared/layout.h"

/* Arrays by value and block, whose entries each file and attempt writes before it reads them. */
typedef struct {
    ValueSegments *of_value;
    uint32_t *segment_in;
} Tables;

static bool attempt(Colouring *colouring, const Strategy *strategy)
{
    const Bank *bank = colouring->bank;
    colouring->lessons->changed = false;
    colouring->shape_of = arena_zeros(colouring->scratch, uint8_t, bank->function->operands.count);
    uint32_t expected = bank->work->values.count + bank->work->demands.count;
    /* Room that is never touched costs no memory, while growing leaves the old copy behind. */
    vec_reserve(colouring->scratch, &colouring->segments, 2 * (bank->interval_count + expected));
    vec_reserve(colouring->scratch, &colouring->links,
                4 * (bank->interval_count + expected) + 2 * bank->liveness->argument_count);
    vec_reserve(colouring->scratch, &colouring->bundles, 3 * expected);
    demands_classify(colouring);
    if (colouring->lessons->pins.failed)
        return false;
    colouring_prepare_lanes(colouring);
    segments_add_mains(colouring);
    demands_add_sides(colouring);
    link_merges(colouring);
    bundles_form(colouring);
    if (!colouring->lessons->changed)
        strategy->assign_all(colouring);
    return !colouring->lessons->changed;
}

static bool colour_file(Problem *problem, Bank *bank, const Strategy *strategy,
                        const Tables *tables, Placement *placement, Outcome *outcome)
{
    Residency residency = spill_decide(bank);
    Lessons lessons = {
        .pins = {.registers = placement->registers, .outcome = outcome, .arena = problem->arena}};
    while (!lessons.pins.failed) {
        Colouring colouring = {
            .bank = bank,
            .liveness = bank->liveness,
            .residency = &residency,
            .scratch = arena_borrow(bank->scratch),
            .words = bank->words,
            .lessons = &lessons,
            .of_value = tables->of_value,
            .segment_in = tables->segment_in,
            .rank = strategy->rank,
        };
        uint32_t pinned_before = lessons.pins.run_count + lessons.delicate_count;
        bool done = attempt(&colouring, strategy);
        if (done)
            colouring_add_results(&colouring, placement);
        arena_give_back(bank->scratch);
        if (done)
            return true;
        if (!lessons.pins.failed &&
            pinned_before == lessons.pins.run_count + lessons.delicate_count) {
            *outcome = (Outcome){
                .status = OUTCOME_GAVE_UP,
                .message = "pinned registers leave no room for a value that must have one"};
            break;
        }
    }
    return false;
}

void colouring_allocate(Problem *problem, const Strategy *strategy, Outcome *outcome)
{
    Arena *scratch = problem->scratch;
    Layout layout = layout_by_flow(problem->function, scratch);
    const Function *function = &layout.function;
    const Liveness built =
        strategy->disabled_steps & STEP_PASSAGES
            ? liveness_build(function, LANES_JOINED, scratch)
            : liveness_build_sparse(function, strategy->rare_call_share, scratch);
    const Liveness *liveness = &built;
    Survey survey = file_survey_build(liveness, scratch);
    Bank banks[MAX_FILES];
    uint32_t bank_count = 0;
    for (FileId file = 0; file < function->target->file_count; file++)
        if (liveness->files >> file & 1)
            bank_init(&banks[bank_count++], problem, &survey, file, strategy->disabled_steps);
    Frame frame = {NULL, 1, 1};
    if (bank_count && !(strategy->disabled_steps & STEP_SHRINK_WRAP))
        frame = frame_plan(banks, bank_count, scratch);
    Placement placement = {.registers =
                               arena_nones(problem->arena, RegId, function->operands.count),
                           .frameless = frame.frameless,
                           .sinks = !(strategy->disabled_steps & (STEP_SINK | STEP_REMAT)),
                           .no_remat = strategy->disabled_steps & STEP_REMAT};
    Tables tables = {arena_array(scratch, ValueSegments, liveness->value_count),
                     arena_nones(scratch, uint32_t, function->blocks.count)};
    for (Bank *bank = banks; bank < banks + bank_count; bank++) {
        placement.gaps[bank->id] = bank->gaps;
        bank->frameless = frame.frameless;
        bank->save_price = frame.saves * price_of_spill(bank->weights, bank->file) +
                           frame.restores * price_of_reload(bank->weights, bank->file);
        if (!colour_file(problem, bank, strategy, &tables, &placement, outcome))
            return;
    }
    outcome->allocation = placement_derive_edits(problem, liveness, &placement);
    layout_restore(&layout, &outcome->allocation);
    allocation_sort_edits(&outcome->allocation, function, scratch);
}
