#include "alloc/ilp/cuts/conflicts.h"

#include "alloc/ilp/cuts/conflict_search.h"
#include "alloc/ilp/cuts/lane_distance.h"
#include "alloc/ilp/model/deadlines.h"
#include "alloc/ilp/model/network_build.h"
#include "support/sort.h"

#include <math.h>

enum {
    MOST_FACTS = 4000, /* in one search */
    MOST_FINDS = 2,
    FACTS_TO_SKIP_ORIGIN = 200000
};

static const double STEP_LENGTH = 1e-5; /* prefers short paths, which make strong cuts */

ConflictEvent conflict_release(const ConflictSearch *search, uint32_t step, uint32_t operand)
{
    return step_is_erasable(search->liveness, step) ||
                   search->network->scope->instance->choices.operands[operand].in_memory
               ? event_released(search->network, operand)
               : NONE;
}

static void enqueue(ConflictSearch *search, LaneFact fact)
{
    heap_push(&search->heap, sort_entry(key_ascending(fact.distance), search->queued.count),
              search->arena);
    vec_push(search->arena, &search->queued, fact);
}

void conflict_infer(ConflictSearch *search, uint32_t parent, uint32_t vertex, ConflictEvent event,
                    int32_t shift)
{
    const LaneFact *from = &search->facts.items[parent];
    int32_t lanes = search->file->lane_count;
    LaneFact fact = {vertex, parent, event,
                     (uint32_t)(((int32_t)from->offset + shift + lanes) % lanes),
                     from->distance + fmax(conflict_amount(search, event), 0) + STEP_LENGTH};
    uint32_t known = search->settled[vertex];
    if (fact.distance >= VIOLATED_BELOW ||
        (known != NONE && search->facts.items[known].offset == fact.offset))
        return;
    ValueId value =
        vertex < search->first_operand ? search->network->nodes.items[vertex / 2].value : NONE;
    if (value != NONE &&
        (value == search->left_out || search->network->scope->instance->values[value].ignored))
        return;
    enqueue(search, fact);
}

static void infer_operands(ConflictSearch *search, uint32_t fact, uint32_t node, bool defining)
{
    uint32_t step = search->network->nodes.items[node].from / 2;
    for_each_operand (index, search->liveness, step) {
        for (uint8_t k = 0; k < search->function->operands.items[index].lane_count; k++) {
            if (operand_node(search->network, index, k) != node)
                continue;
            conflict_infer(search, fact, operand_vertex(search, index, k, false),
                           defining ? NONE : conflict_release(search, step, index), 0);
            if (!defining)
                first_run_from_read(search, fact, (OperandLane){index, step, k, true});
        }
    }
}

static void follow_every_copy(ConflictSearch *search, uint32_t fact, uint32_t node)
{
    const Network *network = search->network;
    for_each_in (arc, network->arcs_out, node)
        conflict_infer(search, fact, every_copy(arc_head(network, *arc)), copy_on(search, *arc), 0);
    conflict_infer(search, fact, some_copy(node), event_absent(network, node), 0);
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
            conflict_report_pair(search, other, fact, NONE);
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
        conflict_infer(search, fact, every_copy(index),
                       node->flags & NODE_DEFINED ? NONE : event_several(network, index), 0);
    }
    for_each_in (arc, network->arcs_in, index)
        conflict_infer(search, fact, some_copy(arc_tail(network, *arc)), copy_on(search, *arc), 0);
    if (node->flags & NODE_DEFINED)
        infer_operands(search, fact, index, true);
    else if (!(node->flags & NODE_TRANSPARENT))
        first_run_from_some_copy(search, fact, index);
}

static void report_limits(ConflictSearch *search)
{
    const OriginLimit *limits = search->limits.items;
    uint32_t last = search->limits.count - 1;
    for (uint32_t l = last + 1; l-- > 0;) {
        LaneSet both = limits[l].origins;
        if (!lane_set_and_at(&both, &limits[last].origins, 0)) {
            conflict_report_pair(search, limits[l].fact, limits[last].fact, NONE);
            return;
        }
    }
    search->ends.count = 0;
    for (uint32_t l = 0; l <= last; l++)
        vec_push(search->arena, &search->ends, limits[l].fact);
    conflict_report_ends(search, NONE);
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

static void keep_off(ConflictSearch *search, uint32_t fact, OperandLane at, uint32_t operand,
                     ConflictEvent unless)
{
    for (uint32_t k = 0; k < search->function->operands.items[operand].lane_count; k++) {
        uint32_t other = search->settled[operand_vertex(search, operand, k, at.in_first_run)];
        if (other != NONE && search->facts.items[other].offset == search->facts.items[fact].offset)
            conflict_report_pair(search, other, fact, unless);
    }
}

static void check_early_clobbers(ConflictSearch *search, uint32_t fact, OperandLane at)
{
    for_each_operand (index, search->liveness, at.step)
        if (operand_clobbers_early(search->liveness, at.step, index, at.operand) ||
            operand_clobbers_early(search->liveness, at.step, at.operand, index))
            keep_off(search, fact, at, index,
                     at.in_first_run ? NONE : conflict_release(search, at.step, at.operand));
}

static void follow_rules(ConflictSearch *search, uint32_t fact, OperandLane at)
{
    const Instance *instance = search->network->scope->instance;
    for_each_rule (r, &instance->choices, search->liveness->steps[at.step].instruction) {
        const FormRule *rule = &instance->choices.rules.items[r];
        uint32_t other = rule->def == at.operand ? rule->use : rule->def;
        if ((rule->def != at.operand && rule->use != at.operand) || !rule_is_allocated(instance, r))
            continue;
        if (rule->is_tie)
            conflict_infer(search, fact, operand_vertex(search, other, at.lane, false),
                           event_waived(search->network, r), 0);
        else
            keep_off(search, fact, at, other, event_waived(search->network, r));
    }
}

/* How far the lane of a physical operand is from the start of its file. */
static int32_t fixed_offset(const ConflictSearch *search, OperandLane at)
{
    const Operand *operand = &search->function->operands.items[at.operand];
    return search->function->target->registers[operand->reg].lanes[at.lane] -
           search->file->first_lane;
}

static void follow_file_start(ConflictSearch *search, uint32_t fact)
{
    for_each_in (lane, search->fixed_lanes, search->family)
        conflict_infer(search, fact, search->first_operand + *lane, NONE,
                       fixed_offset(search, search->operand_lanes[*lane]));
}

static void follow_operand(ConflictSearch *search, uint32_t fact, OperandLane at)
{
    const Operand *operand = &search->function->operands.items[at.operand];
    uint32_t parent = search->facts.items[fact].parent;
    uint32_t before = parent == NONE ? NONE : search->facts.items[parent].vertex;
    bool by_sibling =
        before - operand_vertex(search, at.operand, 0, at.in_first_run) < operand->lane_count;
    if (!by_sibling)
        limit_origin(search, fact, at);
    check_early_clobbers(search, fact, at);
    follow_rules(search, fact, at);
    for (uint32_t k = 0; k < operand->lane_count && !by_sibling; k++) {
        int32_t distance;
        if (k != at.lane &&
            operand_lane_distance(search->function->target, operand, at.lane, k, &distance))
            conflict_infer(search, fact, operand_vertex(search, at.operand, k, at.in_first_run),
                           NONE, distance);
    }
    uint32_t partner = operand_tie(search->liveness, at.step, at.operand);
    if (partner != NONE)
        conflict_infer(search, fact, operand_vertex(search, partner, at.lane, at.in_first_run),
                       NONE, 0);
    if (operand->flags & OPERAND_PHYSICAL &&
        search->network->scope->instance->values[search->family].meets_fixed_lanes)
        conflict_infer(search, fact, search->file_start, NONE, -fixed_offset(search, at));
    uint32_t node = operand_node(search->network, at.operand, at.lane);
    if (at.in_first_run)
        first_run_follow(search, fact, at);
    else if (node != NONE && operand->flags & OPERAND_DEF)
        conflict_infer(search, fact, every_copy(node), NONE, 0);
    else if (node != NONE)
        conflict_infer(search, fact, some_copy(node), conflict_release(search, at.step, at.operand),
                       0);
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
        conflict_report_pair(search, neighbour, index, NONE);
        return;
    }
    search->settled[fact.vertex] = index;
    if (fact.vertex == search->file_start)
        follow_file_start(search, index);
    else if (fact.vertex >= search->first_operand)
        follow_operand(search, index, lane_of_vertex(search, fact.vertex));
    else if (fact.vertex == every_copy(fact.vertex / 2))
        follow_every_copy(search, index, fact.vertex / 2);
    else
        follow_some_copy(search, index, fact.vertex / 2);
}

/* Unless `other` is NONE, it is taken to be in the same lane. */
static void search_from(ConflictSearch *search, uint32_t vertex, uint32_t other)
{
    ConflictEvent absent =
        vertex < search->first_operand ? event_absent(search->network, vertex / 2) : NONE;
    if (conflict_amount(search, absent) >= VIOLATED_BELOW)
        return;
    search->file = &search->function->target->files[search->liveness->values[search->family].file];
    search->finds = search->facts.count = search->queued.count = search->heap.count = 0;
    search->occupants.count = search->limits.count = search->eithers.count = 0;
    memset(&search->origins, 0xff, sizeof search->origins);
    settle(search, (LaneFact){vertex, NONE, absent, 0, fmax(conflict_amount(search, absent), 0)});
    if (other != NONE)
        conflict_infer(search, 0, other, NONE, 0);
    while (search->heap.count && search->finds < (other == NONE ? MOST_FINDS : 1) &&
           search->facts.count < MOST_FACTS)
        settle(search, search->queued.items[(uint32_t)heap_pop(&search->heap)]);
    first_runs_check_room(search);
    for (uint32_t f = 0; f < search->facts.count; f++)
        search->settled[search->facts.items[f].vertex] = NONE;
    for (uint32_t o = 0; o < search->occupants.count; o++)
        *search->occupants.items[o].first = NONE;
}

bool conflict_between(ConflictSearch *search, uint32_t vertex, uint32_t other, Conflict *conflict)
{
    search->found.count = 0;
    search_from(search, vertex, other);
    if (search->found.count)
        *conflict = search->found.items[0];
    return search->found.count;
}

static OperandLane *list_operand_lanes(const Scope *scope, Arena *arena)
{
    const Liveness *liveness = scope->instance->liveness;
    OperandLane *operand_lanes =
        arena_array(arena, OperandLane, scope->instance->operand_lane_count);
    for (uint32_t step = scope->first_step; step < scope->end_step; step++) {
        for_each_operand (index, liveness, step)
            for (uint8_t k = 0; k < liveness->function->operands.items[index].lane_count; k++)
                operand_lanes[liveness->operand_lanes[index] + k] =
                    (OperandLane){index, step, k, false};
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
        uint32_t vertex =
            is_operand ? search->first_operand + n - network->nodes.count : some_copy(n);
        vec_push(search->arena, &families, facts->family);
        vec_push(search->arena, &vertices, vertex);
        OperandLane at = is_operand ? lane_of_vertex(search, vertex) : (OperandLane){0};
        if (!is_operand || !first_run_is_followed(search, at.step, at.operand))
            continue;
        vec_push(search->arena, &families, facts->family);
        vec_push(search->arena, &vertices, operand_vertex(search, at.operand, at.lane, true));
    }
    return lists_build(search->arena, instance->liveness->value_count, families, vertices.items);
}

static Lists list_fixed_lanes(const ConflictSearch *search)
{
    const Network *network = search->network;
    const Instance *instance = network->scope->instance;
    IndexVec families = {0};
    IndexVec lanes = {0};
    for (uint32_t n = 0; n < instance->operand_lane_count; n++) {
        if (network->lane_nodes[n] == NONE ||
            !(search->function->operands.items[search->operand_lanes[n].operand].flags &
              OPERAND_PHYSICAL))
            continue;
        vec_push(search->arena, &families,
                 instance->values[search->liveness->lane_values[n]].family);
        vec_push(search->arena, &lanes, n);
    }
    return lists_build(search->arena, instance->liveness->value_count, families, lanes.items);
}

ConflictSearch conflict_search_start(const Network *network, const double *amounts, Arena *arena)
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
        .deadlines = deadlines_find(scope, arena).of_step,
        .first_occupant =
            arena_nones(arena, uint32_t, read_point(scope->end_step - scope->first_step)),
        .first_operand = 2 * network->nodes.count,
        .left_out = NONE,
    };
    search.first_run = search.first_operand + instance->operand_lane_count;
    search.file_start = search.first_run + instance->operand_lane_count;
    search.settled = arena_nones(arena, uint32_t, search.file_start + 1);
    search.fixed_lanes = list_fixed_lanes(&search);
    return search;
}

/* The longer a large family shows no conflict, the more of its origins are skipped. One that is
 * missed only weakens the bound. */
static void seek_any_conflict(ConflictSearch *search, Lists origins)
{
    uint32_t before = search->found.count;
    uint32_t facts = 0;
    uint32_t skipped = 0;
    for_each_in (origin, origins, search->family) {
        if (search->found.count > before || skipped++ < facts / FACTS_TO_SKIP_ORIGIN)
            continue;
        search_from(search, *origin, NONE);
        facts += search->facts.count;
        skipped = 0;
    }
}

Conflicts conflicts_find(const Network *network, const double *amounts, Arena *arena)
{
    ConflictSearch search = conflict_search_start(network, amounts, arena);
    Lists origins = list_origins(&search);
    for (search.family = 0; search.family < search.liveness->value_count; search.family++) {
        if (!amounts)
            seek_any_conflict(&search, origins);
        else
            for_each_in (origin, origins, search.family)
                search_from(&search, *origin, NONE);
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
