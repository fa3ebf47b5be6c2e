#include "alloc/improve/hints.h"

#include "analysis/step_operands.h"
#include "constraints/edit.h"

enum {
    LONGEST_RANGE = 32 /* in instructions; it bounds the time, and long ranges block short ones */
};

typedef struct {
    const Function *function;
    const LaneFlow *flow;
    Allocation *allocation;
    LaneSet busy; /* lanes that may be live before the current instruction, and then after it */
} Hinter;

/* A result on its way to another register, and the operands that read it. */
typedef struct {
    RegId from, to;
    uint32_t readers[LONGEST_RANGE];
    uint32_t reader_count;
    bool complete;
} Range;

static RegId register_of(const Hinter *hinter, uint32_t operand)
{
    return operand_register(&hinter->function->operands.items[operand],
                            hinter->allocation->registers[operand]);
}

static bool overlap(const Hinter *hinter, RegId a, RegId b)
{
    const Register *registers = hinter->function->target->registers;
    return a != NO_REG && registers_overlap(&registers[a], &registers[b]);
}

static void set_busy(Hinter *hinter, RegId id, bool busy)
{
    const Register *reg = &hinter->function->target->registers[id];
    for (uint32_t i = 0; i < reg->lane_count; i++)
        (busy ? lane_set_add : lane_set_remove)(&hinter->busy, reg->lanes[i]);
}

static bool is_free(const Hinter *hinter, RegId id)
{
    const Register *reg = &hinter->function->target->registers[id];
    for (uint32_t i = 0; i < reg->lane_count; i++)
        if (lane_set_has(&hinter->busy, reg->lanes[i]))
            return false;
    return true;
}

static bool may_take(const Hinter *hinter, const Operand *operand, RegId reg)
{
    return operand_is_plain(operand) && !(operand->flags & OPERAND_UNDEF) &&
           class_has_register(hinter->function->target, operand->cls, reg);
}

static bool passes_edits(const Hinter *hinter, const Range *range, Place place)
{
    for (uint32_t e = hinter->flow->first_edit[place]; e < hinter->flow->first_edit[place + 1];
         e++) {
        const Edit *edit = &hinter->allocation->edits.items[e];
        if (overlap(hinter, edit->to, range->to) || overlap(hinter, edit->from, range->to) ||
            overlap(hinter, edit->from, range->from) || overlap(hinter, edit->to, range->from) ||
            (edit->kind == EDIT_REMAT &&
             hinter->function->instructions.items[edit->instruction].operand_count > 1))
            return false;
    }
    return true;
}

/* The last reader may write the new register, as an add with carry does. */
static bool passes_instruction(const Hinter *hinter, Range *range, const Instruction *instruction)
{
    bool overwrites = instruction->clobber != NO_CLOBBER;
    for (uint32_t o = instruction->first_operand;
         o < instruction->first_operand + instruction->operand_count; o++) {
        const Operand *operand = &hinter->function->operands.items[o];
        RegId reg = register_of(hinter, o);
        if ((operand->flags & (OPERAND_DEF | OPERAND_EARLY_CLOBBER)) == OPERAND_DEF) {
            overwrites |= overlap(hinter, reg, range->to) || overlap(hinter, reg, range->from);
        } else if (overlap(hinter, reg, range->to)) {
            return false;
        } else if (overlap(hinter, reg, range->from)) {
            if (reg != range->from || !may_take(hinter, operand, range->to) ||
                range->reader_count == LONGEST_RANGE)
                return false;
            range->readers[range->reader_count++] = o;
            range->complete |= hinter->flow->operand_ends[o];
        }
    }
    return range->complete || !overwrites;
}

static bool try_hint(Hinter *hinter, uint32_t instruction, uint32_t block_end, uint32_t operand,
                     RegId hint)
{
    Range range = {.from = register_of(hinter, operand),
                   .to = hint,
                   .complete = hinter->flow->operand_ends[operand]};
    if (!is_free(hinter, hint) ||
        !may_take(hinter, &hinter->function->operands.items[operand], hint))
        return false;
    for (uint32_t i = instruction + 1; !range.complete; i++)
        if (i == block_end || i > instruction + LONGEST_RANGE || !passes_edits(hinter, &range, i) ||
            !passes_instruction(hinter, &range, &hinter->function->instructions.items[i]))
            return false;
    hinter->allocation->registers[operand] = hint;
    for (uint32_t r = 0; r < range.reader_count; r++)
        hinter->allocation->registers[range.readers[r]] = hint;
    set_busy(hinter, range.from, false);
    set_busy(hinter, hint, true);
    return true;
}

static bool step_over_instruction(Hinter *hinter, const RegId *hints, uint32_t index,
                                  uint32_t block_end)
{
    const Instruction *instruction = &hinter->function->instructions.items[index];
    const Operand *operands = hinter->function->operands.items;
    const bool *ends = hinter->flow->operand_ends;
    uint32_t end = instruction->first_operand + instruction->operand_count;
    bool changed = false;
    for (uint32_t o = instruction->first_operand; o < end; o++)
        if (!(operands[o].flags & OPERAND_DEF) && ends[o])
            set_busy(hinter, register_of(hinter, o), false);
    for (uint32_t o = instruction->first_operand; o < end; o++)
        if (operands[o].flags & OPERAND_DEF)
            set_busy(hinter, register_of(hinter, o), true);
    for (uint32_t o = instruction->first_operand; o < end; o++)
        if ((operands[o].flags & (OPERAND_DEF | OPERAND_PHYSICAL)) == OPERAND_DEF &&
            hints[operands[o].reg] != NO_REG)
            changed |= try_hint(hinter, index, block_end, o, hints[operands[o].reg]);
    for (uint32_t o = instruction->first_operand; o < end; o++)
        if (operands[o].flags & OPERAND_DEF && ends[o])
            set_busy(hinter, register_of(hinter, o), false);
    return changed;
}

bool hints_follow(const Function *function, const LaneFlow *flow, const RegId *hints,
                  Allocation *allocation)
{
    Hinter hinter = {.function = function, .flow = flow, .allocation = allocation};
    LaneSet undefined = {0};
    for (uint32_t u = 0; u < flow->undefined.count; u++)
        lane_set_add(&undefined, flow->undefined.items[u].lane);
    bool changed = false;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        uint32_t end = block->first_instruction + block->instruction_count;
        for (uint32_t w = 0; w < flow->words; w++)
            hinter.busy.words[w] = lane_flow_at_block(flow, b)[w] | undefined.words[w];
        for (uint32_t i = block->first_instruction; i < end; i++) {
            for (uint32_t e = flow->first_edit[i]; e < flow->first_edit[i + 1]; e++) {
                const Edit *edit = &allocation->edits.items[e];
                if (flow->edit_ends[e])
                    set_busy(&hinter, edit->from, false);
                if (edit->kind != EDIT_SPILL)
                    set_busy(&hinter, edit->to, true);
            }
            if (function->instructions.items[i].kind == INSTRUCTION_ORDINARY &&
                !allocation->erased[i])
                changed |= step_over_instruction(&hinter, hints, i, end);
        }
    }
    return changed;
}
