/* In the relaxation, a fraction of an input can yield one fraction of a result after another, until
 * the result is whole. In truth, a value is in a register somewhere on a set S of its arcs only if
 *
 *   U(S) = y at the starts of S  +  (z there, or the reloads on S)  +  (the repeats on S, or U(S'))
 *
 * is at least 1, where S' has the arcs of any one input that pass the gaps of those repeats. The
 * cut is y(t) <= U(S) for a path S to t, with whichever choices make it least.
 */
#include "alloc/ilp/cuts/separators.h"

enum {
    LONGEST_PATH = 400,
    MOST_SETS = 24, /* that are weighed for one path */
    MOST_DEEP_SETS = 120
};

static const double BROKEN_BY = 0.03, NEARLY_PRESENT = 0.9;

typedef struct {
    Model *model;
    const Network *network;
    const double *solution;
    Arena *arena;
    uint32_t sets_left;
    bool goes_deep; /* the sets of inputs reach further back than they must */
} InputSearch;

typedef struct {
    IndexVec columns;
    double value;
} Sum;

static void add(const InputSearch *search, Sum *sum, ColumnId column)
{
    if (column == ALWAYS_0)
        return;
    vec_push(search->arena, &sum->columns, column);
    sum->value += column_value(search->solution, column);
}

static void add_sum(const InputSearch *search, Sum *sum, Sum other)
{
    for (uint32_t c = 0; c < other.columns.count; c++)
        add(search, sum, other.columns.items[c]);
}

/* The arc before this one, if that is the only way and carries the same value; or NONE. */
static uint32_t arc_before(const Network *network, uint32_t arc)
{
    uint32_t before = only_arc(network->arcs_in, arc_tail(network, arc));
    return before < arc && arc_value(network, before) == arc_value(network, arc) ? before : NONE;
}

/* Sets run backward. This appends an arc, after those that lead from it to the last, if any do. */
static void extend(const InputSearch *search, IndexVec *arcs, uint32_t arc)
{
    uint32_t count = arcs->count;
    uint32_t back = count ? arcs->items[count - 1] : NONE;
    if (back == arc)
        return;
    while (back != NONE && (back = arc_before(search->network, back)) != NONE && back > arc)
        vec_push(search->arena, arcs, back);
    arcs->count = back == arc ? arcs->count : count;
    vec_push(search->arena, arcs, arc);
}

/* The arcs on which the input must be, for any execution on `arcs`. False if the model does not
 * ask for it there. `*originals` gains the executions that are not covered. */
static bool follow_input(const InputSearch *search, IndexVec arcs, StepInput input,
                         IndexVec *around, Sum *originals)
{
    const Model *model = search->model;
    const Network *network = search->network;
    for (const uint32_t *index = arcs.items; index != arcs.items + arcs.count; index++) {
        const NetArc *arc = &network->arcs.items[*index];
        if (model->arcs[*index].repeated != ALWAYS_0) {
            uint32_t passing = network_arc_at(network, input.value, arc->gap);
            if (passing == NONE || !node_is_modelled(model, arc_tail(network, passing)) ||
                !node_is_modelled(model, arc_head(network, passing)))
                return false;
            extend(search, around, passing);
        }
        if (!(network->nodes.items[arc->from].flags & NODE_DEFINED))
            continue;
        uint32_t read = operand_node(network, input.operand, input.lane);
        uint32_t onward = only_arc(network->arcs_out, read);
        if (onward != NONE && model->nodes[read].copies &&
            !(network->nodes.items[read].flags & NODE_IN_MEMORY))
            extend(search, around, onward);
        else
            add(search, originals, model_kept(model, network->nodes.items[arc->from].from / 2));
    }
    return true;
}

/* Back to the definition if that has inputs; else to where the least of the value is at hand. */
static void reach_back(const InputSearch *search, IndexVec *arcs)
{
    const Model *model = search->model;
    const Network *network = search->network;
    uint32_t arc = arcs->items[arcs->count - 1];
    bool has_inputs = model->instance->values[arc_value(network, arc)].has_inputs;
    double least = column_value(search->solution, model->nodes[arc_tail(network, arc)].present);
    double gained = 0;
    uint32_t best = arcs->count;
    while ((arc = arc_before(network, arc)) != NONE && (has_inputs || gained < least)) {
        vec_push(search->arena, arcs, arc);
        gained += column_value(search->solution, model->arcs[arc].reload) +
                  column_value(search->solution, model->arcs[arc].repeated);
        double total =
            gained + column_value(search->solution, model->nodes[arc_tail(network, arc)].present);
        if (total < least ||
            (has_inputs && network->nodes.items[arc_tail(network, arc)].flags & NODE_DEFINED))
            best = arcs->count;
        least = total < least ? total : least;
    }
    arcs->count = best;
}

/* U(S), or some sum that is at least `enough`. */
static Sum least_supply(InputSearch *search, IndexVec arcs, double enough)
{
    const Model *model = search->model;
    const Network *network = search->network;
    Sum sum = {0};
    Sum slots = {0};
    Sum reloads = {0};
    Sum executions = {0};
    for (uint32_t n = 0; n < arcs.count; n++) {
        uint32_t tail = arc_tail(network, arcs.items[n]);
        add(search, &reloads, model->arcs[arcs.items[n]].reload);
        add(search, &executions, model->arcs[arcs.items[n]].repeated);
        if (n + 1 < arcs.count && arcs.items[n + 1] < arcs.items[n] &&
            arc_head(network, arcs.items[n + 1]) == tail)
            continue;
        add(search, network->nodes.items[tail].flags & NODE_DEFINED ? &executions : &sum,
            model->nodes[tail].present);
        add(search, &slots, model->nodes[tail].stored);
    }
    add_sum(search, &sum, slots.value < reloads.value ? slots : reloads);
    ValueId value = arc_value(network, arcs.items[0]);
    const Liveness *liveness = model->instance->liveness;
    if (model->instance->values[value].has_inputs)
        for_each_input (input, liveness, liveness->values[value].step) {
            IndexVec around = {0};
            Sum supply = {0};
            if (sum.value >= enough || executions.value < BROKEN_BY || !search->sets_left ||
                value_lanes(liveness, input.value) > 1 ||
                !follow_input(search, arcs, input, &around, &supply) || !around.count)
                continue;
            search->sets_left--;
            if (search->goes_deep)
                reach_back(search, &around);
            double left = enough - sum.value;
            add_sum(
                search, &supply,
                least_supply(search, around, left < executions.value ? left : executions.value));
            executions = supply.value < executions.value ? supply : executions;
        }
    add_sum(search, &sum, executions);
    return sum;
}

/* The arc in that has the least of the value, and does not come round a loop; or NONE. */
static uint32_t way_back(const InputSearch *search, uint32_t node)
{
    const Network *network = search->network;
    uint32_t best = NONE;
    double least = 2;
    for_each_in (arc, network->arcs_in, node) {
        uint32_t from = arc_tail(network, *arc);
        double present = column_value(search->solution, search->model->nodes[from].present);
        if (from < node && present < least) {
            best = *arc;
            least = present;
        }
    }
    return best;
}

/* True if it becomes the best. */
static bool weigh_path(InputSearch *search, IndexVec path, bool goes_deep, Sum *best)
{
    search->goes_deep = goes_deep;
    search->sets_left = goes_deep ? MOST_DEEP_SETS : MOST_SETS;
    Sum supply = least_supply(search, path, best->value);
    if (supply.value >= best->value)
        return false;
    *best = supply;
    return true;
}

/* Only a path that starts with an execution can be the best. */
static bool cut_paths_to(InputSearch *search, uint32_t last)
{
    Model *model = search->model;
    const Network *network = search->network;
    ColumnId present = model->nodes[arc_head(network, last)].present;
    Sum best = {.value = column_value(search->solution, present) - BROKEN_BY};
    bool found = false;
    IndexVec path = {0};
    for (uint32_t arc = last, next_tried = 0; arc != NONE && path.count < LONGEST_PATH;
         arc = way_back(search, arc_tail(network, arc))) {
        vec_push(search->arena, &path, arc);
        if (!(network->nodes.items[arc_tail(network, arc)].flags & NODE_DEFINED) &&
            (path.count < next_tried ||
             column_value(search->solution, model->arcs[arc].repeated) < BROKEN_BY / 10))
            continue;
        next_tried = path.count + path.count / 4;
        found |= weigh_path(search, path, false, &best);
    }
    if (column_value(search->solution, present) > NEARLY_PRESENT)
        found |= weigh_path(search, path, true, &best);
    if (!found)
        return false;
    row_add(&model->program, 1, present);
    for (uint32_t c = 0; c < best.columns.count; c++)
        row_add(&model->program, -1, best.columns.items[c]);
    return row_if_broken(&model->program, program_name(&model->program, "made_from_input"), 0,
                         search->solution);
}

/* A cut that ends where the value is made would only send that to the next gap. So it ends at the
 * last node that has as much of it, up to a use. */
static uint32_t last_to_hold(const InputSearch *search, uint32_t arc)
{
    const Model *model = search->model;
    const Network *network = search->network;
    for (;;) {
        uint32_t node = arc_head(network, arc);
        double least = column_value(search->solution, model->nodes[node].present) - BROKEN_BY / 3;
        uint32_t onward = NONE;
        for_each_in (next, network->arcs_out, node) {
            uint32_t head = arc_head(network, *next);
            double present = column_value(search->solution, model->nodes[head].present);
            if (head > node && arc_before(network, *next) == arc && node_is_modelled(model, head) &&
                present > least) {
                onward = *next;
                least = present;
            }
        }
        if (onward == NONE || network->nodes.items[node].flags & NODE_READ)
            return arc;
        arc = onward;
    }
}

uint32_t cut_remat_inputs(Model *model, const double *solution, Arena *scratch)
{
    const Network *network = model->network;
    InputSearch search = {model, network, solution, scratch, 0, false};
    bool *is_tried = arena_zeros(scratch, bool, network->arcs.count);
    uint32_t count = 0;
    for (uint32_t l = 0; l < network->arcs.count && model->instance->reaches_inputs; l++) {
        ValueId value = arc_value(network, l);
        double repeated = column_value(solution, model->arcs[l].repeated);
        if (repeated < BROKEN_BY / 10 || !model->instance->values[value].has_inputs ||
            !node_is_modelled(model, arc_head(network, l)))
            continue;
        ArenaMark mark = arena_mark(scratch);
        uint32_t last = last_to_hold(&search, l);
        count += !is_tried[last] && cut_paths_to(&search, last);
        is_tried[last] = true;
        arena_rewind(scratch, mark);
    }
    return count;
}
