/* Decides at which steps a value has a station. */
#include "alloc/ilp/router.h"

#include <math.h>

uint32_t router_add_station(Router *router, ValueId value, Point from, Point to, uint32_t flags)
{
    if (pools_web_needs(router->routes->pools, value)->crosses_call && !(flags & STATION_QUIET))
        flags |= STATION_CROWDED;
    uint32_t first = router->routes->stations.count;
    for (uint8_t lane = 0; lane < router->liveness->values[value].lane_count; lane++)
        vec_push(router->arena, &router->routes->stations,
                 {value, from, to, (uint16_t)flags, lane, KEEPS_ALL});
    return first;
}

void router_note_visit(Router *router, uint32_t step, uint32_t station)
{
    ValueId value = router->routes->stations.items[station].value;
    for (uint32_t lane = 0; lane < router->liveness->values[value].lane_count; lane++) {
        vec_push(router->arena, &router->visit_steps, step - router->scope->first_step);
        vec_push(router->arena, &router->visit_stations, station + lane);
    }
}

void cursor_restart(Cursor *cursor, uint32_t station, Point open)
{
    *cursor = (Cursor){.value = cursor->value,
                       .station = station,
                       .open = open,
                       .end = cursor->end,
                       .place = NONE,
                       .frequency = INFINITY};
}

static void add_span(Router *router, Point from, Point to)
{
    if (from < to)
        vec_push(router->arena, &router->routes->spans, {from, to});
}

void router_add_link(Router *router, const Cursor *cursor, uint32_t station, Point until)
{
    Routes *routes = router->routes;
    Link link = {cursor->station,     station, cursor->place, cursor->frequency, cursor->gap,
                 routes->spans.count, 0};
    for (uint32_t s = 0; s < cursor->spans.count; s++)
        add_span(router, cursor->spans.items[s].from, cursor->spans.items[s].to);
    add_span(router, cursor->open, until);
    link.span_count = routes->spans.count - link.first_span;
    for (uint32_t lane = 0; lane < router->liveness->values[cursor->value].lane_count; lane++) {
        vec_push(router->arena, &routes->links, link);
        link.from++;
        link.to++;
    }
}

static uint32_t stop_at(Router *router, Cursor *cursor, Point from, Point to, uint32_t flags)
{
    uint32_t station = router_add_station(router, cursor->value, from, to, flags);
    router_add_link(router, cursor, station, from);
    cursor_restart(cursor, station, to);
    router_note_visit(router, from / 2, station);
    return station;
}

void cursor_pass_gap(Cursor *cursor, Place place, double frequency, Point point)
{
    if (frequency > cursor->frequency)
        return;
    cursor->place = place;
    cursor->frequency = frequency;
    cursor->gap = point;
}

static bool is_editable(const Router *router, ValueId value, uint32_t step)
{
    return router->liveness->steps[step].editable >> router->liveness->values[value].file & 1;
}

void router_pass_gap_before(const Router *router, Cursor *cursor, uint32_t index)
{
    const Step *step = &router->liveness->steps[index];
    const Function *function = router->survey->function;
    if (is_editable(router, cursor->value, index))
        cursor_pass_gap(cursor,
                        step->instruction == NONE ? place_at_end(function, step->block)
                                                  : step->instruction,
                        function->blocks.items[step->block].frequency, read_point(index));
}

static bool is_tied_to_inputs(const Router *router, ValueId value)
{
    const ValueFacts *facts = &router->survey->values[value];
    return router->survey->reaches_inputs && (facts->has_inputs || facts->feeds_remat);
}

bool router_keeps_to_blocks(const Router *router, ValueId value)
{
    const Value *facts = &router->liveness->values[value];
    return edits_may_be_shared(router->survey, value) ||
           pools_web_needs(router->routes->pools, value)->crosses_call ||
           is_tied_to_inputs(router, value) ||
           (router->survey->values[value].remat != NONE &&
            router->survey->function->operands.items[facts->operand].lane_count > 1);
}

uint32_t router_strain_flags(const Router *router, ValueId value, uint32_t step, uint32_t strains)
{
    const Pools *pools = router->routes->pools;
    const StepLoad *load = pools_load(pools, step);
    FileId file = router->liveness->values[value].file;
    strains &= load->strain[file];
    bool tight =
        load->tight & pools->needs[value].subsets || router->scope->named_files >> file & 1;
    return (strains & (STRAIN_AT_READ | STRAIN_AT_WRITE) ? STATION_COUNTED : 0) |
           (strains & STRAIN_CALL ? STATION_CALL | STATION_CROWDED : 0) |
           (tight ? STATION_CROWDED : 0);
}

static bool has_one_refuge(const Router *router, ValueId value, uint32_t step)
{
    const Pools *pools = router->routes->pools;
    const Clobber *clobber = step_clobber(router->liveness, step);
    for (uint32_t n = pools_web_needs(pools, value)->last_named; n != NONE;
         n = pools->named.items[n].previous)
        if (clobber->keeps[pools->named.items[n].lane])
            return false;
    return pools_load(pools, step)->strain[router->liveness->values[value].file] &
           STRAIN_ONE_REFUGE;
}

/* Edits within a run of quiet steps count as made just before or after it, which needs gaps. */
static void pass_quietly(Router *router, Cursor *cursor, uint32_t step, uint32_t flags)
{
    const Clobber *clobber = flags & STATION_CALL ? step_clobber(router->liveness, step) : NULL;
    bool gap_follows =
        scope_has_step(router->scope, step + 1) && is_editable(router, cursor->value, step + 1);
    if (!cursor->may_grow || cursor->last_quiet != clobber || !gap_follows) {
        stop_at(router, cursor, read_point(step), write_point(step) + 1, flags | STATION_QUIET);
        cursor->may_grow = is_editable(router, cursor->value, step);
        cursor->last_quiet = clobber;
        return;
    }
    for (uint32_t lane = 0; lane < router->liveness->values[cursor->value].lane_count; lane++) {
        Station *station = &router->routes->stations.items[cursor->station + lane];
        station->to = write_point(step) + 1;
        station->flags |= flags;
    }
    router_note_visit(router, step, cursor->station);
    cursor_restart(cursor, cursor->station, write_point(step) + 1);
    cursor->may_grow = true;
    cursor->last_quiet = clobber;
}

/* Whether the value needs a station of its own at the step, rather than a quiet one or none. */
static bool is_concerned(Router *router, ValueId value, uint32_t step)
{
    if (router->weighed[value] == step + 1)
        return router->concerned[value];
    const ValueFacts *facts = &router->survey->values[value];
    uint32_t flags = router_strain_flags(router, value, step, ANY_STRAIN);
    bool concerned = router->family_touched[facts->family] == step + 1 ||
                     router_strain_flags(router, value, step, 0) ||
                     (flags && (router->scope->thorough || is_tied_to_inputs(router, value) ||
                                router->survey->sharing.side[value]));
    if (flags & STATION_CALL)
        concerned = concerned || !has_one_refuge(router, value, step);
    else
        concerned |=
            !!(router->named_touched & pools_web_needs(router->routes->pools, value)->named_mask);
    if (facts->has_inputs && router->survey->reaches_inputs && router->routes->conflicted)
        for_each_input(input, router->liveness, router->liveness->values[value].step) concerned =
            concerned || is_concerned(router, input.value, step);
    router->weighed[value] = step + 1;
    return router->concerned[value] = concerned;
}

static void pass_step(Router *router, Cursor *cursor, uint32_t step, bool junction)
{
    ValueId value = cursor->value;
    Point read = read_point(step);
    bool last = cursor->end <= read + 1;
    uint32_t flags = router_strain_flags(router, value, step, ANY_STRAIN);
    if (router->value_read[value] == step + 1) {
        router->read_station[value] =
            stop_at(router, cursor, read, read + 1,
                    STATION_READ | (last ? STATION_LAST : 0) |
                        router_strain_flags(router, value, step, STRAIN_AT_READ));
        if (!last)
            stop_at(router, cursor, read + 1, read + 2,
                    router_strain_flags(router, value, step, STRAIN_AT_WRITE | STRAIN_CALL));
    } else if (last) {
        /* It has been kept only for a repeat, which the gap here may still hold. */
        stop_at(router, cursor, read, read, STATION_LAST);
    } else if (junction || is_concerned(router, value, step)) {
        stop_at(router, cursor, read, read + 2, flags);
    } else if (flags) {
        pass_quietly(router, cursor, step, flags);
    }
}

static void touch_operands(Router *router, uint32_t step)
{
    const Liveness *liveness = router->liveness;
    OperandRange range = step_operands(liveness, step);
    router->named_touched = 0;
    for (uint32_t index = range.first; index < range.end; index++) {
        const Operand *operand = &liveness->function->operands.items[index];
        for (uint32_t k = 0; k < operand->lane_count && operand_is_allocated(liveness, index);
             k++) {
            ValueId value = operand_values(liveness, index)[k];
            if (value == NONE)
                continue;
            ValueId family = router->survey->values[value].family;
            if (!router->routes->conflicted || router->routes->conflicted[family])
                router->family_touched[family] = step + 1;
            router->named_touched |= pools_web_needs(router->routes->pools, value)->named_mask;
            if (!(operand->flags & OPERAND_DEF))
                router->value_read[value] = step + 1;
        }
    }
}

/* A row for a named lane must see all who might be in it, wherever it sees one. */
static void touch_named_lanes(Router *router, uint32_t step)
{
    for (uint64_t before = ~router->named_touched; before != router->named_touched;) {
        before = router->named_touched;
        for (uint32_t c = 0; c < router->live.count; c++) {
            ValueId value = router->live.items[c].value;
            uint64_t mask = pools_web_needs(router->routes->pools, value)->named_mask;
            if (mask & before ||
                (router->scope->thorough &&
                 router_strain_flags(router, value, step, STRAIN_AT_READ | STRAIN_AT_WRITE)) ||
                router->family_touched[router->survey->values[value].family] == step + 1)
                router->named_touched |= mask;
        }
    }
}

static uint32_t define(Router *router, ValueId value, uint32_t step)
{
    const Liveness *liveness = router->liveness;
    Point point = write_point(step);
    Cursor cursor = {.value = value,
                     .end = liveness->intervals[liveness_interval_at(liveness, value, point)].to};
    uint32_t flags = STATION_DEFINED | (cursor.end == point + 1 ? STATION_LAST : 0) |
                     router_strain_flags(router, value, step, STRAIN_AT_WRITE);
    cursor_restart(&cursor, router_add_station(router, value, point, point + 1, flags), point + 1);
    router_note_visit(router, step, cursor.station);
    vec_push(router->arena, &router->live, cursor);
    return cursor.station;
}

static uint32_t use_flags(const Operand *use, const ValueId *values, uint32_t lane)
{
    uint32_t flags = use->tied == NOT_TIED ? 0 : STATION_TIED;
    for (uint32_t earlier = 0; earlier < lane; earlier++)
        flags |= values[earlier] == values[lane] ? STATION_REPEATED : 0;
    return flags;
}

static void station_operands(Router *router, uint32_t step)
{
    const Liveness *liveness = router->liveness;
    OperandRange range = step_operands(liveness, step);
    for (uint32_t index = range.first; index < range.end; index++) {
        const Operand *operand = &liveness->function->operands.items[index];
        if (!operand_is_allocated(liveness, index))
            continue;
        const ValueId *values = operand_values(liveness, index);
        uint32_t *stations = router->routes->lane_stations + liveness->operand_lanes[index];
        for (uint32_t k = 0; k < operand->lane_count; k += value_lanes(liveness, values[k])) {
            if (values[k] == NONE)
                continue;
            uint32_t first = operand->flags & OPERAND_DEF ? define(router, values[k], step)
                                                          : router->read_station[values[k]];
            uint32_t flags = operand->flags & OPERAND_DEF ? 0 : use_flags(operand, values, k);
            for (uint32_t lane = 0; lane < value_lanes(liveness, values[k]); lane++) {
                stations[k + lane] = first + lane;
                router->routes->stations.items[first + lane].flags |= flags;
            }
        }
    }
}

static void drop_dead(Router *router, Point point)
{
    uint32_t kept = 0;
    for (uint32_t c = 0; c < router->live.count; c++)
        if (router->live.items[c].end > point)
            router->live.items[kept++] = router->live.items[c];
    router->live.count = kept;
}

void router_pass_step(Router *router, uint32_t step)
{
    uint32_t block = router->liveness->steps[step].block;
    bool is_exit = step + 1 == router->liveness->entry_step[block + 1];
    bool forks = router->survey->function->blocks.items[block].successor_count > 1;
    touch_operands(router, step);
    touch_named_lanes(router, step);
    for (uint32_t c = 0; c < router->live.count; c++) {
        Cursor *cursor = &router->live.items[c];
        router_pass_gap_before(router, cursor, step);
        pass_step(router, cursor, step,
                  is_exit && (forks || router_keeps_to_blocks(router, cursor->value)));
    }
    station_operands(router, step);
    if (!is_exit)
        drop_dead(router, read_point(step + 1));
}
