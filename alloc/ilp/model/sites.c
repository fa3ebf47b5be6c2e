#include "alloc/ilp/model/sites.h"

#include "constraints/cost.h"

PrologueSites prologue_sites_find(const Function *function, const Flow *flow, const Prices *prices,
                                  Arena *arena)
{
    const Prologue *prologues = prologues_find(function, flow, arena);
    uint32_t needed = frame_block_of_input(function, flow);
    double base = needed == NONE ? 0 : cost_of_given_saves(function, prices, prologues[needed]);
    PrologueSites sites = {.of_block = arena_zeros(arena, uint32_t, function->blocks.count),
                           .last_is_framed = needed != NONE};
    for (uint32_t r = 0; r < flow->reachable_count; r++) {
        uint32_t block = flow->order[r];
        uint32_t above = sites.of_block[block] = r ? sites.of_block[flow->dominator[block]] : NONE;
        if (prologues[block].block != block ||
            (needed != NONE && !flow_dominates(flow, block, needed)))
            continue;
        sites.of_block[block] = sites.count;
        /* It takes a pass over the function, and where it is 0 at the entry it is 0 everywhere. */
        double own = sites.count && sites.items[0].own_price == 0
                         ? base
                         : cost_of_given_saves(function, prices, prologues[block]);
        vec_push(arena, &sites, {prologues[block], own - base, above});
    }
    return sites;
}
