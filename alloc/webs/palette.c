#include "alloc/webs/palette.h"

#include <math.h>

enum {
    /* How often the webs that left a group are tried together before each goes alone. */
    MOST_ROUNDS = 4
};

const Parameter SAVE_SHARE = NUMBER_PARAMETER("save-share", 0.75, 0, 1,
                                              "what the first value in a callee-saved register "
                                              "pays of its price, if the spiller ignored that");

Palette palette_start(const Groups *groups)
{
    const Webs *webs = groups->webs;
    return (Palette){
        .webs = webs,
        .groups = groups,
        .order = lane_order_build(webs->view, webs->residency, webs->arena),
        .lane_of = arena_nones(webs->arena, LaneId, webs->all.count),
        .in_party = arena_zeros(webs->arena, bool, webs->all.count),
        .bias = arena_array(webs->arena, float, webs->view->lane_count),
    };
}

static uint64_t *free_lanes_of(const Palette *palette, uint32_t nth)
{
    return palette->free_lanes.items + (size_t)nth * palette->webs->view->words;
}

void palette_add_bias(Palette *palette, uint32_t lane, float price)
{
    uint32_t base = lane - (uint32_t)palette->offset_in_hand;
    if (base >= palette->webs->view->lane_count)
        return;
    palette->bias[base] = bits_has(palette->biased, base) ? palette->bias[base] + price : price;
    bits_add(palette->biased, base);
}

/* Callee-saved lanes that the spiller found worth their price are paid for already. */
static double price_of_opening(const Palette *palette, uint32_t lanes)
{
    const FileView *view = palette->webs->view;
    const LaneOrder *order = &palette->order;
    if (palette->webs->residency->ignores_saves)
        return view->save_price * natives_in(view->price, lanes) *
               parameter_value(view->configuration, &SAVE_SHARE);
    uint32_t spare = lane_order_may_open(order) ? order->budget - order->opened : 0;
    return lanes > spare ? view->save_price * natives_in(view->price, lanes - spare) : 0;
}

/* What it would pay alone, in the best of its free lanes. */
static float price_alone(const Palette *palette, const Web *web, const uint64_t *free_lanes)
{
    uint32_t words = palette->webs->view->words;
    uint64_t lanes[MASK_WORDS];
    mask_copy(lanes, free_lanes, words);
    mask_and(lanes, web->suitable, words);
    if (!mask_within(lanes, palette->order.unopened, words))
        return 0;
    return mask_is_empty(lanes, words)
               ? 0
               : (float)lesser(price_of_opening(palette, web->lanes), web->spill_price);
}

/* Finds where a web of the party can be, what draws it there, and what holds it in the party. */
static void survey(Palette *palette, uint32_t nth, const Obstacles *obstacles)
{
    const Webs *webs = palette->webs;
    Companion *companion = &palette->party.items[nth];
    const Web *web = &webs->all.items[companion->web];
    uint64_t *lanes = free_lanes_of(palette, nth);
    palette->offset_in_hand = companion->offset;
    mask_copy(lanes, web->possible, webs->view->words);
    if (web->fills)
        obstacles->keep_free(obstacles->context, companion->web, lanes);
    for (uint32_t b = web->first_bias; b < web->end_bias; b++)
        if (bits_has(lanes, webs->biases.items[b].lane))
            palette_add_bias(palette, webs->biases.items[b].lane, webs->biases.items[b].price);
    companion->price_of_leaving = price_alone(palette, web, lanes);
    FOR_EACH_AFFINITY (n, webs, companion->web) {
        WebAffinity affinity = affinity_from(webs, companion->web, n);
        uint32_t lane = (uint32_t)(palette->lane_of[affinity.b] - affinity.offset);
        if (palette->in_party[affinity.b])
            companion->price_of_leaving += affinity.price;
        else if (lane < webs->view->lane_count && bits_has(lanes, lane))
            palette_add_bias(palette, lane, -affinity.price);
    }
    if (palette->party.count == 1)
        companion->price_of_leaving = INFINITY;
}

/* What its restrictions cost a web of the party. Infinite if it cannot be there. */
static float price_of_staying(const Palette *palette, uint32_t nth, uint32_t base)
{
    const Webs *webs = palette->webs;
    const Web *web = &webs->all.items[palette->party.items[nth].web];
    uint32_t lane = base + (uint32_t)palette->party.items[nth].offset;
    if (lane >= webs->view->lane_count || !bits_has(free_lanes_of(palette, nth), lane))
        return INFINITY;
    float price = 0;
    for (uint32_t r = web->first_restriction; r < web->end_restriction; r++)
        if (!bits_has(webs->restrictions.items[r].lanes, lane))
            price += webs->restrictions.items[r].price;
    return price;
}

static bool stays(const Palette *palette, uint32_t nth, uint32_t base)
{
    return price_of_staying(palette, nth, base) < palette->party.items[nth].price_of_leaving ||
           price_of_staying(palette, nth, base) == 0;
}

static double price_at(const Palette *palette, uint32_t base)
{
    uint64_t filled[MASK_WORDS];
    memset(filled, 0, palette->webs->view->words * sizeof *filled);
    double price = bits_has(palette->biased, base) ? palette->bias[base] : 0;
    bool holds_a_value = palette->party.count == 1;
    for (uint32_t nth = 0; nth < palette->party.count; nth++) {
        const Companion *companion = &palette->party.items[nth];
        float staying = price_of_staying(palette, nth, base);
        price += lesser(staying, companion->price_of_leaving);
        if (isinf(staying) || staying > companion->price_of_leaving)
            continue;
        for (uint32_t part = 0; part < palette->webs->all.items[companion->web].lanes; part++) {
            bits_add(filled, base + (uint32_t)companion->offset + part);
            holds_a_value = true;
        }
    }
    uint32_t words = palette->webs->view->words;
    mask_and(filled, palette->order.unopened, words);
    return holds_a_value ? price + price_of_opening(palette, mask_count(filled, words)) : INFINITY;
}

/* The first base that costs nothing and has no bias, or NONE. Only a hint can be better. */
static uint32_t first_harmless_base(const Palette *palette)
{
    const FileView *view = palette->webs->view;
    uint64_t bases[MASK_WORDS];
    for (uint32_t w = 0; w < view->words; w++)
        bases[w] = ~palette->biased[w];
    for (uint32_t nth = 0; nth < palette->party.count; nth++) {
        const Companion *companion = &palette->party.items[nth];
        const Web *web = &palette->webs->all.items[companion->web];
        mask_and_at(bases, free_lanes_of(palette, nth), companion->offset, view->words);
        mask_and_at(bases, web->suitable, companion->offset, view->words);
    }
    FOR_EACH_PREFERRED (base, &palette->order, bases)
        if (price_at(palette, (uint32_t)base) == 0)
            return (uint32_t)base;
    return NONE;
}

/* NONE if every base costs at least `limit`. */
static uint32_t cheapest_base(const Palette *palette, double limit)
{
    uint32_t best = first_harmless_base(palette);
    double lowest = best == NONE ? limit : 0;
    const uint64_t *bases = best == NONE ? palette->webs->view->usable : palette->biased;
    FOR_EACH_PREFERRED (base, &palette->order, bases) {
        double bias = bits_has(palette->biased, (uint32_t)base) ? palette->bias[base] : 0;
        double price = bias < lowest ? price_at(palette, (uint32_t)base) : INFINITY;
        if (price < lowest) {
            lowest = price;
            best = (uint32_t)base;
        }
    }
    return best;
}

static void take(Palette *palette, uint32_t web, uint32_t lane, const Obstacles *obstacles)
{
    palette->lane_of[web] = (LaneId)lane;
    for (uint32_t part = 0; part < palette->webs->all.items[web].lanes; part++)
        lane_order_open(&palette->order, lane + part);
    if (obstacles->take)
        obstacles->take(obstacles->context, web);
}

/* Leaves in the party those that got no lane. Returns whether any got one. */
static bool place_party(Palette *palette, const Obstacles *obstacles)
{
    const Webs *webs = palette->webs;
    Companion *party = palette->party.items;
    uint32_t count = palette->party.count;
    vec_reserve(webs->arena, &palette->free_lanes, count * webs->view->words);
    memset(palette->biased, 0, webs->view->words * sizeof *palette->biased);
    double spill_price = 0;
    int32_t origin = party[0].offset;
    for (uint32_t nth = 0; nth < count; nth++) {
        party[nth].offset -= origin;
        palette->in_party[party[nth].web] = true;
        spill_price += webs->all.items[party[nth].web].spill_price;
    }
    for (uint32_t nth = 0; nth < count; nth++)
        survey(palette, nth, obstacles);
    uint32_t base = cheapest_base(palette, spill_price);
    palette->party.count = 0;
    for (uint32_t nth = 0; nth < count; nth++) {
        palette->in_party[party[nth].web] = false;
        if (base != NONE && stays(palette, nth, base))
            take(palette, party[nth].web, base + (uint32_t)party[nth].offset, obstacles);
        else
            party[palette->party.count++] = party[nth];
    }
    return palette->party.count < count;
}

void palette_colour_web(Palette *palette, uint32_t web, const Obstacles *obstacles)
{
    palette->lane_of[web] = NO_LANE;
    palette->party.count = 0;
    vec_push(palette->webs->arena, &palette->party, {.web = web});
    place_party(palette, obstacles);
}

void palette_colour_group(Palette *palette, uint32_t leader, const Obstacles *obstacles)
{
    const Groups *groups = palette->groups;
    palette->party.count = 0;
    FOR_EACH_MEMBER (web, groups, leader)
        vec_push(palette->webs->arena, &palette->party, {web, groups->offset[web], 0});
    for (uint32_t round = 0; round < MOST_ROUNDS && palette->party.count > 1; round++)
        if (!place_party(palette, obstacles))
            break;
    FOR_EACH_MEMBER (web, groups, leader)
        if (palette->lane_of[web] == NO_LANE)
            palette_colour_web(palette, web, obstacles);
}
