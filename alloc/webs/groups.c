#include "alloc/webs/groups.h"

#include "alloc/stages.h"

bool groups_propose(const Groups *groups, const WebAffinity *affinity, GroupUnion *proposal)
{
    uint32_t a = groups->leader[affinity->a];
    uint32_t b = groups->leader[affinity->b];
    if (a == b)
        return false;
    int32_t shift = groups->offset[affinity->a] + affinity->offset - groups->offset[affinity->b];
    bool a_is_larger = groups->all[a].size >= groups->all[b].size;
    proposal->large = a_is_larger ? a : b;
    proposal->small = a_is_larger ? b : a;
    proposal->shift = shift = a_is_larger ? shift : -shift;

    const WebGroup *large = &groups->all[proposal->large];
    const WebGroup *small = &groups->all[proposal->small];
    proposal->joint = (WebGroup){
        .size = large->size + small->size,
        .low = large->low < small->low + shift ? large->low : small->low + shift,
        .high = large->high > small->high + shift ? large->high : small->high + shift,
    };
    uint32_t words = groups->webs->view->words;
    mask_copy(proposal->suitable, large->suitable, words);
    mask_and_at(proposal->suitable, small->suitable, shift, words);
    return !mask_is_empty(proposal->suitable, words);
}

void groups_unite(Groups *groups, const GroupUnion *proposal)
{
    uint32_t last = NONE;
    FOR_EACH_MEMBER (web, groups, proposal->small) {
        groups->leader[web] = proposal->large;
        groups->offset[web] += proposal->shift;
        last = web;
    }
    groups->next[last] = groups->next[proposal->large];
    groups->next[proposal->large] = proposal->small;

    uint32_t words = groups->webs->view->words;
    WebGroup *group = &groups->all[proposal->large];
    const uint64_t *suitable = group->suitable;
    if (!mask_within(suitable, proposal->suitable, words))
        suitable = memcpy(arena_array(groups->webs->arena, uint64_t, words), proposal->suitable,
                          words * sizeof *suitable);
    *group = proposal->joint;
    group->suitable = suitable;
}

Groups groups_start(Webs *webs)
{
    uint32_t count = webs->all.count;
    Groups groups = {
        webs, arena_array(webs->arena, uint32_t, count), arena_zeros(webs->arena, int32_t, count),
        arena_nones(webs->arena, uint32_t, count), arena_array(webs->arena, WebGroup, count)};
    for (uint32_t web = 0; web < count; web++) {
        groups.leader[web] = web;
        groups.all[web] =
            (WebGroup){1, 0, webs->all.items[web].lanes, webs->all.items[web].suitable};
    }
    for (const LiveRange *range = webs->ranges.items;
         range < webs->ranges.items + webs->ranges.count; range++)
        groups.all[range->node].size += range->to - range->from;
    GroupUnion proposal;
    for (uint32_t a = 0; a < webs->affinities.count; a++)
        if (webs->affinities.items[a].is_rigid &&
            groups_propose(&groups, &webs->affinities.items[a], &proposal))
            groups_unite(&groups, &proposal);
    return groups;
}

/* A tuple that is met in part stays in place only if the rest can be copied in beside it. */
static void leave_room(Groups *groups, uint32_t index)
{
    Webs *webs = groups->webs;
    Web *tuple = &webs->all.items[index];
    WebGroup *group = &groups->all[groups->leader[index]];
    FOR_EACH_AFFINITY (n, webs, index) {
        WebAffinity part = affinity_from(webs, index, n);
        const Web *source = &webs->all.items[part.b];
        int32_t offset = groups->offset[index] + part.offset;
        bool is_met =
            groups->leader[part.b] == groups->leader[index] && groups->offset[part.b] == offset;
        if (is_met || part.offset < 0 || part.offset + source->lanes > MAX_REGISTER_LANES)
            continue;
        tuple->fills |= source->fills << part.offset;
        group->high = offset + source->lanes > group->high ? offset + source->lanes : group->high;
    }
}

bool groups_coalesce(Groups *groups, const Parameter *parameter, Outcome *outcome)
{
    const Stage *stage = parameter_stage(groups->webs->view->configuration, parameter);
    if (stage != &NO_COALESCING && !((const CoalesceStage *)stage)->run(groups, outcome))
        return false;
    const Webs *webs = groups->webs;
    for (uint32_t web = 0; web < webs->all.count; web++)
        if (webs->all.items[web].value == NONE && webs->all.items[web].first_range != NONE &&
            groups->next[groups->leader[web]] != NONE)
            leave_room(groups, web);
    return true;
}
