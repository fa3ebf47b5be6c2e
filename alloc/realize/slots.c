#include "alloc/realize/slots.h"
#include "support/sets.h"

#include "support/sort.h"

SlotGroups slot_groups_empty(Realizer *realizer)
{
    uint32_t count = realizer->liveness->value_count;
    return (SlotGroups){.realizer = realizer,
                        .leader = arena_nones(realizer->scratch, ValueId, count),
                        .position = arena_array(realizer->scratch, uint32_t, count)};
}

/* The first range from `start` on that ends after `point`. */
static uint32_t first_ending_after(const PointRanges *ranges, uint32_t start, Point point)
{
    for (uint32_t end = ranges->count; start < end;) {
        uint32_t middle = (start + end) / 2;
        if (ranges->items[middle].to <= point)
            start = middle + 1;
        else
            end = middle;
    }
    return start;
}

void point_ranges_add(PointRanges *ranges, PointRange range, Arena *arena)
{
    uint32_t first = range.from ? first_ending_after(ranges, 0, range.from - 1) : 0;
    uint32_t end = first;
    for (; end < ranges->count && ranges->items[end].from <= range.to; end++) {
        const PointRange *touched = &ranges->items[end];
        range.from = touched->from < range.from ? touched->from : range.from;
        range.to = touched->to > range.to ? touched->to : range.to;
    }
    uint32_t later = ranges->count - end;
    vec_reserve(arena, ranges, first + 1 + later);
    if (later && end != first + 1)
        memmove(ranges->items + first + 1, ranges->items + end, later * sizeof range);
    ranges->items[first] = range;
    ranges->count = first + 1 + later;
}

/* Adds `more` unless the two overlap. */
static bool add_if_apart(PointRanges *ranges, const PointRanges *more, Arena *arena)
{
    for (uint32_t r = 0, at = 0; r < more->count; r++) {
        at = first_ending_after(ranges, at, more->items[r].from);
        if (at < ranges->count && ranges->items[at].from < more->items[r].to)
            return false;
    }
    for (uint32_t r = 0; r < more->count; r++)
        point_ranges_add(ranges, more->items[r], arena);
    return true;
}

ValueId slot_groups_leader(SlotGroups *groups, ValueId value)
{
    ValueId *leader = groups->leader;
    if (leader[value] == NONE) {
        leader[value] = value;
        groups->position[value] = groups->in_use.count;
        vec_push(groups->realizer->scratch, &groups->in_use, {0});
    }
    return set_of(leader, value);
}

/* Listed only for groups that take part in a merge, and then from the leader alone. */
static PointRanges *ranges_of(const SlotGroups *groups, ValueId leader)
{
    const Liveness *liveness = groups->realizer->liveness;
    PointRanges *ranges = &groups->in_use.items[groups->position[leader]];
    if (ranges->count)
        return ranges;
    const Interval *end = liveness->intervals + liveness->first_interval[leader + 1];
    for (const Interval *next = liveness->intervals + liveness->first_interval[leader];
         next < end;) {
        PointRange range = {next->from, next->to};
        while (++next < end && next->from == range.to)
            range.to = next->to;
        vec_push(groups->realizer->scratch, ranges, range);
    }
    return ranges;
}

static PointRange span_of(const SlotGroups *groups, ValueId leader)
{
    const Liveness *liveness = groups->realizer->liveness;
    const PointRanges *ranges = &groups->in_use.items[groups->position[leader]];
    if (ranges->count)
        return (PointRange){ranges->items[0].from, ranges->items[ranges->count - 1].to};
    return (PointRange){liveness->intervals[liveness->first_interval[leader]].from,
                        liveness->intervals[liveness->first_interval[leader + 1] - 1].to};
}

bool slot_groups_share(SlotGroups *groups, ValueId a, ValueId b)
{
    return groups->leader[b] != NONE &&
           slot_groups_leader(groups, a) == slot_groups_leader(groups, b);
}

bool slot_groups_try_to_join(SlotGroups *groups, ValueId a, ValueId b)
{
    const Value *values = groups->realizer->liveness->values;
    if (values[a].width != values[b].width)
        return false;
    a = slot_groups_leader(groups, a);
    b = slot_groups_leader(groups, b);
    if (a == b)
        return true;
    ValueId large = ranges_of(groups, a)->count >= ranges_of(groups, b)->count ? a : b;
    ValueId small = large == a ? b : a;
    if (!add_if_apart(ranges_of(groups, large), ranges_of(groups, small),
                      groups->realizer->scratch))
        return false;
    groups->leader[small] = large;
    return true;
}

bool slot_groups_claim(SlotGroups *groups, ValueId value, const PointRanges *claim)
{
    ValueId leader = slot_groups_leader(groups, value);
    return !claim->count ||
           add_if_apart(ranges_of(groups, leader), claim, groups->realizer->scratch);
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
        PointRange span = span_of(groups, leaders->items[g]);
        events[g] = sort_entry(span.from, 2 * leaders->items[g]);
        events[leaders->count + g] = sort_entry(span.to, 2 * leaders->items[g] + 1);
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

static Location *nth_location(const Realizer *realizer, uint32_t n)
{
    if (n >= 2 * realizer->transfers.count)
        return &realizer->memory_slots[n - 2 * realizer->transfers.count];
    Transfer *transfer = &realizer->transfers.items[n / 2].transfer;
    return n % 2 ? &transfer->from : &transfer->to;
}

void slot_groups_number(SlotGroups *groups)
{
    Realizer *realizer = groups->realizer;
    uint32_t value_count = realizer->liveness->value_count;
    Numbering numbering = {.slot_of = arena_nones(realizer->scratch, uint32_t, 2 * value_count)};
    IndexVec leaders = {0};
    uint32_t location_count =
        2 * realizer->transfers.count + realizer->placement->memory_uses.count;
    for (uint32_t n = 0; n < location_count; n++) {
        Location *location = nth_location(realizer, n);
        if (location->kind != AT_SLOT || location->index >= value_count)
            continue;
        location->index = slot_groups_leader(groups, location->index);
        if (numbering.slot_of[location->index] == NONE)
            vec_push(realizer->scratch, &leaders, location->index);
        numbering.slot_of[location->index] = 0;
    }
    numbering.next_free = arena_array(realizer->scratch, uint32_t, leaders.count);
    take_turns(groups, &numbering, &leaders);
    for (uint32_t n = 0; n < location_count; n++) {
        Location *location = nth_location(realizer, n);
        if (location->kind != AT_SLOT)
            continue;
        uint32_t *slot = &numbering.slot_of[location->index];
        if (*slot == NONE)
            *slot = realizer->allocation.slot_count++;
        location->index = *slot;
    }
}
