#include "alloc/ilp/model/locations.h"

WebLocations web_locations_list(const LanePools *pools, ValueId web, bool pooled)
{
    const Scope *scope = pools->scope;
    const Target *target = scope->instance->target;
    FileId f = scope->instance->liveness->values[web].file;
    bool all_named = scope->named_files >> f & 1;
    WebLocations locations = {.of_lane = arena_nones(scope->arena, uint16_t, target->lane_count)};
    for (uint32_t n = pools->needs[web].last_named; n != NONE && !all_named;
         n = pools->named.items[n].previous) {
        LaneId lane = pools->named.items[n].lane;
        locations.of_lane[lane] = (uint16_t)locations.count;
        vec_push(scope->arena, &locations, {pools->pool_of[lane], lane, 1, true});
    }
    uint32_t first_anonymous = locations.count;
    const RegisterFile *file = &target->files[f];
    for (LaneId lane = file->first_lane; lane < file->first_lane + file->lane_count; lane++) {
        if (pools->pool_of[lane] == NO_POOL || locations.of_lane[lane] != NO_LOCATION)
            continue;
        uint16_t pool = pooled || all_named ? pools->pool_of[lane] : NO_POOL;
        uint32_t l = all_named ? locations.count : first_anonymous;
        while (l < locations.count && locations.items[l].pool != pool)
            l++;
        if (l == locations.count)
            vec_push(scope->arena, &locations, {pool, lane, 0, all_named});
        locations.items[l].size++;
        locations.of_lane[lane] = (uint16_t)l;
        locations.has_anonymous |= !all_named;
    }
    return locations;
}
