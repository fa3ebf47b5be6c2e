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

    const Group *large = &groups->all[proposal->large];
    const Group *small = &groups->all[proposal->small];
    proposal->joint = (Group){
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
    Group *group = &groups->all[proposal->large];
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
        arena_nones(webs->arena, uint32_t, count), arena_array(webs->arena, Group, count)};
    for (uint32_t web = 0; web < count; web++) {
        groups.leader[web] = web;
        groups.all[web] = (Group){1, 0, webs->all.items[web].lanes, webs->all.items[web].suitable};
    }
    GroupUnion proposal;
    for (uint32_t a = 0; a < webs->affinities.count; a++)
        if (webs->affinities.items[a].is_rigid &&
            groups_propose(&groups, &webs->affinities.items[a], &proposal))
            groups_unite(&groups, &proposal);
    return groups;
}

bool groups_coalesce(Groups *groups, const Parameter *parameter, Outcome *outcome)
{
    const Stage *stage = parameter_stage(groups->webs->view->configuration, parameter);
    return stage == &NO_COALESCING || ((const CoalesceStage *)stage)->run(groups, outcome);
}
