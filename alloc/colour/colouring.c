#include "alloc/colour/colouring.h"

static bool attempt(Colouring *colouring, const Strategy *strategy)
{
    const FileView *view = colouring->view;
    colouring->lessons->changed = false;
    colouring->shape_of = arena_zeros(colouring->scratch, uint8_t, view->function->operands.count);
    uint32_t expected = view->work->values.count + view->work->demands.count;
    /* Room that is never touched costs no memory, while growing leaves the old copy behind. */
    vec_reserve(colouring->scratch, &colouring->segments, 2 * (view->interval_count + expected));
    vec_reserve(colouring->scratch, &colouring->links,
                4 * (view->interval_count + expected) + 2 * view->liveness->argument_count);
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

bool colouring_assign(FileView *view, const Residency *residency, const Strategy *strategy,
                      Placement *placement, Outcome *outcome)
{
    /* Each attempt writes their entries before it reads them. */
    ValueSegments *of_value =
        arena_array(view->scratch, ValueSegments, view->liveness->value_count);
    uint32_t *segment_in = arena_nones(view->scratch, uint32_t, view->function->blocks.count);
    Lessons lessons = {.pins = {.registers = placement->registers, .outcome = outcome}};
    while (!lessons.pins.failed) {
        Colouring colouring = {
            .view = view,
            .liveness = view->liveness,
            .residency = residency,
            .scratch = arena_borrow(view->scratch),
            .words = view->words,
            .lessons = &lessons,
            .of_value = of_value,
            .segment_in = segment_in,
            .rank = strategy->rank,
            .coalesces = strategy->coalesces,
            .keeps_copies = strategy->keeps_copies,
        };
        uint32_t pinned_before = lessons.pins.run_count + lessons.delicate_count;
        bool done = attempt(&colouring, strategy);
        if (done)
            colouring_add_results(&colouring, placement);
        arena_give_back(view->scratch);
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
