#include "llvm/exec_mask.h"

typedef struct {
    Function *function;
    ExecMask *mask;
    ExecEvent *events;
    bool *waits;   /* by block: threads are waiting at its start */
    IndexVec open; /* the events whose regions are open, innermost last */
    IndexVec queue;
    Arena *arena;
} Marker;

/* The first instruction of the range that emits code for a register of `files`, or `end`. With
 * `writes`, it must also write one. */
static uint32_t find_thread_work(const Function *function, FileMask files, uint32_t first,
                                 uint32_t end, bool writes)
{
    for (uint32_t i = first; i < end; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        const Operand *operands = instruction_operands(function, instruction);
        if (instruction->kind != INSTRUCTION_ORDINARY || instruction->flags & INSTRUCTION_LIVE_INS)
            continue;
        if (instruction->clobber != NO_CLOBBER)
            return i;
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            if ((!writes || operands[o].flags & OPERAND_DEF) &&
                operand_is_in_files(function->target, &operands[o], files))
                return i;
    }
    return end;
}

static uint32_t end_of(const Block *block)
{
    return block->first_instruction + block->instruction_count;
}

static void close_block_end(Function *function, FileMask files, Block *block)
{
    block->no_edit_at_end |= files;
    for (uint32_t s = 0; s < block->successor_count; s++)
        function->edges.items[block->first_successor + s].no_edit |= files;
}

void close_straight_line(Function *function, FileMask files, uint32_t block, uint32_t first,
                         uint32_t last)
{
    for (uint32_t i = first + 1; i <= last; i++)
        function->instructions.items[i].no_edit_before |= files;
    for (Block *on = &function->blocks.items[block]; end_of(on) <= last; on++)
        if (end_of(on) > first)
            close_block_end(function, files, on);
}

static void index_events(const Marker *marker)
{
    ExecMask *mask = marker->mask;
    uint32_t block_count = marker->function->blocks.count;
    uint32_t event = mask->events.count;
    mask->first_event = arena_array(marker->arena, uint32_t, block_count + 1);
    mask->first_event[block_count] = event;
    for (uint32_t b = block_count; b--;) {
        while (event && marker->events[event - 1].instruction >=
                            marker->function->blocks.items[b].first_instruction)
            marker->events[--event].partner = NONE;
        mask->first_event[b] = event;
    }
}

/* A kill ends a block, so a region may go on in the next. */
static bool continues_straight(const Function *function, uint32_t index)
{
    const Block *block = &function->blocks.items[index];
    return block->successor_count == 1 &&
           function->edges.items[block->first_successor].to == index + 1 &&
           block[1].predecessor_count == 1;
}

static void close_region(Marker *marker, uint32_t line_start, uint32_t closer)
{
    ExecEvent *events = marker->events;
    uint32_t opener = marker->open.items[--marker->open.count];
    events[opener].partner = closer;
    events[closer].partner = opener;
    for (uint32_t e = opener; e < closer; e++)
        if (events[e].effect == EXEC_KILL && events[e].partner == NONE)
            events[e].partner = closer;
    if (events[opener].effect == EXEC_NARROW && events[closer].effect == EXEC_RESTORE)
        return;
    uint32_t first = events[opener].instruction;
    uint32_t last = events[closer].instruction;
    close_straight_line(marker->function, marker->mask->files, line_start, first, last);
    if (events[opener].effect == EXEC_WIDEN &&
        find_thread_work(marker->function, marker->mask->files, first, last, true) < last)
        events[opener].effect = EXEC_WRITE_WAVE;
}

static bool innermost_is(const Marker *marker, ExecEffect effect)
{
    return marker->open.count &&
           marker->events[marker->open.items[marker->open.count - 1]].effect == effect;
}

static void pair_event(Marker *marker, uint32_t line_start, uint32_t index)
{
    ExecEvent *event = &marker->events[index];
    if (event->effect == EXEC_NARROW || event->effect == EXEC_WIDEN ||
        event->effect == EXEC_WIDEN_COPY)
        vec_push(marker->arena, &marker->open, index);
    else if ((event->effect == EXEC_RESTORE && marker->open.count) ||
             (event->effect == EXEC_BRANCH && innermost_is(marker, EXEC_NARROW)))
        close_region(marker, line_start, index);
    else if (event->effect == EXEC_ADD_HELPERS && line_start)
        event->effect = EXEC_ARBITRARY;
}

static void pair_events(Marker *marker)
{
    const uint32_t *first_event = marker->mask->first_event;
    for (uint32_t b = 0, line_start = 0; b < marker->function->blocks.count; b++) {
        for (uint32_t e = first_event[b]; e < first_event[b + 1]; e++)
            pair_event(marker, line_start, e);
        if (continues_straight(marker->function, b))
            continue;
        line_start = b + 1;
        while (marker->open.count)
            marker->events[marker->open.items[--marker->open.count]].effect = EXEC_ARBITRARY;
    }
}

static bool may_wake(const ExecEvent *event)
{
    return event->effect == EXEC_WAKE || (event->effect == EXEC_RESTORE && event->partner == NONE);
}

/* The event after which no thread of a waiting block waits any longer, or NONE. */
static uint32_t find_waking(const Marker *marker, uint32_t block)
{
    const ExecMask *mask = marker->mask;
    uint32_t found = NONE;
    for (uint32_t e = mask->first_event[block]; e < mask->first_event[block + 1]; e++) {
        uint32_t at = marker->events[e].instruction;
        if (!may_wake(&marker->events[e]))
            continue;
        if (found != NONE && (marker->events[e].effect != EXEC_WAKE ||
                              find_thread_work(marker->function, mask->files,
                                               marker->events[found].instruction, at, false) < at))
            break;
        found = e;
    }
    return found;
}

static void wait_at(Marker *marker, uint32_t block)
{
    if (!marker->waits[block])
        vec_push(marker->arena, &marker->queue, block);
    marker->waits[block] = true;
}

static void close_until_woken(Marker *marker, uint32_t index)
{
    Function *function = marker->function;
    FileMask files = marker->mask->files;
    Block *block = &function->blocks.items[index];
    if (block->predecessor_count == 1)
        function->edges.items[block_incoming(function, block, 0)].no_edit |= files;
    /* Code for threads shows that none is waiting for a restore further on, or it would miss that:
     * so it is after a branch to a trap. */
    uint32_t waking = find_waking(marker, index);
    uint32_t end = waking != NONE ? marker->events[waking].instruction + 1
                                  : find_thread_work(function, files, block->first_instruction,
                                                     end_of(block), false);
    for (uint32_t i = block->first_instruction; i < end; i++)
        function->instructions.items[i].no_edit_before |= files;
    if (waking != NONE || end < end_of(block))
        return;
    close_block_end(function, files, block);
    for (uint32_t s = 0; s < block->successor_count; s++)
        wait_at(marker, function->edges.items[block->first_successor + s].to);
}

static void close_for_waiting_threads(Marker *marker)
{
    ExecMask *mask = marker->mask;
    for (uint32_t t = 0; t < mask->threadless_edges.count; t++) {
        Edge *edge = &marker->function->edges.items[mask->threadless_edges.items[t]];
        edge->no_edit |= mask->files;
        wait_at(marker, edge->to);
    }
    while (marker->queue.count)
        close_until_woken(marker, marker->queue.items[--marker->queue.count]);
    for (uint32_t b = 0; b < marker->function->blocks.count; b++) {
        uint32_t waking = marker->waits[b] ? find_waking(marker, b) : NONE;
        uint32_t first = waking == NONE ? mask->first_event[b] : waking + 1;
        for (uint32_t e = first; e < mask->first_event[b + 1]; e++)
            if (may_wake(&marker->events[e])) {
                mask->has_stray_wake |= marker->events[e].effect == EXEC_WAKE;
                marker->events[e].effect = EXEC_ARBITRARY;
            }
    }
}

/* The threads that are switched on at the entry have their arguments where the function got them.
 */
static void close_prologue(const Marker *marker)
{
    Function *function = marker->function;
    const ExecMask *mask = marker->mask;
    uint32_t work =
        find_thread_work(function, mask->files, 0, end_of(function->blocks.items), false);
    uint32_t end = 0;
    for (uint32_t e = 0; e < mask->first_event[1]; e++) {
        ExecEvent *event = &marker->events[e];
        if (event->effect == EXEC_ARBITRARY && event->instruction < work)
            event->effect = EXEC_SET_UP;
        /* Helpers that come later than that have a bypass from where the mask was set up. */
        if (event->effect == EXEC_SET_UP ||
            (event->effect == EXEC_ADD_HELPERS && (event->instruction < work || !end)))
            end = event->instruction + 1;
    }
    for (uint32_t i = 0; i < end; i++)
        function->instructions.items[i].no_edit_before |= mask->files;
}

/* A program's own write of the mask looks like a restore, and may have taken the place of one. */
static void distrust_restores(const Marker *marker)
{
    ExecEvent *events = marker->events;
    uint32_t count = marker->mask->events.count;
    uint32_t e = 0;
    while (e < count && events[e].effect != EXEC_ARBITRARY)
        e++;
    if (e == count)
        return;
    for (e = 0; e < count; e++)
        if (events[e].effect == EXEC_NARROW && events[events[e].partner].effect == EXEC_RESTORE) {
            events[events[e].partner].effect = EXEC_ARBITRARY;
            events[events[e].partner].partner = NONE;
        }
}

void exec_mask_forbid_edits(Function *function, ExecMask *mask, Arena *arena)
{
    Marker marker = {.function = function,
                     .mask = mask,
                     .events = mask->events.items,
                     .waits = arena_zeros(arena, bool, function->blocks.count),
                     .arena = arena};
    index_events(&marker);
    pair_events(&marker);
    close_for_waiting_threads(&marker);
    close_prologue(&marker);
    distrust_restores(&marker);
}
