#include "alloc/ilp/router.h"

static uint32_t entry_station(Router *router, uint32_t interval)
{
    const Interval *entered = &router->liveness->intervals[interval];
    uint32_t step = entered->from / 2;
    if (router->entry_station[interval] != NONE)
        return router->entry_station[interval];
    if (!scope_has_step(router->scope, step))
        return router_add_station(router, entered->value, entered->from, entered->from,
                                  STATION_LEAVES);
    uint32_t station =
        router_add_station(router, entered->value, entered->from, entered->from + 2,
                           router_strain_flags(router, entered->value, step, ANY_STRAIN));
    router_note_visit(router, step, station);
    return router->entry_station[interval] = station;
}

static Cursor entering(Router *router, ValueId value, Point last_outside)
{
    Cursor cursor = {.value = value};
    cursor_restart(&cursor,
                   router_add_station(router, value, last_outside, last_outside, STATION_ENTERS),
                   last_outside + 1);
    return cursor;
}

/* Returns the first step that the cursors have yet to pass. */
static uint32_t enter_block(Router *router, uint32_t block)
{
    const Liveness *liveness = router->liveness;
    const Survey *survey = router->survey;
    uint32_t entry = liveness->entry_step[block];
    uint32_t first = entry > router->scope->first_step ? entry : router->scope->first_step;
    router->live.count = 0;
    for_each_in(i, survey->block_intervals, block)
    {
        uint32_t index = *i;
        const Interval *interval = &liveness->intervals[index];
        if (interval->from > read_point(first) || interval->to <= read_point(first))
            continue;
        Cursor cursor = {.value = interval->value};
        if (first > entry)
            cursor = entering(router, interval->value, read_point(first) - 1);
        else if (router->arriving[index])
            cursor = *router->arriving[index];
        else
            cursor_restart(&cursor, entry_station(router, index), read_point(entry) + 2);
        cursor.end = interval->to;
        vec_push(router->arena, &router->live, cursor);
    }
    return first > entry ? first : entry + 1;
}

static void list_targets(Router *router, ValueId value, uint32_t block)
{
    const Liveness *liveness = router->liveness;
    Point start = block_start(liveness, block);
    router->targets.count = 0;
    uint32_t own = liveness_interval_at(liveness, value, start);
    if (own != NONE && liveness->values[value].step != start / 2)
        vec_push(router->arena, &router->targets, own);
    for (ValueId merge = router->first_feed[value]; merge != NONE; merge = router->next_feed[merge])
        vec_push(router->arena, &router->targets, liveness_interval_at(liveness, merge, start));
}

/* `cursor` is at the end of the edge's source. */
static void cross_edge(Router *router, Cursor cursor, uint32_t index)
{
    const Liveness *liveness = router->liveness;
    const Function *function = liveness->function;
    const Edge *edge = &function->edges.items[index];
    Point start = block_start(liveness, edge->to);
    Point end = block_end(liveness, edge->from);
    Point own_point = edge_point(liveness, index);
    vec_push(router->arena, &cursor.spans, {cursor.open, end});
    vec_push(router->arena, &cursor.spans, {own_point, own_point + 1});
    cursor.open = start;
    cursor.may_grow = false;
    /* An edit here needs a new block, so it has to save something. */
    if (!(edge->no_edit >> liveness->values[cursor.value].file & 1) &&
        edge->frequency < cursor.frequency)
        cursor_pass_gap(&cursor, place_on_edge(function, index), edge->frequency, own_point);
    if (!router->targets.count) {
        if (router->survey->values[cursor.value].feeds_remat)
            router_add_link(router, &cursor,
                            router_add_station(router, cursor.value, start, start, STATION_LAST),
                            start);
        return;
    }
    uint32_t target = router->targets.items[0];
    bool runs_on =
        router->targets.count == 1 && liveness->intervals[target].value == cursor.value &&
        function->blocks.items[edge->to].predecessor_count == 1 &&
        scope_has_step(router->scope, end / 2 - 1) && scope_has_step(router->scope, start / 2) &&
        !router_keeps_to_blocks(router, cursor.value) &&
        !router_strain_flags(router, cursor.value, start / 2, 0);
    if (runs_on) {
        *(router->arriving[target] = arena_array(router->arena, Cursor, 1)) = cursor;
        return;
    }
    if (router->targets.count > 1) {
        uint32_t fan = router_add_station(router, cursor.value, start, start, STATION_FANS_OUT);
        router_add_link(router, &cursor, fan, start);
        cursor_restart(&cursor, fan, start);
    }
    for (uint32_t t = 0; t < router->targets.count; t++)
        router_add_link(router, &cursor, entry_station(router, router->targets.items[t]), start);
}

static void set_feeds(Router *router, uint32_t edge, bool on)
{
    const Liveness *liveness = router->liveness;
    uint32_t to = liveness->function->edges.items[edge].to;
    uint32_t nth = 0;
    while (block_incoming(liveness->function, &liveness->function->blocks.items[to], nth) != edge)
        nth++;
    for (ValueId merge = liveness->first_merge[to]; merge < liveness->first_merge[to + 1];
         merge++) {
        ValueId argument = liveness->arguments[liveness->values[merge].first_argument + nth];
        if (argument == NONE)
            continue;
        router->next_feed[merge] = router->first_feed[argument];
        router->first_feed[argument] = on ? merge : NONE;
    }
}

static void leave_block(Router *router, const Block *block)
{
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++) {
        set_feeds(router, e, true);
        for (uint32_t c = 0; c < router->live.count; c++) {
            list_targets(router, router->live.items[c].value,
                         router->survey->function->edges.items[e].to);
            cross_edge(router, router->live.items[c], e);
        }
        set_feeds(router, e, false);
    }
}

/* From a block whose end is outside the window. */
static void enter_window(Router *router, uint32_t block)
{
    const Liveness *liveness = router->liveness;
    const Survey *survey = router->survey;
    const Block *source = &survey->function->blocks.items[block];
    Point end = block_end(liveness, block);
    for (uint32_t e = source->first_successor;
         e < source->first_successor + source->successor_count; e++) {
        uint32_t to = survey->function->edges.items[e].to;
        if (!scope_has_step(router->scope, liveness->entry_step[to]))
            continue;
        set_feeds(router, e, true);
        for_each_in(i, survey->block_intervals, block)
        {
            const Interval *interval = &liveness->intervals[*i];
            list_targets(router, interval->value, to);
            if (interval->to == end)
                cross_edge(router, entering(router, interval->value, end - 1), e);
        }
        set_feeds(router, e, false);
    }
}

static void leave_window(Router *router)
{
    Point border = read_point(router->scope->end_step);
    for (uint32_t c = 0; c < router->live.count; c++) {
        Cursor *cursor = &router->live.items[c];
        router_pass_gap_before(router, cursor, router->scope->end_step);
        router_add_link(router, cursor,
                        router_add_station(router, cursor->value, border, border, STATION_LEAVES),
                        border);
    }
}

static bool walk_block(Router *router, uint32_t index, uint32_t most_stations)
{
    const Block *block = &router->survey->function->blocks.items[index];
    uint32_t exit = router->liveness->entry_step[index + 1] - 1;
    uint32_t step = enter_block(router, index);
    for (; step <= exit && step < router->scope->end_step; step++) {
        router_pass_step(router, step);
        if (router->routes->stations.count > most_stations)
            return false;
    }
    if (step > exit)
        leave_block(router, block);
    else
        leave_window(router);
    return true;
}

static void index_routes(Router *router)
{
    Routes *routes = router->routes;
    IndexVec sources = {0};
    IndexVec targets = {0};
    IndexVec values = {0};
    for (uint32_t l = 0; l < routes->links.count; l++) {
        vec_push(router->arena, &sources, routes->links.items[l].from);
        vec_push(router->arena, &targets, routes->links.items[l].to);
        vec_push(router->arena, &values, routes->stations.items[routes->links.items[l].from].value);
    }
    routes->links_out = lists_build(router->arena, routes->stations.count, sources, NULL);
    routes->value_links = lists_build(router->arena, router->liveness->value_count, values, NULL);
    routes->links_in = lists_build(router->arena, routes->stations.count, targets, NULL);
    routes->step_stations =
        lists_build(router->arena, router->scope->end_step - router->scope->first_step,
                    router->visit_steps, router->visit_stations.items);
}

bool routes_build(Routes *routes, const Pools *pools, const bool *conflicted,
                  uint32_t most_stations)
{
    const Scope *scope = pools->scope;
    const Liveness *liveness = scope->survey->liveness;
    Arena *arena = scope->arena;
    uint32_t interval_count = liveness->first_interval[liveness->value_count];
    *routes = (Routes){
        .scope = scope,
        .pools = pools,
        .conflicted = conflicted,
        .lane_stations = arena_nones(arena, uint32_t, scope->survey->operand_lane_count),
    };
    Router router = {
        .routes = routes,
        .scope = scope,
        .survey = scope->survey,
        .liveness = liveness,
        .arena = arena,
        .arriving = arena_zeros(arena, Cursor *, interval_count),
        .entry_station = arena_nones(arena, uint32_t, interval_count),
        .family_touched = arena_zeros(arena, uint32_t, liveness->value_count),
        .value_read = arena_zeros(arena, uint32_t, liveness->value_count),
        .weighed = arena_zeros(arena, uint32_t, liveness->value_count),
        .concerned = arena_array(arena, bool, liveness->value_count),
        .read_station = arena_array(arena, uint32_t, liveness->value_count),
        .first_feed = arena_nones(arena, uint32_t, liveness->value_count),
        .next_feed = arena_array(arena, uint32_t, liveness->value_count),
    };
    for (uint32_t r = 0; r < liveness->flow.reachable_count; r++) {
        uint32_t block = liveness->flow.order[r];
        uint32_t end = liveness->entry_step[block + 1];
        bool overlaps = liveness->entry_step[block] < scope->end_step && end > scope->first_step;
        if (overlaps && !walk_block(&router, block, most_stations))
            return false;
        if (!scope_has_step(scope, end - 1))
            enter_window(&router, block);
    }
    index_routes(&router);
    routes_find_needs(routes);
    return true;
}
