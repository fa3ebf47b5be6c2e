/* Aggressive coalescing. It needs no graph: two groups interfere if their footprints meet. */
#include "alloc/webs/groups.h"
#include "support/sort.h"

static Footprint *footprint_of(const Groups *groups, Footprint *footprints, uint32_t leader)
{
    const Webs *webs = groups->webs;
    Footprint *footprint = &footprints[leader];
    if (footprint->count)
        return footprint;
    FOR_EACH_MEMBER (web, groups, leader)
        FOR_EACH_RANGE (r, webs, web)
            if (webs->all.items[web].lanes)
                footprint_add(footprint, groups->offset[web], webs->all.items[web].lanes,
                              webs->ranges.items[r].from, webs->ranges.items[r].to, webs->arena);
    return footprint;
}

static bool footprints_meet(const Footprint *large, const Footprint *small, int32_t shift)
{
    uint32_t cursor = 0;
    for (uint32_t p = 0; p < small->count; p++)
        if (footprint_overlap(large, &small->items[p], shift, &cursor))
            return true;
    return false;
}

static bool coalesce(Groups *groups, Outcome *outcome)
{
    (void)outcome;
    const Webs *webs = groups->webs;
    uint32_t count = webs->affinities.count;
    uint64_t *order = arena_array(webs->arena, uint64_t, count);
    for (uint32_t a = 0; a < count; a++)
        order[a] = sort_entry(key_descending(webs->affinities.items[a].price), a);
    sort_entries(order, count, webs->arena);
    Footprint *footprints = arena_zeros(webs->arena, Footprint, webs->all.count);
    for (uint32_t n = 0; n < count; n++) {
        GroupUnion proposal;
        if (!groups_propose(groups, &webs->affinities.items[(uint32_t)order[n]], &proposal))
            continue;
        Footprint *large = footprint_of(groups, footprints, proposal.large);
        const Footprint *small = footprint_of(groups, footprints, proposal.small);
        if (footprints_meet(large, small, proposal.shift))
            continue;
        footprint_merge(large, small, proposal.shift, webs->arena);
        groups_unite(groups, &proposal);
    }
    return true;
}

const CoalesceStage AGGRESSIVE_COALESCER = {
    {.name = "dearest-link", .summary = "join all that does not interfere, dearest copy first"},
    coalesce};
