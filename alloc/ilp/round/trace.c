#include "alloc/ilp/round/trace.h"

#include "alloc/ilp/round/executions.h"

#include <math.h>

static const Tick TO_THE_END = NONE;

/* What an unplanned repeat counts as, so that it spends none of the solution's edits. */
static const uint32_t OWN_REPEAT = NONE - 1;

TraceMark tracer_mark(const UseTracer *tracer)
{
    return (TraceMark){ranges_mark(tracer->graph), tracer->copies.count,
                       tracer->rounding->arrivals.count, tracer->rounding->executions.count};
}

bool tracer_keep_if(UseTracer *tracer, TraceMark mark, bool succeeded)
{
    if (succeeded)
        return true;
    Rounding *rounding = tracer->rounding;
    ranges_rewind(tracer->graph, mark.graph);
    while (tracer->copies.count > mark.copies) {
        const TracedCopy *copy = &tracer->copies.items[--tracer->copies.count];
        tracer->first_copy[copy->node] = copy->next;
    }
    while (rounding->arrivals.count > mark.arrivals) {
        const CopyArrival *arrival = &rounding->arrivals.items[--rounding->arrivals.count];
        tracer->first_arrival[arrival->arc] = arrival->next;
    }
    rounding->executions.count = mark.executions;
    return false;
}

uint32_t tracer_copies_planned(const UseTracer *tracer, uint32_t node, uint32_t location)
{
    const NodeColumns *columns = &tracer->model->nodes[node];
    uint32_t least = NONE;
    for (uint32_t k = 0; k < value_at(tracer, node)->lane_count; k++) {
        uint32_t count =
            plan_count(tracer->plan, location == A_SLOT ? columns[k].stored : columns[k].present);
        if (location < A_SLOT && columns->copies && count && !k)
            count = plan_count(tracer->plan, columns->copies[location]);
        least = count < least ? count : least;
    }
    return least;
}

/* The bytes that some use may need. */
static uint8_t width_of(const UseTracer *tracer, ValueId value)
{
    uint8_t read = tracer->liveness->values[value].width;
    uint8_t needed = tracer->model->instance->values[value].widest;
    return tracer->rounding->trusts_widths && needed < read ? needed : read;
}

static bool join(UseTracer *tracer, RangeLane a, RangeLane b, double price)
{
    return ranges_join(tracer->graph, (RangeLink){a.range, b.range, a.offset - b.offset, price});
}

/* Whether the copies at a node are there, or are made, outside the solution's frame. */
static bool is_frameless(const UseTracer *tracer, uint32_t node)
{
    const Model *model = tracer->model;
    if (tracer->plan->site == NONE)
        return false;
    for_each_in (index, tracer->network->arcs_in, node) {
        const NetArc *arc = &tracer->network->arcs.items[*index];
        if (arc->place != NONE && !plan_count(tracer->plan, model->sites[arc->site].framed))
            return true;
    }
    return !plan_count(tracer->plan, model_site_at(model, node_at(tracer, node)->from)->framed);
}

/* A range for one copy of the node's value. `clobber` may be NULL. */
static RangeLane add_range(UseTracer *tracer, uint32_t node, WantedCopy want,
                           const Clobber *clobber)
{
    const Value *value = value_at(tracer, node);
    if (want.location == A_SLOT)
        return (RangeLane){ranges_add(tracer->graph, value->file, NULL), 0};
    const Target *target = tracer->liveness->function->target;
    const RegisterFile *file = &target->files[value->file];
    LaneSet lanes = tracer->file_lanes[value->file];
    for (uint32_t lane = file->first_lane; clobber && lane < file->first_lane + file->lane_count;
         lane++)
        if (clobber->keeps[lane] < want.width)
            lane_set_remove(&lanes, lane);
    if (is_frameless(tracer, node))
        for (uint32_t word = 0; word < LANE_SET_WORDS; word++)
            lanes.words[word] &= ~tracer->model->instance->needs_frame.words[word];
    LaneSet bases = value->lane_count > 1 ? target->classes[value->cls].shapes[0].bases : lanes;
    for (int32_t k = 0; value->lane_count > 1 && k < value->lane_count; k++)
        lane_set_and_at(&bases, &lanes, k);
    if (want.location != ANY_REGISTER && tracer->model->scope->named_files >> value->file & 1)
        lane_set_and_at(&bases, &(LaneSet){{1}},
                        -node_web(tracer->model, node)->locations.items[want.location].example);
    return (RangeLane){ranges_add(tracer->graph, value->file, &bases), 0};
}

static bool occupy(UseTracer *tracer, uint32_t node, RangeLane at, Tick from, Tick to, bool writes)
{
    ValueId value = node_at(tracer, node)->value;
    uint32_t lanes =
        tracer->graph->ranges.items[at.range].in_slot ? 1 : value_at(tracer, node)->lane_count;
    ValueId sharer = !writes && tracer->model->instance->sharing.side[value] ? value : NONE;
    for (uint32_t k = 0; k < lanes; k++)
        if (!ranges_add_segment(tracer->graph,
                                (RangeSegment){from, to, at.range, segment_owner(value, k),
                                               at.offset + (int32_t)k, NONE, sharer}))
            return false;
    return true;
}

/* Occupies an arc from tick `from` (NONE for its start) up to `until`. Its last span is the gap
 * before the node that it leads to. */
static bool occupy_arc(UseTracer *tracer, uint32_t index, RangeLane at, Tick from, Tick until)
{
    const NetArc *arc = &tracer->network->arcs.items[index];
    const NetNode *to = node_at(tracer, arc->to);
    bool on_edge =
        to->from == to->to &&
        tracer->liveness->entry_step[block_of_point(tracer->liveness, to->from)] == to->from / 2;
    for (uint32_t s = 0; s < arc->span_count + !on_edge; s++) {
        const ArcSpan *span =
            s < arc->span_count ? &tracer->network->spans.items[arc->first_span + s] : NULL;
        Tick start = first_tick(span ? span->from : to->from);
        Tick end = span ? first_tick(span->to) : last_tick(to->from);
        if (from != NONE && (from < start || from > end - !!span))
            continue;
        bool ends = start <= until && until <= end - !!span;
        if (!occupy(tracer, span ? arc->from : arc->to, at, from == NONE ? start : from,
                    ends ? until : end, false))
            return false;
        if (ends)
            break;
        from = NONE;
    }
    return true;
}

static bool supply(UseTracer *tracer, uint32_t node, WantedCopy want);
static bool cross(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until);

/* Occupies the arc from the arrival on. An edit leaves nothing of a partner in its lane. */
static bool arrive(UseTracer *tracer, CopyArrival arrival, Tick until)
{
    arrival.next = tracer->first_arrival[arrival.arc];
    tracer->first_arrival[arrival.arc] = tracer->rounding->arrivals.count;
    vec_push(tracer->rounding->arena, &tracer->rounding->arrivals, arrival);
    return occupy_arc(tracer, arrival.arc, arrival.to, arrival.tick, until) &&
           (arrival.passes || occupy(tracer, arc_tail(tracer->network, arrival.arc), arrival.to,
                                     arrival.tick, arrival.tick + 1, true));
}

bool tracer_supply(UseTracer *tracer, uint32_t node, WantedCopy want)
{
    const WebPlan *web = node_web(tracer->model, node);
    if (want.location != ANY_REGISTER || tracer->lenient || !web->counted ||
        !node_is_modelled(tracer->model, node))
        return supply(tracer, node, want);
    uint32_t count = web->locations.count;
    uint32_t first = random_below(&tracer->plan->random, count);
    /* One that is traced already adds the least. */
    if (tracer->first_copy[node] != NONE &&
        tracer->copies.items[tracer->first_copy[node]].is.location < A_SLOT &&
        random_chance(&tracer->plan->random, 75))
        first = tracer->copies.items[tracer->first_copy[node]].is.location;
    for (uint32_t n = 0; n < count; n++) {
        want.location = (uint16_t)((first + n) % count);
        if (tracer_copies_planned(tracer, node, want.location) && supply(tracer, node, want))
            return true;
    }
    return false;
}

/* The wanted copy comes from one in `source` before the gap: by an edit, unless it `passes`. That
 * is made first in the gap, unless it has a `tick` that is in time. */
static bool bring(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until, uint16_t source,
                  CopyArrival arrival)
{
    const NetArc *arc = &tracer->network->arcs.items[index];
    TraceMark mark = tracer_mark(tracer);
    Tick gap = arrival.tick && (until / TICKS != arrival.tick / TICKS || arrival.tick < until - 1)
                   ? arrival.tick
                   : first_tick(tracer->plan->gaps[index]);
    WantedCopy before = {{0, 0},
                         source,
                         source == A_SLOT || want.location == A_SLOT
                             ? width_of(tracer, arc_value(tracer->network, index))
                             : want.width};
    before.at = add_range(tracer, arc->from, before, NULL);
    CopyArrival made = {index,      want.at,        before.at,     gap,
                        want.width, arrival.passes, arrival.spent, NONE};
    double price = source == A_SLOT ? INFINITY : price_of_move_on(tracer->network, index);
    return tracer_keep_if(tracer, mark,
                          arrive(tracer, made, until) &&
                              occupy_arc(tracer, index, before.at, NONE, gap) &&
                              (!arrival.passes || join(tracer, before.at, want.at, price)) &&
                              tracer_supply(tracer, arc->from, before));
}

static bool pass(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until, bool has_gap)
{
    if (has_gap)
        return bring(tracer, index, want, until, want.location,
                     (CopyArrival){.passes = true, .spent = NONE});
    TraceMark mark = tracer_mark(tracer);
    return tracer_keep_if(tracer, mark,
                          occupy_arc(tracer, index, want.at, NONE, until) &&
                              tracer_supply(tracer, arc_tail(tracer->network, index), want));
}

static bool supply_inputs(UseTracer *tracer, Execution execution)
{
    const Liveness *liveness = tracer->liveness;
    for_each_input (input, liveness, execution.step) {
        uint32_t around = network_arc_at(tracer->network, input.value, execution.read / TICKS);
        if (around == NONE)
            return false;
        WantedCopy want = {{0, 0}, ANY_REGISTER, width_of(tracer, input.value)};
        want.at = add_range(tracer, arc_tail(tracer->network, around), want, NULL);
        if (!join(tracer, execution_lane(tracer->rounding, &execution, input.operand, input.lane),
                  want.at, INFINITY) ||
            !cross(tracer, around, want, execution.read + 1))
            return false;
        input.lane += value_lanes(liveness, input.value) - 1;
    }
    return true;
}

/* The result of a repeat that reads at `read`: one that another lane has asked for, or a new one.
 */
static bool repeat(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until, Tick read,
                   uint32_t spent)
{
    Rounding *rounding = tracer->rounding;
    const Value *value =
        &tracer->liveness
             ->values[tracer->model->instance->values[arc_value(tracer->network, index)].source];
    if (read + 3 >= last_tick(tracer->plan->gaps[index]) ||
        (until / TICKS == read / TICKS && until <= read + 1))
        return false;
    TraceMark mark = tracer_mark(tracer);
    uint32_t r = rounding->executions.count;
    while (r && rounding->executions.items[r - 1].place != NONE &&
           (rounding->executions.items[r - 1].read != read ||
            rounding->executions.items[r - 1].step != value->step))
        r--;
    bool is_new = !r || rounding->executions.items[r - 1].place == NONE;
    if (is_new && !rounding_add_execution(rounding, value->step, tracer->plan->places[index], read))
        return tracer_keep_if(tracer, mark, false);
    Execution execution = rounding->executions.items[(is_new ? rounding->executions.count : r) - 1];
    CopyArrival made = {index, want.at, {NONE, 0}, read + 1, KEEPS_ALL, false, spent, NONE};
    return tracer_keep_if(
        tracer, mark,
        arrive(tracer, made, until) &&
            join(tracer, execution_lane(rounding, &execution, value->operand, value->operand_lane),
                 want.at, INFINITY) &&
            (!is_new || supply_inputs(tracer, execution)));
}

static uint32_t count_spent(const UseTracer *tracer, uint32_t arc, uint32_t kind)
{
    uint32_t count = 0;
    for (uint32_t a = tracer->first_arrival[arc]; a != NONE;
         a = tracer->rounding->arrivals.items[a].next)
        count += tracer->rounding->arrivals.items[a].spent == kind;
    return count;
}

static bool has_unspent(const UseTracer *tracer, uint32_t arc, EditKind kind)
{
    uint32_t spent = count_spent(tracer, arc, kind);
    for (uint32_t k = 0; k < value_at(tracer, arc_tail(tracer->network, arc))->lane_count; k++)
        if (spent < plan_count(tracer->plan, arc_edits(&tracer->model->arcs[arc + k], kind)))
            return true;
    return false;
}

/* An edit whose source is itself loaded or repeated in the gap, so that it runs later. */
static bool follow(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until, uint32_t spent)
{
    const NetArc *arc = &tracer->network->arcs.items[index];
    Point gap = tracer->plan->gaps[index];
    Tick tick =
        tracer->plan->reload_ticks[index] != NONE ? last_tick(gap) - 1 : first_tick(gap) + 1;
    if (until / TICKS == gap && until <= tick + 1)
        return false;
    TraceMark mark = tracer_mark(tracer);
    WantedCopy source = {{0, 0}, ANY_REGISTER, want.width};
    source.at = add_range(tracer, arc->from, source, NULL);
    CopyArrival made = {index, want.at, source.at, tick, want.width, false, spent, NONE};
    return tracer_keep_if(tracer, mark,
                          arrive(tracer, made, until) && cross(tracer, index, source, tick + 1));
}

/* Copies from a register before the gap, or from one that the gap fills. */
static bool copy_from_register(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until,
                               uint32_t spent)
{
    const ArcColumns *edits = &tracer->model->arcs[index];
    if (tracer_copies_planned(tracer, arc_tail(tracer->network, index), ANY_REGISTER)) {
        /* A move may have to clear a lane for the gap's repeats, or to wait for one of theirs. */
        bool has_repeats = tracer->plan->reload_ticks[index] != NONE && want.location != A_SLOT;
        Tick late = has_repeats ? late_tick(tracer->plan->gaps[index]) : 0;
        bool waits = has_repeats && random_chance(&tracer->plan->random, 30);
        return bring(tracer, index, want, until, ANY_REGISTER,
                     (CopyArrival){.spent = spent, .tick = waits ? late : 0}) ||
               (has_repeats && bring(tracer, index, want, until, ANY_REGISTER,
                                     (CopyArrival){.spent = spent, .tick = waits ? 0 : late}));
    }
    return (plan_count(tracer->plan, edits->reload) || plan_count(tracer->plan, edits->remats)) &&
           follow(tracer, index, want, until, spent);
}

static bool reload(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until)
{
    Tick tick = tracer->plan->reload_ticks[index];
    return (tick != NONE && bring(tracer, index, want, until, A_SLOT,
                                  (CopyArrival){.spent = EDIT_RELOAD, .tick = tick})) ||
           bring(tracer, index, want, until, A_SLOT, (CopyArrival){.spent = EDIT_RELOAD});
}

static bool use_planned_edit(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until)
{
    if (want.location == A_SLOT)
        return has_unspent(tracer, index, EDIT_SPILL) &&
               (copy_from_register(tracer, index, want, until, EDIT_SPILL) ||
                bring(tracer, index, want, until, A_SLOT, (CopyArrival){.spent = EDIT_SPILL}));
    return (has_unspent(tracer, index, EDIT_REMAT) &&
            repeat(tracer, index, want, until,
                   tracer->plan->remat_ticks[index] + 2 * count_spent(tracer, index, EDIT_REMAT),
                   EDIT_REMAT)) ||
           (has_unspent(tracer, index, EDIT_RELOAD) && reload(tracer, index, want, until)) ||
           (has_unspent(tracer, index, EDIT_MOVE) &&
            copy_from_register(tracer, index, want, until, EDIT_MOVE));
}

/* A slot that the solution does not have is the last resort. */
static bool try_own_edits(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until)
{
    uint32_t tail = arc_tail(tracer->network, index);
    const ValueFacts *facts = &tracer->model->instance->values[node_at(tracer, tail)->value];
    return copy_from_register(tracer, index, want, until, NONE) ||
           (facts->remat != NONE && !tracer->model->instance->values[facts->source].has_inputs &&
            want.location != A_SLOT &&
            repeat(tracer, index, want, until,
                   last_tick(tracer->plan->gaps[index]) - 4 -
                       2 * count_spent(tracer, index, OWN_REPEAT),
                   OWN_REPEAT)) ||
           ((tracer_copies_planned(tracer, tail, A_SLOT) ||
             (isinf(tracer->allowance) && want.location != A_SLOT)) &&
            bring(tracer, index, want, until, A_SLOT, (CopyArrival){.spent = NONE}));
}

static bool add_own_edit(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until)
{
    double frequency = tracer->network->arcs.items[index].frequency;
    if (frequency > tracer->allowance) {
        tracer->refused = fmin(tracer->refused, frequency);
        return false;
    }
    if (tracer->own_edits == MOST_OWN_EDITS)
        return false;
    tracer->own_edits++;
    bool added = try_own_edits(tracer, index, want, until);
    tracer->own_edits--;
    return added;
}

/* Shares an edit that was made for a repeat's input, or shares another's for that purpose. */
static bool share_arrival(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until)
{
    for (uint32_t a = tracer->first_arrival[index]; a != NONE;
         a = tracer->rounding->arrivals.items[a].next) {
        CopyArrival arrival = tracer->rounding->arrivals.items[a];
        TraceMark mark = tracer_mark(tracer);
        bool in_time = until / TICKS != arrival.tick / TICKS || arrival.tick + 1 < until;
        if (!arrival.passes && in_time && arrival.width >= want.width &&
            tracer->graph->ranges.items[arrival.to.range].in_slot == (want.location == A_SLOT) &&
            tracer_keep_if(tracer, mark,
                           occupy_arc(tracer, index, want.at, arrival.tick, until) &&
                               join(tracer, arrival.to, want.at, INFINITY)))
            return true;
    }
    return false;
}

static bool is_planned_there(const UseTracer *tracer, uint32_t index, WantedCopy want)
{
    const ColumnId *arrivals = tracer->model->arcs[index].arrivals;
    return !arrivals || want.location >= A_SLOT ||
           plan_count(tracer->plan, arrivals[want.location]);
}

/* Has the wanted copy on the arc up to tick `until`, which is TO_THE_END or in the gap's block. */
static bool cross(UseTracer *tracer, uint32_t index, WantedCopy want, Tick until)
{
    if (tracer->plan->places[index] == NONE || first_tick(tracer->plan->gaps[index]) >= until)
        return pass(tracer, index, want, until, false);
    if (tracer->fuel-- <= 0)
        return false;
    if (tracer->plan->evicted[index] && want.location != A_SLOT)
        return bring(tracer, index, want, until, A_SLOT,
                     (CopyArrival){.spent = NONE, .tick = late_tick(tracer->plan->gaps[index])});
    if (tracer->must_copy) {
        tracer->must_copy = false;
        bool copied = use_planned_edit(tracer, index, want, until) ||
                      add_own_edit(tracer, index, want, until);
        tracer->must_copy = true;
        return copied;
    }
    bool edit_first =
        is_planned_there(tracer, index, want) && random_chance(&tracer->plan->random, 90);
    return (edit_first && use_planned_edit(tracer, index, want, until)) ||
           pass(tracer, index, want, until, true) ||
           (!edit_first && use_planned_edit(tracer, index, want, until)) ||
           share_arrival(tracer, index, want, until) || add_own_edit(tracer, index, want, until);
}

void tracer_add_copy(UseTracer *tracer, uint32_t node, WantedCopy is)
{
    vec_push(tracer->rounding->arena, &tracer->copies, {is, node, tracer->first_copy[node]});
    tracer->first_copy[node] = tracer->copies.count - 1;
}

static bool can_serve(const UseTracer *tracer, WantedCopy copy, WantedCopy want)
{
    if (copy.location == A_SLOT || want.location == A_SLOT)
        return copy.location == want.location;
    return copy.width >= want.width &&
           (tracer->lenient || copy.location == want.location || copy.location == ANY_REGISTER ||
            want.location == ANY_REGISTER);
}

static uint32_t copies_in_all(const UseTracer *tracer, uint32_t node)
{
    const ColumnId *copies = tracer->model->nodes[node].copies;
    uint32_t count = 0;
    for (uint32_t l = 0; copies && l < node_web(tracer->model, node)->locations.count; l++)
        count += plan_count(tracer->plan, copies[l]);
    return count ? count : 1;
}

/* Where lanes are short, the solution's counts are kept to. Elsewhere they may be too low. */
static bool has_room(const UseTracer *tracer, uint32_t index, WantedCopy want, uint32_t alike)
{
    uint32_t flags = node_at(tracer, index)->flags;
    if (flags & (NODE_DEFINED | NODE_ENTERS) ||
        tracer->tracing[2 * index + (want.location == A_SLOT)] > copies_in_all(tracer, index))
        return false;
    bool limited = flags & (NODE_FILE_LIMITED | NODE_POOL_LIMITED) && want.location != A_SLOT;
    if (tracer->lenient)
        return !limited || tracer_copies_planned(tracer, index, ANY_REGISTER);
    return tracer_copies_planned(tracer, index, want.location) > (limited ? alike : 0);
}

static bool trace_copy(UseTracer *tracer, uint32_t index, WantedCopy want)
{
    const NetNode *node = node_at(tracer, index);
    WantedCopy copy = want;
    copy.at =
        add_range(tracer, index, want,
                  node->flags & NODE_CALL ? step_clobber(tracer->liveness, node->from / 2) : NULL);
    if (!occupy(tracer, index, copy.at, last_tick(node->from), first_tick(node->to), false) ||
        !join(tracer, copy.at, want.at, INFINITY))
        return false;
    tracer_add_copy(tracer, index, copy);
    uint32_t *tracing = &tracer->tracing[2 * index + (want.location == A_SLOT)];
    ++*tracing;
    bool supplied = true;
    for_each_in (arc, tracer->network->arcs_in, index)
        supplied = supplied && cross(tracer, *arc, copy, TO_THE_END);
    --*tracing;
    return supplied;
}

static bool supply(UseTracer *tracer, uint32_t node, WantedCopy want)
{
    if (tracer->fuel-- <= 0)
        return false;
    uint32_t alike = 0;
    for (uint32_t c = tracer->must_copy ? NONE : tracer->first_copy[node]; c != NONE;
         c = tracer->copies.items[c].next) {
        WantedCopy copy = tracer->copies.items[c].is;
        if (!can_serve(tracer, copy, want))
            continue;
        if (join(tracer, copy.at, want.at, INFINITY))
            return true;
        alike++;
    }
    DeadEnd *dead_end = &tracer->dead_ends[node * (MOST_OWN_EDITS + 1) + tracer->own_edits];
    uint32_t location = 1U << want.location % 32;
    if (dead_end->attempt != tracer->attempt)
        *dead_end = (DeadEnd){tracer->attempt, 0};
    if (dead_end->locations & location || !has_room(tracer, node, want, alike))
        return false;
    TraceMark mark = tracer_mark(tracer);
    bool traced = tracer_keep_if(tracer, mark, trace_copy(tracer, node, want));
    dead_end->locations |= traced || tracer->fuel > tracer->free_fuel ? 0 : location;
    return traced;
}
