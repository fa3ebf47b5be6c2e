#include "alloc/shared/gaps.h"

static bool step_touches_file(const Gaps *gaps, uint32_t step)
{
    const Function *function = gaps->liveness->function;
    if (gaps->liveness->steps[step].instruction == NONE)
        return false;
    const Instruction *instruction =
        &function->instructions.items[gaps->liveness->steps[step].instruction];
    const Operand *operands = instruction_operands(function, instruction);
    for (uint32_t n = 0; n < instruction->operand_count; n++)
        if (gaps->liveness->operand_lanes[instruction->first_operand + n] != NONE &&
            1 << operand_file(function->target, &operands[n]) & gaps->file)
            return true;
    return instruction->clobber != NO_CLOBBER;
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

bool merge_can_start_in_memory(const Gaps *gaps, ValueId merge)
{
    const Liveness *liveness = gaps->liveness;
    const Function *function = liveness->function;
    const Value *value = &liveness->values[merge];
    uint32_t b = liveness->steps[value->step].block;
    const Block *block = &function->blocks.items[b];
    for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
        uint32_t edge = block_incoming(function, block, nth);
        ValueId argument = liveness->arguments[value->first_argument + nth];
        if (gaps->edge_access[edge] != EDGE_FROZEN || argument == NONE || argument == merge)
            continue;
        uint32_t from = function->edges.items[edge].from;
        uint32_t gap = gap_last_of_block(gaps, from);
        uint32_t defined = liveness->values[argument].step;
        if (gap == NONE || (defined >= gap && defined < liveness->entry_step[from + 1]))
            return false;
        if (gap_first_of_block(gaps, b) == NONE &&
            liveness_interval_at(liveness, merge, read_point(gap)) != NONE)
            return false;
    }
    return true;
}
