#include "alloc/realize/slots.h"

#include "support/sort.h"

SlotGroups slot_groups_empty(Realizer *realizer)
{
    uint32_t count = realizer->liveness->value_count;
    return (SlotGroups){.realizer = realizer,
                        .leader = arena_nones(realizer->scratch, ValueId, count),
                        .position = arena_array(realizer->scratch, uint32_t, count)};
}

static ValueId leader_of(SlotGroups *groups, ValueId value)
{
    const Liveness *liveness = groups->realizer->liveness;
    ValueId *leader = groups->leader;
    if (leader[value] == NONE) {
        leader[value] = value;
        groups->position[value] = groups->groups.count;
        vec_push(groups->realizer->scratch, &groups->groups,
                 {.from = liveness->intervals[liveness->first_interval[value]].from,
                  .to = liveness->intervals[liveness->first_interval[value + 1] - 1].to});
    }
    while (leader[value] != value)
        value = leader[value] = leader[leader[value]];
    return value;
}

static SlotGroup *group_of(const SlotGroups *groups, ValueId leader)
{
    return &groups->groups.items[groups->position[leader]];
}

static void widen(SlotGroup *group, Point from, Point to)
{
    group->from = from < group->from ? from : group->from;
    group->to = to > group->to ? to : group->to;
}

/* Built only for groups that take part in a merge, and then from the leader alone. */
static Footprint *footprint_of(const SlotGroups *groups, ValueId leader)
{
    const Liveness *liveness = groups->realizer->liveness;
    Footprint *footprint = &group_of(groups, leader)->footprint;
    if (footprint->count)
        return footprint;
    for (uint32_t i = liveness->first_interval[leader]; i < liveness->first_interval[leader + 1];
         i++)
        footprint_add(footprint, 0, 1, liveness->intervals[i].from, liveness->intervals[i].to,
                      groups->realizer->scratch);
    return footprint;
}

bool slot_groups_share(SlotGroups *groups, ValueId a, ValueId b)
{
    return groups->leader[b] != NONE && leader_of(groups, a) == leader_of(groups, b);
}

bool slot_groups_try_to_join(SlotGroups *groups, ValueId a, ValueId b)
{
    const Value *values = groups->realizer->liveness->values;
    if (values[a].width != values[b].width)
        return false;
    a = leader_of(groups, a);
    b = leader_of(groups, b);
    if (a == b)
        return true;
    if (footprints_overlap(footprint_of(groups, a), footprint_of(groups, b)))
        return false;
    ValueId large = footprint_of(groups, a)->count >= footprint_of(groups, b)->count ? a : b;
    ValueId small = large == a ? b : a;
    footprint_merge(footprint_of(groups, large), footprint_of(groups, small), 0,
                    groups->realizer->scratch);
    widen(group_of(groups, large), group_of(groups, small)->from, group_of(groups, small)->to);
    groups->leader[small] = large;
    return true;
}

bool slot_groups_claim(SlotGroups *groups, ValueId value, const Footprint *claim)
{
    ValueId leader = leader_of(groups, value);
    if (!claim->count)
        return true;
    if (footprints_overlap(footprint_of(groups, leader), claim))
        return false;
    widen(group_of(groups, leader), 64 * claim->items[0].word,
          64 * claim->items[claim->count - 1].word + 64);
    footprint_merge(footprint_of(groups, leader), claim, 0, groups->realizer->scratch);
    return true;
}

typedef struct {
    uint32_t shape;
    uint32_t first_free; /* in a list through `next_free` */
} SlotPool;

typedef struct {
    VEC(SlotPool) pools;
    uint32_t *next_free; /* by slot */
    uint32_t *slot_of;   /* by value that names a slot */
} Numbering;

static uint32_t *free_slots_for(Numbering *numbering, const Value *value, Arena *scratch)
{
    uint32_t shape = (uint32_t)value->file << 16 | (uint32_t)value->lane_count << 8 | value->width;
    for (uint32_t p = 0; p < numbering->pools.count; p++)
        if (numbering->pools.items[p].shape == shape)
            return &numbering->pools.items[p].first_free;
    vec_push(scratch, &numbering->pools, {shape, NONE});
    return &numbering->pools.items[numbering->pools.count - 1].first_free;
}

/* A group holds its slot from the first to the last of its points. Events are twice the
 * group's leader, plus one for an end. */
static void take_turns(SlotGroups *groups, Numbering *numbering, const IndexVec *leaders)
{
    Realizer *realizer = groups->realizer;
    uint32_t event_count = 2 * leaders->count;
    uint64_t *events = arena_array(realizer->scratch, uint64_t, event_count);
    for (uint32_t g = 0; g < leaders->count; g++) {
        const SlotGroup *group = group_of(groups, leaders->items[g]);
        events[g] = sort_entry(group->from, 2 * leaders->items[g]);
        events[leaders->count + g] = sort_entry(group->to, 2 * leaders->items[g] + 1);
    }
    sort_entries(events, event_count, realizer->scratch);
    for (uint32_t e = 0; e < event_count; e++) {
        ValueId leader = (uint32_t)events[e] / 2;
        uint32_t *free_slot =
            free_slots_for(numbering, &realizer->liveness->values[leader], realizer->scratch);
        uint32_t *slot = &numbering->slot_of[leader];
        if (events[e] & 1) {
            numbering->next_free[*slot] = *free_slot;
            *free_slot = *slot;
        } else if (*free_slot == NONE || realizer->function->private_slots) {
            *slot = realizer->allocation.slot_count++;
        } else {
            *slot = *free_slot;
            *free_slot = numbering->next_free[*slot];
        }
    }
}

void slot_groups_number(SlotGroups *groups)
{
    Realizer *realizer = groups->realizer;
    uint32_t value_count = realizer->liveness->value_count;
    Numbering numbering = {.slot_of = arena_nones(realizer->scratch, uint32_t, 2 * value_count)};
    VEC(Location *) named = {0};
    IndexVec leaders = {0};
    for (uint32_t t = 0; t < 2 * realizer->transfers.count; t++) {
        Transfer *transfer = &realizer->transfers.items[t / 2].transfer;
        Location *location = t % 2 ? &transfer->from : &transfer->to;
        if (location->kind != AT_SLOT)
            continue;
        vec_push(realizer->scratch, &named, location);
        if (location->index >= value_count)
            continue;
        location->index = leader_of(groups, location->index);
        if (numbering.slot_of[location->index] == NONE)
            vec_push(realizer->scratch, &leaders, location->index);
        numbering.slot_of[location->index] = 0;
    }
    numbering.next_free = arena_array(realizer->scratch, uint32_t, leaders.count);
    take_turns(groups, &numbering, &leaders);
    for (uint32_t n = 0; n < named.count; n++) {
        uint32_t *slot = &numbering.slot_of[named.items[n]->index];
        if (*slot == NONE)
            *slot = realizer->allocation.slot_count++;
        named.items[n]->index = *slot;
    }
}
