#include "alloc/ilp/routes.h"

#include <math.h>

/* A link in the making. */
typedef struct {
    ValueId value;
    uint32_t station; /* the last one passed */
    VEC(Span) spans;  /* since then, in earlier blocks */
    Point open;       /* where the span in this block starts */
    Point end;        /* of the value's interval in this block */
    Place place;
    double frequency;
    Point gap;
    bool may_grow;             /* the station is quiet, and can take in the next such step */
    const Clobber *last_quiet; /* of the station's steps */
} Cursor;

typedef struct {
    Routes *routes;
    const Scope *scope;
    const Survey *survey;
    const Liveness *liveness;
    Arena *arena;
    VEC(Cursor) live;
    Cursor **arriving;       /* by interval: what a block's only predecessor left */
    uint32_t *entry_station; /* by interval */
    /* Each holds the number of the last step that touched it, plus one. */
    uint32_t *family_touched, *value_read, *weighed;
    bool *concerned;        /* by value, at the step that weighed it */
    uint32_t *read_station; /* by value, at that step */
    uint64_t named_touched;
    IndexVec visit_steps, visit_stations;
    IndexVec targets;
    uint32_t *first_feed; /* by value, on the edge in hand: its list of merges in `next_feed` */
    uint32_t *next_feed;
} Builder;

static uint32_t add_station(Builder *builder, ValueId value, Point from, Point to, uint32_t flags)
{
    if (pools_web_needs(builder->routes->pools, value)->crosses_call && !(flags & STATION_QUIET))
        flags |= STATION_CROWDED;
    uint32_t first = builder->routes->stations.count;
    for (uint8_t lane = 0; lane < builder->liveness->values[value].lane_count; lane++)
        vec_push(builder->arena, &builder->routes->stations,
                 {value, from, to, (uint16_t)flags, lane, KEEPS_ALL});
    return first;
}

static void note_visit(Builder *builder, uint32_t step, uint32_t station)
{
    ValueId value = builder->routes->stations.items[station].value;
    for (uint32_t lane = 0; lane < builder->liveness->values[value].lane_count; lane++) {
        vec_push(builder->arena, &builder->visit_steps, step - builder->scope->first_step);
        vec_push(builder->arena, &builder->visit_stations, station + lane);
    }
}

static void restart(Cursor *cursor, uint32_t station, Point open)
{
    *cursor = (Cursor){.value = cursor->value,
                       .station = station,
                       .open = open,
                       .end = cursor->end,
                       .place = NONE,
                       .frequency = INFINITY};
}

static void add_span(Builder *builder, Point from, Point to)
{
    if (from < to)
        vec_push(builder->arena, &builder->routes->spans, {from, to});
}

/* The cursor's open span ends at `until`. */
static void add_link(Builder *builder, const Cursor *cursor, uint32_t station, Point until)
{
    Routes *routes = builder->routes;
    Link link = {cursor->station,     station, cursor->place, cursor->frequency, cursor->gap,
                 routes->spans.count, 0};
    for (uint32_t s = 0; s < cursor->spans.count; s++)
        add_span(builder, cursor->spans.items[s].from, cursor->spans.items[s].to);
    add_span(builder, cursor->open, until);
    link.span_count = routes->spans.count - link.first_span;
    for (uint32_t lane = 0; lane < builder->liveness->values[cursor->value].lane_count; lane++) {
        vec_push(builder->arena, &routes->links, link);
        link.from++;
        link.to++;
    }
}

static uint32_t stop_at(Builder *builder, Cursor *cursor, Point from, Point to, uint32_t flags)
{
    uint32_t station = add_station(builder, cursor->value, from, to, flags);
    add_link(builder, cursor, station, from);
    restart(cursor, station, to);
    note_visit(builder, from / 2, station);
    return station;
}

/* Of equal gaps the last is best, since it keeps lanes free longest. */
static void pass_gap(Cursor *cursor, Place place, double frequency, Point point)
{
    if (frequency > cursor->frequency)
        return;
    cursor->place = place;
    cursor->frequency = frequency;
    cursor->gap = point;
}

static bool is_editable(const Builder *builder, ValueId value, uint32_t step)
{
    return builder->liveness->steps[step].editable >> builder->liveness->values[value].file & 1;
}

static void pass_gap_before(const Builder *builder, Cursor *cursor, uint32_t index)
{
    const Step *step = &builder->liveness->steps[index];
    const Function *function = builder->survey->function;
    if (is_editable(builder, cursor->value, index))
        pass_gap(cursor,
                 step->instruction == NONE ? place_at_end(function, step->block)
                                           : step->instruction,
                 function->blocks.items[step->block].frequency, read_point(index));
}

static bool is_tied_to_inputs(const Builder *builder, ValueId value)
{
    const ValueFacts *facts = &builder->survey->values[value];
    return builder->survey->reaches_inputs && (facts->has_inputs || facts->feeds_remat);
}

/* Edits that lanes share are priced block by block, and repeats find their inputs so. */
static bool keeps_to_blocks(const Builder *builder, ValueId value)
{
    const Value *facts = &builder->liveness->values[value];
    return edits_may_be_shared(builder->survey, value) || is_tied_to_inputs(builder, value) ||
           (builder->survey->values[value].remat != NONE &&
            builder->survey->function->operands.items[facts->operand].lane_count > 1);
}

/* Which rows count the value at this step. */
static uint32_t strain_flags(const Builder *builder, ValueId value, uint32_t step, uint32_t strains)
{
    const Pools *pools = builder->routes->pools;
    const StepLoad *load = pools_load(pools, step);
    FileId file = builder->liveness->values[value].file;
    strains &= load->strain[file];
    bool tight =
        load->tight & pools->needs[value].subsets || builder->scope->named_files >> file & 1;
    return (strains & (STRAIN_AT_READ | STRAIN_AT_WRITE) ? STATION_COUNTED : 0) |
           (strains & STRAIN_CALL ? STATION_CALL | STATION_CROWDED : 0) |
           (tight ? STATION_CROWDED : 0);
}

static bool has_one_refuge(const Builder *builder, ValueId value, uint32_t step)
{
    const Pools *pools = builder->routes->pools;
    const Clobber *clobber = step_clobber(builder->liveness, step);
    for (uint32_t n = pools_web_needs(pools, value)->last_named; n != NONE;
         n = pools->named.items[n].previous)
        if (clobber->keeps[pools->named.items[n].lane])
            return false;
    return pools_load(pools, step)->strain[builder->liveness->values[value].file] &
           STRAIN_ONE_REFUGE;
}

/* Edits within a run of quiet steps count as made just before or after it, which needs gaps. */
static void pass_quietly(Builder *builder, Cursor *cursor, uint32_t step, uint32_t flags)
{
    const Clobber *clobber = flags & STATION_CALL ? step_clobber(builder->liveness, step) : NULL;
    bool gap_follows =
        scope_has_step(builder->scope, step + 1) && is_editable(builder, cursor->value, step + 1);
    if (!cursor->may_grow || cursor->last_quiet != clobber || !gap_follows) {
        stop_at(builder, cursor, read_point(step), write_point(step) + 1, flags | STATION_QUIET);
        cursor->may_grow = is_editable(builder, cursor->value, step);
        cursor->last_quiet = clobber;
        return;
    }
    for (uint32_t lane = 0; lane < builder->liveness->values[cursor->value].lane_count; lane++) {
        Station *station = &builder->routes->stations.items[cursor->station + lane];
        station->to = write_point(step) + 1;
        station->flags |= flags;
    }
    note_visit(builder, step, cursor->station);
    restart(cursor, cursor->station, write_point(step) + 1);
    cursor->may_grow = true;
    cursor->last_quiet = clobber;
}

static const uint32_t ANY_STRAIN = STRAIN_AT_READ | STRAIN_AT_WRITE | STRAIN_CALL;

/* Whether the value needs a station of its own at the step, rather than a quiet one or none. */
static bool is_concerned(Builder *builder, ValueId value, uint32_t step)
{
    if (builder->weighed[value] == step + 1)
        return builder->concerned[value];
    const ValueFacts *facts = &builder->survey->values[value];
    uint32_t flags = strain_flags(builder, value, step, ANY_STRAIN);
    bool concerned = builder->family_touched[facts->family] == step + 1 ||
                     strain_flags(builder, value, step, 0) ||
                     (flags && (builder->scope->thorough || is_tied_to_inputs(builder, value) ||
                                builder->survey->sharing.side[value]));
    if (flags & STATION_CALL)
        concerned = concerned || !has_one_refuge(builder, value, step);
    else
        concerned |=
            !!(builder->named_touched & pools_web_needs(builder->routes->pools, value)->named_mask);
    if (facts->has_inputs && builder->survey->reaches_inputs && builder->routes->conflicted)
        for_each_input(input, builder->liveness, builder->liveness->values[value].step) concerned =
            concerned || is_concerned(builder, input.value, step);
    builder->weighed[value] = step + 1;
    return builder->concerned[value] = concerned;
}

static void pass_step(Builder *builder, Cursor *cursor, uint32_t step, bool junction)
{
    ValueId value = cursor->value;
    Point read = read_point(step);
    bool last = cursor->end <= read + 1;
    uint32_t flags = strain_flags(builder, value, step, ANY_STRAIN);
    if (builder->value_read[value] == step + 1) {
        builder->read_station[value] =
            stop_at(builder, cursor, read, read + 1,
                    STATION_READ | (last ? STATION_LAST : 0) |
                        strain_flags(builder, value, step, STRAIN_AT_READ));
        if (!last)
            stop_at(builder, cursor, read + 1, read + 2,
                    strain_flags(builder, value, step, STRAIN_AT_WRITE | STRAIN_CALL));
    } else if (last) {
        /* It has been kept only for a repeat, which the gap here may still hold. */
        stop_at(builder, cursor, read, read, STATION_LAST);
    } else if (junction || is_concerned(builder, value, step)) {
        stop_at(builder, cursor, read, read + 2, flags);
    } else if (flags) {
        pass_quietly(builder, cursor, step, flags);
    }
}

static void touch_operands(Builder *builder, uint32_t step)
{
    const Liveness *liveness = builder->liveness;
    OperandRange range = step_operands(liveness, step);
    builder->named_touched = 0;
    for (uint32_t index = range.first; index < range.end; index++) {
        const Operand *operand = &liveness->function->operands.items[index];
        for (uint32_t k = 0; k < operand->lane_count && operand_is_allocated(liveness, index);
             k++) {
            ValueId value = operand_values(liveness, index)[k];
            if (value == NONE)
                continue;
            ValueId family = builder->survey->values[value].family;
            if (!builder->routes->conflicted || builder->routes->conflicted[family])
                builder->family_touched[family] = step + 1;
            builder->named_touched |= pools_web_needs(builder->routes->pools, value)->named_mask;
            if (!(operand->flags & OPERAND_DEF))
                builder->value_read[value] = step + 1;
        }
    }
}

/* A row for a named lane must see all who might be in it, wherever it sees one. */
static void touch_named_lanes(Builder *builder, uint32_t step)
{
    for (uint64_t before = ~builder->named_touched; before != builder->named_touched;) {
        before = builder->named_touched;
        for (uint32_t c = 0; c < builder->live.count; c++) {
            ValueId value = builder->live.items[c].value;
            uint64_t mask = pools_web_needs(builder->routes->pools, value)->named_mask;
            if (mask & before ||
                (builder->scope->thorough &&
                 strain_flags(builder, value, step, STRAIN_AT_READ | STRAIN_AT_WRITE)) ||
                builder->family_touched[builder->survey->values[value].family] == step + 1)
                builder->named_touched |= mask;
        }
    }
}

static uint32_t define(Builder *builder, ValueId value, uint32_t step)
{
    const Liveness *liveness = builder->liveness;
    Point point = write_point(step);
    Cursor cursor = {.value = value,
                     .end = liveness->intervals[liveness_interval_at(liveness, value, point)].to};
    uint32_t flags = STATION_DEFINED | (cursor.end == point + 1 ? STATION_LAST : 0) |
                     strain_flags(builder, value, step, STRAIN_AT_WRITE);
    restart(&cursor, add_station(builder, value, point, point + 1, flags), point + 1);
    note_visit(builder, step, cursor.station);
    vec_push(builder->arena, &builder->live, cursor);
    return cursor.station;
}

static uint32_t use_flags(const Operand *use, const ValueId *values, uint32_t lane)
{
    uint32_t flags = use->tied == NOT_TIED ? 0 : STATION_TIED;
    for (uint32_t earlier = 0; earlier < lane; earlier++)
        flags |= values[earlier] == values[lane] ? STATION_REPEATED : 0;
    return flags;
}

static void station_operands(Builder *builder, uint32_t step)
{
    const Liveness *liveness = builder->liveness;
    OperandRange range = step_operands(liveness, step);
    for (uint32_t index = range.first; index < range.end; index++) {
        const Operand *operand = &liveness->function->operands.items[index];
        if (!operand_is_allocated(liveness, index))
            continue;
        const ValueId *values = operand_values(liveness, index);
        uint32_t *stations = builder->routes->lane_stations + liveness->operand_lanes[index];
        for (uint32_t k = 0; k < operand->lane_count; k += value_lanes(liveness, values[k])) {
            if (values[k] == NONE)
                continue;
            uint32_t first = operand->flags & OPERAND_DEF ? define(builder, values[k], step)
                                                          : builder->read_station[values[k]];
            uint32_t flags = operand->flags & OPERAND_DEF ? 0 : use_flags(operand, values, k);
            for (uint32_t lane = 0; lane < value_lanes(liveness, values[k]); lane++) {
                stations[k + lane] = first + lane;
                builder->routes->stations.items[first + lane].flags |= flags;
            }
        }
    }
}

static void drop_dead(Builder *builder, Point point)
{
    uint32_t kept = 0;
    for (uint32_t c = 0; c < builder->live.count; c++)
        if (builder->live.items[c].end > point)
            builder->live.items[kept++] = builder->live.items[c];
    builder->live.count = kept;
}

static uint32_t entry_station(Builder *builder, uint32_t interval)
{
    const Interval *entered = &builder->liveness->intervals[interval];
    uint32_t step = entered->from / 2;
    if (builder->entry_station[interval] != NONE)
        return builder->entry_station[interval];
    if (!scope_has_step(builder->scope, step))
        return add_station(builder, entered->value, entered->from, entered->from, STATION_LEAVES);
    uint32_t station = add_station(builder, entered->value, entered->from, entered->from + 2,
                                   strain_flags(builder, entered->value, step, ANY_STRAIN));
    note_visit(builder, step, station);
    return builder->entry_station[interval] = station;
}

static Cursor entering(Builder *builder, ValueId value, Point last_outside)
{
    Cursor cursor = {.value = value};
    restart(&cursor, add_station(builder, value, last_outside, last_outside, STATION_ENTERS),
            last_outside + 1);
    return cursor;
}

/* Returns the first step that the cursors have yet to pass. */
static uint32_t enter_block(Builder *builder, uint32_t block)
{
    const Liveness *liveness = builder->liveness;
    const Survey *survey = builder->survey;
    uint32_t entry = liveness->entry_step[block];
    uint32_t first = entry > builder->scope->first_step ? entry : builder->scope->first_step;
    builder->live.count = 0;
    for_each_in(i, survey->block_intervals, block)
    {
        uint32_t index = *i;
        const Interval *interval = &liveness->intervals[index];
        if (interval->from > read_point(first) || interval->to <= read_point(first))
            continue;
        Cursor cursor = {.value = interval->value};
        if (first > entry)
            cursor = entering(builder, interval->value, read_point(first) - 1);
        else if (builder->arriving[index])
            cursor = *builder->arriving[index];
        else
            restart(&cursor, entry_station(builder, index), read_point(entry) + 2);
        cursor.end = interval->to;
        vec_push(builder->arena, &builder->live, cursor);
    }
    return first > entry ? first : entry + 1;
}

static void list_targets(Builder *builder, ValueId value, uint32_t block)
{
    const Liveness *liveness = builder->liveness;
    Point start = block_start(liveness, block);
    builder->targets.count = 0;
    uint32_t own = liveness_interval_at(liveness, value, start);
    if (own != NONE && liveness->values[value].step != start / 2)
        vec_push(builder->arena, &builder->targets, own);
    for (ValueId merge = builder->first_feed[value]; merge != NONE;
         merge = builder->next_feed[merge])
        vec_push(builder->arena, &builder->targets, liveness_interval_at(liveness, merge, start));
}

/* `cursor` is at the end of the edge's source. */
static void cross_edge(Builder *builder, Cursor cursor, uint32_t index)
{
    const Liveness *liveness = builder->liveness;
    const Function *function = liveness->function;
    const Edge *edge = &function->edges.items[index];
    Point start = block_start(liveness, edge->to);
    Point end = block_end(liveness, edge->from);
    Point own_point = edge_point(liveness, index);
    vec_push(builder->arena, &cursor.spans, {cursor.open, end});
    vec_push(builder->arena, &cursor.spans, {own_point, own_point + 1});
    cursor.open = start;
    cursor.may_grow = false;
    /* An edit here needs a new block, so it has to save something. */
    if (!(edge->no_edit >> liveness->values[cursor.value].file & 1) &&
        edge->frequency < cursor.frequency)
        pass_gap(&cursor, place_on_edge(function, index), edge->frequency, own_point);
    if (!builder->targets.count) {
        if (builder->survey->values[cursor.value].feeds_remat)
            add_link(builder, &cursor,
                     add_station(builder, cursor.value, start, start, STATION_LAST), start);
        return;
    }
    uint32_t target = builder->targets.items[0];
    bool runs_on =
        builder->targets.count == 1 && liveness->intervals[target].value == cursor.value &&
        function->blocks.items[edge->to].predecessor_count == 1 &&
        scope_has_step(builder->scope, end / 2 - 1) && scope_has_step(builder->scope, start / 2) &&
        !keeps_to_blocks(builder, cursor.value) &&
        !strain_flags(builder, cursor.value, start / 2, 0);
    if (runs_on) {
        *(builder->arriving[target] = arena_array(builder->arena, Cursor, 1)) = cursor;
        return;
    }
    if (builder->targets.count > 1) {
        uint32_t fan = add_station(builder, cursor.value, start, start, STATION_FANS_OUT);
        add_link(builder, &cursor, fan, start);
        restart(&cursor, fan, start);
    }
    for (uint32_t t = 0; t < builder->targets.count; t++)
        add_link(builder, &cursor, entry_station(builder, builder->targets.items[t]), start);
}

static void set_feeds(Builder *builder, uint32_t edge, bool on)
{
    const Liveness *liveness = builder->liveness;
    uint32_t to = liveness->function->edges.items[edge].to;
    uint32_t nth = 0;
    while (block_incoming(liveness->function, &liveness->function->blocks.items[to], nth) != edge)
        nth++;
    for (ValueId merge = liveness->first_merge[to]; merge < liveness->first_merge[to + 1];
         merge++) {
        ValueId argument = liveness->arguments[liveness->values[merge].first_argument + nth];
        if (argument == NONE)
            continue;
        builder->next_feed[merge] = builder->first_feed[argument];
        builder->first_feed[argument] = on ? merge : NONE;
    }
}

static void leave_block(Builder *builder, const Block *block)
{
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++) {
        set_feeds(builder, e, true);
        for (uint32_t c = 0; c < builder->live.count; c++) {
            list_targets(builder, builder->live.items[c].value,
                         builder->survey->function->edges.items[e].to);
            cross_edge(builder, builder->live.items[c], e);
        }
        set_feeds(builder, e, false);
    }
}

/* From a block whose end is outside the window. */
static void enter_window(Builder *builder, uint32_t block)
{
    const Liveness *liveness = builder->liveness;
    const Survey *survey = builder->survey;
    const Block *source = &survey->function->blocks.items[block];
    Point end = block_end(liveness, block);
    for (uint32_t e = source->first_successor;
         e < source->first_successor + source->successor_count; e++) {
        uint32_t to = survey->function->edges.items[e].to;
        if (!scope_has_step(builder->scope, liveness->entry_step[to]))
            continue;
        set_feeds(builder, e, true);
        for_each_in(i, survey->block_intervals, block)
        {
            const Interval *interval = &liveness->intervals[*i];
            list_targets(builder, interval->value, to);
            if (interval->to == end)
                cross_edge(builder, entering(builder, interval->value, end - 1), e);
        }
        set_feeds(builder, e, false);
    }
}

static void leave_window(Builder *builder)
{
    Point border = read_point(builder->scope->end_step);
    for (uint32_t c = 0; c < builder->live.count; c++) {
        Cursor *cursor = &builder->live.items[c];
        pass_gap_before(builder, cursor, builder->scope->end_step);
        add_link(builder, cursor,
                 add_station(builder, cursor->value, border, border, STATION_LEAVES), border);
    }
}

static bool walk_block(Builder *builder, uint32_t index, uint32_t most_stations)
{
    const Block *block = &builder->survey->function->blocks.items[index];
    uint32_t exit = builder->liveness->entry_step[index + 1] - 1;
    uint32_t step = enter_block(builder, index);
    for (; step <= exit && step < builder->scope->end_step; step++) {
        touch_operands(builder, step);
        touch_named_lanes(builder, step);
        for (uint32_t c = 0; c < builder->live.count; c++) {
            Cursor *cursor = &builder->live.items[c];
            pass_gap_before(builder, cursor, step);
            bool junction = step == exit &&
                            (block->successor_count > 1 || keeps_to_blocks(builder, cursor->value));
            pass_step(builder, cursor, step, junction);
        }
        station_operands(builder, step);
        if (step < exit)
            drop_dead(builder, read_point(step + 1));
        if (builder->routes->stations.count > most_stations)
            return false;
    }
    if (step > exit)
        leave_block(builder, block);
    else
        leave_window(builder);
    return true;
}

static void index_routes(Builder *builder)
{
    Routes *routes = builder->routes;
    IndexVec sources = {0};
    IndexVec targets = {0};
    IndexVec values = {0};
    for (uint32_t l = 0; l < routes->links.count; l++) {
        vec_push(builder->arena, &sources, routes->links.items[l].from);
        vec_push(builder->arena, &targets, routes->links.items[l].to);
        vec_push(builder->arena, &values,
                 routes->stations.items[routes->links.items[l].from].value);
    }
    routes->links_out = lists_build(builder->arena, routes->stations.count, sources, NULL);
    routes->value_links = lists_build(builder->arena, builder->liveness->value_count, values, NULL);
    routes->links_in = lists_build(builder->arena, routes->stations.count, targets, NULL);
    routes->step_stations =
        lists_build(builder->arena, builder->scope->end_step - builder->scope->first_step,
                    builder->visit_steps, builder->visit_stations.items);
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
    Builder builder = {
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
        if (overlaps && !walk_block(&builder, block, most_stations))
            return false;
        if (!scope_has_step(scope, end - 1))
            enter_window(&builder, block);
    }
    index_routes(&builder);
    routes_find_needs(routes);
    return true;
}
