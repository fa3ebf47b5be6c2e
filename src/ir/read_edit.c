/* The edits and registers of allocated code. Whether they are legal is for the checker to say. */
#include "ir/reader.h"
#include "support/sort.h"

void require_allocated(Reader *reader, Mark mark)
{
    if (!reader->draft.allocated)
        refuse_at(reader, mark,
                  "this belongs in allocated code; write 'function NAME allocated {'");
}

uint32_t read_slot(Reader *reader)
{
    FunctionDraft *draft = &reader->draft;
    lexer_expect(&reader->lexer, "slot.");
    uint32_t slot = lexer_number(&reader->lexer, "a slot's number", MAX_ITEMS - 1);
    if (!draft->has_slot_count && slot >= draft->allocation.slot_count)
        draft->allocation.slot_count = slot + 1;
    return slot;
}

static void add_remat_register(Reader *reader, RegId reg)
{
    Allocation *allocation = &reader->draft.allocation;
    if (allocation->remat_registers.count == MAX_OPERANDS)
        refuse_at(reader, 0, "a function's rematerializations may have at most %d operands",
                  MAX_OPERANDS);
    vec_push(&reader->scratch, &allocation->remat_registers, reg);
}

static void read_remat_source(Reader *reader, Edit *edit, EditText *text)
{
    Lexer *lexer = &reader->lexer;
    edit->instruction = NONE;
    do {
        if (lexer_take_keyword(lexer, "instruction")) {
            edit->instruction = lexer_number(lexer, "an instruction's number", MAX_ITEMS - 1);
        } else if (lexer_take_keyword(lexer, "with")) {
            edit->first_register = reader->draft.allocation.remat_registers.count;
            do {
                add_remat_register(reader, read_assigned(reader));
                text->register_count++;
            } while (lexer_take(lexer, ','));
        } else {
            /* Virtual registers are numbered as they appear in the input, which has no edits. */
            text->defined = reader_mark(reader);
            read_virtual_name(lexer);
        }
    } while (lexer_take(lexer, ','));
}

static EditKind read_verb(Reader *reader)
{
    for (uint32_t kind = 0; kind < edit_verb_count; kind++)
        if (lexer_take_keyword(&reader->lexer, edit_verbs[kind]))
            return (EditKind)kind;
    lexer_expected(&reader->lexer, "move, spill, reload, remat, prime or unprime");
}

void read_edit(Reader *reader)
{
    FunctionDraft *draft = &reader->draft;
    EditText text = {reader_mark(reader), draft->edge, current_block(reader), 0, 0,
                     reader->lexer.line};
    require_allocated(reader, text.start);
    reader_limit(reader, draft->edits.count, MAX_ITEMS, "edits");
    Edit edit = {.place = draft->instructions.count, .to = NO_REG, .from = NO_REG};
    edit.kind = (uint8_t)read_verb(reader);
    if (edit.kind == EDIT_SPILL)
        edit.slot = read_slot(reader);
    else
        edit.to = read_assigned(reader);
    if (edit.kind != EDIT_PRIME && edit.kind != EDIT_UNPRIME)
        lexer_expect(&reader->lexer, "<-");
    if (edit.kind == EDIT_MOVE || edit.kind == EDIT_SPILL)
        edit.from = read_assigned(reader);
    else if (edit.kind == EDIT_RELOAD)
        edit.slot = read_slot(reader);
    else if (edit.kind == EDIT_REMAT)
        read_remat_source(reader, &edit, &text);
    vec_push(&reader->scratch, &draft->allocation.edits, edit);
    vec_push(&reader->scratch, &draft->edits, text);
}

static uint32_t resolve_virtual(Reader *reader, Mark mark)
{
    Token name = read_virtual_name(reader_return_to(reader, mark));
    uint32_t virtual = symbols_find(&reader->draft.virtual_names, symbol_named(name, 0));
    if (virtual == NONE)
        refuse_at(reader, mark, "no instruction defines %%%.*s", TOKEN_TEXT(name));
    return virtual;
}

static const Instruction *resolve_repeated(Reader *reader, Edit *edit, const EditText *text,
                                           const uint32_t *definitions)
{
    const Function *function = &reader->draft.function;
    uint32_t defined = text->defined ? resolve_virtual(reader, text->defined) : NONE;
    if (edit->instruction == NONE && defined != NONE)
        edit->instruction = definitions[defined];
    if (edit->instruction >= function->instructions.count)
        refuse_at(
            reader, text->start,
            "name a register that has one definition, or add ', instruction N' with N below %u",
            function->instructions.count);
    const Instruction *instruction = &function->instructions.items[edit->instruction];
    if (defined != NONE && defined != leading_definition(function, instruction))
        refuse_at(reader, text->start,
                  "instruction %u, on line %u, does not start with this register",
                  edit->instruction, instruction->line);
    return instruction;
}

static void resolve_remat(Reader *reader, Edit *edit, const EditText *text,
                          const uint32_t *definitions)
{
    const Instruction *instruction = resolve_repeated(reader, edit, text, definitions);
    if (text->register_count) {
        if (text->register_count != instruction->operand_count)
            refuse_at(reader, text->start, "'with' needs %u registers: one for each on line %u",
                      instruction->operand_count, instruction->line);
        return;
    }
    edit->first_register = reader->draft.allocation.remat_registers.count;
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        const Operand *operand = &instruction_operands(&reader->draft.function, instruction)[o];
        add_remat_register(reader, implied_remat_register(instruction, operand, edit->to));
    }
}

static void resolve_edits(Reader *reader)
{
    FunctionDraft *draft = &reader->draft;
    const Function *function = &draft->function;
    const uint32_t *definitions = find_definitions(function, &reader->scratch);
    uint32_t *edge_to = arena_nones(&reader->scratch, uint32_t, function->blocks.count);
    for (uint32_t e = 0; e < draft->edits.count; e++) {
        Edit *edit = &draft->allocation.edits.items[e];
        const EditText *text = &draft->edits.items[e];
        const Block *block = &function->blocks.items[text->block];
        if (!e || text[-1].block != text->block)
            index_successors(function, text->block, edge_to);
        if (text->edge)
            edit->place =
                place_on_edge(function, resolve_edge(reader, text->block, text->edge, edge_to));
        else if (edit->place == block->first_instruction + block->instruction_count)
            edit->place = place_at_end(function, text->block);
        if (edit->kind == EDIT_REMAT)
            resolve_remat(reader, edit, text, definitions);
    }
}

/* In the order that sorting the edits will give them. */
static const uint32_t *sorted_edit_lines(Reader *reader)
{
    const FunctionDraft *draft = &reader->draft;
    uint32_t count = draft->edits.count;
    uint64_t *entries = arena_array(&reader->scratch, uint64_t, count);
    for (uint32_t e = 0; e < count; e++)
        entries[e] = sort_entry(draft->allocation.edits.items[e].place, draft->edits.items[e].line);
    sort_entries(entries, count, &reader->scratch);
    uint32_t *lines = arena_array(reader->arena, uint32_t, count);
    for (uint32_t e = 0; e < count; e++)
        lines[e] = (uint32_t)entries[e];
    return lines;
}

static void resolve_forms(Reader *reader, Allocation *allocation)
{
    const FunctionDraft *draft = &reader->draft;
    for (uint32_t i = 0; i < draft->instructions.count; i++)
        if (draft->instructions.items[i].form)
            allocation_take_form(allocation, &draft->function, i, draft->instructions.items[i].form,
                                 reader->arena);
    for (uint32_t o = 0; o < draft->operands.count; o++)
        if (draft->operands.items[o].has_slot)
            allocation_put_in_slot(allocation, &draft->function, o, draft->operands.items[o].slot,
                                   reader->arena);
}

Allocation *resolve_allocation(Reader *reader)
{
    FunctionDraft *draft = &reader->draft;
    const Function *function = &draft->function;
    Allocation *allocation = arena_array(reader->arena, Allocation, 1);
    resolve_edits(reader);
    *allocation = draft->allocation;
    allocation->edit_lines = sorted_edit_lines(reader);
    allocation->registers = arena_array(reader->arena, RegId, function->operands.count);
    allocation->erased = arena_array(reader->arena, bool, function->instructions.count);
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        allocation->erased[i] = draft->instructions.items[i].erased;
        for (uint32_t n = 0; n < instruction->operand_count; n++) {
            uint32_t o = instruction->first_operand + n;
            const OperandText *text = &draft->operands.items[o];
            RegId implied =
                implied_register(instruction, &function->operands.items[o], allocation->erased[i]);
            allocation->registers[o] = text->has_register ? text->reg : implied;
        }
    }
    resolve_forms(reader, allocation);
    reader_keep(reader, &allocation->edits);
    reader_keep(reader, &allocation->remat_registers);
    allocation_sort_edits(allocation, function, &reader->scratch);
    return allocation;
}
