#include "llvm/bypasses.h"

#include <stdlib.h>

typedef enum {
    FORK_BRANCH,
    FORK_HELPERS,
    FORK_KILL,
    FORK_SET_UP,
    FORK_STATION, /* the end of code that threads run, or may run, although they were off */
} ForkKind;

/* A point after which some threads are off. */
typedef struct {
    ForkKind kind;
    uint32_t block, after;
    uint32_t resume; /* a branch's block for that, else the event that closes its region or NONE */
} Fork;

/* An operand that an event reads past the mask, and that has not changed since the fork. */
typedef struct {
    uint32_t fork, event;
    const Operand *operand;
} Claim;

typedef struct {
    uint32_t block, end;
    uint64_t lanes;
} Trail;

typedef struct {
    Function *function;
    const ExecMask *mask;
    const ExecEvent *events;
    uint32_t *event_blocks;
    VEC(Fork) forks;
    uint32_t *fork_after; /* by instruction */
    VEC(Claim) claims;
    VEC(Trail) trails;
    uint32_t stamp, *block_stamps, *event_stamps;
    uint64_t *followed; /* by block that has the stamp: the lanes followed from its end */
    IndexVec queue, stations, resumes;
    bool has_arbitrary_write, reads_helpers_that_are_off;
    Bypasses found;
    Arena *arena;
} Finder;

static bool is_station(const ExecEvent *event)
{
    return event->effect == EXEC_ARBITRARY || event->effect == EXEC_WRITE_WAVE;
}

static bool is_reader(const ExecEvent *event)
{
    return event->effect == EXEC_READ_QUAD || event->effect == EXEC_READ_WAVE;
}

static uint32_t end_of_block(const Function *function, uint32_t block)
{
    return function->blocks.items[block].first_instruction +
           function->blocks.items[block].instruction_count;
}

static Fork fork_at(const Finder *finder, ForkKind kind, uint32_t event, uint32_t resume)
{
    return (Fork){kind, finder->event_blocks[event], finder->events[event].instruction, resume};
}

static Fork fork_of_station(const Finder *finder, uint32_t event)
{
    uint32_t last = finder->events[event].partner;
    return fork_at(finder, FORK_STATION, last == NONE ? event : last, NONE);
}

static void add_event_forks(Finder *finder, ForkKind wanted)
{
    for (uint32_t e = 0; e < finder->mask->events.count; e++) {
        const ExecEvent *event = &finder->events[e];
        bool drops =
            event->effect == EXEC_DROP_HELPERS ||
            (event->effect == EXEC_NARROW && finder->events[event->partner].effect != EXEC_BRANCH);
        if (wanted == FORK_STATION && is_station(event))
            vec_push(finder->arena, &finder->forks, fork_of_station(finder, e));
        else if ((wanted == FORK_HELPERS && drops) ||
                 (wanted == FORK_KILL && event->effect == EXEC_KILL) ||
                 (wanted == FORK_SET_UP && event->effect == EXEC_SET_UP))
            vec_push(finder->arena, &finder->forks, fork_at(finder, wanted, e, event->partner));
    }
}

static void add_edge_forks(Finder *finder, const IndexVec *edges)
{
    for (uint32_t e = 0; e < edges->count; e++) {
        const Edge *edge = &finder->function->edges.items[edges->items[e]];
        vec_push(
            finder->arena, &finder->forks,
            {FORK_BRANCH, edge->from, end_of_block(finder->function, edge->from) - 1, edge->to});
    }
}

static uint64_t lanes_of(const Operand *operand)
{
    return UINT64_MAX >> (64 - operand->lane_count) << operand->first_lane;
}

static uint64_t lanes_defined(const Function *function, uint32_t index, const Operand *read)
{
    const Instruction *instruction = &function->instructions.items[index];
    const Operand *operands = instruction_operands(function, instruction);
    uint64_t lanes = 0;
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        if (operands[o].flags & OPERAND_DEF && operands[o].reg == read->reg &&
            !((operands[o].flags ^ read->flags) & OPERAND_PHYSICAL))
            lanes |= operands[o].flags & OPERAND_UNDEF ? UINT64_MAX : lanes_of(&operands[o]);
    return lanes;
}

static void follow_into_predecessors(Finder *finder, const Block *block, uint64_t lanes)
{
    const Function *function = finder->function;
    for (uint32_t p = 0; p < block->predecessor_count; p++) {
        uint32_t from = function->edges.items[block_incoming(function, block, p)].from;
        if (finder->block_stamps[from] != finder->stamp)
            finder->followed[from] = 0;
        finder->block_stamps[from] = finder->stamp;
        uint64_t fresh = lanes & ~finder->followed[from];
        finder->followed[from] |= fresh;
        if (fresh)
            vec_push(finder->arena, &finder->trails, {from, end_of_block(function, from), fresh});
    }
}

/* Goes back from the reader to the operand's definitions, and claims it at each fork on the way. */
static void claim_operand(Finder *finder, uint32_t event, const Operand *operand)
{
    finder->stamp++;
    vec_push(finder->arena, &finder->trails,
             {finder->event_blocks[event], finder->events[event].instruction, lanes_of(operand)});
    while (finder->trails.count) {
        Trail trail = finder->trails.items[--finder->trails.count];
        const Block *block = &finder->function->blocks.items[trail.block];
        for (uint32_t i = trail.end; trail.lanes && i-- > block->first_instruction;) {
            if (finder->fork_after[i] != NONE)
                vec_push(finder->arena, &finder->claims, {finder->fork_after[i], event, operand});
            trail.lanes &= ~lanes_defined(finder->function, i, operand);
        }
        follow_into_predecessors(finder, block, trail.lanes);
    }
}

static int compare_claims(const void *left, const void *right)
{
    const Claim *a = left;
    const Claim *b = right;
    uint32_t first[] = {a->fork, a->operand->reg, a->operand->first_lane, a->event};
    uint32_t second[] = {b->fork, b->operand->reg, b->operand->first_lane, b->event};
    for (size_t k = 0; k < sizeof first / sizeof *first; k++)
        if (first[k] != second[k])
            return first[k] < second[k] ? -1 : 1;
    return 0;
}

static void find_claims(Finder *finder)
{
    const Function *function = finder->function;
    finder->fork_after = arena_nones(finder->arena, uint32_t, function->instructions.count);
    for (uint32_t f = 0; f < finder->forks.count; f++)
        finder->fork_after[finder->forks.items[f].after] = f;
    for (uint32_t e = 0; e < finder->mask->events.count; e++) {
        const Instruction *reader = &function->instructions.items[finder->events[e].instruction];
        const Operand *operands = instruction_operands(function, reader);
        for (uint32_t o = 0; is_reader(&finder->events[e]) && o < reader->operand_count; o++)
            if (!(operands[o].flags & (OPERAND_DEF | OPERAND_UNDEF)) &&
                operand_is_in_files(function->target, &operands[o], finder->mask->files))
                claim_operand(finder, e, &operands[o]);
    }
    if (finder->claims.count)
        qsort(finder->claims.items, finder->claims.count, sizeof(Claim), compare_claims);
}

/* False if the fork's threads have no further need of it after this event. */
static bool pass_event(Finder *finder, const Fork *fork, uint32_t index)
{
    const ExecEvent *event = &finder->events[index];
    /* What is off from the entry on has no value that such a write could destroy. */
    if (fork->kind == FORK_SET_UP && event->effect != EXEC_ADD_HELPERS &&
        event->effect != EXEC_ARBITRARY)
        return true;
    bool is_new = finder->event_stamps[index] != finder->stamp;
    bool resumes = event->effect == EXEC_ADD_HELPERS ||
                   (fork->kind != FORK_BRANCH && index == fork->resume && !is_station(event));
    finder->event_stamps[index] = finder->stamp;
    if (is_new && (resumes || is_station(event)))
        vec_push(finder->arena, resumes ? &finder->resumes : &finder->stations, index);
    /* From a station on, the station's own bypasses lead the way. */
    if (is_station(event))
        return fork->kind != FORK_STATION && fork->kind != FORK_SET_UP;
    /* A quad without a pixel stays off, unless an arbitrary write switches it on. */
    return !resumes || (event->effect == EXEC_ADD_HELPERS && finder->has_arbitrary_write);
}

static void pass_block(Finder *finder, const Fork *fork, uint32_t index, uint32_t first)
{
    const Function *function = finder->function;
    const ExecMask *mask = finder->mask;
    for (uint32_t e = mask->first_event[index]; e < mask->first_event[index + 1]; e++)
        if (finder->events[e].instruction >= first && !pass_event(finder, fork, e))
            return;
    const Block *block = &function->blocks.items[index];
    for (uint32_t s = 0; s < block->successor_count; s++) {
        uint32_t to = function->edges.items[block->first_successor + s].to;
        bool resumes = fork->kind == FORK_BRANCH && to == fork->resume && !mask->has_stray_wake;
        if (!resumes && finder->block_stamps[to] != finder->stamp) {
            finder->block_stamps[to] = finder->stamp;
            vec_push(finder->arena, &finder->queue, to);
        }
    }
}

/* Stamps the events that may come while the fork's threads are off. */
static void walk_from(Finder *finder, const Fork *fork)
{
    finder->stamp++;
    finder->stations.count = finder->resumes.count = 0;
    pass_block(finder, fork, fork->block, fork->after + 1);
    while (finder->queue.count)
        pass_block(finder, fork, finder->queue.items[--finder->queue.count], 0);
}

static bool has_operands_between(const Finder *finder, uint32_t after, uint32_t before)
{
    const Function *function = finder->function;
    const Instruction *instructions = function->instructions.items;
    for (uint32_t i = after + 1; i < before; i++) {
        if (instructions[i].clobber != NO_CLOBBER)
            return true;
        for (uint32_t o = 0; o < instructions[i].operand_count; o++)
            if (operand_is_in_files(function->target,
                                    &instruction_operands(function, &instructions[i])[o],
                                    finder->mask->files))
                return true;
    }
    return false;
}

static void lead_to_event(Finder *finder, const Fork *from, uint32_t event)
{
    uint32_t block = finder->event_blocks[event];
    uint32_t before = finder->events[event].instruction;
    if (block == from->block && from->after < before &&
        !has_operands_between(finder, from->after, before))
        close_straight_line(finder->function, finder->mask->files, block, from->after, before);
    else
        vec_push(finder->arena, &finder->found, {from->block, from->after, block, before});
}

static void lead_to_resumes(Finder *finder, const Fork *from, const Fork *owner)
{
    for (uint32_t r = 0; r < finder->resumes.count; r++)
        if (from->after < finder->events[finder->resumes.items[r]].instruction)
            lead_to_event(finder, from, finder->resumes.items[r]);
    if (owner->kind == FORK_BRANCH && from != owner)
        vec_push(finder->arena, &finder->found, {from->block, from->after, owner->resume, NONE});
}

static void lead_through_stations(Finder *finder, const Fork *fork)
{
    lead_to_resumes(finder, fork, fork);
    for (uint32_t s = 0; s < finder->stations.count; s++) {
        Fork station = fork_of_station(finder, finder->stations.items[s]);
        lead_to_event(finder, fork, finder->stations.items[s]);
        if (fork->kind != FORK_STATION)
            lead_to_resumes(finder, &station, fork);
    }
    /* An arbitrary write may be what picks the threads for the branch. */
    const uint32_t *first_event = finder->mask->first_event + fork->block;
    for (uint32_t e = first_event[0]; fork->kind == FORK_BRANCH && e < first_event[1]; e++)
        if (finder->events[e].effect == EXEC_ARBITRARY) {
            Fork station = fork_of_station(finder, e);
            lead_to_resumes(finder, &station, fork);
        }
}

static void lead_to_readers(Finder *finder, const Fork *fork, const Claim *claims, uint32_t count,
                            uint32_t room)
{
    const Claim *last = NULL;
    uint32_t lanes = 0;
    bool has_several_readers = false;
    for (const Claim *claim = claims; claim < claims + count; claim++) {
        if (finder->event_stamps[claim->event] != finder->stamp)
            continue;
        if (!last || last->operand->reg != claim->operand->reg ||
            last->operand->first_lane != claim->operand->first_lane)
            lanes += claim->operand->lane_count;
        has_several_readers |= last && last->event != claim->event;
        last = claim;
    }
    /* A demote makes helpers too, which matters where samples are taken without them. */
    bool has_helpers = fork->kind == FORK_HELPERS ||
                       (fork->kind != FORK_BRANCH && finder->reads_helpers_that_are_off);
    for (const Claim *claim = claims; claim < claims + count; claim++) {
        if (finder->event_stamps[claim->event] != finder->stamp)
            continue;
        bool is_owed = has_helpers && finder->events[claim->event].effect == EXEC_READ_QUAD;
        finder->reads_helpers_that_are_off |= is_owed;
        if (is_owed || lanes <= room || !has_several_readers)
            lead_to_event(finder, fork, claim->event);
    }
}

static bool has_only_branches(const ExecMask *mask)
{
    for (uint32_t e = 0; e < mask->events.count; e++) {
        ExecEffect effect = mask->events.items[e].effect;
        if (effect != EXEC_BRANCH && effect != EXEC_WAKE && effect != EXEC_RESTORE)
            return false;
    }
    return true;
}

Bypasses bypasses_find(Function *function, const ExecMask *mask, uint32_t room, Arena *arena)
{
    if (has_only_branches(mask))
        return (Bypasses){0};
    Finder finder = {.function = function,
                     .mask = mask,
                     .events = mask->events.items,
                     .event_blocks = arena_array(arena, uint32_t, mask->events.count),
                     .block_stamps = arena_zeros(arena, uint32_t, function->blocks.count),
                     .event_stamps = arena_zeros(arena, uint32_t, mask->events.count),
                     .followed = arena_array(arena, uint64_t, function->blocks.count),
                     .arena = arena};
    for (uint32_t b = 0; b < function->blocks.count; b++)
        for (uint32_t e = mask->first_event[b]; e < mask->first_event[b + 1]; e++)
            finder.event_blocks[e] = b;
    for (uint32_t e = 0; e < mask->events.count; e++)
        finder.has_arbitrary_write |= finder.events[e].effect == EXEC_ARBITRARY;
    add_event_forks(&finder, FORK_HELPERS);
    add_event_forks(&finder, FORK_KILL);
    add_event_forks(&finder, FORK_SET_UP);
    uint32_t before_stations = finder.forks.count;
    add_event_forks(&finder, FORK_STATION);
    bool has_stations = finder.forks.count > before_stations;
    add_edge_forks(&finder, &mask->threadless_edges);
    add_edge_forks(&finder, &mask->skipping_edges);
    find_claims(&finder);

    for (uint32_t f = 0, next = 0; f < finder.forks.count; f++) {
        const Fork *fork = &finder.forks.items[f];
        uint32_t first = next;
        while (next < finder.claims.count && finder.claims.items[next].fork == f)
            next++;
        if (fork->kind == FORK_BRANCH && first == next && !has_stations)
            continue;
        walk_from(&finder, fork);
        lead_through_stations(&finder, fork);
        if (first < next)
            lead_to_readers(&finder, fork, finder.claims.items + first, next - first, room);
    }
    return finder.found;
}
