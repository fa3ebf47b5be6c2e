/* The state shared by the steps of spilling.
 *
 * A range is the part of an interval between two operands, or an operand and the block's edge. It
 * is wholly in or out of its register. Arcs join ranges over control-flow edges, through merges
 * too, into regions. Going from out to in, at an arc or an operand, costs a reload.
 *
 * A bottleneck is a place where more lanes may be wanted than there are.
 */
#pragma once

#include "alloc/shared/min_cut.h"
#include "alloc/stages.h"
#include "analysis/remat.h"

typedef struct {
    ValueId value;
    Point from, to;
    uint32_t first_bottleneck, end_bottleneck;
    uint32_t first_in, first_out; /* lists of arcs */
    uint32_t first_reliance;
    uint32_t region;    /* NONE without arcs, or when no cuts are made */
    uint32_t position;  /* in its region */
    uint32_t idle_loop; /* the outermost loop around it that ignores the value, or NONE */
    float reload;       /* the price of being out, apart from its arcs */
    uint8_t lanes;
    bool is_passage;
    bool after_operand; /* the value is in a register just before it */
    bool before_use;    /* and just after it */
    bool spans_use;     /* or that use is its last point, and can read the slot */
    bool after_tie;     /* if it is out, the tied use before it needs no copy */
    bool out;
    bool was_tight;        /* when it went out */
    bool goes_with_region; /* as last appraised */
    bool stuck;            /* cannot change: it has to be in, or an earlier set needs it out */
} SpillRange;

typedef struct {
    uint32_t from, to;
    uint32_t to_position; /* in the region */
    uint32_t next_in, next_out;
    float reload; /* paid if `from` is out and `to` is in */
    float store;  /* paid into a merge if `from` is in and `to` is out */
    float frequency;
} SpillArc;

/* In a range's list: `other` pays this much more for being out while that range is out too. */
typedef struct {
    uint32_t other, next;
    float price;
} Reliance;

typedef struct {
    uint32_t first, count;   /* in `region_members` */
    uint32_t round;          /* in which the two below were worked out */
    double price, benefit;   /* of going out at all its tight bottlenecks */
    uint32_t measured_round; /* in which `benefit` was worked out as an upper bound */
    /* Hashes of the set of its tight ranges: as last measured, and as last priced under a
     * budget, or 0 if the region has changed since. */
    uint32_t tight_now, tight_when_priced;
    bool patched;       /* something went out by itself, so its reloads may be badly placed */
    double least_price; /* which no later round can beat, while the region stays as it is */
} Region;

static inline void region_forget_prices(Region *region)
{
    region->least_price = 0;
    region->tight_when_priced = 0;
}

typedef struct {
    Point point;
    int32_t excess;    /* over the lanes that are free of charge, if nothing is out */
    uint16_t saveable; /* how many callee-saved lanes would help */
    float frequency;
    uint32_t idle; /* the one that ends its block */
} Bottleneck;

/* Loops over the parts [first, end) of a range's bottlenecks that each lie in one block. */
#define FOR_EACH_SPAN(first, end, spiller, range)                                                  \
    for (uint32_t first = (range)->first_bottleneck, end = 0;                                      \
         (first) < (range)->end_bottleneck &&                                                      \
         ((end) = (range)->is_passage ? (spiller)->bottlenecks.items[first].idle                   \
                                      : (range)->end_bottleneck);                                  \
         (first) = (end) + 1)

typedef struct {
    float reload, store; /* at frequency 1, for all its lanes */
    float store_at_definition;
    uint32_t out_count; /* of its ranges */
    uint32_t first_range, end_range;
    ValueId partner; /* the latest merge with which it is expected to share a slot */
    float leaving;   /* scratch: the price of storing it wherever it goes out */
    bool is_derived;
} SpillValue;

/* Values that compete for some of the lanes. The last set has all values. */
typedef struct {
    const uint64_t *lanes;
    uint32_t least_width; /* only values this wide, and only across clobbers */
    bool confined;        /* only values that their operands confine to `lanes` */
} PressureSet;

typedef struct {
    FileView *view;
    const Liveness *liveness;
    Arena *scratch;
    bool makes_cuts;              /* else there are no regions */
    bool goes_by_distance;        /* to the next use, and not by price */
    uint32_t *next_use;           /* by range, if so: the points from its end to that use */
    const uint64_t **confinement; /* by value, or NULL: the fewest lanes that an operand allows */
    SpillValue *values;           /* by value */
    VEC(SpillRange) ranges;
    VEC(SpillArc) arcs;
    VEC(Reliance) reliances;
    VEC(Region) regions;
    uint32_t *region_members;
    /* For the set in hand */
    VEC(Bottleneck) bottlenecks;
    /* By bottleneck: lanes out there, less those out at the one before. After each block's
     * bottlenecks comes one that is never tight, so that the sum is zero between blocks. */
    int32_t *relief;
    /* Ranges [first_starting[b], first_starting[b + 1]) of `by_start` start at bottleneck b. */
    uint32_t *by_start, *first_starting;
    IndexVec blocks; /* the first bottleneck of each block that has any, hottest first */
    uint32_t saved_lanes;

    bool takes_all_saved; /* then what they relieve is no bottleneck */
    /* By bottleneck: how many before it are over their capacity, and their frequencies summed. */
    struct Tight {
        double count, frequency;
    } *tight_before;
    double *tight_in_loop; /* by loop: the frequencies of those in it, summed */
    uint32_t round;
    IndexVec changes;     /* ranges that went out, in order */
    double reloads_added; /* a running sum of marginal prices */

    IndexVec pending, active;
    VEC(uint64_t) ranking;
    MinCut cut;
} Spiller;

extern const Parameter BUSY_RELIEF, DERIVED_SHARE, REMAT_WEIGHT, SPLIT_EDGE_RELOAD, SMALLEST_SET;

/* pressure_sets.c */

typedef VEC(PressureSet) PressureSets;

/* The sets that may run out of lanes. */
PressureSets spiller_pressure_sets(Spiller *spiller);

static inline bool set_has(const Spiller *spiller, const PressureSet *set, ValueId v)
{
    if (!set->confined)
        return spiller->liveness->values[v].width >= set->least_width;
    const uint64_t *own = spiller->confinement[v];
    return own && (own == set->lanes || mask_within(own, set->lanes, spiller->view->words));
}

/* bottlenecks.c */

void spiller_find_bottlenecks(Spiller *spiller, const PressureSet *set);

/* By point, and one more: how many bottlenecks lie before it. */
const uint32_t *spiller_count_bottlenecks(const Spiller *spiller);

static inline void spiller_add_relief(Spiller *spiller, const SpillRange *range, int32_t lanes)
{
    FOR_EACH_SPAN (first, end, spiller, range) {
        spiller->relief[first] += lanes;
        spiller->relief[end] -= lanes;
    }
}

/* Finds the bottlenecks that each range spans. */
void spiller_attach_ranges(Spiller *spiller, const PressureSet *set, const uint32_t *before);

/* candidates.c */

/* `crowded_before` counts the bottlenecks before each point. If it is NULL they may be anywhere. */
IndexVec spiller_candidates(const Spiller *spiller, const uint32_t *crowded_before);

/* derived.c */

/* A derived value, then the input that has to be repeated before it, and so on. */
typedef struct {
    ValueId links[LONGEST_CHAIN];
    uint32_t length;
    double price;
} Chain;

/* False unless the value is derived. */
bool value_find_chain(const Spiller *spiller, ValueId v, Chain *chain);

/* Adds the reliances between a derived value's ranges and those of its inputs. */
void spiller_link_to_roots(Spiller *spiller, const Chain *chain);

/* For a range that has just gone out or come in. */
void spiller_reprice_reliant(Spiller *spiller, const SpillRange *range);

/* ranges.c */

void spiller_build_ranges(Spiller *spiller, const IndexVec *values);

/* residency.c */

Residency spiller_residency(const Spiller *spiller);

/* regions.c */

void spiller_find_regions(Spiller *spiller);

/* What its going out alone adds, as if frozen edges could be edited. */
double range_marginal_price(const Spiller *spiller, const SpillRange *range);

void spiller_set_out(Spiller *spiller, uint32_t index, bool out);

/* Takes a range out, with those after it that must follow or can at no cost. */
void spiller_take_out(Spiller *spiller, uint32_t index);

/* What the region's reloads cost now. */
double region_reloads(const Spiller *spiller, const Region *region);

/* Adds prices and arcs to a cut of the region, whose source side is out. The ranges that must be
 * out have their pulls already. */
void region_finish_cut(Spiller *spiller, const Region *region);

/* What the stores would cost for values that the solved cut is the first to take out. */
double region_new_stores(Spiller *spiller, const Region *region);

static inline uint32_t region_member(const Spiller *spiller, const Region *region,
                                     uint32_t position)
{
    return spiller->region_members[region->first + position];
}

/* relieve.c */

/* Takes ranges out until no bottleneck is over its capacity. Under a finite budget it returns
 * the price, and stops if that reaches the budget. */
double spiller_relieve(Spiller *spiller, double budget);

static inline int32_t bottleneck_excess(const Spiller *spiller, const Bottleneck *bottleneck)
{
    uint32_t saved =
        spiller->saved_lanes < bottleneck->saveable ? spiller->saved_lanes : bottleneck->saveable;
    return bottleneck->excess - (int32_t)saved;
}

/* next_use.c */

void spiller_measure_next_uses(Spiller *spiller);

/* refill.c */

/* Brings back what fits after all, dearest first, and moves each reload to its cheapest place. */
void spiller_refill(Spiller *spiller);
