#include "alloc/recipes.h"

#include "alloc/graph_colouring/graph_colouring.h"
#include "alloc/greedy/greedy.h"
#include "alloc/linear_scan/linear_scan.h"
#include "alloc/pipeline.h"
#include "alloc/realize/realize.h"
#include "alloc/spill/spill.h"
#include "alloc/ssa/ssa.h"

static const Parameter SPILL = {
    "spill", "decides where each value is in a register", PARAMETER_STAGE,
    .choices = STAGES(&MIN_CUT_SPILLER.stage, &FURTHEST_USE_SPILLER.stage, &NO_SPILLER.stage)};

static const Parameter ASSIGN = {"assign", "decides on lanes, and where to split", PARAMETER_STAGE,
                                 .choices = STAGES(&PRIORITY_ASSIGNER.stage, &SCAN_ASSIGNER.stage,
                                                   &SIMPLIFY_SELECT_ASSIGNER.stage,
                                                   &DOMINANCE_ORDER_ASSIGNER.stage)};

static const Parameter REALIZE = {"realize", "decides on edits, their order, and slots",
                                  PARAMETER_STAGE, .choices = STAGES(&REALIZER)};

static const Parameter *const RECIPE[] = {&SPILL, &ASSIGN, &REMAT, &FORMS, &SINK, &REALIZE, NULL};

/* It works on a copy of the problem, so that another allocator can run it on its own. */
static void run_recipe(const Allocator *allocator, Problem *problem, Outcome *outcome)
{
    Problem own = *problem;
    own.configuration = allocator->configuration;
    pipeline_allocate(&own, (const SpillStage *)parameter_stage(&own.configuration, &SPILL),
                      (const AssignStage *)parameter_stage(&own.configuration, &ASSIGN), outcome);
}

const BuiltinAllocator GREEDY = {
    "greedy", "the default: a priority queue with eviction, splitting and recolouring", run_recipe,
    RECIPE, "spill=min-cut:assign=priority"};

/* Longer passages and fewer searches for stores give up 1 to 2% of the cost for a tenth of the
 * time. */
const BuiltinAllocator LINEAR_SCAN = {
    "linear-scan", "the fast one: a single pass that spills as it goes", run_recipe, RECIPE,
    "spill=none:assign=scan:no-sink:rare-call=0:store-at-once=0.3:long-store-at-once=0.1"};

const BuiltinAllocator GRAPH_COLOURING = {"graph-colouring",
                                          "iterated register coalescing on the interference graph",
                                          run_recipe, RECIPE, "spill=none:assign=simplify-select"};

const BuiltinAllocator SSA = {
    "ssa", "spills to the pressure limit, then colours in dominance order by preferences",
    run_recipe, RECIPE, "spill=min-cut:assign=dominance-order"};
