#include "alloc/shared/gaps.h"

static bool step_touches_file(const Gaps *gaps, uint32_t step)
{
    const Step *at = &gaps->liveness->steps[step];
    return at->instruction != NONE &&
           ((at->reads | at->writes) & gaps->file ||
            step_instruction(gaps->liveness, step)->clobber != NO_CLOBBER);
}

static bool has_quiet_tail(const Gaps *gaps, uint32_t block)
{
    uint32_t gap = gap_last_of_block(gaps, block);
    if (gap == NONE)
        return false;
    for (uint32_t step = gap; step < gaps->liveness->entry_step[block + 1]; step++)
        if (step_touches_file(gaps, step))
            return false;
    return true;
}

static EdgeAccess access_of(const Gaps *gaps, const Edge *edge)
{
    const Block *blocks = gaps->liveness->function->blocks.items;
    if (blocks[edge->to].predecessor_count == 1 &&
        gap_is_editable(gaps, gaps->liveness->entry_step[edge->to] + 1))
        return EDGE_AT_HEAD;
    if (blocks[edge->from].successor_count == 1 && has_quiet_tail(gaps, edge->from))
        return EDGE_AT_TAIL;
    return edge->no_edit & gaps->file ? EDGE_FROZEN : EDGE_SPLIT;
}

Gaps gaps_build(const Liveness *liveness, FileId file, Arena *arena)
{
    const Function *function = liveness->function;
    Gaps gaps = {liveness, (FileMask)(1 << file),
                 arena_array(arena, uint8_t, function->edges.count)};
    for (uint32_t e = 0; e < function->edges.count; e++)
        gaps.edge_access[e] = (uint8_t)access_of(&gaps, &function->edges.items[e]);
    return gaps;
}

Place gap_place(const Gaps *gaps, uint32_t step)
{
    const Function *function = gaps->liveness->function;
    const Step *at = &gaps->liveness->steps[step];
    uint32_t instruction = at->instruction;
    if (instruction == NONE) {
        const Block *block = &function->blocks.items[at->block];
        if (!(block->no_edit_at_end & gaps->file))
            return place_at_end(function, at->block);
        instruction = block->first_instruction + block->instruction_count - 1;
    }
    while (function->instructions.items[instruction].no_edit_before & gaps->file)
        instruction--;
    return instruction;
}

bool is_defined_in_tail(const Gaps *gaps, ValueId value, uint32_t block)
{
    const Value *definition = &gaps->liveness->values[value];
    uint32_t gap = gap_last_of_block(gaps, block);
    return definition->operand != NONE && gaps->liveness->steps[definition->step].block == block &&
           (gap == NONE || definition->step >= gap);
}

static bool is_listed(const Inflows *inflows, Inflow inflow)
{
    for (uint32_t i = 0; i < inflows->count; i++)
        if (inflows->items[i].edge == inflow.edge && inflows->items[i].value == inflow.value)
            return true;
    return false;
}

void inflows_trace(const Gaps *gaps, Inflow frozen, Inflows *inflows, Arena *arena)
{
    uint32_t next = inflows->count;
    vec_push(arena, inflows, frozen);
    for (; next < inflows->count; next++) {
        Inflow inflow = inflows->items[next];
        if (gaps->edge_access[inflow.edge] != EDGE_FROZEN ||
            gap_last_of_block(gaps, inflow.from) != NONE ||
            is_defined_in_tail(gaps, inflow.value, inflow.from))
            continue;
        for (uint32_t nth = 0;
             nth < gaps->liveness->function->blocks.items[inflow.from].predecessor_count; nth++) {
            Inflow earlier = inflow_of(gaps->liveness, inflow.value, inflow.from, nth);
            if (earlier.value != NONE && !is_listed(inflows, earlier))
                vec_push(arena, inflows, earlier);
        }
    }
}

/* Paths that fork after their last gap cannot each find another value in the one slot. */
static bool inflows_disagree(const Gaps *gaps, const Inflows *inflows, uint32_t index)
{
    const Inflow *own = &inflows->items[index];
    for (const Inflow *other = inflows->items; other < own; other++)
        if (other->from == own->from && other->value != own->value &&
            gaps->edge_access[other->edge] == EDGE_FROZEN)
            return true;
    return false;
}

bool merge_can_start_in_memory(const Gaps *gaps, ValueId merge, Arena *scratch)
{
    const Liveness *liveness = gaps->liveness;
    uint32_t b = liveness->steps[liveness->values[merge].step].block;
    bool can_be_staged = gap_first_of_block(gaps, b) != NONE;
    bool through_blocks = false;
    ArenaMark mark = arena_mark(scratch);
    Inflows inflows = {0};
    for (uint32_t nth = 0; nth < liveness->function->blocks.items[b].predecessor_count; nth++) {
        Inflow inflow = inflow_of(liveness, merge, b, nth);
        if (gaps->edge_access[inflow.edge] != EDGE_FROZEN || inflow.value == NONE)
            continue;
        through_blocks |= gap_last_of_block(gaps, inflow.from) == NONE;
        inflows_trace(gaps, inflow, &inflows, scratch);
    }
    bool possible = true;
    for (uint32_t i = 0; possible && i < inflows.count; i++) {
        Inflow inflow = inflows.items[i];
        if (gaps->edge_access[inflow.edge] == EDGE_FROZEN)
            possible = !is_defined_in_tail(gaps, inflow.value, inflow.from) &&
                       !(through_blocks && inflows_disagree(gaps, &inflows, i)) &&
                       (can_be_staged || inflow.value == merge ||
                        liveness_interval_at(liveness, merge,
                                             read_point(tail_step(gaps, inflow.from))) == NONE);
    }
    arena_rewind(scratch, mark);
    return possible;
}
