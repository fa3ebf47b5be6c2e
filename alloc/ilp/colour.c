/* Parts that joints hold together are a bundle. Each bundle takes the base at which it displaces
 * the least. One that is displaced again and again is cut at some joints, or gets another
 * callee-saved register; the price that may be paid for that rises until someone gives way. */
#include "alloc/ilp/weave.h"

#include "support/sort.h"

#include <math.h>

enum {
    PATIENCE = 3,
    CUTS_WEIGHED = 8,
    ROUNDS_PER_BUNDLE = 12,
    FEWEST_ROUNDS = 400
};

static const double TOLERANCE_GROWTH = 1.25, FIRST_TOLERANCE = 0.01;

typedef struct {
    IndexVec parts;
    IndexVec written; /* the distances, plus MAX_LANES, at which it claims lanes */
    LaneSet bases;
    uint32_t choices; /* how many */
    uint32_t displaced;
    LaneId base; /* or NO_LANE */
    FileId file;
} Bundle;

/* What taking a base would mean for the bundle in hand. */
typedef struct {
    double displaces;
    double saves; /* in moves that become needless */
    uint32_t last_victim;
} Prospect;

typedef struct {
    const Weave *weave;
    const Fabric *fabric;
    const Scope *scope;
    const Target *target;
    Arena *arena;
    Random *random;
    Lists part_joints, part_arrivals;
    bool *cut;           /* by joint */
    uint32_t *bundle_of; /* by part; NONE for a slot */
    int32_t *offset_of;  /* by part, from its bundle's base */
    uint32_t *blocked;   /* by part: the last trial of a cut that found it in the way */
    uint32_t trials;
    uint32_t *block_order; /* by block: the points before it, in reverse postorder */
    VEC(Bundle) bundles;
    IndexVec waiting, flood;
    Prospect *prospects;     /* by lane */
    uint32_t *users;         /* by first lane of a callee-saved native register */
    int32_t room[MAX_FILES]; /* how many more of those the solution pays for */
    double tolerance;
} Painter;

/* For each part, the items that name it: item i names parts[2i] and parts[2i + 1], or NONE. */
static Lists list_by_part(const Painter *painter, IndexVec parts)
{
    IndexVec rows = {0};
    IndexVec items = {0};
    for (uint32_t i = 0; i < parts.count; i++) {
        if (parts.items[i] == NONE || parts.items[i ^ 1] == NONE)
            continue;
        vec_push(painter->arena, &rows, parts.items[i]);
        vec_push(painter->arena, &items, i / 2);
    }
    return lists_build(painter->arena, painter->fabric->parts.count, rows, items.items);
}

static void note_written(Painter *painter, Bundle *bundle, uint32_t part)
{
    for_each_claim(claim, painter->fabric, part)
    {
        uint32_t distance = (uint32_t)(MAX_LANES + painter->offset_of[part] + claim->offset);
        uint32_t known = 0;
        while (known < bundle->written.count && bundle->written.items[known] != distance)
            known++;
        if (known == bundle->written.count &&
            claim->from < first_tick(painter->weave->first_shadow))
            vec_push(painter->arena, &bundle->written, distance);
    }
}

static void gather_bundle(Painter *painter, uint32_t first)
{
    const Part *parts = painter->fabric->parts.items;
    uint32_t index = painter->bundles.count;
    Bundle bundle = {.bases = parts[first].bases, .base = NO_LANE, .file = parts[first].file};
    painter->bundle_of[first] = index;
    painter->offset_of[first] = 0;
    vec_push(painter->arena, &bundle.parts, first);
    for (uint32_t p = 0; p < bundle.parts.count; p++) {
        uint32_t part = bundle.parts.items[p];
        bases_restrict(&bundle.bases, &parts[part].bases, painter->offset_of[part]);
        note_written(painter, &bundle, part);
        for_each_in(j, painter->part_joints, part)
        {
            const Joint *joint = &painter->fabric->joints.items[*j];
            uint32_t other = joint->a == part ? joint->b : joint->a;
            if (painter->cut[*j] || painter->bundle_of[other] == index)
                continue;
            painter->bundle_of[other] = index;
            painter->offset_of[other] =
                painter->offset_of[part] + (joint->a == part ? joint->offset : -joint->offset);
            vec_push(painter->arena, &bundle.parts, other);
        }
    }
    for (uint32_t word = 0; word < LANE_SET_WORDS; word++)
        bundle.choices += (uint32_t)__builtin_popcountll(bundle.bases.words[word]);
    vec_push(painter->arena, &painter->bundles, bundle);
    vec_push(painter->arena, &painter->waiting, index);
}

/* The lane at a distance from the part's base, or -1 while it has none. */
static int32_t lane_of(const Painter *painter, uint32_t part, int32_t offset)
{
    uint32_t index = painter->bundle_of[part];
    if (index == NONE || painter->bundles.items[index].base == NO_LANE)
        return -1;
    return painter->bundles.items[index].base + painter->offset_of[part] + offset;
}

/* The first lane of the callee-saved native register that has this lane, or NONE. */
static uint32_t costly_native(const Painter *painter, const Bundle *bundle, uint32_t base,
                              uint32_t nth)
{
    const RegisterFile *file = &painter->target->files[bundle->file];
    uint32_t lane = base + bundle->written.items[nth] - MAX_LANES;
    if (lane >= MAX_LANES || !lane_set_has(&painter->scope->costly, lane))
        return NONE;
    return lane - (lane - file->first_lane) % file->lanes_per_native;
}

static void count_users(Painter *painter, const Bundle *bundle, uint32_t base, int32_t change)
{
    for (uint32_t w = 0; w < bundle->written.count; w++) {
        uint32_t native = costly_native(painter, bundle, base, w);
        if (native == NONE)
            continue;
        painter->room[bundle->file] += !!painter->users[native];
        painter->users[native] += (uint32_t)change;
        painter->room[bundle->file] -= !!painter->users[native];
    }
}

static int32_t natives_opened(Painter *painter, const Bundle *bundle, uint32_t base)
{
    int32_t room = painter->room[bundle->file];
    count_users(painter, bundle, base, 1);
    int32_t opened = room - painter->room[bundle->file];
    count_users(painter, bundle, base, -1);
    return opened;
}

static void weigh_rivals(Painter *painter, const Bundle *bundle, uint32_t part)
{
    for_each_claim(claim, painter->fabric, part)
    {
        for_each_rival(rivals, painter->fabric, claim)
        {
            int32_t lane = lane_of(painter, rivals.rival->part, rivals.rival->offset);
            int32_t base = lane - painter->offset_of[part] - claim->offset;
            uint32_t victim = painter->bundle_of[rivals.rival->part];
            if (lane < 0 || base < 0 || base >= MAX_LANES ||
                !lane_set_has(&bundle->bases, (uint32_t)base) ||
                painter->prospects[base].last_victim == victim)
                continue;
            const Bundle *other = &painter->bundles.items[victim];
            painter->prospects[base].last_victim = victim;
            painter->prospects[base].displaces +=
                (1 + other->displaced) * (other->choices == 1 ? 8 : 1);
        }
    }
}

static void weigh_moves(Painter *painter, const Bundle *bundle, uint32_t part)
{
    for_each_in(a, painter->part_arrivals, part)
    {
        const Arrival *arrival = &painter->weave->arrivals.items[*a];
        Spot own = arrival->to.part == part ? arrival->to : arrival->from;
        Spot other = arrival->to.part == part ? arrival->from : arrival->to;
        int32_t lane = lane_of(painter, other.part, other.offset);
        int32_t base = lane - painter->offset_of[part] - own.offset;
        if (lane >= 0 && base >= 0 && base < MAX_LANES &&
            lane_set_has(&bundle->bases, (uint32_t)base))
            painter->prospects[base].saves +=
                painter->weave->routes->links.items[arrival->link].frequency;
    }
}

/* Fills `bases` with the best few, in order, and returns how many. */
static uint32_t rank_bases(Painter *painter, const Bundle *bundle, bool within_room, LaneId *bases,
                           uint32_t most)
{
    const RegisterFile *file = &painter->target->files[bundle->file];
    double scores[CUTS_WEIGHED];
    uint32_t count = 0;
    for (uint32_t n = 0; n < file->lane_count; n++) {
        LaneId base = file->order[n];
        if (!lane_set_has(&bundle->bases, base))
            continue;
        const Prospect *prospect = &painter->prospects[base];
        int32_t opened = natives_opened(painter, bundle, base);
        if (within_room && opened && opened > painter->room[bundle->file])
            continue;
        double score = prospect->displaces
                           ? 2 * prospect->displaces + random_below(painter->random, 100) / 50.0
                           : (opened ? 0.5 : 0.1) / (1 + prospect->saves) + (opened ? 0.5 : 0);
        uint32_t at = count < most ? count++ : most;
        for (; at && scores[at - 1] > score; at--) {
            if (at < most) {
                scores[at] = scores[at - 1];
                bases[at] = bases[at - 1];
            }
        }
        if (at < most) {
            scores[at] = score;
            bases[at] = base;
        }
    }
    return count;
}

static void displace(Painter *painter, uint32_t index)
{
    Bundle *bundle = &painter->bundles.items[index];
    count_users(painter, bundle, bundle->base, -1);
    bundle->base = NO_LANE;
    bundle->displaced++;
    vec_push(painter->arena, &painter->waiting, index);
}

/* Whether a placed bundle is in the part's way at this base; if `evicts`, not for long. */
static bool is_blocked(Painter *painter, uint32_t part, uint32_t base, bool evicts)
{
    for_each_claim(claim, painter->fabric, part)
    {
        int32_t lane = (int32_t)base + painter->offset_of[part] + claim->offset;
        for_each_rival(rivals, painter->fabric, claim)
        {
            if (lane_of(painter, rivals.rival->part, rivals.rival->offset) != lane)
                continue;
            if (!evicts)
                return true;
            displace(painter, painter->bundle_of[rivals.rival->part]);
        }
    }
    return false;
}

static void place(Painter *painter, Bundle *bundle, LaneId base)
{
    for (uint32_t p = 0; p < bundle->parts.count && painter->prospects[base].displaces; p++)
        is_blocked(painter, bundle->parts.items[p], base, true);
    bundle->base = base;
    count_users(painter, bundle, base, 1);
}

/* Marks the parts that cannot stay at this base, with all that no move can part from them. */
static void mark_blocked(Painter *painter, const Bundle *bundle, uint32_t base)
{
    painter->trials++;
    painter->flood.count = 0;
    for (uint32_t p = 0; p < bundle->parts.count; p++) {
        if (!is_blocked(painter, bundle->parts.items[p], base, false))
            continue;
        painter->blocked[bundle->parts.items[p]] = painter->trials;
        vec_push(painter->arena, &painter->flood, bundle->parts.items[p]);
    }
    for (uint32_t f = 0; f < painter->flood.count; f++) {
        for_each_in(j, painter->part_joints, painter->flood.items[f])
        {
            const Joint *joint = &painter->fabric->joints.items[*j];
            uint32_t other = joint->a == painter->flood.items[f] ? joint->b : joint->a;
            if (!isinf(joint->price) || painter->blocked[other] == painter->trials)
                continue;
            painter->blocked[other] = painter->trials;
            vec_push(painter->arena, &painter->flood, other);
        }
    }
}

/* The price of the joints around the marked parts, or of all if every part is marked. Infinite if
 * there are none. */
static double weigh_cut(Painter *painter, const Bundle *bundle, bool makes_it)
{
    bool everywhere = painter->flood.count == bundle->parts.count;
    double price = 0;
    bool any = false;
    for (uint32_t f = 0; f < painter->flood.count; f++) {
        for_each_in(j, painter->part_joints, painter->flood.items[f])
        {
            const Joint *joint = &painter->fabric->joints.items[*j];
            bool inside = painter->blocked[joint->a] == painter->blocked[joint->b];
            if (painter->cut[*j] || isinf(joint->price) || (inside && !everywhere))
                continue;
            price += joint->price;
            any = true;
            painter->cut[*j] = makes_it;
        }
    }
    return any ? price : INFINITY;
}

static void cut_bundle(Painter *painter, uint32_t index, LaneId base)
{
    IndexVec parts = painter->bundles.items[index].parts;
    mark_blocked(painter, &painter->bundles.items[index], base);
    weigh_cut(painter, &painter->bundles.items[index], true);
    for (uint32_t p = 0; p < parts.count; p++)
        if (painter->bundle_of[parts.items[p]] == index)
            gather_bundle(painter, parts.items[p]);
}

/* Pays for a way out, if one is cheap enough by now or there is no other. */
static bool give_way(Painter *painter, uint32_t index, bool must)
{
    Bundle *bundle = &painter->bundles.items[index];
    double saving =
        price_of_callee_saved(painter->scope->weights, &painter->target->files[bundle->file]);
    LaneId bases[CUTS_WEIGHED];
    uint32_t count = rank_bases(painter, bundle, false, bases, CUTS_WEIGHED);
    double best_price = INFINITY;
    LaneId best = NO_LANE;
    for (uint32_t n = 0; n < count; n++) {
        double price = saving * fmax(natives_opened(painter, bundle, bases[n]) -
                                         fmax(painter->room[bundle->file], 0),
                                     0);
        if (painter->prospects[bases[n]].displaces) {
            mark_blocked(painter, bundle, bases[n]);
            price += weigh_cut(painter, bundle, false);
        }
        if (price < best_price) {
            best_price = price;
            best = bases[n];
        }
    }
    if (best == NO_LANE && must && count)
        place(painter, bundle, bases[0]);
    if (best == NO_LANE || (best_price > painter->tolerance && !must)) {
        painter->tolerance *= TOLERANCE_GROWTH;
        return must && count;
    }
    painter->tolerance = fmax(best_price / 4, FIRST_TOLERANCE);
    if (painter->prospects[best].displaces) {
        cut_bundle(painter, index, best);
        return true;
    }
    place(painter, bundle, best);
    if (painter->room[bundle->file] < 0)
        painter->room[bundle->file] = 0;
    return true;
}

static bool paint(Painter *painter, uint32_t index)
{
    Bundle *bundle = &painter->bundles.items[index];
    const RegisterFile *file = &painter->target->files[bundle->file];
    for (uint32_t lane = file->first_lane; lane < file->first_lane + file->lane_count; lane++)
        painter->prospects[lane] = (Prospect){0, 0, NONE};
    for (uint32_t p = 0; p < bundle->parts.count; p++) {
        weigh_rivals(painter, bundle, bundle->parts.items[p]);
        weigh_moves(painter, bundle, bundle->parts.items[p]);
    }
    LaneId base;
    if (!rank_bases(painter, bundle, true, &base, 1))
        return give_way(painter, index, true);
    if (!painter->prospects[base].displaces || bundle->displaced < PATIENCE ||
        !give_way(painter, index, false))
        place(painter, &painter->bundles.items[index], base);
    return true;
}

/* Where the bundle starts, in an order that puts a definition before all that it reaches. */
static uint32_t start_of(const Painter *painter, const Bundle *bundle)
{
    const Liveness *liveness = painter->scope->survey->liveness;
    uint32_t first = NONE;
    for (uint32_t p = 0; p < bundle->parts.count; p++) {
        for_each_claim(claim, painter->fabric, bundle->parts.items[p])
        {
            Point point = claim->from / TICKS;
            if (point >= read_point(liveness->step_count))
                continue;
            uint32_t block = block_of_point(liveness, point);
            uint32_t order = painter->block_order[block] + point - block_start(liveness, block);
            first = order < first ? order : first;
        }
    }
    return first;
}

/* The last to wait goes first. Those with few choices lead. The rest follow by their start, which
 * is perfect for plain values in SSA form, or else the wide and long ones first. */
static void order_bundles(Painter *painter)
{
    uint64_t *order = arena_array(painter->arena, uint64_t, painter->bundles.count);
    const Liveness *liveness = painter->scope->survey->liveness;
    painter->block_order = arena_zeros(painter->arena, uint32_t, liveness->function->blocks.count);
    for (uint32_t r = 0, points = 0; r < liveness->flow.reachable_count; r++) {
        uint32_t block = liveness->flow.order[r];
        painter->block_order[block] = points;
        points += block_end(liveness, block) - block_start(liveness, block);
    }
    bool by_start = random_chance(painter->random, 65);
    for (uint32_t b = 0; b < painter->bundles.count; b++) {
        const Bundle *bundle = &painter->bundles.items[b];
        double ease = bundle->choices / (bundle->written.count + 0.5);
        if (by_start && bundle->written.count <= 1 &&
            2 * bundle->choices > painter->target->files[bundle->file].lane_count)
            ease = (double)MAX_LANES + start_of(painter, bundle);
        else
            ease *=
                (100 + random_below(painter->random, 50)) / 150.0 / log(bundle->parts.count + 2);
        order[b] = sort_entry(key_descending(bundle->choices == 1 ? 0 : ease), b);
    }
    sort_entries(order, painter->bundles.count, painter->arena);
    for (uint32_t b = 0; b < painter->bundles.count; b++)
        painter->waiting.items[b] = (uint32_t)order[b];
}

static void index_fabric(Painter *painter)
{
    const Weave *weave = painter->weave;
    IndexVec ends = {0};
    for (uint32_t j = 0; j < weave->fabric.joints.count; j++) {
        vec_push(painter->arena, &ends, weave->fabric.joints.items[j].a);
        vec_push(painter->arena, &ends, weave->fabric.joints.items[j].b);
    }
    painter->part_joints = list_by_part(painter, ends);
    ends.count = 0;
    for (uint32_t a = 0; a < weave->arrivals.count; a++) {
        vec_push(painter->arena, &ends, weave->arrivals.items[a].to.part);
        vec_push(painter->arena, &ends, weave->arrivals.items[a].from.part);
    }
    painter->part_arrivals = list_by_part(painter, ends);
    const Pools *pools = weave->routes->pools;
    for (uint32_t p = 0; p < pools->pools.count; p++)
        painter->room[pools->pools.items[p].file] +=
            (int32_t)guide_count(weave->guide, weave->guide->model->opened[p]);
}

LaneId *weave_colour(const Weave *weave)
{
    const Fabric *fabric = &weave->fabric;
    Arena *arena = weave->arena;
    uint32_t part_count = fabric->parts.count;
    Painter painter = {
        .weave = weave,
        .fabric = fabric,
        .scope = weave->routes->scope,
        .target = weave->routes->scope->survey->target,
        .arena = arena,
        .random = &weave->guide->random,
        .cut = arena_zeros(arena, bool, fabric->joints.count),
        .bundle_of = arena_nones(arena, uint32_t, part_count),
        .offset_of = arena_zeros(arena, int32_t, part_count),
        .blocked = arena_zeros(arena, uint32_t, part_count),
        .prospects = arena_array(arena, Prospect, MAX_LANES),
        .users = arena_zeros(arena, uint32_t, MAX_LANES),
        .tolerance = FIRST_TOLERANCE,
    };
    index_fabric(&painter);
    for (uint32_t part = SLOT_GROUND + 1; part < part_count; part++)
        if (painter.bundle_of[part] == NONE && !fabric->parts.items[part].in_slot)
            gather_bundle(&painter, part);
    order_bundles(&painter);
    for (uint32_t rounds = FEWEST_ROUNDS + ROUNDS_PER_BUNDLE * painter.bundles.count;
         painter.waiting.count; rounds--)
        if (!rounds || !paint(&painter, painter.waiting.items[--painter.waiting.count]))
            return NULL;
    LaneId *bases = arena_array(arena, LaneId, part_count);
    for (uint32_t part = 0; part < part_count; part++)
        bases[part] = (LaneId)lane_of(&painter, part, 0);
    return bases;
}
