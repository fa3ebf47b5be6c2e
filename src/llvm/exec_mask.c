#include "llvm/exec_mask.h"

typedef enum {
    WAITING = 1 << 0,
    CHANGED = 1 << 1,
    QUEUED = 1 << 2,
} BlockState;

typedef struct {
    Function *function;
    const ExecMask *mask;
    FileMask files;
    uint32_t *first_write; /* by block, and one more */
    uint8_t *at_start;     /* by block */
    IndexVec queue;
    Arena *scratch;
} Marker;

static bool works_on_threads(const Marker *marker, const Instruction *instruction)
{
    const Target *target = marker->function->target;
    const Operand *operands = instruction_operands(marker->function, instruction);
    if (instruction->kind != INSTRUCTION_ORDINARY || instruction->flags & INSTRUCTION_LIVE_INS)
        return false;
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        FileId file = operands[o].flags & OPERAND_PHYSICAL ? target->registers[operands[o].reg].file
                                                           : target->classes[operands[o].cls].file;
        if (marker->files >> file & 1)
            return true;
    }
    return false;
}

static uint8_t after_write(uint8_t state, ExecEffect effect)
{
    if (effect == EXEC_CHANGE)
        return state | CHANGED;
    return effect == EXEC_RESTORE && !(state & CHANGED) ? 0 : state & ~CHANGED;
}

/* The instruction of the block that wakes waiting threads, or NONE. */
static uint32_t find_waking(const Marker *marker, uint32_t block)
{
    uint8_t state = WAITING | (marker->at_start[block] & CHANGED);
    for (uint32_t w = marker->first_write[block]; w < marker->first_write[block + 1]; w++)
        if (!(state = after_write(state, marker->mask->writes[w].effect)))
            return marker->mask->writes[w].instruction;
    return NONE;
}

/* Code for threads shows that none is waiting for a restore further on, or it would miss that. */
static uint32_t find_thread_work(const Marker *marker, uint32_t from, uint32_t to)
{
    while (from < to && !works_on_threads(marker, &marker->function->instructions.items[from]))
        from++;
    return from;
}

static void reach(Marker *marker, uint32_t block, uint8_t state)
{
    uint8_t *known = &marker->at_start[block];
    if (!(state & ~*known))
        return;
    if (!(*known & QUEUED))
        vec_push(marker->scratch, &marker->queue, block);
    *known |= state | QUEUED;
}

static void mark_block(Marker *marker, uint32_t index)
{
    Function *function = marker->function;
    Block *block = &function->blocks.items[index];
    uint32_t first = block->first_instruction;
    uint32_t end = first + block->instruction_count;
    uint8_t state = marker->at_start[index] &= ~QUEUED;
    uint32_t waking = find_waking(marker, index);
    if (waking != NONE && find_thread_work(marker, first, waking) == waking)
        state |= WAITING;
    uint32_t work = state & WAITING && waking == NONE ? find_thread_work(marker, first, end) : NONE;
    if (state && block->predecessor_count == 1)
        function->edges.items[block_incoming(function, block, 0)].no_edit |= marker->files;

    uint32_t write = marker->first_write[index];
    for (uint32_t i = first; i < end && (state || write < marker->first_write[index + 1]); i++) {
        if (i == work)
            state &= ~WAITING;
        if (state)
            function->instructions.items[i].no_edit_before |= marker->files;
        if (write < marker->first_write[index + 1] && marker->mask->writes[write].instruction == i)
            state = after_write(state, marker->mask->writes[write++].effect);
    }
    if (!state)
        return;
    block->no_edit_at_end |= marker->files;
    for (uint32_t s = 0; s < block->successor_count; s++) {
        Edge *edge = &function->edges.items[block->first_successor + s];
        edge->no_edit |= marker->files;
        reach(marker, edge->to, state);
    }
}

void exec_mask_forbid_edits(Function *function, const ExecMask *mask, FileMask files,
                            Arena *scratch)
{
    uint32_t block_count = function->blocks.count;
    Marker marker = {.function = function,
                     .mask = mask,
                     .files = files,
                     .first_write = arena_array(scratch, uint32_t, block_count + 1),
                     .at_start = arena_zeros(scratch, uint8_t, block_count),
                     .scratch = scratch};
    uint32_t write = mask->write_count;
    marker.first_write[block_count] = write;
    for (uint32_t b = block_count; b--;) {
        while (write &&
               mask->writes[write - 1].instruction >= function->blocks.items[b].first_instruction)
            write--;
        marker.first_write[b] = write;
        if (write < marker.first_write[b + 1])
            reach(&marker, b, QUEUED);
    }
    for (uint32_t t = 0; t < mask->threadless_count; t++) {
        Edge *edge = &function->edges.items[mask->threadless_edges[t]];
        edge->no_edit |= files;
        reach(&marker, edge->to, WAITING);
    }
    while (marker.queue.count)
        mark_block(&marker, marker.queue.items[--marker.queue.count]);
}
