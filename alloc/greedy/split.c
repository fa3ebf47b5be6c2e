#include "alloc/greedy/split.h"

#include "alloc/greedy/choose.h"

#include <math.h>

const Parameter HINT_WEIGHT =
    NUMBER_PARAMETER("hint-weight", 2, 0.01, 100,
                     "in a split, the worth of keeping a hint against merely suiting a part");
const Parameter BLOCKED_WEIGHT = NUMBER_PARAMETER(
    "blocked-weight", 2, 0, 100, "factor on the moves of a part that has to push others aside");
const Parameter SPLIT_WEIGHT = NUMBER_PARAMETER(
    "split-weight", 2.5, 0, 100,
    "factor on a split against one more callee-saved register: the rest is often split again");

/* Every part counts for something, so that a split always makes progress. */
static const double LEAST_WEIGHT = 1e-6;

/* Sums that differ by no more than this share are a tie. */
static const double ROUNDING = 1e-12;

/* New moves must cost less than this share of those that they replace. */
static const double WORTH_MOVING = 0.95;

/* Credits the bits that keep the part's hints, and returns what suiting it is worth to any bit. */
static double weigh_part(Splitter *splitter, uint32_t part)
{
    const Parts *parts = &splitter->parts;
    const LaneMatrix *matrix = splitter->matrix;
    const uint64_t *bases = part_bases(parts, part);
    double weight = LEAST_WEIGHT;
    for (uint32_t nth = 0; nth < parts->parts.items[part].count; nth++) {
        uint32_t segment = part_member(parts, part, nth);
        FOR_EACH_LINK (l, matrix->graph, segment) {
            const Link *link = &matrix->graph->links.items[l];
            uint32_t hint = part_hint(parts, segment, link);
            if (hint == NONE)
                weight += link->weight;
            else if (bits_has(bases, hint))
                splitter->scores.items[hint] +=
                    parameter_value(matrix->view->configuration, &HINT_WEIGHT) * link->weight;
        }
    }
    return weight;
}

/* The weight of parts that follow one another with the same word of bases. */
typedef struct {
    uint64_t bits;
    double weight;
} Streak;

static void end_streak(Streak *streak, double *scores)
{
    for (; streak->bits; streak->bits &= streak->bits - 1)
        scores[__builtin_ctzll(streak->bits)] += streak->weight;
    streak->weight = 0;
}

static void score_bits(Splitter *splitter, uint32_t excluded)
{
    const Parts *parts = &splitter->parts;
    Streak streaks[MOST_BASE_WORDS];
    memset(streaks, 0, parts->words * sizeof *streaks);
    for (uint32_t part = 0; part < parts->parts.count; part++) {
        const uint64_t *bases = part_bases(parts, part);
        if (parts->parts.items[part].blocked || (excluded != NONE && bits_has(bases, excluded)))
            continue;
        double weight = weigh_part(splitter, part);
        for (uint32_t w = 0; w < parts->words; w++) {
            if (streaks[w].bits != bases[w])
                end_streak(&streaks[w], splitter->scores.items + 64 * (size_t)w);
            streaks[w] = (Streak){bases[w], streaks[w].weight + weight};
        }
    }
    for (uint32_t w = 0; w < parts->words; w++)
        end_streak(&streaks[w], splitter->scores.items + 64 * (size_t)w);
}

/* The best bit for the parts that `excluded` does not suit, or NONE. */
static uint32_t best_bit(Splitter *splitter, uint32_t excluded)
{
    const Parts *parts = &splitter->parts;
    uint32_t bit_count = 64 * parts->words;
    vec_reserve(splitter->matrix->scratch, &splitter->scores, bit_count);
    double *scores = memset(splitter->scores.items, 0, bit_count * sizeof *scores);
    score_bits(splitter, excluded);
    double highest = 0;
    for (uint32_t bit = 0; bit < bit_count; bit++)
        highest = greater(highest, scores[bit]);
    if (highest == 0)
        return NONE;
    uint64_t best[MOST_BASE_WORDS] = {0};
    for (uint32_t bit = 0; bit < bit_count; bit++)
        if (scores[bit] >= (1 - ROUNDING) * highest)
            bits_add(best, bit);
    return parts_preferred_bit(parts, best);
}

/* Unless `only_other` is NONE, the source side will have that bit and no other. */
static void add_links(Splitter *splitter, uint32_t part, uint32_t first, uint32_t only_other)
{
    const Parts *parts = &splitter->parts;
    const LaneMatrix *matrix = splitter->matrix;
    for (uint32_t nth = 0; nth < parts->parts.items[part].count; nth++) {
        uint32_t segment = part_member(parts, part, nth);
        FOR_EACH_LINK (l, matrix->graph, segment) {
            const Link *link = &matrix->graph->links.items[l];
            uint32_t other = part_across(parts, link);
            uint32_t hint = part_hint(parts, segment, link);
            if (hint == first)
                min_cut_pull_to_sink(&splitter->cut, part, link->weight);
            else if (hint != NONE && (only_other == NONE ? bits_has(part_bases(parts, part), hint)
                                                         : hint == only_other))
                min_cut_pull_to_source(&splitter->cut, part, link->weight);
            else if (other < part && segment_at(matrix->graph, link->other)->offset ==
                                         segment_at(matrix->graph, segment)->offset)
                min_cut_connect(&splitter->cut, part, other, link->weight, link->weight);
        }
    }
}

/* The sink side gets the first base. It is the largest that is cheapest. */
static double cut_parts(Splitter *splitter, uint32_t first, uint32_t second)
{
    const Parts *parts = &splitter->parts;
    min_cut_reset(&splitter->cut, parts->parts.count);
    for (uint32_t part = 0; part < parts->parts.count; part++) {
        const uint64_t *bases = part_bases(parts, part);
        if (!bits_has(bases, first))
            min_cut_pull_to_source(&splitter->cut, part, INFINITY);
        else if (second == NONE || !bits_has(bases, second))
            min_cut_pull_to_sink(&splitter->cut, part, INFINITY);
        add_links(splitter, part, first, NONE);
    }
    return min_cut_solve(&splitter->cut, INFINITY);
}

/* A part with no free base has to push others aside, which costs them moves as well. */
static double price_of_blocked_parts(const Parts *parts)
{
    double weight = parameter_value(parts->matrix->view->configuration, &BLOCKED_WEIGHT);
    double price = 0;
    for (uint32_t part = 0; part < parts->parts.count; part++)
        for (uint32_t nth = 0;
             parts->parts.items[part].blocked && nth < parts->parts.items[part].count; nth++)
            FOR_EACH_LINK (l, parts->matrix->graph, part_member(parts, part, nth))
                price += weight * parts->matrix->graph->links.items[l].weight;
    return price;
}

static double price_of_opening(const LaneMatrix *matrix, uint32_t bundle, LaneId base)
{
    uint64_t lanes[MASK_WORDS] = {0};
    FOR_EACH_SEGMENT (s, matrix->bundles, bundle)
        for (int32_t lane = 0; lane < segment_at(matrix->graph, s)->lanes; lane++)
            bits_add(lanes, (uint32_t)(base + segment_at(matrix->graph, s)->offset + lane));
    mask_and(lanes, matrix->order.unopened, matrix->words);
    return matrix->view->save_price * view_natives(matrix->view, mask_count(lanes, matrix->words));
}

/* Gives the parts that are not taken yet this base. */
static void take_rest(Parts *parts, LaneId base)
{
    parts->chosen.count = 0;
    for (uint32_t part = 0; part < parts->parts.count; part++)
        if (!parts->parts.items[part].taken)
            vec_push(parts->matrix->scratch, &parts->chosen, part);
    if (parts->chosen.count)
        parts_take_chosen(parts, BUNDLE_PART, (uint32_t)(base + parts->bias));
}

static void take_sink_side(Splitter *splitter, uint32_t first)
{
    Parts *parts = &splitter->parts;
    for (uint32_t part = 0; part < parts->parts.count; part++)
        if (!min_cut_on_source_side(&splitter->cut, part))
            vec_push(splitter->matrix->scratch, &parts->chosen, part);
    for (uint32_t part = 0; !parts->chosen.count; part++)
        if (bits_has(part_bases(parts, part), first))
            vec_push(splitter->matrix->scratch, &parts->chosen, part);
    parts_take_chosen(parts, BUNDLE_PART, first);
}

void split_bundle(Splitter *splitter, uint32_t bundle, BundleQueue *queue)
{
    LaneMatrix *matrix = splitter->matrix;
    Parts *parts = &splitter->parts;
    LaneId unopened =
        lane_order_may_open(&matrix->order)
            ? NO_LANE
            : bundle_find_base(matrix, bundle, bundle_at(matrix->bundles, bundle)->allowed);
    double opening = unopened == NO_LANE ? 0 : price_of_opening(matrix, bundle, unopened);
    matrix->local_splits += !bundle_at(matrix->bundles, bundle)->spans_blocks;
    parts_make(parts, matrix, bundle, NULL);
    parts->chosen.count = 0;
    uint32_t first = parts_are_worn_out(parts) ? NONE : best_bit(splitter, NONE);
    double price = first == NONE ? 0 : cut_parts(splitter, first, best_bit(splitter, first));
    if (unopened != NO_LANE && parameter_value(matrix->view->configuration, &SPLIT_WEIGHT) *
                                       (price + price_of_blocked_parts(parts)) >
                                   opening)
        take_rest(parts, unopened);
    else if (first != NONE)
        take_sink_side(splitter, first);
    parts_queue_rest(parts, queue);
}

void split_to_move(Splitter *splitter, uint32_t bundle, LaneId base, double lost)
{
    LaneMatrix *matrix = splitter->matrix;
    Parts *parts = &splitter->parts;
    LaneId previous = bundle_at(matrix->bundles, bundle)->base;
    bundle_unassign(matrix, bundle);
    uint64_t both[MASK_WORDS] = {0};
    bits_add(both, base);
    bits_add(both, previous);
    parts_make(parts, matrix, bundle, both);
    uint32_t bit = (uint32_t)(base + parts->bias);
    min_cut_reset(&splitter->cut, parts->parts.count);
    for (uint32_t part = 0; part < parts->parts.count; part++) {
        /* The slight pull keeps the change as small as the gain allows. */
        min_cut_pull_to_source(&splitter->cut, part,
                               bits_has(part_bases(parts, part), bit) ? LEAST_WEIGHT * lost
                                                                      : INFINITY);
        add_links(splitter, part, bit, (uint32_t)(previous + parts->bias));
    }
    parts->chosen.count = 0;
    if (min_cut_solve(&splitter->cut, WORTH_MOVING * lost) < WORTH_MOVING * lost)
        take_sink_side(splitter, bit);
    take_rest(parts, previous);
}
