#include "alloc/ilp/cuts/cliques.h"

#include "alloc/ilp/cuts/conflict_search.h"

enum {
    FEWEST_USES = 3,
    MOST_USES = 96,  /* of one value, that are tried */
    MOST_CLIQUES = 3 /* likewise */
};

static const double MOST_NEW_EVENTS = 0.9; /* that a use may bring with it */

/* The pairs of members whose conflict an event would end. */
typedef struct {
    ConflictEvent event;
    uint32_t partners[MOST_TUPLE_COPIES]; /* by member: a bit for each */
} EventPairs;

typedef struct {
    ConflictSearch search;
    Cliques found;
    uint32_t *pairs_of; /* by event, or NONE */
    uint32_t *reached;  /* by arc: the number of the last clique that has it */
    uint32_t serial;

    /* Of the clique in hand */
    OperandLane members[MOST_TUPLE_COPIES];
    uint32_t size;
    VEC(EventPairs) pairs;
} CliqueFinder;

static uint32_t vertex_of(const CliqueFinder *finder, OperandLane at)
{
    return operand_vertex(&finder->search, at.operand, at.lane, at.in_first_run);
}

static ConflictEvent absence_of(const CliqueFinder *finder, OperandLane at)
{
    return at.in_first_run ? NONE : conflict_release(&finder->search, at.step, at.operand);
}

static void add_pair(CliqueFinder *finder, ConflictEvent event, uint32_t a, uint32_t b)
{
    if (event == NONE)
        return;
    if (finder->pairs_of[event] == NONE) {
        finder->pairs_of[event] = finder->pairs.count;
        vec_push(finder->search.arena, &finder->pairs, {.event = event});
    }
    EventPairs *pairs = &finder->pairs.items[finder->pairs_of[event]];
    pairs->partners[a] |= 1U << b;
    pairs->partners[b] |= 1U << a;
}

static double amount_of_new(const CliqueFinder *finder, Conflict conflict)
{
    double amount = 0;
    for (uint32_t e = 0; e < conflict.event_count; e++)
        if (finder->pairs_of[conflict.events[e]] == NONE)
            amount += conflict_amount(&finder->search, conflict.events[e]);
    return amount;
}

static bool join(CliqueFinder *finder, OperandLane use)
{
    Conflict conflicts[MOST_TUPLE_COPIES];
    double absent = conflict_amount(&finder->search, absence_of(finder, use));
    for (uint32_t m = finder->size; m-- > 0;)
        if (!conflict_between(&finder->search, vertex_of(finder, finder->members[m]),
                              vertex_of(finder, use), &conflicts[m]) ||
            absent + amount_of_new(finder, conflicts[m]) > MOST_NEW_EVENTS)
            return false;
    for (uint32_t m = 0; m < finder->size; m++) {
        for (uint32_t e = 0; e < conflicts[m].event_count; e++)
            add_pair(finder, conflicts[m].events[e], m, finder->size);
        add_pair(finder, absence_of(finder, use), m, finder->size);
        add_pair(finder, absence_of(finder, finder->members[m]), m, finder->size);
    }
    finder->members[finder->size++] = use;
    return true;
}

/* The size of some vertex cover: without those members, the others still conflict. */
static uint32_t count_freed(const EventPairs *pairs, uint32_t size)
{
    uint32_t freed = 0;
    for (;;) {
        uint32_t best = 0;
        uint32_t most = 0;
        for (uint32_t m = 0; m < size; m++) {
            uint32_t count = freed >> m & 1 ? 0 : bits_count(pairs->partners[m] & ~freed);
            best = count > most ? m : best;
            most = count > most ? count : most;
        }
        if (!most)
            return bits_count(freed);
        freed |= 1U << best;
    }
}

/* Each node has one way back, so the ways of all uses form a tree. False if it has no root. */
static bool reach_back(CliqueFinder *finder, uint32_t node, Clique *clique)
{
    const Network *network = finder->search.network;
    while (!(network->nodes.items[node].flags & NODE_DEFINED)) {
        if (network->arcs_in.first[node] == network->arcs_in.first[node + 1])
            return false;
        uint32_t arc = network->arcs_in.items[network->arcs_in.first[node]];
        if (finder->reached[arc] == finder->serial)
            return clique->definition != NONE;
        finder->reached[arc] = finder->serial;
        vec_push(finder->search.arena, &clique->arcs, arc);
        node = arc_tail(network, arc);
        if (network->scope->instance->values[network->nodes.items[node].value].ignored)
            return false;
    }
    bool is_only = clique->definition == NONE || clique->definition == node;
    clique->definition = node;
    return is_only;
}

static void report(CliqueFinder *finder)
{
    Clique clique = {finder->size, NONE, {0}, {0}};
    bool has_root = finder->size >= FEWEST_USES;
    finder->serial++;
    for (uint32_t m = 0; m < finder->size && has_root; m++)
        has_root =
            reach_back(finder, first_run_last_node(&finder->search, finder->members[m]), &clique);
    for (uint32_t p = 0; p < finder->pairs.count; p++) {
        const EventPairs *pairs = &finder->pairs.items[p];
        finder->pairs_of[pairs->event] = NONE;
        if (has_root)
            vec_push(finder->search.arena, &clique.events,
                     {pairs->event, count_freed(pairs, finder->size)});
    }
    if (has_root)
        vec_push(finder->search.arena, &finder->found, clique);
    finder->size = finder->pairs.count = 0;
}

/* `lanes` are the value's uses. Each clique starts from those that the earlier ones have left. */
static void gather(CliqueFinder *finder, const uint32_t *lanes, uint32_t count)
{
    bool is_taken[MOST_USES] = {0};
    for (uint32_t round = 0, left = count; round < MOST_CLIQUES && left >= FEWEST_USES; round++) {
        for (uint32_t n = 0; n < count && finder->size < MOST_TUPLE_COPIES; n++) {
            OperandLane use = finder->search.operand_lanes[lanes[n]];
            use.in_first_run = first_run_is_followed(&finder->search, use.step, use.operand);
            if (is_taken[n] ||
                conflict_amount(&finder->search, absence_of(finder, use)) > MOST_NEW_EVENTS)
                continue;
            is_taken[n] = join(finder, use);
            left -= is_taken[n];
        }
        report(finder);
    }
}

/* By value. */
static Lists list_tuple_uses(const ConflictSearch *search)
{
    const Network *network = search->network;
    const Instance *instance = network->scope->instance;
    IndexVec values = {0};
    IndexVec lanes = {0};
    for (uint32_t n = 0; n < instance->operand_lane_count; n++) {
        if (network->lane_nodes[n] == NONE)
            continue;
        const NetNode *node = &network->nodes.items[network->lane_nodes[n]];
        if (!(node->flags & NODE_READ) || node->lane || instance->values[node->value].ignored ||
            !network->conflicted[instance->values[node->value].family] ||
            search->function->operands.items[search->operand_lanes[n].operand].lane_count == 1)
            continue;
        vec_push(search->arena, &values, node->value);
        vec_push(search->arena, &lanes, n);
    }
    return lists_build(search->arena, instance->liveness->value_count, values, lanes.items);
}

Cliques cliques_find(const Network *network, const double *amounts, Arena *arena)
{
    CliqueFinder finder = {.search = conflict_search_start(network, amounts, arena),
                           .pairs_of = arena_nones(arena, uint32_t, event_count(network)),
                           .reached = arena_zeros(arena, uint32_t, network->arcs.count)};
    Lists uses = list_tuple_uses(&finder.search);
    for (ValueId value = 0; value < finder.search.liveness->value_count; value++) {
        uint32_t count = uses.first[value + 1] - uses.first[value];
        finder.search.family = network->scope->instance->values[value].family;
        finder.search.left_out = value;
        gather(&finder, uses.items + uses.first[value], count < MOST_USES ? count : MOST_USES);
    }
    return finder.found;
}
