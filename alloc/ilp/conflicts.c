/* A shortest-path search from each operand's lane. Its vertices are facts about some lane at a
 * known distance from that one: every copy at a station is there; some copy is; an operand is. */
#include "alloc/ilp/conflicts.h"

#include <stdlib.h>

enum {
    MOST_FACTS = 4000, /* in one search */
    MOST_FINDS = 2
};

static const double VIOLATED_BELOW = 0.98;
static const double STEP_LENGTH = 1e-5; /* prefers short paths, which make strong cuts */

typedef struct {
    uint32_t vertex, parent; /* the parent is a fact, or NONE */
    Event event;             /* that would break the inference, or NONE */
    uint32_t offset;         /* modulo the file's lanes */
    double distance;
} Fact;

/* A lane of an operand. */
typedef struct {
    uint32_t operand, step;
    uint8_t lane;
} Pin;

typedef struct {
    uint32_t fact, next;
    uint32_t *first; /* of its point */
} Occupant;

typedef struct {
    uint32_t fact;
    uint32_t cls_and_lane;
    LaneSet origins; /* the lanes of the search's origin, within the file, that suit it */
} Limit;

typedef struct {
    const Routes *routes;
    const Liveness *liveness;
    const Function *function;
    const double *amounts;
    Arena *arena;
    Conflicts found;
    Pin *pins;                /* parallel to `lane_values` */
    uint32_t *settled;        /* by vertex: its fact, or NONE */
    uint32_t *first_occupant; /* by point of the window */
    uint32_t first_pin;       /* among the vertices, which start with two for each station */
    /* Of one search */
    const RegisterFile *file;
    ValueId family;
    uint32_t finds;
    VEC(Fact) facts, heap;
    VEC(Occupant) occupants;
    VEC(Limit) limits;
    LaneSet origins;
    IndexVec events, ends;
} Search;

static uint32_t every_copy(uint32_t station)
{
    return 2 * station;
}

static uint32_t some_copy(uint32_t station)
{
    return 2 * station + 1;
}

static uint32_t pin_vertex(const Search *search, uint32_t operand, uint32_t lane)
{
    return search->first_pin + search->liveness->operand_lanes[operand] + lane;
}

static double amount_of(const Search *search, Event event)
{
    return event != NONE && search->amounts ? search->amounts[event] : 0;
}

static Event erasure_of(const Search *search, uint32_t step)
{
    return step_is_erasable(search->liveness, step) ? event_erased(search->routes, step) : NONE;
}

static int compare_events(const void *a, const void *b)
{
    return (*(const Event *)a > *(const Event *)b) - (*(const Event *)a < *(const Event *)b);
}

static void add_event(Search *search, Event event)
{
    if (event != NONE)
        vec_push(search->arena, &search->events, event);
}

/* The last operand that the paths to two facts share. What lies before it is beside the point. */
static uint32_t common_operand(const Search *search, uint32_t a, uint32_t b)
{
    const Fact *facts = search->facts.items;
    while (a != b || (a && facts[a].vertex < search->first_pin)) {
        if (a >= b)
            a = facts[a].parent;
        else
            b = facts[b].parent;
    }
    return a;
}

static bool is_known(const Search *search, const IndexVec *events)
{
    for (uint32_t c = search->found.count; c-- > 0;) {
        const Conflict *conflict = &search->found.items[c];
        if (conflict->family != search->family)
            return false;
        if (conflict->event_count == events->count &&
            (!events->count ||
             !memcmp(conflict->events, events->items, events->count * sizeof(Event))))
            return true;
    }
    return false;
}

/* The facts in `ends` contradict each other, unless `extra` happens. */
static void report_ends(Search *search, Event extra)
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
        qsort(events->items, events->count, sizeof(Event), compare_events);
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
    Event *copy = arena_array(search->arena, Event, kept);
    for (uint32_t e = 0; e < kept; e++)
        copy[e] = events->items[e];
    vec_push(search->arena, &search->found, {search->family, kept, copy});
}

static void report_pair(Search *search, uint32_t a, uint32_t b, Event extra)
{
    search->ends.count = 0;
    vec_push(search->arena, &search->ends, a);
    vec_push(search->arena, &search->ends, b);
    report_ends(search, extra);
}

static void heap_push(Search *search, Fact fact)
{
    uint32_t at = search->heap.count;
    (void)vec_add(search->arena, &search->heap);
    for (; at && search->heap.items[(at - 1) / 2].distance > fact.distance; at = (at - 1) / 2)
        search->heap.items[at] = search->heap.items[(at - 1) / 2];
    search->heap.items[at] = fact;
}

static Fact heap_pop(Search *search)
{
    Fact *heap = search->heap.items;
    Fact top = heap[0];
    Fact last = heap[--search->heap.count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < search->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < search->heap.count && heap[child + 1].distance < heap[child].distance;
        if (heap[child].distance >= last.distance)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

static void infer(Search *search, uint32_t parent, uint32_t vertex, Event event, int32_t shift)
{
    const Fact *from = &search->facts.items[parent];
    int32_t lanes = search->file->lane_count;
    Fact fact = {vertex, parent, event, (uint32_t)(((int32_t)from->offset + shift + lanes) % lanes),
                 from->distance + amount_of(search, event) + STEP_LENGTH};
    uint32_t known = search->settled[vertex];
    if (fact.distance >= VIOLATED_BELOW ||
        (known != NONE && search->facts.items[known].offset == fact.offset))
        return;
    if (vertex < search->first_pin &&
        search->routes->scope->survey->values[search->routes->stations.items[vertex / 2].value]
            .ignored)
        return;
    heap_push(search, fact);
}

static Event copy_on(const Search *search, uint32_t link)
{
    return search->routes->links.items[link].place == NONE ? NONE : link;
}

static void infer_operands(Search *search, uint32_t fact, uint32_t station, bool defining)
{
    uint32_t step = search->routes->stations.items[station].from / 2;
    OperandRange range = step_operands(search->liveness, step);
    for (uint32_t index = range.first; index < range.end; index++) {
        if (!operand_is_allocated(search->liveness, index))
            continue;
        for (uint32_t k = 0; k < search->function->operands.items[index].lane_count; k++)
            if (operand_station(search->routes, index, k) == station)
                infer(search, fact, pin_vertex(search, index, k),
                      defining ? NONE : erasure_of(search, step), 0);
    }
}

static void follow_every_copy(Search *search, uint32_t fact, uint32_t station)
{
    const Routes *routes = search->routes;
    for_each_in(link, routes->links_out, station)
        infer(search, fact, every_copy(routes->links.items[*link].to), copy_on(search, *link), 0);
    infer(search, fact, some_copy(station), event_absent(routes, station), 0);
    if (routes->stations.items[station].flags & STATION_READ)
        infer_operands(search, fact, station, false);
}

static void occupy(Search *search, uint32_t fact, Point point)
{
    const Station *stations = search->routes->stations.items;
    const Fact *facts = search->facts.items;
    uint32_t *first =
        &search->first_occupant[point - read_point(search->routes->scope->first_step)];
    for (uint32_t o = *first; o != NONE; o = search->occupants.items[o].next) {
        uint32_t other = search->occupants.items[o].fact;
        const Station *a = &stations[facts[other].vertex / 2];
        const Station *b = &stations[facts[fact].vertex / 2];
        if (facts[other].offset == facts[fact].offset &&
            (a->value != b->value || a->lane != b->lane) &&
            !values_may_share(&search->routes->scope->survey->sharing, a->value, b->value))
            report_pair(search, other, fact, NONE);
    }
    vec_push(search->arena, &search->occupants, {fact, *first, first});
    *first = search->occupants.count - 1;
}

static void follow_some_copy(Search *search, uint32_t fact, uint32_t index)
{
    const Routes *routes = search->routes;
    const Station *station = &routes->stations.items[index];
    if (!(station->flags & STATION_QUIET)) {
        for (Point point = station->from; point < station->to; point++)
            occupy(search, fact, point);
        infer(search, fact, every_copy(index),
              station->flags & STATION_DEFINED ? NONE : event_several(routes, index), 0);
    }
    for_each_in(link, routes->links_in, index)
        infer(search, fact, some_copy(routes->links.items[*link].from), copy_on(search, *link), 0);
    if (station->flags & STATION_DEFINED)
        infer_operands(search, fact, index, true);
}

/* How far the operand's lane `to` lies from its lane `from`, if all its registers agree. */
static bool lane_distance(const Search *search, const Operand *operand, uint32_t from, uint32_t to,
                          int32_t *distance)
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

static void report_limits(Search *search)
{
    const Limit *limits = search->limits.items;
    uint32_t last = search->limits.count - 1;
    for (uint32_t l = last + 1; l-- > 0;) {
        LaneSet both = limits[l].origins;
        if (!bases_restrict(&both, &limits[last].origins, 0)) {
            report_pair(search, limits[l].fact, limits[last].fact, NONE);
            return;
        }
    }
    search->ends.count = 0;
    for (uint32_t l = 0; l <= last; l++)
        vec_push(search->arena, &search->ends, limits[l].fact);
    report_ends(search, NONE);
}

static void limit_origin(Search *search, uint32_t fact, Pin pin)
{
    const Operand *operand = &search->function->operands.items[pin.operand];
    uint32_t offset = search->facts.items[fact].offset;
    Limit limit = {fact,
                   operand->flags & OPERAND_PHYSICAL ? NONE
                                                     : (uint32_t)operand->cls << 8 | pin.lane,
                   {{0}}};
    for (uint32_t l = 0; l < search->limits.count && limit.cls_and_lane != NONE; l++)
        if (search->limits.items[l].cls_and_lane == limit.cls_and_lane &&
            search->facts.items[search->limits.items[l].fact].offset == offset)
            return;
    LaneSet lanes = {{0}};
    candidate_lanes(search->function, operand, pin.lane, &lanes);
    uint32_t count = search->file->lane_count;
    for (uint32_t k = 0; k < count; k++)
        if (lane_set_has(&lanes, search->file->first_lane + k))
            lane_set_add(&limit.origins, k >= offset ? k - offset : k + count - offset);
    vec_push(search->arena, &search->limits, limit);
    LaneSet left = search->origins;
    if (bases_restrict(&left, &limit.origins, 0)) {
        search->origins = left;
        return;
    }
    report_limits(search);
    search->limits.count--;
}

static bool are_kept_apart(const Function *function, OperandRange range, uint32_t a, uint32_t b)
{
    const Operand *def = &function->operands.items[a];
    return def->flags & OPERAND_EARLY_CLOBBER &&
           !(function->operands.items[b].flags & OPERAND_DEF) &&
           (def->tied == NOT_TIED || range.first + def->tied != b);
}

static void check_early_clobbers(Search *search, uint32_t fact, Pin pin)
{
    const Function *function = search->function;
    OperandRange range = step_operands(search->liveness, pin.step);
    for (uint32_t index = range.first; index < range.end; index++) {
        if (!operand_is_allocated(search->liveness, index) ||
            !(are_kept_apart(function, range, index, pin.operand) ||
              are_kept_apart(function, range, pin.operand, index)))
            continue;
        for (uint32_t k = 0; k < function->operands.items[index].lane_count; k++) {
            uint32_t other = search->settled[pin_vertex(search, index, k)];
            if (other != NONE &&
                search->facts.items[other].offset == search->facts.items[fact].offset)
                report_pair(search, other, fact, erasure_of(search, pin.step));
        }
    }
}

static void follow_pin(Search *search, uint32_t fact, Pin pin)
{
    const Operand *operand = &search->function->operands.items[pin.operand];
    uint32_t parent = search->facts.items[fact].parent;
    uint32_t before = parent == NONE ? 0 : search->facts.items[parent].vertex;
    bool by_sibling = parent != NONE && before >= search->first_pin &&
                      search->pins[before - search->first_pin].operand == pin.operand;
    if (!by_sibling)
        limit_origin(search, fact, pin);
    check_early_clobbers(search, fact, pin);
    for (uint32_t k = 0; k < operand->lane_count && !by_sibling; k++) {
        int32_t distance;
        if (k != pin.lane && lane_distance(search, operand, pin.lane, k, &distance))
            infer(search, fact, pin_vertex(search, pin.operand, k), NONE, distance);
    }
    uint32_t partner = step_operands(search->liveness, pin.step).first + operand->tied;
    if (operand->tied != NOT_TIED && operand_is_allocated(search->liveness, partner))
        infer(search, fact, pin_vertex(search, partner, pin.lane), NONE, 0);
    uint32_t station = operand_station(search->routes, pin.operand, pin.lane);
    if (station != NONE && operand->flags & OPERAND_DEF)
        infer(search, fact, every_copy(station), NONE, 0);
    else if (station != NONE)
        infer(search, fact, some_copy(station), erasure_of(search, pin.step), 0);
}

/* The earlier fact that this one contradicts, or NONE. */
static uint32_t contradicted_by(const Search *search, Fact fact)
{
    bool is_pin = fact.vertex >= search->first_pin;
    if (!is_pin && fact.vertex == every_copy(fact.vertex / 2))
        return NONE;
    uint32_t other = search->settled[is_pin ? fact.vertex : every_copy(fact.vertex / 2)];
    return other != NONE && search->facts.items[other].offset != fact.offset ? other : NONE;
}

static void settle(Search *search, Fact fact)
{
    uint32_t rival = contradicted_by(search, fact);
    if (rival == NONE && search->settled[fact.vertex] != NONE)
        return;
    uint32_t index = search->facts.count;
    vec_push(search->arena, &search->facts, fact);
    if (rival != NONE) {
        report_pair(search, rival, index, NONE);
        return;
    }
    search->settled[fact.vertex] = index;
    if (fact.vertex >= search->first_pin)
        follow_pin(search, index, search->pins[fact.vertex - search->first_pin]);
    else if (fact.vertex == every_copy(fact.vertex / 2))
        follow_every_copy(search, index, fact.vertex / 2);
    else
        follow_some_copy(search, index, fact.vertex / 2);
}

static void search_from(Search *search, uint32_t vertex)
{
    Event absent = vertex < search->first_pin ? event_absent(search->routes, vertex / 2) : NONE;
    if (amount_of(search, absent) >= VIOLATED_BELOW)
        return;
    search->file = &search->function->target->files[search->liveness->values[search->family].file];
    search->finds = search->facts.count = search->heap.count = 0;
    search->occupants.count = search->limits.count = 0;
    memset(&search->origins, 0xff, sizeof search->origins);
    heap_push(search, (Fact){vertex, NONE, absent, 0, amount_of(search, absent)});
    while (search->heap.count && search->finds < MOST_FINDS && search->facts.count < MOST_FACTS)
        settle(search, heap_pop(search));
    for (uint32_t f = 0; f < search->facts.count; f++)
        search->settled[search->facts.items[f].vertex] = NONE;
    for (uint32_t o = 0; o < search->occupants.count; o++)
        *search->occupants.items[o].first = NONE;
}

static Pin *list_pins(const Scope *scope, Arena *arena)
{
    const Liveness *liveness = scope->survey->liveness;
    Pin *pins = arena_array(arena, Pin, scope->survey->operand_lane_count);
    for (uint32_t step = scope->first_step; step < scope->end_step; step++) {
        OperandRange range = step_operands(liveness, step);
        for (uint32_t index = range.first; index < range.end; index++)
            for (uint8_t k = 0; operand_is_allocated(liveness, index) &&
                                k < liveness->function->operands.items[index].lane_count;
                 k++)
                pins[liveness->operand_lanes[index] + k] = (Pin){index, step, k};
    }
    return pins;
}

/* By family: its operands; and for inputs, whose last reader may be a repeat, some stations too. */
static Lists list_origins(const Search *search)
{
    const Routes *routes = search->routes;
    const Survey *survey = routes->scope->survey;
    IndexVec families = {0};
    IndexVec vertices = {0};
    for (uint32_t n = 0; n < routes->stations.count + survey->operand_lane_count; n++) {
        bool is_pin = n >= routes->stations.count;
        uint32_t index = is_pin ? routes->lane_stations[n - routes->stations.count] : n;
        if (index == NONE)
            continue;
        const Station *station = &routes->stations.items[index];
        const ValueFacts *facts = &survey->values[station->value];
        bool stands_out = station->flags & STATION_READ ||
                          (station->from < station->to && !(station->flags & STATION_QUIET) &&
                           search->liveness->steps[station->from / 2].instruction == NONE);
        if ((routes->conflicted && !routes->conflicted[facts->family]) ||
            !(is_pin || (facts->feeds_remat && !facts->ignored && stands_out)))
            continue;
        vec_push(search->arena, &families, facts->family);
        vec_push(search->arena, &vertices,
                 is_pin ? search->first_pin + n - routes->stations.count : some_copy(n));
    }
    return lists_build(search->arena, survey->liveness->value_count, families, vertices.items);
}

Conflicts conflicts_find(const Routes *routes, const double *amounts, Arena *arena)
{
    const Scope *scope = routes->scope;
    const Survey *survey = scope->survey;
    Search search = {
        .routes = routes,
        .liveness = survey->liveness,
        .function = survey->function,
        .amounts = amounts,
        .arena = arena,
        .pins = list_pins(scope, arena),
        .settled =
            arena_nones(arena, uint32_t, 2 * routes->stations.count + survey->operand_lane_count),
        .first_occupant =
            arena_nones(arena, uint32_t, read_point(scope->end_step - scope->first_step)),
        .first_pin = 2 * routes->stations.count,
    };
    Lists origins = list_origins(&search);
    for (search.family = 0; search.family < survey->liveness->value_count; search.family++) {
        uint32_t before = search.found.count;
        for_each_in(origin, origins, search.family) if (amounts || search.found.count == before)
            search_from(&search, *origin);
    }
    return search.found;
}

bool routes_build_for_conflicts(Routes *routes, const Pools *pools, uint32_t most_stations)
{
    Arena *arena = pools->scope->arena;
    bool *conflicted = arena_zeros(arena, bool, pools->scope->survey->liveness->value_count);
    ArenaMark mark = arena_mark(arena);
    if (!pools->scope->coarse) {
        if (!routes_build(routes, pools, NULL, most_stations))
            return false;
        Conflicts conflicts = conflicts_find(routes, NULL, arena);
        for (uint32_t c = 0; c < conflicts.count; c++)
            conflicted[conflicts.items[c].family] = true;
        arena_rewind(arena, mark);
    }
    return routes_build(routes, pools, conflicted, most_stations);
}
