/* A shortest-path search from each operand's lane. Its vertices are facts about some lane at a
 * known distance from that one: every copy at a node is there; some copy is; an operand is. */
#include "alloc/ilp/cuts/conflicts.h"

#include "alloc/ilp/model/network_build.h"
#include "support/heap.h"
#include "support/sort.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_FACTS = 4000, /* in one search */
    MOST_FINDS = 2
};

static const double VIOLATED_BELOW = 0.98;
static const double STEP_LENGTH = 1e-5; /* prefers short paths, which make strong cuts */

typedef struct {
    uint32_t vertex, parent; /* the parent is a fact, or NONE */
    ConflictEvent event;     /* that would break the inference, or NONE */
    uint32_t offset;         /* modulo the file's lanes */
    double distance;
} LaneFact;

/* A lane of an operand. */
typedef struct {
    uint32_t operand, step;
    uint8_t lane;
} OperandLane;

typedef struct {
    uint32_t fact, next;
    uint32_t *first; /* of its point */
} Occupant;

typedef struct {
    uint32_t fact;
    uint32_t cls_and_lane;
    LaneSet origins; /* the lanes of the search's origin, within the file, that suit it */
} OriginLimit;

typedef struct {
    const Network *network;
    const Liveness *liveness;
    const Function *function;
    const double *amounts;
    Arena *arena;
    Conflicts found;
    OperandLane *operand_lanes; /* parallel to `lane_values` */
    uint32_t *settled;          /* by vertex: its fact, or NONE */
    uint32_t *first_occupant;   /* by point of the window */
    uint32_t first_operand;     /* among the vertices, which start with two for each node */
    /* Of one search */
    const RegisterFile *file;
    ValueId family;
    uint32_t finds;
    VEC(LaneFact) facts, queued;
    Heap heap; /* of `queued` */
    VEC(Occupant) occupants;
    VEC(OriginLimit) limits;
    LaneSet origins;
    IndexVec events, ends;
} ConflictSearch;

static uint32_t every_copy(uint32_t node)
{
    return 2 * node;
}

static uint32_t some_copy(uint32_t node)
{
    return 2 * node + 1;
}

static uint32_t operand_vertex(const ConflictSearch *search, uint32_t operand, uint32_t lane)
{
    return search->first_operand + search->liveness->operand_lanes[operand] + lane;
}

static double amount_of(const ConflictSearch *search, ConflictEvent event)
{
    return event != NONE && search->amounts ? search->amounts[event] : 0;
}

static ConflictEvent release_of(const ConflictSearch *search, uint32_t step, uint32_t operand)
{
    return step_is_erasable(search->liveness, step) ||
                   search->network->scope->instance->choices.operands[operand].in_memory
               ? event_released(search->network, operand)
               : NONE;
}

static int compare_events(const void *a, const void *b)
{
    return (*(const ConflictEvent *)a > *(const ConflictEvent *)b) -
           (*(const ConflictEvent *)a < *(const ConflictEvent *)b);
}

static void add_event(ConflictSearch *search, ConflictEvent event)
{
    if (event != NONE)
        vec_push(search->arena, &search->events, event);
}

/* The last operand that the paths to two facts share. What lies before it is beside the point. */
static uint32_t common_operand(const ConflictSearch *search, uint32_t a, uint32_t b)
{
    const LaneFact *facts = search->facts.items;
    while (a != b || (a && facts[a].vertex < search->first_operand)) {
        if (a >= b)
            a = facts[a].parent;
        else
            b = facts[b].parent;
    }
    return a;
}

static bool is_known(const ConflictSearch *search, const IndexVec *events)
{
    for (uint32_t c = search->found.count; c-- > 0;) {
        const Conflict *conflict = &search->found.items[c];
        if (conflict->family != search->family)
            return false;
        if (conflict->event_count == events->count &&
            (!events->count ||
             !memcmp(conflict->events, events->items, events->count * sizeof(ConflictEvent))))
            return true;
    }
    return false;
}

/* The facts in `ends` contradict each other, unless `extra` happens. */
static void report_ends(ConflictSearch *search, ConflictEvent extra)
{
    IndexVec *events = &search->events;
    events->count = 0;
    add_event(search, extra);
    uint32_t root = search->ends.items[0];
    for (uint32_t e = 1; e < search->ends.count; e++)
        root = common_operand(search, root, search->ends.items[e]);
    add_event(search, root ? NONE : search->facts.items[0].event);
    for (uint32_t e = 0; e < search->ends.count; e++)
        for (uint32_t f = search->ends.items[e]; f != root; f = search->facts.items[f].parent)
            add_event(search, search->facts.items[f].event);
    if (events->count > 1)
        qsort(events->items, events->count, sizeof(ConflictEvent), compare_events);
    uint32_t kept = 0;
    double total = 0;
    for (uint32_t e = 0; e < events->count; e++) {
        if (kept && events->items[kept - 1] == events->items[e])
            continue;
        total += amount_of(search, events->items[e]);
        events->items[kept++] = events->items[e];
    }
    events->count = kept;
    if (total >= VIOLATED_BELOW)
        return;
    search->finds++;
    if (is_known(search, events))
        return;
    ConflictEvent *copy = arena_array(search->arena, ConflictEvent, kept);
    for (uint32_t e = 0; e < kept; e++)
        copy[e] = events->items[e];
    vec_push(search->arena, &search->found, {search->family, kept, copy});
}

static void report_pair(ConflictSearch *search, uint32_t a, uint32_t b, ConflictEvent extra)
{
    search->ends.count = 0;
    vec_push(search->arena, &search->ends, a);
    vec_push(search->arena, &search->ends, b);
    report_ends(search, extra);
}

static void enqueue(ConflictSearch *search, LaneFact fact)
{
    heap_push(&search->heap, sort_entry(key_ascending(fact.distance), search->queued.count),
              search->arena);
    vec_push(search->arena, &search->queued, fact);
}

static void infer(ConflictSearch *search, uint32_t parent, uint32_t vertex, ConflictEvent event,
                  int32_t shift)
{
    const LaneFact *from = &search->facts.items[parent];
    int32_t lanes = search->file->lane_count;
    LaneFact fact = {vertex, parent, event,
                     (uint32_t)(((int32_t)from->offset + shift + lanes) % lanes),
                     from->distance + fmax(amount_of(search, event), 0) + STEP_LENGTH};
    uint32_t known = search->settled[vertex];
    if (fact.distance >= VIOLATED_BELOW ||
        (known != NONE && search->facts.items[known].offset == fact.offset))
        return;
    if (vertex < search->first_operand &&
        search->network->scope->instance->values[search->network->nodes.items[vertex / 2].value]
            .ignored)
        return;
    enqueue(search, fact);
}

static ConflictEvent copy_on(const ConflictSearch *search, uint32_t arc)
{
    return search->network->arcs.items[arc].place == NONE ? NONE : arc;
}

static void infer_operands(ConflictSearch *search, uint32_t fact, uint32_t node, bool defining)
{
    uint32_t step = search->network->nodes.items[node].from / 2;
    for_each_operand (index, search->liveness, step) {

        for (uint32_t k = 0; k < search->function->operands.items[index].lane_count; k++)
            if (operand_node(search->network, index, k) == node)
                infer(search, fact, operand_vertex(search, index, k),
                      defining ? NONE : release_of(search, step, index), 0);
    }
}

static void follow_every_copy(ConflictSearch *search, uint32_t fact, uint32_t node)
{
    const Network *network = search->network;
    for_each_in (arc, network->arcs_out, node)
        infer(search, fact, every_copy(arc_head(network, *arc)), copy_on(search, *arc), 0);
    infer(search, fact, some_copy(node), event_absent(network, node), 0);
    if (network->nodes.items[node].flags & NODE_READ)
        infer_operands(search, fact, node, false);
}

static void occupy(ConflictSearch *search, uint32_t fact, Point point)
{
    const NetNode *nodes = search->network->nodes.items;
    const LaneFact *facts = search->facts.items;
    uint32_t *first =
        &search->first_occupant[point - read_point(search->network->scope->first_step)];
    for (uint32_t o = *first; o != NONE; o = search->occupants.items[o].next) {
        uint32_t other = search->occupants.items[o].fact;
        const NetNode *a = &nodes[facts[other].vertex / 2];
        const NetNode *b = &nodes[facts[fact].vertex / 2];
        if (facts[other].offset == facts[fact].offset &&
            (a->value != b->value || a->lane != b->lane) &&
            !values_may_share(&search->network->scope->instance->sharing, a->value, b->value))
            report_pair(search, other, fact, NONE);
    }
    vec_push(search->arena, &search->occupants, {fact, *first, first});
    *first = search->occupants.count - 1;
}

static void follow_some_copy(ConflictSearch *search, uint32_t fact, uint32_t index)
{
    const Network *network = search->network;
    const NetNode *node = &network->nodes.items[index];
    if (!(node->flags & NODE_TRANSPARENT)) {
        for (Point point = node->from; point < node->to; point++)
            occupy(search, fact, point);
        infer(search, fact, every_copy(index),
              node->flags & NODE_DEFINED ? NONE : event_several(network, index), 0);
    }
    for_each_in (arc, network->arcs_in, index)
        infer(search, fact, some_copy(arc_tail(network, *arc)), copy_on(search, *arc), 0);
    if (node->flags & NODE_DEFINED)
        infer_operands(search, fact, index, true);
}

/* How far the operand's lane `to` lies from its lane `from`, if all its registers agree. */
static bool lane_distance(const ConflictSearch *search, const Operand *operand, uint32_t from,
                          uint32_t to, int32_t *distance)
{
    const Target *target = search->function->target;
    if (operand->flags & OPERAND_PHYSICAL) {
        const LaneId *lanes = target->registers[operand->reg].lanes;
        *distance = lanes[to] - lanes[from];
        return true;
    }
    const RegisterClass *cls = &target->classes[operand->cls];
    *distance = cls->shapes[0].offsets[to] - cls->shapes[0].offsets[from];
    for (uint32_t s = 1; s < cls->shape_count; s++)
        if ((cls->shapes[s].offsets[to] - cls->shapes[s].offsets[from] - *distance) %
            search->file->lane_count)
            return false;
    return true;
}

static void report_limits(ConflictSearch *search)
{
    const OriginLimit *limits = search->limits.items;
    uint32_t last = search->limits.count - 1;
    for (uint32_t l = last + 1; l-- > 0;) {
        LaneSet both = limits[l].origins;
        if (!lane_set_and_at(&both, &limits[last].origins, 0)) {
            report_pair(search, limits[l].fact, limits[last].fact, NONE);
            return;
        }
    }
    search->ends.count = 0;
    for (uint32_t l = 0; l <= last; l++)
        vec_push(search->arena, &search->ends, limits[l].fact);
    report_ends(search, NONE);
}

static void limit_origin(ConflictSearch *search, uint32_t fact, OperandLane at)
{
    const Operand *operand = &search->function->operands.items[at.operand];
    uint32_t offset = search->facts.items[fact].offset;
    OriginLimit limit = {fact,
                         operand->flags & OPERAND_PHYSICAL ? NONE
                                                           : (uint32_t)operand->cls << 8 | at.lane,
                         {{0}}};
    for (uint32_t l = 0; l < search->limits.count && limit.cls_and_lane != NONE; l++)
        if (search->limits.items[l].cls_and_lane == limit.cls_and_lane &&
            search->facts.items[search->limits.items[l].fact].offset == offset)
            return;
    LaneSet lanes = {{0}};
    candidate_lanes(search->function, operand, at.lane, &lanes);
    uint32_t count = search->file->lane_count;
    for (uint32_t k = 0; k < count; k++)
        if (lane_set_has(&lanes, search->file->first_lane + k))
            lane_set_add(&limit.origins, k >= offset ? k - offset : k + count - offset);
    vec_push(search->arena, &search->limits, limit);
    LaneSet left = search->origins;
    if (lane_set_and_at(&left, &limit.origins, 0)) {
        search->origins = left;
        return;
    }
    report_limits(search);
    search->limits.count--;
}

static void keep_off(ConflictSearch *search, uint32_t fact, uint32_t operand, ConflictEvent unless)
{
    for (uint32_t k = 0; k < search->function->operands.items[operand].lane_count; k++) {
        uint32_t other = search->settled[operand_vertex(search, operand, k)];
        if (other != NONE && search->facts.items[other].offset == search->facts.items[fact].offset)
            report_pair(search, other, fact, unless);
    }
}

static void check_early_clobbers(ConflictSearch *search, uint32_t fact, OperandLane at)
{
    for_each_operand (index, search->liveness, at.step)
        if (operand_clobbers_early(search->liveness, at.step, index, at.operand) ||
            operand_clobbers_early(search->liveness, at.step, at.operand, index))
            keep_off(search, fact, index, release_of(search, at.step, at.operand));
}

static void follow_rules(ConflictSearch *search, uint32_t fact, OperandLane at)
{
    const Instance *instance = search->network->scope->instance;
    for_each_rule(r, &instance->choices, search->liveness->steps[at.step].instruction)
    {
        const FormRule *rule = &instance->choices.rules.items[r];
        uint32_t other = rule->def == at.operand ? rule->use : rule->def;
        if ((rule->def != at.operand && rule->use != at.operand) || !rule_is_allocated(instance, r))
            continue;
        if (rule->is_tie)
            infer(search, fact, operand_vertex(search, other, at.lane),
                  event_waived(search->network, r), 0);
        else
            keep_off(search, fact, other, event_waived(search->network, r));
    }
}

static void follow_operand(ConflictSearch *search, uint32_t fact, OperandLane at)
{
    const Operand *operand = &search->function->operands.items[at.operand];
    uint32_t parent = search->facts.items[fact].parent;
    uint32_t before = parent == NONE ? 0 : search->facts.items[parent].vertex;
    bool by_sibling = parent != NONE && before >= search->first_operand &&
                      search->operand_lanes[before - search->first_operand].operand == at.operand;
    if (!by_sibling)
        limit_origin(search, fact, at);
    check_early_clobbers(search, fact, at);
    follow_rules(search, fact, at);
    for (uint32_t k = 0; k < operand->lane_count && !by_sibling; k++) {
        int32_t distance;
        if (k != at.lane && lane_distance(search, operand, at.lane, k, &distance))
            infer(search, fact, operand_vertex(search, at.operand, k), NONE, distance);
    }
    uint32_t partner = operand_tie(search->liveness, at.step, at.operand);
    if (partner != NONE)
        infer(search, fact, operand_vertex(search, partner, at.lane), NONE, 0);
    uint32_t node = operand_node(search->network, at.operand, at.lane);
    if (node != NONE && operand->flags & OPERAND_DEF)
        infer(search, fact, every_copy(node), NONE, 0);
    else if (node != NONE)
        infer(search, fact, some_copy(node), release_of(search, at.step, at.operand), 0);
}

/* The earlier fact that this one contradicts, or NONE. */
static uint32_t contradicted_by(const ConflictSearch *search, LaneFact fact)
{
    bool is_operand = fact.vertex >= search->first_operand;
    if (!is_operand && fact.vertex == every_copy(fact.vertex / 2))
        return NONE;
    uint32_t other = search->settled[is_operand ? fact.vertex : every_copy(fact.vertex / 2)];
    return other != NONE && search->facts.items[other].offset != fact.offset ? other : NONE;
}

static void settle(ConflictSearch *search, LaneFact fact)
{
    uint32_t neighbour = contradicted_by(search, fact);
    if (neighbour == NONE && search->settled[fact.vertex] != NONE)
        return;
    uint32_t index = search->facts.count;
    vec_push(search->arena, &search->facts, fact);
    if (neighbour != NONE) {
        report_pair(search, neighbour, index, NONE);
        return;
    }
    search->settled[fact.vertex] = index;
    if (fact.vertex >= search->first_operand)
        follow_operand(search, index, search->operand_lanes[fact.vertex - search->first_operand]);
    else if (fact.vertex == every_copy(fact.vertex / 2))
        follow_every_copy(search, index, fact.vertex / 2);
    else
        follow_some_copy(search, index, fact.vertex / 2);
}

static void search_from(ConflictSearch *search, uint32_t vertex)
{
    ConflictEvent absent =
        vertex < search->first_operand ? event_absent(search->network, vertex / 2) : NONE;
    if (amount_of(search, absent) >= VIOLATED_BELOW)
        return;
    search->file = &search->function->target->files[search->liveness->values[search->family].file];
    search->finds = search->facts.count = search->queued.count = search->heap.count = 0;
    search->occupants.count = search->limits.count = 0;
    memset(&search->origins, 0xff, sizeof search->origins);
    enqueue(search, (LaneFact){vertex, NONE, absent, 0, fmax(amount_of(search, absent), 0)});
    while (search->heap.count && search->finds < MOST_FINDS && search->facts.count < MOST_FACTS)
        settle(search, search->queued.items[(uint32_t)heap_pop(&search->heap)]);
    for (uint32_t f = 0; f < search->facts.count; f++)
        search->settled[search->facts.items[f].vertex] = NONE;
    for (uint32_t o = 0; o < search->occupants.count; o++)
        *search->occupants.items[o].first = NONE;
}

static OperandLane *list_operand_lanes(const Scope *scope, Arena *arena)
{
    const Liveness *liveness = scope->instance->liveness;
    OperandLane *operand_lanes =
        arena_array(arena, OperandLane, scope->instance->operand_lane_count);
    for (uint32_t step = scope->first_step; step < scope->end_step; step++) {
        for_each_operand (index, liveness, step)
            for (uint8_t k = 0; k < liveness->function->operands.items[index].lane_count; k++)
                operand_lanes[liveness->operand_lanes[index] + k] = (OperandLane){index, step, k};
    }
    return operand_lanes;
}

/* By family: its operands; and for inputs, whose last reader may be a repeat, some nodes too. */
static Lists list_origins(const ConflictSearch *search)
{
    const Network *network = search->network;
    const Instance *instance = network->scope->instance;
    IndexVec families = {0};
    IndexVec vertices = {0};
    for (uint32_t n = 0; n < network->nodes.count + instance->operand_lane_count; n++) {
        bool is_operand = n >= network->nodes.count;
        uint32_t index = is_operand ? network->lane_nodes[n - network->nodes.count] : n;
        if (index == NONE)
            continue;
        const NetNode *node = &network->nodes.items[index];
        const ValueFacts *facts = &instance->values[node->value];
        bool stands_out = node->flags & NODE_READ ||
                          (node->from < node->to && !(node->flags & NODE_TRANSPARENT) &&
                           search->liveness->steps[node->from / 2].instruction == NONE);
        if ((network->conflicted && !network->conflicted[facts->family]) ||
            !(is_operand || (facts->feeds_remat && !facts->ignored && stands_out)))
            continue;
        vec_push(search->arena, &families, facts->family);
        vec_push(search->arena, &vertices,
                 is_operand ? search->first_operand + n - network->nodes.count : some_copy(n));
    }
    return lists_build(search->arena, instance->liveness->value_count, families, vertices.items);
}

Conflicts conflicts_find(const Network *network, const double *amounts, Arena *arena)
{
    const Scope *scope = network->scope;
    const Instance *instance = scope->instance;
    ConflictSearch search = {
        .network = network,
        .liveness = instance->liveness,
        .function = instance->function,
        .amounts = amounts,
        .arena = arena,
        .operand_lanes = list_operand_lanes(scope, arena),
        .settled =
            arena_nones(arena, uint32_t, 2 * network->nodes.count + instance->operand_lane_count),
        .first_occupant =
            arena_nones(arena, uint32_t, read_point(scope->end_step - scope->first_step)),
        .first_operand = 2 * network->nodes.count,
    };
    Lists origins = list_origins(&search);
    for (search.family = 0; search.family < instance->liveness->value_count; search.family++) {
        uint32_t before = search.found.count;
        for_each_in (origin, origins, search.family)
            if (amounts || search.found.count == before)
                search_from(&search, *origin);
    }
    return search.found;
}

bool network_build_for_conflicts(Network *network, const LanePools *pools, uint32_t most_nodes)
{
    Arena *arena = pools->scope->arena;
    bool *conflicted = arena_zeros(arena, bool, pools->scope->instance->liveness->value_count);
    ArenaMark mark = arena_mark(arena);
    if (!pools->scope->coarse) {
        if (!network_build(network, pools, NULL, most_nodes))
            return false;
        Conflicts conflicts = conflicts_find(network, NULL, arena);
        for (uint32_t c = 0; c < conflicts.count; c++)
            conflicted[conflicts.items[c].family] = true;
        arena_rewind(arena, mark);
    }
    return network_build(network, pools, conflicted, most_nodes);
}
