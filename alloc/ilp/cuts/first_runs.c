/* Erasing an instruction and repeating it costs nothing, and would count as a copy that ends any
 * conflict. But the repeat has the same tuples as the original. So where an instruction has a
 * deadline, the search also follows its first run, without knowing when that is:
 *
 *   a copy of the result is where that run wrote it, unless it is moved or the block runs it again
 *   the run finds an input where the original would, unless that is copied before the deadline
 *   it cannot use a lane that another value holds from the original's place to the deadline,
 *   or to the first run of an instruction that needs its result
 */
#include "alloc/ilp/cuts/conflict_search.h"

enum {
    MOST_DEPTH = 4
};

static uint32_t deadline_of(const ConflictSearch *search, uint32_t step)
{
    const Scope *scope = search->network->scope;
    return scope_has_step(scope, step) ? search->deadlines[step - scope->first_step] : NONE;
}

bool first_run_is_followed(const ConflictSearch *search, uint32_t step, uint32_t operand)
{
    return search->amounts && deadline_of(search, step) != NONE &&
           conflict_amount(search, event_released(search->network, operand)) > 0.01;
}

/* The node's arc out, if that stays in its block and in the window; else NONE. */
static uint32_t arc_within_block(const ConflictSearch *search, uint32_t node)
{
    const Network *network = search->network;
    uint32_t arc = only_arc(network->arcs_out, node);
    return arc != NONE && arc_stays_in_block(network, arc) ? arc : NONE;
}

static ConflictEvent or_moved(ConflictSearch *search, ConflictEvent event, uint32_t arc)
{
    return copy_on(search, arc) == NONE
               ? event
               : conflict_either(search, event, event_moved(search->network, arc));
}

/* Walks from the node of a definition to `last`, or through its block. */
static void follow_result(ConflictSearch *search, uint32_t fact, uint32_t node)
{
    ConflictEvent event =
        event_run_again(search->network, search->network->nodes.items[node].from / 2);
    for (uint32_t arc; (arc = arc_within_block(search, node)) != NONE;) {
        event = or_moved(search, event, arc);
        node = arc_head(search->network, arc);
        conflict_infer(search, fact, every_copy(node), event, 0);
    }
}

/* What would part the copies at a node from the first run of its value's instruction. NONE if that
 * is not followed. */
static ConflictEvent way_from_run(ConflictSearch *search, uint32_t node, uint32_t *vertex)
{
    const Network *network = search->network;
    const NetNode *own = &network->nodes.items[node];
    const Value *value = &search->liveness->values[own->value];
    if (value->operand == NONE || !first_run_is_followed(search, value->step, value->operand))
        return NONE;
    ConflictEvent event = event_run_again(network, value->step);
    while (!(network->nodes.items[node].flags & NODE_DEFINED)) {
        uint32_t arc = only_arc(network->arcs_in, node);
        if (arc == NONE || !arc_stays_in_block(network, arc))
            return NONE;
        event = or_moved(search, event, arc);
        node = arc_tail(network, arc);
    }
    *vertex = operand_vertex(search, value->operand, value->operand_lane + own->lane, true);
    return event;
}

void first_run_from_some_copy(ConflictSearch *search, uint32_t fact, uint32_t node)
{
    uint32_t vertex;
    ConflictEvent event = way_from_run(search, node, &vertex);
    if (event != NONE)
        conflict_infer(search, fact, vertex, event, 0);
}

/* The copies, or only the moves and reloads, of what the lane of a use reads up to its deadline. */
static ConflictEvent changes_before_deadline(ConflictSearch *search, OperandLane at,
                                             bool only_moves)
{
    const Network *network = search->network;
    Point deadline = read_point(deadline_of(search, at.step));
    ConflictEvent event = NONE;
    for (uint32_t node = operand_node(network, at.operand, at.lane), arc;
         network->nodes.items[node].from < deadline &&
         (arc = only_arc(network->arcs_out, node)) != NONE;
         node = arc_head(network, arc))
        event = only_moves ? or_moved(search, event, arc)
                           : conflict_either(search, event, copy_on(search, arc));
    return event;
}

uint32_t first_run_last_node(const ConflictSearch *search, OperandLane at)
{
    const Network *network = search->network;
    uint32_t node = operand_node(network, at.operand, at.lane);
    for (uint32_t arc; at.in_first_run &&
                       network->nodes.items[node].from < read_point(deadline_of(search, at.step)) &&
                       (arc = only_arc(network->arcs_out, node)) != NONE;)
        node = arc_head(network, arc);
    return node;
}

void first_run_from_read(ConflictSearch *search, uint32_t fact, OperandLane at)
{
    if (first_run_is_followed(search, at.step, at.operand))
        conflict_infer(search, fact, operand_vertex(search, at.operand, at.lane, true),
                       changes_before_deadline(search, at, false), 0);
}

/* An input that is itself repeated need not be at any node before the run reads it. */
static void follow_to_readers(ConflictSearch *search, uint32_t fact, uint32_t node)
{
    const Network *network = search->network;
    for (uint32_t arc; (arc = arc_within_block(search, node)) != NONE;) {
        node = arc_head(network, arc);
        uint32_t step = network->nodes.items[node].from / 2;
        for_each_input (input, search->liveness, step) {
            uint32_t own;
            if (operand_node(network, input.operand, input.lane) != node ||
                !first_run_is_followed(search, step, input.operand))
                continue;
            OperandLane at = {input.operand, step, (uint8_t)input.lane, true};
            ConflictEvent way = way_from_run(search, node, &own);
            if (way != NONE)
                conflict_infer(
                    search, fact, operand_vertex(search, at.operand, at.lane, true),
                    conflict_either(search, way, changes_before_deadline(search, at, true)), 0);
        }
    }
}

void first_run_follow(ConflictSearch *search, uint32_t fact, OperandLane at)
{
    uint32_t node = operand_node(search->network, at.operand, at.lane);
    if (node == NONE)
        return;
    if (search->function->operands.items[at.operand].flags & OPERAND_DEF) {
        follow_result(search, fact, node);
        follow_to_readers(search, fact, node);
        return;
    }
    conflict_infer(search, fact, some_copy(node), changes_before_deadline(search, at, false), 0);
    uint32_t source;
    ConflictEvent way = way_from_run(search, node, &source);
    if (way != NONE)
        conflict_infer(search, fact, source,
                       conflict_either(search, way, changes_before_deadline(search, at, true)), 0);
}

/* False unless the node's value has been live since the place of the step, in its block. `*event`
 * then gains each copy of it in between. */
static bool is_live_since(ConflictSearch *search, uint32_t node, uint32_t step,
                          ConflictEvent *event)
{
    const Network *network = search->network;
    const NetNode *nodes = network->nodes.items;
    if (block_of_point(search->liveness, nodes[node].from) != search->liveness->steps[step].block)
        return false;
    while (nodes[node].from > read_point(step) || nodes[node].flags & NODE_TRANSPARENT) {
        uint32_t arc = only_arc(network->arcs_in, node);
        if (arc == NONE || arc_value(network, arc) != nodes[node].value)
            return false;
        *event = conflict_either(search, *event, copy_on(search, arc));
        if (!arc_stays_in_block(network, arc))
            break;
        node = arc_tail(network, arc);
    }
    return true;
}

/* Whether it is its value's first node at the step's deadline or later. */
static bool is_first_after_deadline(const ConflictSearch *search, uint32_t node, uint32_t step)
{
    const Network *network = search->network;
    const NetNode *own = &network->nodes.items[node];
    Point deadline = read_point(deadline_of(search, step));
    uint32_t arc = only_arc(network->arcs_in, node);
    return own->from >= deadline && own->from < own->to && !(own->flags & NODE_TRANSPARENT) &&
           arc != NONE &&
           (!arc_stays_in_block(network, arc) ||
            network->nodes.items[arc_tail(network, arc)].from < deadline);
}

/* Whether the instruction of `later` needs the result of `step`, within a few inputs. */
static bool depends_on(const ConflictSearch *search, uint32_t later, uint32_t step, uint32_t depth)
{
    for_each_input (input, search->liveness, later) {
        uint32_t source = search->liveness->values[input.value].step;
        if (source == step || (depth && source > step && source < later &&
                               depends_on(search, source, step, depth - 1)))
            return true;
    }
    return false;
}

static bool can_share_a_lane(const ConflictSearch *search, uint32_t a, uint32_t b)
{
    const NetNode *one = &search->network->nodes.items[a];
    const NetNode *other = &search->network->nodes.items[b];
    return one->value == other->value ||
           values_may_share(&search->network->scope->instance->sharing, one->value, other->value);
}

static void check_room(ConflictSearch *search, uint32_t fact)
{
    const LaneFact *facts = search->facts.items;
    OperandLane at = lane_of_vertex(search, facts[fact].vertex);
    uint32_t own = operand_node(search->network, at.operand, at.lane);
    bool reads = !(search->function->operands.items[at.operand].flags & OPERAND_DEF);
    for (uint32_t f = 0; f < search->facts.count && own != NONE; f++) {
        uint32_t vertex = facts[f].vertex;
        ConflictEvent event = NONE;
        if (facts[f].offset != facts[fact].offset)
            continue;
        if (vertex < search->first_operand && vertex == some_copy(vertex / 2) &&
            !can_share_a_lane(search, own, vertex / 2) &&
            is_first_after_deadline(search, vertex / 2, at.step) &&
            is_live_since(search, vertex / 2, at.step, &event))
            conflict_report_pair(search, f, fact, event);
        if (vertex < search->first_run || vertex == search->file_start)
            continue;
        OperandLane reader = lane_of_vertex(search, vertex);
        uint32_t other = operand_node(search->network, reader.operand, reader.lane);
        if (other == NONE || !(search->network->nodes.items[other].flags & NODE_READ) ||
            can_share_a_lane(search, own, other))
            continue;
        if (reads && reader.step == at.step)
            conflict_report_pair(search, f, fact, NONE);
        else if (reader.step > at.step && depends_on(search, reader.step, at.step, MOST_DEPTH) &&
                 is_live_since(search, other, at.step, &event))
            conflict_report_pair(
                search, f, fact,
                conflict_either(search, event, changes_before_deadline(search, reader, false)));
    }
}

void first_runs_check_room(ConflictSearch *search)
{
    for (uint32_t f = 0; f < search->facts.count && !search->finds; f++)
        if (search->facts.items[f].vertex >= search->first_run &&
            search->facts.items[f].vertex != search->file_start)
            check_room(search, f);
}
