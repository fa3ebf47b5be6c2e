/* The live ranges that graph-colouring and ssa give lanes to, and what each would like.
 *
 * A web is a connected part of a value's residency. A value that is never spilled is one web, and
 * one that is reloaded in two places may be three. A web takes one lane for all of its ranges.
 *
 * An operand that is made of several values adds a web with no value, which stands for its
 * register. Each of the values has an affinity to it, at that value's offset:
 *
 *   %p:pair = REG_SEQUENCE %a, sub0, %b, sub1      webs a, b and p; p starts at an even lane,
 *   STORE %p                                       a would like to be at p, and b at p + 1
 *
 * Every constraint is only a price here, since legalize mends whatever the lanes do not serve.
 * Lanes count from the file's first.
 */
#pragma once

#include "alloc/placement.h"
#include "alloc/residency.h"
#include "alloc/shared/file_view.h"
#include "analysis/interference.h"

/* `price` is paid if the web starts outside `lanes`: for a class, or for a call that it crosses. */
typedef struct {
    const uint64_t *lanes;
    float price;
} Restriction;

/* `price` is paid if the web starts at `lane`. It is negative where an operand wants the value in
 * that fixed register, and positive where one wants another value there. */
typedef struct {
    LaneId lane;
    float price;
} Bias;

/* `price` is paid unless `b` starts `offset` lanes after `a`. */
typedef struct {
    uint32_t a, b;
    int16_t offset;
    bool is_rigid; /* between the parts of one result, which are coalesced before all else */
    float price;
} WebAffinity;

typedef struct {
    ValueId value;            /* NONE for an operand's register */
    uint32_t first_range;     /* or NONE */
    const uint64_t *possible; /* the lanes at which it can start */
    const uint64_t *suitable; /* those that meet its restrictions, or the dearest of them */
    uint32_t first_restriction, end_restriction;
    uint32_t first_bias, end_bias;
    Bias hint;         /* the most negative of its biases; NO_LANE if none is */
    float spill_price; /* of having no lane: a store, and a reload for each use */
    /* The offsets from its lane that it keeps other webs out of. For an operand's register they are
     * none until coalescing has left some of its values to be copied in. */
    uint64_t fills;
    uint8_t lanes;   /* 0 for an operand's register */
    bool is_minimal; /* each of its steps has it as an operand, so spilling it frees nothing */
} Web;

typedef struct {
    FileView *view;
    const Residency *residency;
    Arena *arena;
    VEC(Web) all;
    /* Value by value, ascending, with the web as the node. A result that must keep clear of its
     * instruction's inputs starts a point early. Last come the points at which tuples are read. */
    VEC(LiveRange) ranges;
    uint32_t *first_range; /* by value, and one more */
    IndexVec next_range;   /* by range: the next of its web, or NONE */
    VEC(Restriction) restrictions;
    VEC(Bias) biases;
    VEC(WebAffinity) affinities;
    /* Web w has affinities affinities_of[first_affinity[w]] up to that of w + 1. */
    uint32_t *first_affinity, *affinities_of;
    Interference edges; /* all zeros until a stage needs the graph */
} Webs;

#define FOR_EACH_RANGE(r, webs, web)                                                               \
    for (uint32_t r = (webs)->all.items[web].first_range; (r) != NONE;                             \
         (r) = (webs)->next_range.items[r])

#define FOR_EACH_FILLED(offset, web)                                                               \
    for (uint64_t left_ = (web)->fills, offset = 0;                                                \
         left_ && ((offset) = (uint32_t)__builtin_ctzll(left_), true); left_ &= left_ - 1)

#define FOR_EACH_AFFINITY(n, webs, web)                                                            \
    for (uint32_t n = (webs)->first_affinity[web]; (n) < (webs)->first_affinity[(web) + 1]; (n)++)

Webs webs_build(FileView *view, const Residency *residency, Arena *arena);

/* The web that holds the value at `point`, or NONE. The value may be NONE. */
uint32_t web_at(const Webs *webs, ValueId value, Point point);

/* The nth entry of `affinities_of`, turned so that `a` is `web`. */
static inline WebAffinity affinity_from(const Webs *webs, uint32_t web, uint32_t nth)
{
    WebAffinity own = webs->affinities.items[webs->affinities_of[nth]];
    return own.a == web
               ? own
               : (WebAffinity){own.b, own.a, (int16_t)-own.offset, own.is_rigid, own.price};
}

/* Where the value of a range, or of a part of one, is really in its register. It may be empty. */
static inline Interval range_interval(const Webs *webs, const LiveRange *range)
{
    Point birth = birth_of(&webs->view->liveness->values[range->value]);
    return (Interval){range->value, range->from + 1 == birth && birth % 2 ? birth : range->from,
                      range->to};
}

/* Lists that as a home in `lane`, in the view's scratch arena. */
void webs_add_home(const Webs *webs, const LiveRange *range, LaneId lane, Pieces *homes);

/* The index of the value's first use at or after `point`. */
uint32_t first_use_at_or_after(const Liveness *liveness, ValueId value, Point point);

/* The steps of webs_build. */

/* affinities.c */
void webs_add_affinity(Webs *webs, uint32_t a, uint32_t b, int32_t offset, double frequency);
void webs_find_affinities(Webs *webs);

/* preferences.c */
void webs_find_preferences(Webs *webs);
