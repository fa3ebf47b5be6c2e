#include "alloc/improve/swap_lanes.h"

#include "support/sets.h"
#include "support/sort.h"

static const int32_t IMMOVABLE = INT32_MIN / 2;

typedef struct {
    Point from, to;
    uint32_t web;
} Tenancy;

typedef VEC(Tenancy) Tenancies; /* in the order of their starts */

typedef struct {
    PieceWeb *webs;
    const int32_t *gains;
    Tenancies lanes[64];
    Tenancies both;   /* of the two lanes at hand */
    uint32_t *chains; /* by web: sets, for those of `both` */
    int32_t *sums;    /* by chain: the gain of swapping it */
    Arena *arena;
} Swapper;

/* False if there is a tuple. */
static bool list_tenancies(Swapper *swapper, const PieceWebs *webs, const FileView *view,
                           const Placement *placement)
{
    Tenancies all = {0};
    VEC(uint64_t) order = {0};
    for (uint32_t w = 0; w < webs->webs.count; w++)
        for_each_in (p, webs->pieces, w) {
            const Piece *piece = &placement->pieces.items[*p];
            if (view->liveness->values[piece->value].lane_count > 1)
                return false;
            vec_push(swapper->arena, &order, sort_entry(piece->from, all.count));
            vec_push(swapper->arena, &all, {piece->from, piece->to, w});
        }
    sort_entries(order.items, order.count, swapper->arena);
    for (uint32_t e = 0; e < order.count; e++) {
        Tenancy tenancy = all.items[(uint32_t)order.items[e]];
        vec_push(swapper->arena, &swapper->lanes[swapper->webs[tenancy.web].lane], tenancy);
    }
    return true;
}

static void join_chains(Swapper *swapper, uint32_t a, uint32_t b)
{
    a = set_of(swapper->chains, a);
    b = set_of(swapper->chains, b);
    if (a == b)
        return;
    swapper->chains[b] = a;
    swapper->sums[a] = swapper->sums[a] < IMMOVABLE / 2 || swapper->sums[b] < IMMOVABLE / 2
                           ? IMMOVABLE
                           : swapper->sums[a] + swapper->sums[b];
}

/* Each web starts a chain of its own. */
static void start_chains(Swapper *swapper, uint32_t lane, uint32_t other, int32_t sign)
{
    for (uint32_t t = 0; t < swapper->lanes[lane].count; t++) {
        uint32_t web = swapper->lanes[lane].items[t].web;
        swapper->chains[web] = web;
        swapper->sums[web] =
            swapper->webs[web].allowed >> other & 1 ? sign * swapper->gains[web] : IMMOVABLE;
    }
}

/* Merges the two lanes' tenancies into `both`. */
static void find_chains(Swapper *swapper, uint32_t favoured, uint32_t plain)
{
    start_chains(swapper, favoured, plain, -1);
    start_chains(swapper, plain, favoured, 1);
    Tenancies rest[2] = {swapper->lanes[favoured], swapper->lanes[plain]};
    Tenancy longest = {0};
    swapper->both.count = 0;
    while (rest[0].count || rest[1].count) {
        Tenancies *first =
            &rest[!rest[0].count || (rest[1].count && rest[1].items->from < rest[0].items->from)];
        Tenancy next = *first->items++;
        first->count--;
        if (next.from < longest.to)
            join_chains(swapper, longest.web, next.web);
        if (next.to > longest.to)
            longest = next;
        swapper->both.items[swapper->both.count++] = next;
    }
}

static void swap_chains(Swapper *swapper, uint32_t favoured, uint32_t plain)
{
    bool swaps = false;
    for (uint32_t side = 0; side < 2; side++) {
        const Tenancies *own = &swapper->lanes[side ? favoured : plain];
        for (uint32_t t = 0; t < own->count && (swaps || !side); t++)
            if (swapper->sums[set_of(swapper->chains, own->items[t].web)] > 0) {
                swapper->webs[own->items[t].web].lane = (uint8_t)(side ? plain : favoured);
                swaps = true;
            }
    }
    if (!swaps)
        return;
    swapper->lanes[favoured].count = swapper->lanes[plain].count = 0;
    for (uint32_t t = 0; t < swapper->both.count; t++) {
        Tenancy tenancy = swapper->both.items[t];
        vec_push(swapper->arena, &swapper->lanes[swapper->webs[tenancy.web].lane], tenancy);
    }
}

static bool has_candidate(const Swapper *swapper, uint32_t plain, uint32_t favoured)
{
    for (uint32_t t = 0; t < swapper->lanes[plain].count; t++) {
        uint32_t web = swapper->lanes[plain].items[t].web;
        if (swapper->gains[web] > 0 && swapper->webs[web].allowed >> favoured & 1)
            return true;
    }
    return false;
}

void piece_webs_swap_lanes(PieceWebs *webs, const FileView *view, const Placement *placement,
                           uint64_t favoured, const int32_t *gains, uint32_t rounds, Arena *arena)
{
    Swapper swapper = {.webs = webs->webs.items,
                       .gains = gains,
                       .chains = arena_array(arena, uint32_t, webs->webs.count),
                       .sums = arena_array(arena, int32_t, webs->webs.count),
                       .arena = arena};
    if (!list_tenancies(&swapper, webs, view, placement))
        return;
    vec_reserve(arena, &swapper.both, webs->pieces.first[webs->webs.count]);
    for (uint32_t n = 0; n < rounds * view->lane_count; n++) {
        uint32_t plain = n % view->lane_count;
        for (uint64_t rest = favoured >> plain & 1 ? 0 : favoured; rest; rest &= rest - 1) {
            uint32_t lane = (uint32_t)__builtin_ctzll(rest);
            if (!has_candidate(&swapper, plain, lane))
                continue;
            find_chains(&swapper, lane, plain);
            swap_chains(&swapper, lane, plain);
        }
    }
}
