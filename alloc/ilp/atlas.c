#include "alloc/ilp/pools.h"

Atlas atlas_build(const Pools *pools, ValueId web, bool pooled)
{
    const Scope *scope = pools->scope;
    const Target *target = scope->survey->target;
    FileId f = scope->survey->liveness->values[web].file;
    bool all_named = scope->named_files >> f & 1;
    Atlas atlas = {.location_of = arena_nones(scope->arena, uint16_t, target->lane_count)};
    for (uint32_t n = pools->needs[web].last_named; n != NONE && !all_named;
         n = pools->named.items[n].previous) {
        LaneId lane = pools->named.items[n].lane;
        atlas.location_of[lane] = (uint16_t)atlas.locations.count;
        vec_push(scope->arena, &atlas.locations, {pools->pool_of[lane], lane, 1, true});
    }
    uint32_t first_anonymous = atlas.locations.count;
    const RegisterFile *file = &target->files[f];
    for (LaneId lane = file->first_lane; lane < file->first_lane + file->lane_count; lane++) {
        if (pools->pool_of[lane] == NO_POOL || atlas.location_of[lane] != NO_LOCATION)
            continue;
        uint16_t pool = pooled || all_named ? pools->pool_of[lane] : NO_POOL;
        uint32_t l = all_named ? atlas.locations.count : first_anonymous;
        while (l < atlas.locations.count && atlas.locations.items[l].pool != pool)
            l++;
        if (l == atlas.locations.count)
            vec_push(scope->arena, &atlas.locations, {pool, lane, 0, all_named});
        atlas.locations.items[l].size++;
        atlas.location_of[lane] = (uint16_t)l;
        atlas.has_anonymous |= !all_named;
    }
    return atlas;
}
