/* Works down the links that are still broken, dearest first, and tries to mend each by moving the
 * bundle at one end to the lane of the other. A change is kept only if it lowers the total. */
#include "alloc/greedy/steps.h"
#include "support/sort.h"

#include <stdlib.h>

enum {
    MOST_DISPLACED = 4,
    MOST_SEGMENTS_DISPLACED = 48
};

/* The lightest broken links are left alone, up to this share of all and one move. */
static const double NEGLIGIBLE_SHARE = 0.04;
/* The share of the same that a link needs for a bundle as long as the function to be taken apart.
 */
static const double LEAST_SHARE_FOR_PART = 0.06;

/* The weight of the bundle's links that hold if it has this base. */
static double links_kept(const Colouring *colouring, uint32_t bundle, LaneId base)
{
    double weight = 0;
    if (!bundle_at(colouring, bundle)->has_links)
        return 0;
    FOR_EACH_SEGMENT (s, colouring, bundle) {
        FOR_EACH_LINK (l, colouring, s) {
            const Segment *other = segment_at(colouring, colouring->links.items[l].other);
            if (other->bundle != bundle && other->lane == base + segment_at(colouring, s)->offset)
                weight += colouring->links.items[l].weight;
        }
    }
    return weight;
}

static void put_back(Greedy *greedy, uint32_t bundle)
{
    Colouring *colouring = greedy->colouring;
    bundle_unassign(colouring, bundle);
    for (uint32_t d = 0; d < greedy->displaced.count; d++)
        if (bundle_at(colouring, greedy->displaced.items[d])->base != NO_LANE)
            bundle_unassign(colouring, greedy->displaced.items[d]);
    for (uint32_t d = 0; d < greedy->displaced.count; d++)
        bundle_assign(colouring, greedy->displaced.items[d],
                      (LaneId)greedy->previous_bases.items[d]);
}

bool greedy_displace(Greedy *greedy, uint32_t bundle, LaneId base, double gain)
{
    Colouring *colouring = greedy->colouring;
    greedy->effort_left -= bundle_at(colouring, bundle)->count;
    if (greedy->effort_left < 0 || !bundle_victims(colouring, bundle, base, MOST_DISPLACED))
        return false;
    uint32_t moved = 0;
    for (uint32_t v = 0; v < colouring->victims.count; v++)
        moved += bundle_at(colouring, colouring->victims.items[v])->count;
    if (moved > MOST_SEGMENTS_DISPLACED)
        return false;
    greedy->effort_left -= 4 * (int64_t)moved;
    double kept_before = links_kept(colouring, bundle, base);
    greedy->displaced.count = greedy->previous_bases.count = 0;
    for (uint32_t v = 0; v < colouring->victims.count; v++) {
        uint32_t victim = colouring->victims.items[v];
        LaneId previous = bundle_at(colouring, victim)->base;
        vec_push(colouring->scratch, &greedy->displaced, victim);
        vec_push(colouring->scratch, &greedy->previous_bases, previous);
        gain -= links_kept(colouring, victim, previous);
        bundle_unassign(colouring, victim);
    }
    gain += links_kept(colouring, bundle, base) - kept_before;
    bundle_assign(colouring, bundle, base);
    for (uint32_t d = 0; d < greedy->displaced.count; d++) {
        uint32_t victim = greedy->displaced.items[d];
        uint64_t bases[MASK_WORDS];
        bundle_affordable(colouring, victim, bases);
        LaneId refuge = bundle_find_base(colouring, victim, bases);
        if (refuge == NO_LANE) {
            put_back(greedy, bundle);
            return false;
        }
        gain += links_kept(colouring, victim, refuge);
        bundle_assign(colouring, victim, refuge);
    }
    if (gain <= 0)
        put_back(greedy, bundle);
    return gain > 0;
}

static bool move_bundle(Greedy *greedy, uint32_t index, LaneId lane)
{
    Colouring *colouring = greedy->colouring;
    const Segment *segment = segment_at(colouring, index);
    uint32_t bundle = segment->bundle;
    uint32_t base = (uint32_t)(lane - segment->offset);
    if (bundle == NONE || base >= colouring->view->lane_count ||
        !bits_has(bundle_at(colouring, bundle)->allowed, base))
        return false;
    greedy->effort_left -= bundle_at(colouring, bundle)->count;
    uint64_t bases[MASK_WORDS];
    bundle_affordable(colouring, bundle, bases);
    LaneId previous = bundle_at(colouring, bundle)->base;
    double gain =
        links_kept(colouring, bundle, (LaneId)base) - links_kept(colouring, bundle, previous);
    if (gain <= 0 || !bits_has(bases, base))
        return false;
    bundle_unassign(colouring, bundle);
    if (greedy_displace(greedy, bundle, (LaneId)base, 0.999 * gain))
        return true;
    bundle_assign(colouring, bundle, previous);
    return false;
}

/* Only the block in which the link is attached has to move. */
static bool fits_alone(Colouring *colouring, uint32_t index, Point point, LaneId lane)
{
    const Segment *segment = segment_at(colouring, index);
    uint32_t block = block_of_point(colouring->liveness, point);
    Point start = block_start(colouring->liveness, block);
    Point end = block_end(colouring->liveness, block);
    Point from = segment->from > start ? segment->from : start;
    Point to = segment->to < end ? segment->to : end;
    uint64_t allowed[MASK_WORDS];
    segment_allowed(colouring, segment, from, to, allowed);
    return bits_has(allowed, lane) && segment_fits(colouring, index, lane, from, to);
}

/* Parts find their free lanes with the whole bundle away, so two of its bases must be far enough
 * apart that the parts which move cannot land on those which stay. */
static bool clears_itself(const Colouring *colouring, uint32_t bundle, uint32_t base)
{
    int32_t low = INT32_MAX;
    int32_t high = INT32_MIN;
    FOR_EACH_SEGMENT (s, colouring, bundle) {
        const Segment *segment = segment_at(colouring, s);
        low = segment->offset < low ? segment->offset : low;
        high = segment->offset + segment->lanes > high ? segment->offset + segment->lanes : high;
    }
    return abs((int32_t)base - bundle_at(colouring, bundle)->base) >= high - low;
}

/* The move may be cheaper on colder edges, as when an argument stays put on an early exit. */
static bool move_part_of_bundle(Greedy *greedy, uint32_t link)
{
    Colouring *colouring = greedy->colouring;
    uint32_t index = colouring->links.items[link ^ 1].other;
    LaneId lane = segment_at(colouring, colouring->links.items[link].other)->lane;
    uint32_t bundle = segment_at(colouring, index)->bundle;
    uint32_t base = (uint32_t)(lane - segment_at(colouring, index)->offset);
    if (bundle == NONE || base >= colouring->view->lane_count ||
        !bundle_at(colouring, bundle)->spans_blocks || bundle_at(colouring, bundle)->has_spares ||
        !fits_alone(colouring, index, colouring->links.items[link].point, lane))
        return false;
    /* The work goes with the bundle's size, and the gain only with the link's weight. */
    if (colouring->links.items[link].weight < LEAST_SHARE_FOR_PART * greedy->broken_weight *
                                                  bundle_at(colouring, bundle)->size /
                                                  colouring->liveness->step_count)
        return false;
    greedy->effort_left -= 4 * (int64_t)bundle_at(colouring, bundle)->count;
    if (!clears_itself(colouring, bundle, base))
        return false;
    greedy_move_part(greedy, bundle, (LaneId)base, links_kept(colouring, bundle, (LaneId)base));
    return segment_at(colouring, colouring->links.items[link ^ 1].other)->lane == lane;
}

static bool is_broken(const Segment *a, const Segment *b)
{
    return a->lane != b->lane && a->lane != NO_LANE && b->lane != NO_LANE && a->bundle != b->bundle;
}

static void mend(Greedy *greedy, uint32_t link)
{
    Colouring *colouring = greedy->colouring;
    uint32_t a = colouring->links.items[link].other;
    uint32_t b = colouring->links.items[link + 1].other;
    if (is_broken(segment_at(colouring, a), segment_at(colouring, b)) &&
        !move_bundle(greedy, a, segment_at(colouring, b)->lane) &&
        !move_bundle(greedy, b, segment_at(colouring, a)->lane) &&
        !move_part_of_bundle(greedy, link + 1))
        move_part_of_bundle(greedy, link);
}

void greedy_recolour(Greedy *greedy)
{
    Colouring *colouring = greedy->colouring;
    uint64_t *broken = arena_array(colouring->scratch, uint64_t, colouring->links.count / 2);
    uint32_t count = 0;
    greedy->broken_weight = colouring->view->price->move;
    for (uint32_t l = 0; l < colouring->links.count; l += 2) {
        const Link *link = &colouring->links.items[l];
        if (is_broken(segment_at(colouring, link[0].other), segment_at(colouring, link[1].other))) {
            broken[count++] = sort_entry(key_descending(link->weight), l);
            greedy->broken_weight += link->weight;
        }
    }
    sort_entries(broken, count, colouring->scratch);
    double negligible = 0;
    while (count && (negligible += colouring->links.items[(uint32_t)broken[count - 1]].weight) <
                        NEGLIGIBLE_SHARE * greedy->broken_weight)
        count--;
    greedy_allow_effort(greedy);
    for (uint32_t n = 0; n < count && greedy->effort_left > 0; n++)
        mend(greedy, (uint32_t)broken[n]);
}
