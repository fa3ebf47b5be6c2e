/* What each web would pay in each lane, whatever the other webs get. */
#include "alloc/exact/run.h"
#include "alloc/webs/webs.h"

/* A lane that an operand needs for a value at a point. */
typedef struct {
    Point point;
    ValueId value;
    LaneId lane;
} FixedLane;

typedef struct {
    Webs *webs;
    FileView *view;
    const Liveness *liveness;
    VEC(FixedLane) fixed;  /* step by step */
    uint32_t *first_fixed; /* by step, and one more */
    /* For the web in hand */
    Web *web;
    double copy_price, reload_price;
    uint32_t *bias_at; /* by lane: its place in `biases`, if that is among the web's */
} Appraisal;

static void list_fixed_lanes(Appraisal *appraisal)
{
    const FileView *view = appraisal->view;
    Arena *arena = appraisal->webs->arena;
    uint32_t *first = appraisal->first_fixed =
        arena_zeros(arena, uint32_t, view->liveness->step_count + 1);
    for (uint32_t d = 0; d < view->work->demands.count; d++) {
        uint32_t step = view->work->demands.items[d].step;
        uint32_t index = view->work->demands.items[d].operand;
        const Operand *operand = &view->function->operands.items[index];
        if (!(operand->flags & OPERAND_PHYSICAL))
            continue;
        const LaneId *lanes = view->function->target->registers[operand->reg].lanes;
        for (uint32_t i = 0; i < operand->lane_count; i++)
            vec_push(arena, &appraisal->fixed,
                     {operand->flags & OPERAND_DEF ? write_point(step) : read_point(step),
                      operand_values(view->liveness, index)[i],
                      (LaneId)(lanes[i] - view->file->first_lane)});
        first[step + 1] += operand->lane_count;
    }
    for (uint32_t step = 0; step < view->liveness->step_count; step++)
        first[step + 1] += first[step];
}

static void add_restriction(Appraisal *appraisal, const uint64_t *lanes, double price)
{
    Webs *webs = appraisal->webs;
    for (uint32_t r = appraisal->web->first_restriction; r < webs->restrictions.count; r++) {
        Restriction *known = &webs->restrictions.items[r];
        if (known->lanes == lanes) {
            known->price = bounded(known->price + price);
            return;
        }
    }
    if (!mask_within(appraisal->web->possible, lanes, appraisal->view->words))
        vec_push(webs->arena, &webs->restrictions, {lanes, bounded(price)});
}

static void add_bias(Appraisal *appraisal, uint32_t lane, float price)
{
    Webs *webs = appraisal->webs;
    uint32_t *at = &appraisal->bias_at[lane];
    if (*at == NONE || *at < appraisal->web->first_bias) {
        *at = webs->biases.count;
        vec_push(webs->arena, &webs->biases, {(LaneId)lane, 0});
    }
    webs->biases.items[*at].price += price;
}

/* Returns whether the operand is a fixed register. */
static bool add_operand(Appraisal *appraisal, uint32_t step, uint32_t index, uint32_t operand_lane)
{
    FileView *view = appraisal->view;
    const Operand *operand = &view->function->operands.items[index];
    double price = appraisal->copy_price * step_frequency(view->liveness, step);
    if (operand->flags & OPERAND_PHYSICAL) {
        LaneId lane = view->function->target->registers[operand->reg].lanes[operand_lane];
        add_bias(appraisal, lane - view->file->first_lane, -bounded(price));
        return true;
    }
    if (operand->lane_count == appraisal->web->lanes)
        add_restriction(appraisal, view_shape_mask(view, operand->cls, 0), price);
    return false;
}

uint32_t first_use_at_or_after(const Liveness *liveness, ValueId value, Point point)
{
    uint32_t low = liveness->first_use[value];
    for (uint32_t high = liveness->first_use[value + 1]; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (read_point(liveness->uses[middle].step) < point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the range less those ends at which the value is in a fixed register anyway. */
static Interval add_operands(Appraisal *appraisal, const LiveRange *range)
{
    const Liveness *liveness = appraisal->liveness;
    const FileView *view = appraisal->view;
    const Value *value = &liveness->values[range->value];
    Interval at_home = {range->value, range->from, range->to};
    double spill_price = appraisal->web->spill_price;
    Point needed_until = range->from;
    if (range->from / 2 == value->step) {
        if (value->operand != NONE)
            needed_until = held_until(&view->gaps, value->step, range->to);
        if (value->operand != NONE &&
            add_operand(appraisal, value->step, value->operand, value->operand_lane))
            at_home.from = birth_of(value) + 1;
        if (view_remat_price(view, range->value) < 0)
            spill_price +=
                price_spill(view->price, value->lane_count) * step_frequency(liveness, value->step);
    }
    for (const Use *
             use = liveness->uses + first_use_at_or_after(liveness, range->value, range->from),
            *end = liveness->uses + liveness->first_use[range->value + 1];
         use < end && read_point(use->step) < range->to; use++) {
        if (add_operand(appraisal, use->step, use->operand, use->operand_lane) &&
            write_point(use->step) == range->to)
            at_home.to = read_point(use->step);
        if (claim_start(view, range->value, read_point(use->step)) <= needed_until)
            needed_until = read_point(use->step + 1);
        spill_price += appraisal->reload_price * step_frequency(liveness, use->step);
    }
    appraisal->web->spill_price = bounded(spill_price);
    appraisal->web->is_minimal &= needed_until >= range->to;
    return at_home;
}

static void add_clobbers(Appraisal *appraisal, const LiveRange *range)
{
    FileView *view = appraisal->view;
    const OperandSurvey *survey = view->survey;
    const Value *value = &view->liveness->values[range->value];
    uint32_t first = range->from / 2 + (range->from / 2 == value->step);
    for (uint32_t c = survey->clobber_index[first]; c < survey->clobber_index[range->to / 2]; c++) {
        uint32_t step = survey->clobbers.items[c];
        add_restriction(appraisal,
                        view_survivor_mask(view, step_instruction(view->liveness, step)->clobber,
                                           value->width, value->lane_count),
                        appraisal->reload_price * step_frequency(view->liveness, step));
    }
}

/* To let an operand have its lane, the value moves away and back. */
static void avoid_fixed_lanes(Appraisal *appraisal, Interval at_home)
{
    for (uint32_t f = appraisal->first_fixed[at_home.from / 2];
         f < appraisal->first_fixed[(at_home.to + 1) / 2]; f++) {
        FixedLane fixed = appraisal->fixed.items[f];
        if (fixed.point < at_home.from || fixed.point >= at_home.to || fixed.value == at_home.value)
            continue;
        float price =
            bounded(appraisal->copy_price * step_frequency(appraisal->liveness, fixed.point / 2));
        for (uint32_t part = 0; part < appraisal->web->lanes && part <= fixed.lane; part++)
            add_bias(appraisal, fixed.lane - part, 2 * price);
    }
}

static void narrow_to_suitable(Appraisal *appraisal)
{
    Web *web = appraisal->web;
    Restriction *restrictions = appraisal->webs->restrictions.items;
    uint32_t words = appraisal->view->words;
    for (uint32_t r = web->first_restriction; r < web->end_restriction; r++) {
        for (uint32_t later = r + 1; later < web->end_restriction; later++) {
            Restriction other = restrictions[later];
            if (other.price > restrictions[r].price) {
                restrictions[later] = restrictions[r];
                restrictions[r] = other;
            }
        }
        const uint64_t *both =
            mask_common(web->suitable, restrictions[r].lanes, words, appraisal->webs->arena);
        web->suitable = both ? both : web->suitable;
    }
}

/* A lane that an operand wants for another value is like that of a precoloured neighbour. */
static void heed_biases(Appraisal *appraisal)
{
    Web *web = appraisal->web;
    uint32_t words = appraisal->view->words;
    uint64_t *left = NULL;
    for (uint32_t b = web->first_bias; b < web->end_bias; b++) {
        Bias bias = appraisal->webs->biases.items[b];
        if (!bits_has(web->suitable, bias.lane))
            continue;
        if (bias.price < web->hint.price)
            web->hint = bias;
        if (bias.price <= 0)
            continue;
        if (!left)
            mask_copy(left = arena_array(appraisal->webs->arena, uint64_t, words), web->suitable,
                      words);
        bits_remove(left, bias.lane);
    }
    if (left && !mask_is_empty(left, words))
        web->suitable = left;
}

static void appraise(Appraisal *appraisal, uint32_t index)
{
    Webs *webs = appraisal->webs;
    FileView *view = appraisal->view;
    Web *web = appraisal->web;
    double remat_price = view_remat_price(view, web->value);
    appraisal->copy_price = view_copy_price(view, web->value);
    appraisal->reload_price =
        remat_price >= 0 ? remat_price : price_reload(view->price, web->lanes);
    web->first_restriction = webs->restrictions.count;
    web->first_bias = webs->biases.count;
    FOR_EACH_RANGE (r, webs, index) {
        const LiveRange *range = &webs->ranges.items[r];
        avoid_fixed_lanes(appraisal, add_operands(appraisal, range));
        add_clobbers(appraisal, range);
    }
    Point start = webs->ranges.items[web->first_range].from;
    if (view->frameless && view->frameless[block_of_point(view->liveness, start)])
        add_restriction(appraisal, view->free_of_charge, view->save_price);
    web->end_restriction = webs->restrictions.count;
    web->end_bias = webs->biases.count;
    narrow_to_suitable(appraisal);
    heed_biases(appraisal);
}

void webs_find_preferences(Webs *webs)
{
    Appraisal appraisal = {
        .webs = webs,
        .view = webs->view,
        .liveness = webs->view->liveness,
        .bias_at = arena_nones(webs->arena, uint32_t, webs->view->lane_count),
    };
    list_fixed_lanes(&appraisal);
    for (uint32_t index = 0; index < webs->all.count; index++) {
        Web *web = appraisal.web = &webs->all.items[index];
        web->suitable = web->possible;
        web->is_minimal = true;
        web->hint = (Bias){NO_LANE, 0};
        if (web->value != NONE)
            appraise(&appraisal, index);
    }
}
