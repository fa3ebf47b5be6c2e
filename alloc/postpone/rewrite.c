#include "alloc/postpone/rewrite.h"

typedef struct Origin {
    uint32_t instruction; /* of the original; NONE for a renaming that keeps an input */
    Place place;          /* the instruction of the original that it is, or goes before */
} Origin;

typedef struct {
    const Function *original;
    Function *function;
    const uint32_t *plan;
    uint32_t *definition; /* by virtual: its instruction, if that goes to the uses */
    uint32_t *copied_in;  /* by virtual: the last stretch that has a copy */
    uint32_t stretch;     /* counts blocks and calls */
    uint32_t *first_due;  /* by instruction: the first of those that go before it */
    uint32_t *next_due;   /* and the one after each of those */
    uint32_t *stand_in;   /* by input of a postponed instruction: what its copies read */
    uint32_t index;       /* of the instruction in hand */
    VEC(Origin) origins;
    Arena *arena;
} Rewriter;

bool instruction_can_be_postponed(const Function *function, const Instruction *instruction)
{
    const Operand *operands = instruction_operands(function, instruction);
    if (!(instruction->flags & INSTRUCTION_REMAT) || instruction->flags & INSTRUCTION_NEEDS_FRAME ||
        !instruction->operand_count || !(operands->flags & OPERAND_DEF) ||
        function->target->classes[function->virtuals.items[operands->reg].cls].lane_count != 1)
        return false;
    FileId file = function->target->classes[operands->cls].file;
    for (const Operand *operand = operands; operand < operands + instruction->operand_count;
         operand++) {
        uint8_t allowed = OPERAND_WISHES | OPERAND_MEMORY |
                          (operand == operands ? OPERAND_DEF | OPERAND_UNDEF : 0);
        if (operand->flags & ~allowed || operand->tied != NOT_TIED || operand->lane_count != 1 ||
            function->target->classes[operand->cls].file != file)
            return false;
    }
    return true;
}

static Operand *append(Rewriter *rewriter, Instruction instruction, const Operand *operands,
                       uint32_t source)
{
    Function *function = rewriter->function;
    instruction.first_operand = function->operands.count;
    for (uint32_t o = 0; o < instruction.operand_count; o++)
        vec_push(rewriter->arena, &function->operands, operands[o]);
    vec_push(rewriter->arena, &function->instructions, instruction);
    vec_push(rewriter->arena, &rewriter->origins, {source, rewriter->index});
    return function->operands.items + instruction.first_operand;
}

static void keep_inputs(Rewriter *rewriter, uint32_t index)
{
    const Instruction *instruction = &rewriter->original->instructions.items[index];
    const Operand *operands = instruction_operands(rewriter->original, instruction);
    Instruction renaming = {.opcode = "COPY",
                            .operand_count = 2,
                            .clobber = NO_CLOBBER,
                            .kind = INSTRUCTION_RENAME,
                            .no_edit_before = instruction->no_edit_before};
    for (uint32_t o = 1; o < instruction->operand_count; o++) {
        Operand pair[] = {operands[o], operands[o]};
        pair[0].reg = rewriter->stand_in[instruction->first_operand + o];
        pair[0].flags = OPERAND_DEF;
        pair[1].flags = 0;
        if (pair[0].reg != pair[1].reg)
            append(rewriter, renaming, pair, NONE);
    }
}

static void append_copy(Rewriter *rewriter, uint32_t index)
{
    Instruction copy = rewriter->original->instructions.items[index];
    copy.no_edit_before = copy.form_count = 0;
    Operand *operands =
        append(rewriter, copy, instruction_operands(rewriter->original, &copy), index);
    for (uint32_t o = 0; o < copy.operand_count; o++) {
        operands[o].flags &= (uint8_t)~OPERAND_MEMORY;
        if (o)
            operands[o].reg = rewriter->stand_in[copy.first_operand + o];
    }
}

static void append_what_is_due(Rewriter *rewriter, uint32_t index)
{
    for (uint32_t due = rewriter->first_due[index]; due != NONE; due = rewriter->next_due[due])
        append_copy(rewriter, due);
    const Instruction *instruction = &rewriter->original->instructions.items[index];
    const Operand *operands = instruction_operands(rewriter->original, instruction);
    for (const Operand *use = operands; use < operands + instruction->operand_count; use++) {
        if (use->flags & (OPERAND_DEF | OPERAND_PHYSICAL) ||
            rewriter->definition[use->reg] == NONE ||
            rewriter->copied_in[use->reg] == rewriter->stretch)
            continue;
        append_copy(rewriter, rewriter->definition[use->reg]);
        rewriter->copied_in[use->reg] = rewriter->stretch;
    }
}

static void rewrite_instruction(Rewriter *rewriter, uint32_t index)
{
    const Instruction *instruction = &rewriter->original->instructions.items[index];
    rewriter->index = index;
    append_what_is_due(rewriter, index);
    if (rewriter->plan[index] == NONE)
        append(rewriter, *instruction, instruction_operands(rewriter->original, instruction),
               index);
    else
        keep_inputs(rewriter, index);
    rewriter->stretch += instruction->clobber != NO_CLOBBER;
}

/* An input's register may be defined again before the copy runs, so it is renamed. One that is
 * itself still to be made has no other definition, and is read as it is. */
static void add_stand_ins(Rewriter *rewriter)
{
    const Function *original = rewriter->original;
    Function *function = rewriter->function;
    uint32_t *made_at = arena_zeros(rewriter->arena, uint32_t, original->virtuals.count);
    function->virtuals.capacity = 0;
    for (uint32_t i = 0; i < original->instructions.count; i++) {
        if (rewriter->plan[i] == NONE)
            continue;
        const Instruction *instruction = &original->instructions.items[i];
        const Operand *operands = instruction_operands(original, instruction);
        for (uint32_t o = 1; o < instruction->operand_count; o++) {
            uint32_t reg = operands[o].reg;
            bool is_made = made_at[reg] <= i;
            rewriter->stand_in[instruction->first_operand + o] =
                is_made ? function->virtuals.count : reg;
            if (is_made)
                vec_push(rewriter->arena, &function->virtuals, original->virtuals.items[reg]);
        }
        if (rewriter->plan[i] != AT_USES)
            made_at[operands->reg] = rewriter->plan[i];
    }
}

static void index_plan(Rewriter *rewriter)
{
    const Function *original = rewriter->original;
    for (uint32_t i = original->instructions.count; i-- > 0;) {
        uint32_t due = rewriter->plan[i];
        if (due == AT_USES) {
            const Operand *result =
                instruction_operands(original, &original->instructions.items[i]);
            rewriter->definition[result->reg] = i;
        } else if (due != NONE) {
            rewriter->next_due[i] = rewriter->first_due[due];
            rewriter->first_due[due] = i;
        }
    }
}

Postponed postpone(const Function *original, const uint32_t *plan, Arena *arena)
{
    Postponed postponed = {*original, original, plan, NULL};
    if (!plan)
        return postponed;
    Function *function = &postponed.function;
    Rewriter rewriter = {.original = original,
                         .function = function,
                         .plan = plan,
                         .stand_in = arena_array(arena, uint32_t, original->operands.count),
                         .first_due = arena_nones(arena, uint32_t, original->instructions.count),
                         .next_due = arena_array(arena, uint32_t, original->instructions.count),
                         .definition = arena_nones(arena, uint32_t, original->virtuals.count),
                         .copied_in = arena_nones(arena, uint32_t, original->virtuals.count),
                         .arena = arena};
    index_plan(&rewriter);
    add_stand_ins(&rewriter);
    memset(&function->instructions, 0, sizeof function->instructions);
    memset(&function->operands, 0, sizeof function->operands);
    vec_reserve(arena, &function->instructions, 2 * original->instructions.count);
    vec_reserve(arena, &function->operands, 2 * original->operands.count);
    vec_reserve(arena, &rewriter.origins, 2 * original->instructions.count);
    function->blocks.items = arena_array(arena, Block, original->blocks.count);
    for (uint32_t b = 0; b < original->blocks.count; b++, rewriter.stretch++) {
        const Block *old = &original->blocks.items[b];
        Block *block = &function->blocks.items[b];
        *block = *old;
        block->first_instruction = function->instructions.count;
        for (uint32_t n = 0; n < old->instruction_count; n++)
            rewrite_instruction(&rewriter, old->first_instruction + n);
        block->instruction_count = function->instructions.count - block->first_instruction;
    }
    postponed.origins = rewriter.origins.items;
    return postponed;
}

static void restore_instruction(const Postponed *postponed, const Allocation *given, uint32_t index,
                                Place place, Allocation *restored, Arena *arena)
{
    const Instruction *instruction = &postponed->function.instructions.items[index];
    const RegId *registers = given->registers + instruction->first_operand;
    uint32_t source = postponed->origins[index].instruction;
    if (source == NONE)
        return;
    if (postponed->plan[source] == NONE) {
        restored->erased[source] = given->erased[index];
        uint32_t first = postponed->original->instructions.items[source].first_operand;
        memcpy(restored->registers + first, registers,
               instruction->operand_count * sizeof *registers);
        for (uint32_t o = 0; given->slots && o < instruction->operand_count; o++)
            if (given->slots[instruction->first_operand + o] != NONE)
                allocation_put_in_slot(restored, postponed->original, first + o,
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

void postponed_restore(const Postponed *postponed, Allocation *allocation, Arena *arena)
{
    if (!postponed->plan)
        return;
    uint32_t count = postponed->function.instructions.count;
    Allocation restored = allocation_empty(postponed->original, arena);
    restored.remat_registers = allocation->remat_registers;
    restored.slot_count = allocation->slot_count;
    for (uint32_t i = 0; i < postponed->original->instructions.count; i++)
        restored.erased[i] = postponed->plan[i] != NONE;
    const Edit *edit = allocation->edits.items;
    const Edit *end = edit + allocation->edits.count;
    for (uint32_t index = 0; index <= count; index++) {
        Place place = index < count ? postponed->origins[index].place
                                    : postponed->original->instructions.count;
        for (; edit < end && (edit->place == index || index == count); edit++) {
            Edit *moved = vec_add(arena, &restored.edits);
            *moved = *edit;
            moved->place = place + edit->place - index;
            if (edit->kind == EDIT_REMAT)
                moved->instruction = postponed->origins[edit->instruction].instruction;
        }
        if (index == count)
            break;
        restore_instruction(postponed, allocation, index, place, &restored, arena);
    }
    *allocation = restored;
}
