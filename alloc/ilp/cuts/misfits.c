/* Some tuples cannot be filled by running instructions, in any order and however often:
 *
 *   %a:%b = remat LOAD_PAIR
 *   %c:%d = remat LOAD_PAIR
 *   remat ADD_PAIR %a:%d           each load overwrites what the other has brought
 *   remat ADD_PAIR %b:%c           and %b is written only to odd lanes
 *
 * So a lane that misfits, or one of two, is moved or reloaded on each path to where the reader has
 * to have run:   sum of m(e) + l(e) along the path >= 1
 */
#include "alloc/ilp/cuts/lane_distance.h"
#include "alloc/ilp/cuts/separators.h"

enum {
    MOST_DUE = 4
};

/* Steps that cannot be erased, and need the result of this one. */
typedef struct {
    uint32_t count;
    uint32_t steps[MOST_DUE];
} DueSteps;

typedef struct {
    Model *model;
    const Network *network;
    const Liveness *liveness;
    const double *solution;
    DueSteps *due; /* by step */
    uint32_t count;
} Misfits;

/* The steps come from last to first, and the earliest are kept. */
static void add_due(DueSteps *due, uint32_t step)
{
    for (uint32_t n = 0; n < due->count && n < MOST_DUE; n++)
        if (due->steps[n] == step)
            return;
    due->steps[due->count++ % MOST_DUE] = step;
}

static void find_due_steps(Misfits *misfits)
{
    const Liveness *liveness = misfits->liveness;
    for (uint32_t r = liveness->flow.reachable_count; r-- > 0;) {
        uint32_t block = liveness->flow.order[r];
        for (uint32_t step = liveness->entry_step[block + 1];
             step-- > liveness->entry_step[block];) {
            DueSteps *own = &misfits->due[step];
            if (!step_is_erasable(liveness, step))
                *own = (DueSteps){1, {step}};
            own->count = own->count < MOST_DUE ? own->count : MOST_DUE;
            for_each_input (input, liveness, step)
                for (uint32_t n = 0; n < own->count; n++)
                    add_due(&misfits->due[liveness->values[input.value].step], own->steps[n]);
        }
    }
}

/* The definition of what a lane reads, or NULL if its moves are not all counted. */
static const Operand *definition_read(const Misfits *misfits, StepInput input)
{
    const Value *value = &misfits->liveness->values[input.value];
    const WebPlan *web = model_web(misfits->model, input.value);
    bool is_counted = web->conflicted && !web->never_moved && !web->never_reloaded &&
                      !web->in_memory && value->lane_count == 1;
    return is_counted && value->operand != NONE
               ? &misfits->liveness->function->operands.items[value->operand]
               : NULL;
}

static bool misfits_alone(const Misfits *misfits, StepInput input)
{
    const Function *function = misfits->liveness->function;
    LaneSet written = {{0}};
    LaneSet read = {{0}};
    candidate_lanes(function, definition_read(misfits, input),
                    misfits->liveness->values[input.value].operand_lane, &written);
    candidate_lanes(function, &function->operands.items[input.operand], input.lane, &read);
    return !lane_set_and_at(&written, &read, 0);
}

/* Whether writing one where it is read overwrites the other. */
static bool overwrites(const Misfits *misfits, StepInput one, StepInput other)
{
    const Function *function = misfits->liveness->function;
    const Value *value = &misfits->liveness->values[one.value];
    const Operand *def = definition_read(misfits, one);
    int32_t wanted;
    int32_t distance;
    if (!operand_lane_distance(function->target, &function->operands.items[one.operand], one.lane,
                               other.lane, &wanted))
        return false;
    for (uint32_t k = 0; k < def->lane_count; k++)
        if (operand_lane_distance(function->target, def, value->operand_lane, k, &distance) &&
            distance == wanted)
            return operand_values(misfits->liveness, value->operand)[k] != other.value;
    return false;
}

static uint32_t block_before(const Misfits *misfits, uint32_t arc)
{
    const Network *network = misfits->network;
    if (network->nodes.items[arc_tail(network, arc)].flags & NODE_FANS_OUT)
        arc = only_arc(network->arcs_in, arc_tail(network, arc));
    const NetArc *last = &network->arcs.items[arc];
    Point edge = network->spans.items[last->first_span + last->span_count - 1].from;
    return misfits->liveness->function->edges.items[edge - edge_point(misfits->liveness, 0)].from;
}

/* At a join every value goes back to the same block: the hottest that is no latch. */
static uint32_t arc_back(const Misfits *misfits, uint32_t node)
{
    const Network *network = misfits->network;
    const Liveness *liveness = misfits->liveness;
    if (only_arc(network->arcs_in, node) != NONE)
        return only_arc(network->arcs_in, node);
    uint32_t own = block_of_point(liveness, network->nodes.items[node].from);
    uint32_t best = NONE;
    double hottest = -1;
    for_each_in (arc, network->arcs_in, node) {
        uint32_t block = block_before(misfits, *arc);
        double frequency = liveness->function->blocks.items[block].frequency;
        if (liveness->flow.rank[block] < liveness->flow.rank[own] && frequency > hottest) {
            best = *arc;
            hottest = frequency;
        }
    }
    return best;
}

/* False if the model does not follow the value all the way. */
static bool add_moves(const Misfits *misfits, ValueId value, uint32_t due)
{
    const Network *network = misfits->network;
    Model *model = misfits->model;
    for (uint32_t arc = network_arc_at(network, value, read_point(due)); arc != NONE;
         arc = arc_back(misfits, arc_tail(network, arc))) {
        row_add(&model->program, -1, model->arcs[arc].moves);
        row_add(&model->program, -1, model->arcs[arc].reload);
        if (network->nodes.items[arc_tail(network, arc)].flags & NODE_DEFINED)
            return true;
    }
    return false;
}

/* `other` may be NONE. */
static void cut_paths(Misfits *misfits, uint32_t step, ValueId value, ValueId other)
{
    LinearProgram *program = &misfits->model->program;
    const DueSteps *due = &misfits->due[step];
    for (uint32_t n = 0; n < due->count; n++) {
        if (add_moves(misfits, value, due->steps[n]) &&
            (other == NONE || add_moves(misfits, other, due->steps[n])))
            misfits->count +=
                row_if_broken(program, program_name(program, "misfit"), -1, misfits->solution);
        else
            row_drop(program, misfits->solution);
    }
}

static void cut_lane(Misfits *misfits, uint32_t step, StepInput input)
{
    if (misfits_alone(misfits, input)) {
        cut_paths(misfits, step, input.value, NONE);
        return;
    }
    if (definition_read(misfits, input)->lane_count == 1)
        return;
    for_each_input (other, misfits->liveness, step)
        if (other.operand == input.operand && other.lane > input.lane &&
            definition_read(misfits, other) && overwrites(misfits, input, other) &&
            overwrites(misfits, other, input))
            cut_paths(misfits, step, input.value, other.value == input.value ? NONE : other.value);
}

uint32_t cut_misfits(Model *model, const double *solution, Arena *scratch)
{
    const Liveness *liveness = model->instance->liveness;
    if (!model->instance->reaches_inputs || !scope_spans_function(model->scope) ||
        model->scope->least_frequency > 0)
        return 0;
    Misfits misfits = {model,
                       model->network,
                       liveness,
                       solution,
                       arena_zeros(scratch, DueSteps, liveness->step_count),
                       0};
    find_due_steps(&misfits);
    for (uint32_t step = 0; step < liveness->step_count; step++)
        for_each_input (input, liveness, step)
            if (scope_runs_step(model->scope, step) && definition_read(&misfits, input))
                cut_lane(&misfits, step, input);
    return misfits.count;
}
