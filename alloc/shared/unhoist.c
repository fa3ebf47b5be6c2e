#include "alloc/shared/unhoist.h"

#include "alloc/shared/unhoist_choice.h"

typedef struct {
    const Function *original;
    Function *function;
    const uint32_t *copied; /* as unhoist_choose gives it */
    IndexVec source;
    VEC(bool) is_copy;
    Arena *arena;
} Rewriter;

static void append(Rewriter *rewriter, uint32_t index, bool is_copy)
{
    Function *function = rewriter->function;
    Instruction instruction = rewriter->original->instructions.items[index];
    const Operand *operands = instruction_operands(rewriter->original, &instruction);
    instruction.first_operand = function->operands.count;
    if (is_copy)
        instruction.no_edit_before = 0;
    for (uint32_t o = 0; o < instruction.operand_count; o++)
        vec_push(rewriter->arena, &function->operands, operands[o]);
    vec_push(rewriter->arena, &function->instructions, instruction);
    vec_push(rewriter->arena, &rewriter->source, index);
    vec_push(rewriter->arena, &rewriter->is_copy, is_copy);
}

/* A copy defines the same register again, so the original's result is read no more. */
static void append_with_copies(Rewriter *rewriter, uint32_t index)
{
    const Instruction *instruction = &rewriter->original->instructions.items[index];
    const Operand *operands = instruction_operands(rewriter->original, instruction);
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        if (!(operands[o].flags & (OPERAND_DEF | OPERAND_PHYSICAL)) &&
            rewriter->copied[operands[o].reg] != NONE)
            append(rewriter, rewriter->copied[operands[o].reg], true);
    append(rewriter, index, false);
}

Unhoisted unhoist(const Function *original, const Prices *prices, Arena *arena)
{
    Unhoisted unhoisted = {*original, original, NULL, NULL};
    Function *function = &unhoisted.function;
    Rewriter rewriter = {.original = original,
                         .function = function,
                         .copied = unhoist_choose(original, prices, arena),
                         .arena = arena};
    if (!rewriter.copied)
        return unhoisted;
    memset(&function->instructions, 0, sizeof function->instructions);
    memset(&function->operands, 0, sizeof function->operands);
    vec_reserve(arena, &function->instructions, 2 * original->instructions.count);
    vec_reserve(arena, &function->operands, 2 * original->operands.count);
    function->blocks.items = arena_array(arena, Block, original->blocks.count);
    for (uint32_t b = 0; b < original->blocks.count; b++) {
        const Block *old = &original->blocks.items[b];
        Block *block = &function->blocks.items[b];
        *block = *old;
        block->first_instruction = function->instructions.count;
        for (uint32_t n = 0; n < old->instruction_count; n++)
            append_with_copies(&rewriter, old->first_instruction + n);
        block->instruction_count = function->instructions.count - block->first_instruction;
    }
    unhoisted.source = rewriter.source.items;
    unhoisted.is_copy = rewriter.is_copy.items;
    return unhoisted;
}

static void restore_instruction(const Unhoisted *unhoisted, const Allocation *given, uint32_t index,
                                Place place, Allocation *restored, Arena *arena)
{
    const Instruction *instruction = &unhoisted->function.instructions.items[index];
    const RegId *registers = given->registers + instruction->first_operand;
    uint32_t source = unhoisted->source[index];
    if (!unhoisted->is_copy[index]) {
        restored->erased[source] = given->erased[index];
        uint32_t first = unhoisted->original->instructions.items[source].first_operand;
        memcpy(restored->registers + first, registers,
               instruction->operand_count * sizeof *registers);
        for (uint32_t o = 0; given->slots && o < instruction->operand_count; o++)
            if (given->slots[instruction->first_operand + o] != NONE)
                allocation_put_in_slot(restored, unhoisted->original, first + o,
                                       given->slots[instruction->first_operand + o], arena);
    } else if (!given->erased[index]) {
        vec_push(arena, &restored->edits,
                 {.place = place,
                  .kind = EDIT_REMAT,
                  .to = registers[0],
                  .from = NO_REG,
                  .slot = NONE,
                  .instruction = source,
                  .first_register = restored->remat_registers.count});
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            vec_push(arena, &restored->remat_registers, registers[o]);
    }
}

void unhoist_restore(const Unhoisted *unhoisted, Allocation *allocation, Arena *arena)
{
    if (!unhoisted->source)
        return;
    uint32_t count = unhoisted->function.instructions.count;
    Allocation restored = allocation_empty(unhoisted->original, arena);
    restored.remat_registers = allocation->remat_registers;
    restored.slot_count = allocation->slot_count;
    const Edit *edit = allocation->edits.items;
    const Edit *end = edit + allocation->edits.count;
    /* Copies, and their edits, belong to the place before the next instruction of the original. */
    Place place = 0;
    for (uint32_t index = 0; index <= count; index++) {
        for (; edit < end && (edit->place == index || index == count); edit++) {
            Edit *moved = vec_add(arena, &restored.edits);
            *moved = *edit;
            moved->place = place + edit->place - index;
            if (edit->kind == EDIT_REMAT)
                moved->instruction = unhoisted->source[edit->instruction];
        }
        if (index == count)
            break;
        restore_instruction(unhoisted, allocation, index, place, &restored, arena);
        place += !unhoisted->is_copy[index];
    }
    *allocation = restored;
}
