/* From facts that contradict each other to the events on the paths between them. */
#include "alloc/ilp/cuts/conflict_search.h"

#include <stdlib.h>

double conflict_amount(const ConflictSearch *search, ConflictEvent event)
{
    if (event == NONE || !search->amounts)
        return 0;
    uint32_t plain = event_count(search->network);
    return event < plain ? search->amounts[event] : search->eithers.items[event - plain].amount;
}

ConflictEvent conflict_either(ConflictSearch *search, ConflictEvent one, ConflictEvent other)
{
    if (one == NONE || other == NONE)
        return one == NONE ? other : one;
    vec_push(search->arena, &search->eithers,
             {one, other, conflict_amount(search, one) + conflict_amount(search, other)});
    return event_count(search->network) + search->eithers.count - 1;
}

static int compare_events(const void *a, const void *b)
{
    return (*(const ConflictEvent *)a > *(const ConflictEvent *)b) -
           (*(const ConflictEvent *)a < *(const ConflictEvent *)b);
}

static void add_event(ConflictSearch *search, ConflictEvent event)
{
    while (event != NONE && event >= event_count(search->network)) {
        EitherEvent either = search->eithers.items[event - event_count(search->network)];
        add_event(search, either.other);
        event = either.one;
    }
    if (event != NONE)
        vec_push(search->arena, &search->events, event);
}

/* The last operand that the paths to two facts share. What lies before it is beside the point. */
static uint32_t common_operand(const ConflictSearch *search, uint32_t a, uint32_t b)
{
    const LaneFact *facts = search->facts.items;
    while (a != b || (a && facts[a].vertex < search->first_operand)) {
        if (a >= b)
            a = facts[a].parent;
        else
            b = facts[b].parent;
    }
    return a;
}

static bool is_known(const ConflictSearch *search, const IndexVec *events)
{
    for (uint32_t c = search->found.count; c-- > 0;) {
        const Conflict *conflict = &search->found.items[c];
        if (conflict->family != search->family)
            return false;
        if (conflict->event_count == events->count &&
            (!events->count ||
             !memcmp(conflict->events, events->items, events->count * sizeof(ConflictEvent))))
            return true;
    }
    return false;
}

void conflict_report_ends(ConflictSearch *search, ConflictEvent extra)
{
    IndexVec *events = &search->events;
    events->count = 0;
    add_event(search, extra);
    uint32_t root = search->ends.items[0];
    for (uint32_t e = 1; e < search->ends.count; e++)
        root = common_operand(search, root, search->ends.items[e]);
    add_event(search, root ? NONE : search->facts.items[0].event);
    for (uint32_t e = 0; e < search->ends.count; e++)
        for (uint32_t f = search->ends.items[e]; f != root; f = search->facts.items[f].parent)
            add_event(search, search->facts.items[f].event);
    if (events->count > 1)
        qsort(events->items, events->count, sizeof(ConflictEvent), compare_events);
    uint32_t kept = 0;
    double total = 0;
    for (uint32_t e = 0; e < events->count; e++) {
        if (kept && events->items[kept - 1] == events->items[e])
            continue;
        total += conflict_amount(search, events->items[e]);
        events->items[kept++] = events->items[e];
    }
    events->count = kept;
    if (total >= VIOLATED_BELOW)
        return;
    search->finds++;
    if (is_known(search, events))
        return;
    ConflictEvent *copy = arena_array(search->arena, ConflictEvent, kept);
    for (uint32_t e = 0; e < kept; e++)
        copy[e] = events->items[e];
    vec_push(search->arena, &search->found, {search->family, kept, copy});
}

void conflict_report_pair(ConflictSearch *search, uint32_t a, uint32_t b, ConflictEvent extra)
{
    search->ends.count = 0;
    vec_push(search->arena, &search->ends, a);
    vec_push(search->arena, &search->ends, b);
    conflict_report_ends(search, extra);
}
