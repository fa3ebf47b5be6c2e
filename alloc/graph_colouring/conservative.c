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

#include "alloc/graph_colouring/merging.h"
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
    /* Changes near it since they were last woken, and how many it takes to wake them. */
    uint32_t changes, patience;
} NodeMoves;

typedef enum {
    MOVE_READY,
    MOVE_WAITING,
    MOVE_SETTLED, /* met, impossible or frozen */
} MoveState;

typedef struct {
    Graph graph;
    Merger merger;
    Groups *groups;
    const Webs *webs;
    NodeMoves *moves_of; /* by leader */
    uint8_t *state;      /* by affinity */
    uint32_t unsettled, waiting;
    Heap ready, freezable;
    IndexVec simplifiable; /* like `freezable`, it may list nodes that no longer are */
} Coalescer;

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
    coalescer->moves_of[node].changes = 0;
    while (waiting->count) {
        uint32_t move = waiting->items[--waiting->count];
        if (coalescer->state[move] != MOVE_WAITING)
            continue;
        coalescer->waiting--;
        make_ready(coalescer, move);
    }
}

/* A test that has failed mostly fails again, so the node waits twice as long each time. */
static void note_change(Coalescer *coalescer, uint32_t node)
{
    NodeMoves *moves = &coalescer->moves_of[node];
    if (!moves->waiting.count || moves->changes++ < moves->patience)
        return;
    moves->patience = 2 * moves->patience + 1;
    wake_moves(coalescer, node);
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
    note_change(coalescer, node);
    const IndexVec *neighbours = graph_neighbours(&coalescer->graph, node);
    for (uint32_t n = 0; n < neighbours->count; n++)
        note_change(coalescer, neighbours->items[n]);
}

static void try_move(Coalescer *coalescer, uint32_t move)
{
    GroupUnion proposal;
    if (!groups_propose(coalescer->groups, &coalescer->webs->affinities.items[move], &proposal)) {
        settle(coalescer, move);
        return;
    }
    NodeMoves *large = &coalescer->moves_of[proposal.large];
    NodeMoves *small = &coalescer->moves_of[proposal.small];
    MergeResult result = merger_try(&coalescer->merger, &proposal);
    if (result == MERGE_UNSAFE) {
        coalescer->state[move] = MOVE_WAITING;
        coalescer->waiting++;
        vec_push(coalescer->graph.arena, &large->waiting, move);
        vec_push(coalescer->graph.arena, &small->waiting, move);
        return;
    }
    if (result == MERGE_DONE) {
        large->count += small->count;
        large->price += small->price;
        wake_moves(coalescer, proposal.small);
        note_change(coalescer, proposal.large);
        classify(coalescer, proposal.large);
    }
    settle(coalescer, move);
}

static void remove_if_insignificant(Coalescer *coalescer, uint32_t node)
{
    if (graph_has(&coalescer->graph, node) && !node_is_significant(&coalescer->graph.nodes[node]))
        remove_node(coalescer, node);
}

/* Its moves get a last try first, if anything has changed. */
static void freeze(Coalescer *coalescer, uint32_t node)
{
    if (!coalescer->moves_of[node].changes) {
        remove_if_insignificant(coalescer, node);
        return;
    }
    wake_moves(coalescer, node);
    classify(coalescer, node);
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
        freeze(coalescer, (uint32_t)heap_pop(&coalescer->freezable));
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
    };
    coalescer.merger = merger_start(&coalescer.graph, groups);
    uint64_t most_effort =
        LEAST_EFFORT + EFFORT_PER_EDGE * ((uint64_t)webs->edges.first_neighbour[count] + count);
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
    while (coalescer.unsettled && coalescer.merger.effort < most_effort)
        take_a_turn(&coalescer);
    return true;
}

const CoalesceStage CONSERVATIVE_COALESCER = {
    {.name = "conservative",
     .summary = "join only what keeps the interference graph colourable, between simplifications"},
    coalesce};
