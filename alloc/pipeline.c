#include "alloc/pipeline.h"

#include "alloc/forms/fold.h"
#include "alloc/forms/settle.h"
#include "alloc/improve/pack.h"
#include "alloc/improve/pair_slots.h"
#include "alloc/improve/shorten.h"
#include "alloc/realize/realize.h"
#include "alloc/shared/dispatch.h"
#include "alloc/shared/frame.h"
#include "alloc/shared/layout.h"
#include "alloc/shared/unhoist.h"

const Parameter REMAT =
    SWITCH_PARAMETER("remat", "recompute constants instead of spilling or copying them");
const Parameter SINK =
    SWITCH_PARAMETER("sink", "compute a value where it is wanted instead of moving it there");
const Parameter UNHOIST =
    SWITCH_PARAMETER("unhoist", "compute cheap values that share a base at their cold uses");
const Parameter PASSAGES = SWITCH_PARAMETER(
    "passages", "one interval for a run of blocks that a value only passes through");
const Parameter RARE_CALL =
    NUMBER_PARAMETER("rare-call", 0.5, 0, 1,
                     "a passage ends at a call or loop that is reached by less than this share");
const Parameter SHRINK_WRAP =
    SWITCH_PARAMETER("shrink-wrap", "keep early exits free of callee-saved registers");

const Parameter FORMS =
    SWITCH_PARAMETER("forms", "choose each instruction's form, and read spilled values in place");

const Parameter SHORTEN =
    SWITCH_PARAMETER("shorten", "change registers so that more instructions have short encodings");
const Parameter PAIR_SLOTS =
    SWITCH_PARAMETER("pair-slots", "put slots that are accessed together side by side");

const Parameter PACK =
    SWITCH_PARAMETER("pack", "allocate a GPU kernel again in fewer registers, for one more wave");
/* About what one more wave adds to seven, in a kernel that waits for memory. */
const Parameter WAVE_PRICE = NUMBER_PARAMETER(
    "wave-price", 0.15, 0, 1, "the moves that a wave is worth, as a share of the instructions run");

const Stage NO_COALESCING = {.name = "none", .summary = "join nothing; copies are only hints"};

static bool assigner_wants(const Configuration *configuration, const Parameter *parameter)
{
    return parameter_is_in_force(configuration, parameter) &&
           parameter_is_on(configuration, parameter);
}

/* True if it is worth another try without the lanes that it adds to `given_up`. */
static bool run_stages(Problem *problem, const SpillStage *spiller, const AssignStage *assigner,
                       bool chooses_forms, Outcome *outcome, LaneSet *given_up)
{
    const Configuration *configuration = &problem->configuration;
    Arena *scratch = problem->scratch;
    Unhoisted unhoisted = {*problem->function, problem->function, NULL, NULL};
    if (parameter_is_on(configuration, &REMAT) && assigner_wants(configuration, &UNHOIST))
        unhoisted = unhoist(problem->function, &problem->prices, scratch);
    FactoredDispatch factored = dispatch_factor(&unhoisted.function, scratch);
    BlockLayout layout = layout_by_flow(
        &factored.function, assigner->is_one_pass ? ARMS_HOT_FIRST : ARMS_AS_WRITTEN, scratch);
    const Function *function = &layout.function;
    Liveness liveness =
        assigner_wants(configuration, &PASSAGES)
            ? liveness_build_sparse(function, parameter_value(configuration, &RARE_CALL), scratch)
            : liveness_build(function, LANES_JOINED, scratch);
    FormChoice choice = {.liveness = &liveness};
    if (chooses_forms)
        choice = forms_choose(&liveness, &problem->prices, scratch);
    OperandSurvey survey = survey_build(&liveness, scratch);
    FileView views[MAX_FILES];
    uint32_t view_count = 0;
    for (FileId file = 0; file < function->target->file_count; file++)
        if (liveness.files >> file & 1)
            view_init(&views[view_count++], problem, &survey, file);
    for (uint32_t n = 0; !assigner->is_one_pass && n < view_count; n++)
        view_measure_pressure(&views[n]);
    Frame frame = {NULL, 1, 1};
    if (view_count && assigner_wants(configuration, &SHRINK_WRAP))
        frame = frame_plan(views, view_count, scratch);

    bool remat = parameter_is_on(configuration, &REMAT);
    Placement placement = {.registers =
                               arena_nones(problem->arena, RegId, function->operands.count),
                           .frameless = frame.frameless,
                           .sinks = remat && parameter_is_on(configuration, &SINK),
                           .no_remat = !remat};
    for (FileView *view = views; view < views + view_count; view++) {
        placement.gaps[view->id] = view->gaps;
        view->no_remat = !remat;
        view->frameless = frame.frameless;
        view->save_price = price_callee_saved(view->price, frame.saves, frame.restores);
        Residency residency = spiller->run(view);
        if (chooses_forms && forms_fold(&choice, view, &residency, &placement))
            survey = survey_build(&liveness, scratch);
        uint32_t first_piece = placement.pieces.count;
        if (!assigner->run(view, &residency, &placement, outcome))
            return false;
        if (assigner_wants(configuration, &SHORTEN))
            placement_shorten(view, &placement, first_piece);
    }
    outcome->allocation = placement_derive_edits(problem, &liveness, &placement);
    bool may_pack = false;
    for (uint32_t n = 0; assigner_wants(configuration, &PACK) && !may_pack && n < view_count; n++)
        may_pack = pack_find_lanes(&views[n], outcome->allocation.registers, given_up);
    layout_restore(&layout, &outcome->allocation);
    dispatch_restore(&factored, &outcome->allocation);
    allocation_sort_edits(&outcome->allocation, &unhoisted.function, scratch);
    unhoist_restore(&unhoisted, &outcome->allocation, problem->arena);
    if (parameter_is_on(configuration, &FORMS))
        forms_settle(problem->function, &problem->prices, &outcome->allocation, problem->arena,
                     scratch);
    if (assigner_wants(configuration, &PAIR_SLOTS))
        allocation_pair_slots(problem->function, &outcome->allocation, scratch);
    return may_pack;
}

void pipeline_allocate(Problem *problem, const SpillStage *spiller, const AssignStage *assigner,
                       Outcome *outcome)
{
    Function narrowed = *problem->function;
    bool chooses_forms = parameter_is_on(&problem->configuration, &FORMS);
    bool may_pack =
        run_stages(problem, spiller, assigner, chooses_forms, outcome, &narrowed.reserved);
    /* The choice does not see whether its forms leave room for each other where no edit may go. */
    if (outcome->status != OUTCOME_ALLOCATED && chooses_forms && narrowed.forms.count) {
        *outcome = (Outcome){0};
        chooses_forms = false;
        may_pack = run_stages(problem, spiller, assigner, false, outcome, &narrowed.reserved);
    }
    if (!may_pack)
        return;
    Problem retry = problem_make(&narrowed, problem->options, problem->arena, problem->scratch);
    retry.configuration = problem->configuration;
    Outcome packed = {0};
    LaneSet unused = {0};
    run_stages(&retry, spiller, assigner, chooses_forms, &packed, &unused);
    if (packed.status == OUTCOME_ALLOCATED &&
        pack_is_worth_it(problem, &outcome->allocation, &packed.allocation,
                         parameter_value(&problem->configuration, &WAVE_PRICE)))
        *outcome = packed;
}
