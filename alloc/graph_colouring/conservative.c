/* Each turn does the first of these that it can:
 *
 *   simplify  remove an insignificant node that has no moves; its neighbours' degrees fall
 *   coalesce  take the dearest move, and join its nodes if Briggs's test or George's allows it;
 *             if not, the move waits until a degree near it falls
 *   freeze    give up the moves of the insignificant node that has the least to gain
 *   spill     remove the cheapest node for its degree, and give up its moves
 *
 * A move is an affinity, and may ask for an offset. Only the groups are kept: the assigner finds
 * its own order.
 */
#include "alloc/graph_colouring/conservative.h"

#include "alloc/graph_colouring/graph.h"
#include "support/sort.h"

enum {
    /* Neighbours that the tests may visit, for each edge and node and in any case. A node with many
     * moves and many neighbours could otherwise take their product. */
    EFFORT_PER_EDGE = 16,
    LEAST_EFFORT = 10000000
};

typedef struct {
    uint32_t count; /* of its moves that are not settled */
    float price;    /* of those */
    IndexVec waiting;
} NodeMoves;

typedef enum {
    MOVE_READY,
    MOVE_WAITING,
    MOVE_SETTLED, /* met, impossible or frozen */
} MoveState;

typedef struct {
    Graph graph;
    Groups *groups;
    const Webs *webs;
    NodeMoves *moves_of; /* by leader */
    uint8_t *state;      /* by affinity */
    uint32_t unsettled, waiting;
    Heap ready, freezable;
    IndexVec simplifiable; /* like `freezable`, it may list nodes that no longer are */
    uint8_t *sides;        /* by leader, during a test: whose neighbour it is */
    IndexVec around;       /* those with a side */
    int64_t effort_left;
} Coalescer;

enum {
    BESIDE_LARGE = 1,
    BESIDE_SMALL = 2
};

static void classify(Coalescer *coalescer, uint32_t node)
{
    const NodeMoves *moves = &coalescer->moves_of[node];
    if (node_is_significant(&coalescer->graph.nodes[node]))
        return;
    if (moves->count)
        heap_push(&coalescer->freezable, sort_entry(key_ascending(greater(moves->price, 0)), node),
                  coalescer->graph.arena);
    else
        vec_push(coalescer->graph.arena, &coalescer->simplifiable, node);
}

static void make_ready(Coalescer *coalescer, uint32_t move)
{
    coalescer->state[move] = MOVE_READY;
    heap_push(&coalescer->ready,
              sort_entry(key_descending(coalescer->webs->affinities.items[move].price), move),
              coalescer->graph.arena);
}

static void wake_moves(Coalescer *coalescer, uint32_t node)
{
    IndexVec *waiting = &coalescer->moves_of[node].waiting;
    while (waiting->count) {
        uint32_t move = waiting->items[--waiting->count];
        if (coalescer->state[move] != MOVE_WAITING)
            continue;
        coalescer->waiting--;
        make_ready(coalescer, move);
    }
}

static void settle(Coalescer *coalescer, uint32_t move)
{
    const WebAffinity *affinity = &coalescer->webs->affinities.items[move];
    coalescer->waiting -= coalescer->state[move] == MOVE_WAITING;
    coalescer->state[move] = MOVE_SETTLED;
    coalescer->unsettled--;
    for (int end = 0; end < 2; end++) {
        uint32_t node = coalescer->groups->leader[end ? affinity->b : affinity->a];
        coalescer->moves_of[node].price -= affinity->price;
        if (!--coalescer->moves_of[node].count)
            classify(coalescer, node);
    }
}

static void remove_node(Coalescer *coalescer, uint32_t node)
{
    Graph *graph = &coalescer->graph;
    FOR_EACH_MEMBER (web, coalescer->groups, node)
        FOR_EACH_AFFINITY (n, coalescer->webs, web)
            if (coalescer->state[coalescer->webs->affinities_of[n]] != MOVE_SETTLED)
                settle(coalescer, coalescer->webs->affinities_of[n]);
    graph_remove(graph, node);
}

static void note_relief(Coalescer *coalescer, uint32_t node)
{
    classify(coalescer, node);
    if (!coalescer->waiting)
        return;
    wake_moves(coalescer, node);
    const IndexVec *neighbours = graph_neighbours(&coalescer->graph, node);
    for (uint32_t n = 0; n < neighbours->count; n++)
        wake_moves(coalescer, neighbours->items[n]);
}

/* Whether two webs that interfere would share a lane. */
static bool would_clash(Coalescer *coalescer, const GroupUnion *proposal)
{
    const Groups *groups = coalescer->groups;
    const Interference *edges = coalescer->graph.edges;
    const Web *webs = coalescer->webs->all.items;
    FOR_EACH_MEMBER (web, groups, proposal->small) {
        int32_t own = groups->offset[web] + proposal->shift;
        coalescer->effort_left -= edges->first_neighbour[web + 1] - edges->first_neighbour[web];
        for (uint32_t n = edges->first_neighbour[web]; n < edges->first_neighbour[web + 1]; n++) {
            uint32_t other = edges->neighbours[n];
            if (groups->leader[other] == proposal->large &&
                own < groups->offset[other] + webs[other].lanes &&
                groups->offset[other] < own + webs[web].lanes)
                return true;
        }
    }
    return false;
}

static void look_around(Coalescer *coalescer, const GroupUnion *proposal)
{
    while (coalescer->around.count)
        coalescer->sides[coalescer->around.items[--coalescer->around.count]] = 0;
    for (int side = BESIDE_LARGE; side <= BESIDE_SMALL; side++) {
        const IndexVec *neighbours = graph_keep_neighbours(
            &coalescer->graph, side == BESIDE_LARGE ? proposal->large : proposal->small);
        coalescer->effort_left -= neighbours->count;
        for (uint32_t n = 0; n < neighbours->count; n++) {
            uint32_t other = neighbours->items[n];
            if (other == proposal->large || other == proposal->small)
                continue;
            if (!coalescer->sides[other])
                vec_push(coalescer->graph.arena, &coalescer->around, other);
            coalescer->sides[other] |= (uint8_t)side;
        }
    }
}

static uint32_t degree_after(const Coalescer *coalescer, const GroupUnion *proposal,
                             const Silhouette *joint, uint32_t neighbour)
{
    const Node *nodes = coalescer->graph.nodes;
    const Silhouette *own = &nodes[neighbour].silhouette;
    uint8_t sides = coalescer->sides[neighbour];
    return nodes[neighbour].degree + colours_blocked(own, joint) -
           (sides & BESIDE_LARGE ? colours_blocked(own, &nodes[proposal->large].silhouette) : 0) -
           (sides & BESIDE_SMALL ? colours_blocked(own, &nodes[proposal->small].silhouette) : 0);
}

static bool is_no_harder(const Silhouette *joint, const Silhouette *before)
{
    return joint->colours >= before->colours && joint->width <= before->width;
}

/* Briggs: the significant neighbours cannot block all colours of the union. George: the union is
 * no harder to place than one of the two, which has all the significant neighbours already. */
static bool is_safe(const Coalescer *coalescer, const GroupUnion *proposal, const Silhouette *joint)
{
    const Node *nodes = coalescer->graph.nodes;
    uint32_t blocked = 0;
    uint8_t beside_all = BESIDE_LARGE | BESIDE_SMALL;
    for (uint32_t n = 0; n < coalescer->around.count; n++) {
        uint32_t other = coalescer->around.items[n];
        if (degree_after(coalescer, proposal, joint, other) < nodes[other].silhouette.colours)
            continue;
        blocked += colours_blocked(joint, &nodes[other].silhouette);
        beside_all &= coalescer->sides[other];
    }
    return blocked < joint->colours ||
           (beside_all & BESIDE_LARGE && is_no_harder(joint, &nodes[proposal->large].silhouette)) ||
           (beside_all & BESIDE_SMALL && is_no_harder(joint, &nodes[proposal->small].silhouette));
}

static void combine(Coalescer *coalescer, const GroupUnion *proposal, const Silhouette *joint)
{
    Graph *graph = &coalescer->graph;
    Node *large = &graph->nodes[proposal->large];
    uint32_t degree = 0;
    for (uint32_t n = 0; n < coalescer->around.count; n++) {
        uint32_t index = coalescer->around.items[n];
        Node *other = &graph->nodes[index];
        bool was_significant = node_is_significant(other);
        other->degree = degree_after(coalescer, proposal, joint, index);
        degree += colours_blocked(joint, &other->silhouette);
        if (was_significant && !node_is_significant(other))
            vec_push(graph->arena, &graph->relieved, index);
        if (coalescer->sides[index] == BESIDE_SMALL)
            vec_push(graph->arena, &graph->lists[proposal->large], index);
    }
    large->silhouette = *joint;
    large->degree = degree;
    large->spill_price = bounded(large->spill_price + graph->nodes[proposal->small].spill_price);
    wake_moves(coalescer, proposal->large);
    wake_moves(coalescer, proposal->small);
    coalescer->moves_of[proposal->large].count += coalescer->moves_of[proposal->small].count;
    coalescer->moves_of[proposal->large].price += coalescer->moves_of[proposal->small].price;
    groups_unite(coalescer->groups, proposal);
    classify(coalescer, proposal->large);
}

static void try_move(Coalescer *coalescer, uint32_t move)
{
    GroupUnion proposal;
    if (groups_propose(coalescer->groups, &coalescer->webs->affinities.items[move], &proposal) &&
        !would_clash(coalescer, &proposal)) {
        Silhouette joint = graph_silhouette(&coalescer->graph, &proposal.joint, proposal.suitable);
        look_around(coalescer, &proposal);
        if (!is_safe(coalescer, &proposal, &joint)) {
            coalescer->state[move] = MOVE_WAITING;
            coalescer->waiting++;
            vec_push(coalescer->graph.arena, &coalescer->moves_of[proposal.large].waiting, move);
            vec_push(coalescer->graph.arena, &coalescer->moves_of[proposal.small].waiting, move);
            return;
        }
        combine(coalescer, &proposal, &joint);
    }
    settle(coalescer, move);
}

static void remove_if_insignificant(Coalescer *coalescer, uint32_t node)
{
    if (graph_has(&coalescer->graph, node) && !node_is_significant(&coalescer->graph.nodes[node]))
        remove_node(coalescer, node);
}

static void take_a_turn(Coalescer *coalescer)
{
    Graph *graph = &coalescer->graph;
    if (graph->relieved.count) {
        note_relief(coalescer, graph->relieved.items[--graph->relieved.count]);
    } else if (coalescer->simplifiable.count) {
        remove_if_insignificant(coalescer,
                                coalescer->simplifiable.items[--coalescer->simplifiable.count]);
    } else if (coalescer->ready.count) {
        uint32_t move = (uint32_t)heap_pop(&coalescer->ready);
        if (coalescer->state[move] == MOVE_READY)
            try_move(coalescer, move);
    } else if (coalescer->freezable.count) {
        remove_if_insignificant(coalescer, (uint32_t)heap_pop(&coalescer->freezable));
    } else {
        remove_node(coalescer, graph_spill_candidate(graph));
    }
}

static bool coalesce(Groups *groups, Outcome *outcome)
{
    Webs *webs = groups->webs;
    if (!webs->affinities.count)
        return true;
    if (!webs_find_interference(webs, outcome))
        return false;
    uint32_t count = webs->all.count;
    Coalescer coalescer = {
        .graph = graph_build(groups),
        .groups = groups,
        .webs = webs,
        .moves_of = arena_zeros(webs->arena, NodeMoves, count),
        .state = arena_array(webs->arena, uint8_t, webs->affinities.count),
        .unsettled = webs->affinities.count,
        .sides = arena_zeros(webs->arena, uint8_t, count),
        .effort_left =
            LEAST_EFFORT + EFFORT_PER_EDGE * ((int64_t)webs->edges.first_neighbour[count] + count),
    };
    for (uint32_t move = 0; move < webs->affinities.count; move++) {
        const WebAffinity *affinity = &webs->affinities.items[move];
        for (int end = 0; end < 2; end++) {
            NodeMoves *moves = &coalescer.moves_of[groups->leader[end ? affinity->b : affinity->a]];
            moves->count++;
            moves->price += affinity->price;
        }
        make_ready(&coalescer, move);
    }
    for (uint32_t web = 0; web < count; web++)
        if (groups->leader[web] == web)
            classify(&coalescer, web);
    while (coalescer.unsettled && coalescer.effort_left > 0)
        take_a_turn(&coalescer);
    return true;
}

const CoalesceStage CONSERVATIVE_COALESCER = {
    {.name = "conservative",
     .summary = "join only what keeps the interference graph colourable, between simplifications"},
    coalesce};
