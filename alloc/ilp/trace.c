/* Follows a wanted copy back through stations and links. At a station it joins a copy that is
 * there, or becomes a new one. On a link it passes, or takes an edit. A way that fails is wound
 * back. */
#include "alloc/ilp/weaver.h"

#include <math.h>

static const Tick TO_THE_END = NONE;

/* What an unplanned repeat counts as, so that it spends none of the solution's edits. */
static const uint32_t OWN_REPEAT = NONE - 1;

typedef struct {
    FabricMark fabric;
    uint32_t copies, arrivals, runs;
} Mark;

static Mark mark_of(const Weaver *weaver)
{
    return (Mark){fabric_mark(weaver->fabric), weaver->copies.count, weaver->weave->arrivals.count,
                  weaver->weave->runs.count};
}

/* Returns `succeeded`, having wound back to the mark if it is false. */
static bool keep_if(Weaver *weaver, Mark mark, bool succeeded)
{
    if (succeeded)
        return true;
    Weave *weave = weaver->weave;
    fabric_rewind(weaver->fabric, mark.fabric);
    while (weaver->copies.count > mark.copies) {
        const Copy *copy = &weaver->copies.items[--weaver->copies.count];
        weaver->first_copy[copy->station] = copy->next;
    }
    while (weave->arrivals.count > mark.arrivals) {
        const Arrival *arrival = &weave->arrivals.items[--weave->arrivals.count];
        weaver->first_arrival[arrival->link] = arrival->next;
    }
    weave->runs.count = mark.runs;
    return false;
}

uint32_t weaver_copies_planned(const Weaver *weaver, uint32_t station, uint32_t location)
{
    const StationColumns *columns = &weaver->model->stations[station];
    uint32_t least = NONE;
    for (uint32_t k = 0; k < value_at(weaver, station)->lane_count; k++) {
        uint32_t count =
            guide_count(weaver->guide, location == A_SLOT ? columns[k].stored : columns[k].present);
        if (location < A_SLOT && columns->copies && count && !k)
            count = guide_count(weaver->guide, columns->copies[location]);
        least = count < least ? count : least;
    }
    return least;
}

static bool join(Weaver *weaver, Spot a, Spot b, double price)
{
    return fabric_join(weaver->fabric, (Joint){a.part, b.part, a.offset - b.offset, price});
}

/* A part for one copy of the station's value. `clobber` may be NULL. */
static Spot add_spot(Weaver *weaver, uint32_t station, Want want, const Clobber *clobber)
{
    const Value *value = value_at(weaver, station);
    if (want.location == A_SLOT)
        return (Spot){fabric_add_part(weaver->fabric, value->file, NULL), 0};
    const Target *target = weaver->liveness->function->target;
    const RegisterFile *file = &target->files[value->file];
    LaneSet lanes = weaver->file_lanes[value->file];
    for (uint32_t lane = file->first_lane; clobber && lane < file->first_lane + file->lane_count;
         lane++)
        if (clobber->keeps[lane] < want.width)
            lane_set_remove(&lanes, lane);
    LaneSet bases = value->lane_count > 1 ? target->classes[value->cls].shapes[0].bases : lanes;
    for (int32_t k = 0; value->lane_count > 1 && k < value->lane_count; k++)
        bases_restrict(&bases, &lanes, k);
    if (want.location != ANY_REGISTER && weaver->model->scope->named_files >> value->file & 1)
        bases_restrict(
            &bases, &(LaneSet){{1}},
            -station_web(weaver->model, station)->atlas.locations.items[want.location].example);
    return (Spot){fabric_add_part(weaver->fabric, value->file, &bases), 0};
}

static bool claim(Weaver *weaver, uint32_t station, Spot spot, Tick from, Tick to, bool writes)
{
    ValueId value = station_at(weaver, station)->value;
    uint32_t lanes =
        weaver->fabric->parts.items[spot.part].in_slot ? 1 : value_at(weaver, station)->lane_count;
    ValueId sharer = !writes && weaver->model->survey->sharing.side[value] ? value : NONE;
    for (uint32_t k = 0; k < lanes; k++)
        if (!fabric_claim(weaver->fabric, (Claim){from, to, spot.part, claim_owner(value, k),
                                                  spot.offset + (int32_t)k, NONE, sharer}))
            return false;
    return true;
}

/* Claims a link from tick `from` (NONE for its start) up to `until`. Its last span is the gap
 * before the station that it leads to. */
static bool claim_link(Weaver *weaver, uint32_t index, Spot spot, Tick from, Tick until)
{
    const Link *link = &weaver->routes->links.items[index];
    const Station *to = station_at(weaver, link->to);
    bool on_edge =
        to->from == to->to &&
        weaver->liveness->entry_step[block_of_point(weaver->liveness, to->from)] == to->from / 2;
    for (uint32_t s = 0; s < link->span_count + !on_edge; s++) {
        const Span *span =
            s < link->span_count ? &weaver->routes->spans.items[link->first_span + s] : NULL;
        Tick start = first_tick(span ? span->from : to->from);
        Tick end = span ? first_tick(span->to) : last_tick(to->from);
        if (from != NONE && (from < start || from > end - !!span))
            continue;
        bool ends = start <= until && until <= end - !!span;
        if (!claim(weaver, span ? link->from : link->to, spot, from == NONE ? start : from,
                   ends ? until : end, false))
            return false;
        if (ends)
            break;
        from = NONE;
    }
    return true;
}

static bool supply(Weaver *weaver, uint32_t station, Want want);
static bool cross(Weaver *weaver, uint32_t index, Want want, Tick until);

/* Claims the link from the arrival on. An edit leaves nothing of a partner in its lane. */
static bool arrive(Weaver *weaver, Arrival arrival, Tick until)
{
    arrival.next = weaver->first_arrival[arrival.link];
    weaver->first_arrival[arrival.link] = weaver->weave->arrivals.count;
    vec_push(weaver->weave->arena, &weaver->weave->arrivals, arrival);
    return claim_link(weaver, arrival.link, arrival.to, arrival.tick, until) &&
           (arrival.passes || claim(weaver, weaver->routes->links.items[arrival.link].from,
                                    arrival.to, arrival.tick, arrival.tick + 1, true));
}

bool weaver_supply(Weaver *weaver, uint32_t station, Want want)
{
    const WebPlan *web = station_web(weaver->model, station);
    if (want.location != ANY_REGISTER || weaver->lenient || !web->counted ||
        !station_is_modelled(weaver->model, station))
        return supply(weaver, station, want);
    uint32_t count = web->atlas.locations.count;
    uint32_t first = random_below(&weaver->guide->random, count);
    /* One that is traced already adds the least. */
    if (weaver->first_copy[station] != NONE &&
        weaver->copies.items[weaver->first_copy[station]].is.location < A_SLOT &&
        random_chance(&weaver->guide->random, 75))
        first = weaver->copies.items[weaver->first_copy[station]].is.location;
    for (uint32_t n = 0; n < count; n++) {
        want.location = (uint16_t)((first + n) % count);
        if (weaver_copies_planned(weaver, station, want.location) && supply(weaver, station, want))
            return true;
    }
    return false;
}

/* The wanted copy comes from one in `source` before the gap: by an edit, unless it `passes`. */
static bool bring(Weaver *weaver, uint32_t index, Want want, Tick until, uint16_t source,
                  Arrival arrival)
{
    const Link *link = &weaver->routes->links.items[index];
    const RegisterFile *file =
        &weaver->liveness->function->target->files[value_at(weaver, link->from)->file];
    Mark mark = mark_of(weaver);
    Tick gap = first_tick(weaver->guide->gaps[index]);
    Want before = {{0, 0},
                   source,
                   source == A_SLOT || want.location == A_SLOT ? value_at(weaver, link->from)->width
                                                               : want.width};
    before.spot = add_spot(weaver, link->from, before, NULL);
    Arrival made = {index,      want.spot,      before.spot,   gap,
                    want.width, arrival.passes, arrival.spent, NONE};
    double price = source == A_SLOT
                       ? INFINITY
                       : link->frequency * price_of_move(weaver->model->scope->weights, file) *
                             value_at(weaver, link->from)->lane_count;
    return keep_if(weaver, mark,
                   arrive(weaver, made, until) &&
                       claim_link(weaver, index, before.spot, NONE, gap) &&
                       (!arrival.passes || join(weaver, before.spot, want.spot, price)) &&
                       weaver_supply(weaver, link->from, before));
}

static bool pass(Weaver *weaver, uint32_t index, Want want, Tick until, bool has_gap)
{
    if (has_gap)
        return bring(weaver, index, want, until, want.location,
                     (Arrival){.passes = true, .spent = NONE});
    Mark mark = mark_of(weaver);
    return keep_if(weaver, mark,
                   claim_link(weaver, index, want.spot, NONE, until) &&
                       weaver_supply(weaver, weaver->routes->links.items[index].from, want));
}

static bool supply_inputs(Weaver *weaver, Run run)
{
    const Liveness *liveness = weaver->liveness;
    for_each_input(input, liveness, run.step)
    {
        uint32_t around = routes_link_at(weaver->routes, input.value, run.read / TICKS);
        if (around == NONE)
            return false;
        Want want = {{0, 0}, ANY_REGISTER, liveness->values[input.value].width};
        want.spot = add_spot(weaver, weaver->routes->links.items[around].from, want, NULL);
        if (!join(weaver, run_spot(weaver->weave, &run, input.operand, input.lane), want.spot,
                  INFINITY) ||
            !cross(weaver, around, want, run.read + 1))
            return false;
        input.lane += value_lanes(liveness, input.value) - 1;
    }
    return true;
}

/* The result of a repeat that reads at `read`: one that another lane has asked for, or a new one.
 */
static bool repeat(Weaver *weaver, uint32_t index, Want want, Tick until, Tick read, uint32_t spent)
{
    Weave *weave = weaver->weave;
    const Value *value = value_at(weaver, weaver->routes->links.items[index].from);
    if (read + 2 >= last_tick(weaver->guide->gaps[index]) ||
        (until / TICKS == read / TICKS && until <= read + 1))
        return false;
    Mark mark = mark_of(weaver);
    uint32_t r = weave->runs.count;
    while (r && weave->runs.items[r - 1].place != NONE &&
           (weave->runs.items[r - 1].read != read || weave->runs.items[r - 1].step != value->step))
        r--;
    bool is_new = !r || weave->runs.items[r - 1].place == NONE;
    if (is_new && !weave_add_run(weave, value->step, weaver->guide->places[index], read))
        return keep_if(weaver, mark, false);
    Run run = weave->runs.items[(is_new ? weave->runs.count : r) - 1];
    Arrival made = {index, want.spot, {NONE, 0}, read + 1, KEEPS_ALL, false, spent, NONE};
    return keep_if(weaver, mark,
                   arrive(weaver, made, until) &&
                       join(weaver, run_spot(weave, &run, value->operand, value->operand_lane),
                            want.spot, INFINITY) &&
                       (!is_new || supply_inputs(weaver, run)));
}

static uint32_t count_spent(const Weaver *weaver, uint32_t link, uint32_t kind)
{
    uint32_t count = 0;
    for (uint32_t a = weaver->first_arrival[link]; a != NONE;
         a = weaver->weave->arrivals.items[a].next)
        count += weaver->weave->arrivals.items[a].spent == kind;
    return count;
}

static bool has_unspent(const Weaver *weaver, uint32_t link, EditKind kind)
{
    uint32_t most = 0;
    for (uint32_t k = 0; k < value_at(weaver, weaver->routes->links.items[link].from)->lane_count;
         k++) {
        const LinkColumns *edits = &weaver->model->links[link + k];
        const Column columns[] = {[EDIT_MOVE] = edits->moves,
                                  [EDIT_SPILL] = edits->stores,
                                  [EDIT_RELOAD] = edits->reload,
                                  [EDIT_REMAT] = edits->remats};
        most = guide_count(weaver->guide, columns[kind]) > most
                   ? guide_count(weaver->guide, columns[kind])
                   : most;
    }
    return count_spent(weaver, link, kind) < most;
}

/* An edit whose source is itself loaded or repeated in the gap, so that it runs later. */
static bool follow(Weaver *weaver, uint32_t index, Want want, Tick until, uint32_t spent)
{
    const Link *link = &weaver->routes->links.items[index];
    Point gap = weaver->guide->gaps[index];
    bool repeated = guide_count(weaver->guide, weaver->model->links[index].remats);
    Tick tick = repeated ? last_tick(gap) - 1 : first_tick(gap) + 1;
    if (until / TICKS == gap && until <= tick + 1)
        return false;
    Mark mark = mark_of(weaver);
    Want source = {{0, 0}, ANY_REGISTER, want.width};
    source.spot = add_spot(weaver, link->from, source, NULL);
    Arrival made = {index, want.spot, source.spot, tick, want.width, false, spent, NONE};
    return keep_if(weaver, mark,
                   arrive(weaver, made, until) && cross(weaver, index, source, tick + 1));
}

/* Copies from a register before the gap, or from one that the gap fills. */
static bool copy_from_register(Weaver *weaver, uint32_t index, Want want, Tick until,
                               uint32_t spent)
{
    const LinkColumns *edits = &weaver->model->links[index];
    if (weaver_copies_planned(weaver, weaver->routes->links.items[index].from, ANY_REGISTER))
        return bring(weaver, index, want, until, ANY_REGISTER, (Arrival){.spent = spent});
    return (guide_count(weaver->guide, edits->reload) ||
            guide_count(weaver->guide, edits->remats)) &&
           follow(weaver, index, want, until, spent);
}

static bool use_planned_edit(Weaver *weaver, uint32_t index, Want want, Tick until)
{
    if (want.location == A_SLOT)
        return has_unspent(weaver, index, EDIT_SPILL) &&
               (copy_from_register(weaver, index, want, until, EDIT_SPILL) ||
                bring(weaver, index, want, until, A_SLOT, (Arrival){.spent = EDIT_SPILL}));
    return (has_unspent(weaver, index, EDIT_REMAT) &&
            repeat(weaver, index, want, until,
                   weaver->guide->remat_ticks[index] + 2 * count_spent(weaver, index, EDIT_REMAT),
                   EDIT_REMAT)) ||
           (has_unspent(weaver, index, EDIT_RELOAD) &&
            bring(weaver, index, want, until, A_SLOT, (Arrival){.spent = EDIT_RELOAD})) ||
           (has_unspent(weaver, index, EDIT_MOVE) &&
            copy_from_register(weaver, index, want, until, EDIT_MOVE));
}

static bool add_own_edit(Weaver *weaver, uint32_t index, Want want, Tick until)
{
    const Link *link = &weaver->routes->links.items[index];
    if (link->frequency > weaver->allowance) {
        weaver->refused = fmin(weaver->refused, link->frequency);
        return false;
    }
    const ValueFacts *facts = &weaver->model->survey->values[station_at(weaver, link->from)->value];
    return copy_from_register(weaver, index, want, until, NONE) ||
           (facts->remat != NONE && !facts->has_inputs && want.location != A_SLOT &&
            repeat(weaver, index, want, until,
                   last_tick(weaver->guide->gaps[index]) - 4 -
                       2 * count_spent(weaver, index, OWN_REPEAT),
                   OWN_REPEAT)) ||
           (weaver_copies_planned(weaver, link->from, A_SLOT) &&
            bring(weaver, index, want, until, A_SLOT, (Arrival){.spent = NONE}));
}

/* Shares an edit that was made for a repeat's input, or shares another's for that purpose. */
static bool share_arrival(Weaver *weaver, uint32_t index, Want want, Tick until)
{
    for (uint32_t a = weaver->first_arrival[index]; a != NONE;
         a = weaver->weave->arrivals.items[a].next) {
        Arrival arrival = weaver->weave->arrivals.items[a];
        Mark mark = mark_of(weaver);
        bool in_time = until / TICKS != arrival.tick / TICKS || arrival.tick + 1 < until;
        if (!arrival.passes && in_time && arrival.width >= want.width &&
            weaver->fabric->parts.items[arrival.to.part].in_slot == (want.location == A_SLOT) &&
            keep_if(weaver, mark,
                    claim_link(weaver, index, want.spot, arrival.tick, until) &&
                        join(weaver, arrival.to, want.spot, INFINITY)))
            return true;
    }
    return false;
}

static bool is_planned_there(const Weaver *weaver, uint32_t index, Want want)
{
    const Column *arrivals = weaver->model->links[index].arrivals;
    return !arrivals || want.location >= A_SLOT ||
           guide_count(weaver->guide, arrivals[want.location]);
}

/* Has the wanted copy on the link up to tick `until`, which is TO_THE_END or in the gap's block. */
static bool cross(Weaver *weaver, uint32_t index, Want want, Tick until)
{
    if (weaver->guide->places[index] == NONE || first_tick(weaver->guide->gaps[index]) >= until)
        return pass(weaver, index, want, until, false);
    if (weaver->fuel-- <= 0)
        return false;
    bool edit_first =
        is_planned_there(weaver, index, want) && random_chance(&weaver->guide->random, 90);
    return (edit_first && use_planned_edit(weaver, index, want, until)) ||
           pass(weaver, index, want, until, true) ||
           (!edit_first && use_planned_edit(weaver, index, want, until)) ||
           share_arrival(weaver, index, want, until) || add_own_edit(weaver, index, want, until);
}

void weaver_add_copy(Weaver *weaver, uint32_t station, Want is)
{
    vec_push(weaver->weave->arena, &weaver->copies, {is, station, weaver->first_copy[station]});
    weaver->first_copy[station] = weaver->copies.count - 1;
}

static bool can_serve(const Weaver *weaver, Want copy, Want want)
{
    if (copy.location == A_SLOT || want.location == A_SLOT)
        return copy.location == want.location;
    return copy.width >= want.width &&
           (weaver->lenient || copy.location == want.location || copy.location == ANY_REGISTER ||
            want.location == ANY_REGISTER);
}

static uint32_t copies_in_all(const Weaver *weaver, uint32_t station)
{
    const Column *copies = weaver->model->stations[station].copies;
    uint32_t count = 0;
    for (uint32_t l = 0; copies && l < station_web(weaver->model, station)->atlas.locations.count;
         l++)
        count += guide_count(weaver->guide, copies[l]);
    return count ? count : 1;
}

/* Where lanes are short, the solution's counts are kept to. Elsewhere they may be too low. */
static bool has_room(const Weaver *weaver, uint32_t index, Want want, uint32_t alike)
{
    uint32_t flags = station_at(weaver, index)->flags;
    if (flags & (STATION_DEFINED | STATION_ENTERS) ||
        weaver->tracing[2 * index + (want.location == A_SLOT)] > copies_in_all(weaver, index))
        return false;
    bool strained = flags & (STATION_COUNTED | STATION_CROWDED) && want.location != A_SLOT;
    if (weaver->lenient)
        return !strained || weaver_copies_planned(weaver, index, ANY_REGISTER);
    return weaver_copies_planned(weaver, index, want.location) > (strained ? alike : 0);
}

static bool trace_copy(Weaver *weaver, uint32_t index, Want want)
{
    const Station *station = station_at(weaver, index);
    Want copy = want;
    copy.spot = add_spot(
        weaver, index, want,
        station->flags & STATION_CALL ? step_clobber(weaver->liveness, station->from / 2) : NULL);
    if (!claim(weaver, index, copy.spot, last_tick(station->from), first_tick(station->to),
               false) ||
        !join(weaver, copy.spot, want.spot, INFINITY))
        return false;
    weaver_add_copy(weaver, index, copy);
    uint32_t *tracing = &weaver->tracing[2 * index + (want.location == A_SLOT)];
    ++*tracing;
    bool supplied = true;
    for_each_in(link, weaver->routes->links_in, index) supplied =
        supplied && cross(weaver, *link, copy, TO_THE_END);
    --*tracing;
    return supplied;
}

static bool supply(Weaver *weaver, uint32_t station, Want want)
{
    if (weaver->fuel-- <= 0)
        return false;
    uint32_t alike = 0;
    for (uint32_t c = weaver->first_copy[station]; c != NONE; c = weaver->copies.items[c].next) {
        Want copy = weaver->copies.items[c].is;
        if (!can_serve(weaver, copy, want))
            continue;
        if (join(weaver, copy.spot, want.spot, INFINITY))
            return true;
        alike++;
    }
    Mark mark = mark_of(weaver);
    return has_room(weaver, station, want, alike) &&
           keep_if(weaver, mark, trace_copy(weaver, station, want));
}
