#include "alloc/pipeline.h"

#include "alloc/forms/fold.h"
#include "alloc/forms/rescue.h"
#include "alloc/forms/settle.h"
#include "alloc/improve/pack.h"
#include "alloc/improve/pair_slots.h"
#include "alloc/improve/shorten.h"
#include "alloc/postpone/choice.h"
#include "alloc/postpone/increments.h"
#include "alloc/realize/realize.h"
#include "alloc/shared/dispatch.h"
#include "alloc/shared/frame.h"
#include "alloc/shared/layout.h"

const Parameter REMAT =
    SWITCH_PARAMETER("remat", "recompute constants instead of spilling or copying them");
const Parameter SINK =
    SWITCH_PARAMETER("sink", "compute a value where it is wanted instead of moving it there");
const Parameter PASSAGES = SWITCH_PARAMETER(
    "passages", "one interval for a run of blocks that a value only passes through");
const Parameter RARE_CALL = NUMBER_PARAMETER(
    "rare-call", 0.55, 0, 1,
    "a passage ends at a call, loop or large block reached by less than this share");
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

const Parameter RIVAL = SWITCH_PARAMETER(
    "rival", "where tuples have fragmented a full file, try the scan too and keep the cheaper");

const Stage NO_COALESCING = {.name = "none", .summary = "join nothing; copies are only hints"};

typedef struct {
    const SpillStage *spiller;
    const AssignStage *assigner;
    bool chooses_forms;
    const Rescue *rescue;  /* NULL, or the forms to take in place of a choice */
    const Making *makings; /* as makings_choose gives it */
} Recipe;

/* The further runs that an allocation suggests. */
typedef struct {
    const Making *makings; /* unless it is NULL, the run has stopped early for this */
    bool with_rival;
    bool packed; /* without the lanes below */
    LaneSet given_up;
} Retries;

static bool has_registers(const FileView *view, Outcome *outcome)
{
    uint32_t instruction = NONE;
    const char *lack = view_find_unserved_use(view, &instruction);
    if (!lack)
        return true;
    *outcome = (Outcome){.status = OUTCOME_INFEASIBLE, .message = lack};
    vec_push(view->arena, &outcome->clashing, instruction);
    return false;
}

/* In a file that stays full, splits can feed on each other across blocks too. */
static bool is_full_of_moves(const Allocation *allocation, const Liveness *liveness)
{
    enum {
        LEAST_MOVES = 200,
        STEPS_PER_MOVE = 3
    };
    uint32_t moves = 0;
    for (uint32_t e = 0; e < allocation->edits.count; e++)
        moves += allocation->edits.items[e].kind == EDIT_MOVE;
    return moves >= LEAST_MOVES + liveness->step_count / STEPS_PER_MOVE;
}

static Postponed function_to_allocate(const Problem *problem, const Recipe *recipe)
{
    const Function *function = problem->function;
    uint32_t *plan = NULL;
    if (!recipe->rescue && parameter_is_on(&problem->configuration, &REMAT) &&
        parameter_is_on(&problem->configuration, &SINK))
        plan = increments_postpone(function, problem->scratch);
    if (recipe->makings)
        plan = makings_add_to_plan(function, recipe->makings, plan, problem->scratch);
    Postponed postponed = postpone(function, plan, problem->scratch);
    if (recipe->rescue)
        postponed.function = function_in_forms(
            function, &(Allocation){.forms = recipe->rescue->forms}, problem->scratch);
    return postponed;
}

/* One for each of the files; returns how many. */
static uint32_t open_views(Problem *problem, const OperandSurvey *survey, FileMask files,
                           const AssignStage *assigner, FileView *views)
{
    uint32_t count = 0;
    for (FileId file = 0; file < problem->function->target->file_count; file++)
        if (files >> file & 1)
            view_init(&views[count++], problem, survey, file);
    for (uint32_t n = 0; !assigner->is_one_pass && n < count; n++)
        view_measure_pressure(&views[n]);
    return count;
}

static Retries run_in_scratch(Problem *problem, const Recipe *recipe, Outcome *outcome)
{
    const AssignStage *assigner = recipe->assigner;
    const Configuration *configuration = &problem->configuration;
    Arena *scratch = problem->scratch;
    Postponed postponed = function_to_allocate(problem, recipe);
    FactoredDispatch factored = dispatch_factor(&postponed.function, scratch);
    BlockLayout layout = layout_by_flow(
        &factored.function, assigner->is_one_pass ? ARMS_HOT_FIRST : ARMS_AS_WRITTEN, scratch);
    const Function *function = &layout.function;
    Liveness liveness =
        parameter_is_wanted(configuration, &PASSAGES)
            ? liveness_build_sparse(function, parameter_value(configuration, &RARE_CALL), scratch)
            : liveness_build(function, LANES_JOINED, scratch);
    bool remat = parameter_is_on(configuration, &REMAT);
    Placement placement = {.registers =
                               arena_nones(problem->arena, RegId, function->operands.count),
                           .sinks = remat && parameter_is_on(configuration, &SINK),
                           .no_remat = !remat};
    if (recipe->rescue)
        forms_fold_all(&liveness, recipe->rescue->uses_memory, &placement, scratch);
    FormChoice choice = {.liveness = &liveness};
    if (recipe->chooses_forms)
        choice = forms_choose(&liveness, &problem->prices, scratch);
    OperandSurvey survey = survey_build(&liveness, scratch);
    FileView views[MAX_FILES];
    uint32_t view_count = open_views(problem, &survey, liveness.files, assigner, views);
    if (remat && !recipe->rescue && !recipe->makings && !assigner->is_one_pass) {
        Retries early = {.makings =
                             makings_choose(problem->function, views, view_count, problem->arena)};
        if (early.makings)
            return early;
    }
    Frame frame = {NULL, 1, 1};
    if (view_count && parameter_is_wanted(configuration, &SHRINK_WRAP))
        frame = frame_plan(views, view_count, scratch);

    placement.frameless = frame.frameless;
    for (FileView *view = views; view < views + view_count; view++) {
        placement.gaps[view->id] = view->gaps;
        view->no_remat = !remat;
        view->frameless = frame.frameless;
        view->save_price = price_callee_saved(view->price, frame.saves, frame.restores);
        Residency residency = recipe->spiller->run(view);
        if (recipe->chooses_forms && forms_fold(&choice, view, &residency, &placement))
            survey = survey_build(&liveness, scratch);
        uint32_t first_piece = placement.pieces.count;
        if (!has_registers(view, outcome) || !assigner->run(view, &residency, &placement, outcome))
            return (Retries){0};
        if (parameter_is_wanted(configuration, &SHORTEN))
            placement_shorten(view, &placement, first_piece);
    }
    outcome->allocation = placement_derive_edits(problem, &liveness, &placement);
    Retries retries = {.with_rival =
                           assigner->rival && (placement.is_fragmented ||
                                               is_full_of_moves(&outcome->allocation, &liveness))};
    for (uint32_t n = 0;
         parameter_is_wanted(configuration, &PACK) && !retries.packed && n < view_count; n++)
        retries.packed =
            pack_find_lanes(&views[n], outcome->allocation.registers, &retries.given_up);
    layout_restore(&layout, &outcome->allocation);
    dispatch_restore(&factored, &outcome->allocation);
    allocation_sort_edits(&outcome->allocation, &postponed.function, scratch);
    postponed_restore(&postponed, &outcome->allocation, problem->arena);
    if (parameter_is_on(configuration, &FORMS))
        forms_settle(problem->function, &problem->prices, &outcome->allocation, problem->arena,
                     scratch);
    if (parameter_is_wanted(configuration, &PAIR_SLOTS))
        allocation_pair_slots(problem->function, &outcome->allocation, scratch);
    return retries;
}

/* Each run leaves its pages to the next. */
static Retries run_stages(Problem *problem, const Recipe *recipe, Outcome *outcome)
{
    ArenaMark mark = arena_mark(problem->scratch);
    Retries retries = run_in_scratch(problem, recipe, outcome);
    arena_rewind(problem->scratch, mark);
    if (!retries.makings)
        return retries;
    Recipe again = *recipe;
    again.makings = retries.makings;
    return run_stages(problem, &again, outcome);
}

static Score score_of(const Problem *problem, const Outcome *outcome)
{
    return cost_of_allocation(problem->function, &outcome->allocation, &problem->options->weights,
                              problem->scratch);
}

/* Runs the stages again, and takes the result if it is cheaper and risks no wave. */
static void try_rival(Problem *problem, Recipe recipe, Outcome *outcome)
{
    const AssignStage *first = recipe.assigner;
    recipe.assigner = first->rival;
    Outcome second = {0};
    run_stages(problem, &recipe, &second);
    if (second.status != OUTCOME_ALLOCATED)
        return;
    Score before = score_of(problem, outcome);
    Score after = score_of(problem, &second);
    if (after.cost >= before.cost || after.occupancy_registers > before.occupancy_registers)
        return;
    *outcome = second;
    outcome->message = arena_printf(problem->arena, "assign=%s was tried too, and beat assign=%s",
                                    first->rival->stage.name, first->stage.name);
}

/* An operand in a reserved register is ignored, so reserving its register would change the problem.
 */
static bool withhold_lanes(Function *function, const LaneSet *lanes)
{
    for (uint32_t o = 0; o < function->operands.count; o++)
        if (operand_is_fixed_on(function->target, &function->operands.items[o], lanes))
            return false;
    for (uint32_t w = 0; w < LANE_SET_WORDS; w++)
        function->reserved.words[w] |= lanes->words[w];
    return true;
}

static Outcome allocate_without(const Problem *problem, const Recipe *recipe, const LaneSet *lanes)
{
    Function narrowed = *problem->function;
    if (!withhold_lanes(&narrowed, lanes))
        return (Outcome){.status = OUTCOME_INFEASIBLE, .message = "a fixed register is withheld"};
    Problem retry = problem_make(&narrowed, problem->options, problem->arena, problem->scratch);
    retry.configuration = problem->configuration;
    Outcome outcome = {0};
    run_stages(&retry, recipe, &outcome);
    return outcome;
}

static bool offers_choice(const Function *function)
{
    for (uint32_t i = 0; i < function->instructions.count; i++)
        if (instruction_has_choice(function, &function->instructions.items[i]))
            return true;
    return false;
}

/* The choice of forms does not see whether they leave room for each other. */
static void try_rescue(Problem *problem, Recipe recipe, Outcome *outcome)
{
    enum {
        MOST_TRIES = 64
    };
    Rescue rescue = rescue_start(problem->function, problem->scratch);
    bool may_change = recipe.chooses_forms;
    recipe.chooses_forms = false;
    recipe.rescue = &rescue;
    uint32_t tries = 0;
    do {
        *outcome = (Outcome){0};
        run_stages(problem, &recipe, outcome);
    } while (outcome->status != OUTCOME_ALLOCATED && may_change && ++tries < MOST_TRIES &&
             rescue_advance(&rescue, outcome));
    if (outcome->status == OUTCOME_INFEASIBLE && failure_had_choice(problem->function, outcome)) {
        outcome->status = OUTCOME_GAVE_UP;
        outcome->message =
            arena_printf(problem->arena, "in the forms that were tried, %s", outcome->message);
    }
}

void pipeline_allocate(Problem *problem, const SpillStage *spiller, const AssignStage *assigner,
                       Outcome *outcome)
{
    Recipe recipe = {spiller, assigner,
                     .chooses_forms = parameter_is_on(&problem->configuration, &FORMS)};
    Retries retries = run_stages(problem, &recipe, outcome);
    if (outcome->status != OUTCOME_ALLOCATED && offers_choice(problem->function))
        try_rescue(problem, recipe, outcome);
    if (retries.with_rival && parameter_is_wanted(&problem->configuration, &RIVAL))
        try_rival(problem, recipe, outcome);
    if (!retries.packed)
        return;
    Outcome packed = allocate_without(problem, &recipe, &retries.given_up);
    if (packed.status == OUTCOME_ALLOCATED &&
        pack_is_worth_it(problem, &outcome->allocation, &packed.allocation,
                         parameter_value(&problem->configuration, &WAVE_PRICE)))
        *outcome = packed;
}
