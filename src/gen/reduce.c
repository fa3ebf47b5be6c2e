#include "gen/reduce.h"

#include "gen/sketch.h"
#include "ir/forms.h"
#include "ir/text.h"

/* Simplifies one item, and returns false if it is as simple as this cut can make it. */
typedef bool Cut(Sketch *sketch, uint32_t index);

static bool drop_instruction(Sketch *sketch, uint32_t index)
{
    return sketch->instruction_gone[index] = true;
}

static bool drop_operand(Sketch *sketch, uint32_t index)
{
    return sketch->operand_gone[index] = true;
}

static bool drop_edge(Sketch *sketch, uint32_t index)
{
    return sketch->edge_gone[index] = true;
}

static bool starts_with_phi(const Function *function, const Block *block)
{
    return block->instruction_count &&
           function->instructions.items[block->first_instruction].kind == INSTRUCTION_PHI;
}

static bool join_blocks(Sketch *sketch, uint32_t index)
{
    Function *function = &sketch->function;
    const Edge *edge = &function->edges.items[index];
    const Block *to = &function->blocks.items[edge->to];
    if (function->blocks.items[edge->from].successor_count != 1 || to->predecessor_count != 1 ||
        edge->from == edge->to)
        return false;
    sketch->absorbs[edge->from] = edge->to;
    for (uint32_t n = 0; n < to->instruction_count; n++) {
        Instruction *phi = &function->instructions.items[to->first_instruction + n];
        if (phi->kind != INSTRUCTION_PHI)
            break;
        phi->kind = INSTRUCTION_RENAME;
        phi->opcode = "COPY";
    }
    return true;
}

static bool bypass_empty_block(Sketch *sketch, uint32_t index)
{
    Function *function = &sketch->function;
    Edge *edge = &function->edges.items[index];
    const Block *empty = &function->blocks.items[edge->to];
    if (empty->instruction_count || empty->successor_count != 1)
        return false;
    uint32_t next = function->edges.items[empty->first_successor].to;
    const Block *beyond = &function->blocks.items[next];
    /* Stopping at the last empty block keeps a cycle of them from being walked for ever. */
    if (starts_with_phi(function, beyond) ||
        (beyond->instruction_count == 0 && beyond->successor_count == 1))
        return false;
    edge->to = next;
    return true;
}

static bool forward_copy(Sketch *sketch, uint32_t index)
{
    const Function *function = &sketch->function;
    const Instruction *copy = &function->instructions.items[index];
    const Operand *operands = instruction_operands(function, copy);
    if (copy->kind != INSTRUCTION_RENAME || copy->operand_count != 2 ||
        ((operands[0].flags | operands[1].flags) & OPERAND_PHYSICAL))
        return false;
    uint32_t to = operands[0].reg;
    uint32_t from = operands[1].reg;
    if (to == from || sketch->replacement[to] != NONE || sketch->replacement[from] != NONE ||
        function->virtuals.items[to].cls != function->virtuals.items[from].cls)
        return false;
    sketch->replacement[to] = from;
    return sketch->instruction_gone[index] = true;
}

static bool untie(Sketch *sketch, uint32_t index)
{
    const Instruction *instruction = &sketch->function.instructions.items[index];
    Operand *operands = sketch->function.operands.items + instruction->first_operand;
    bool changed = false;
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        changed |= operands[o].tied != NOT_TIED;
        operands[o].tied = NOT_TIED;
    }
    return changed;
}

/* Sets a field, and is true if that changed it. */
#define RESET(field, value) ((field) != (value) ? ((field) = (value), true) : false)

static bool drop_early_clobber(Sketch *sketch, uint32_t index)
{
    Operand *operand = &sketch->function.operands.items[index];
    return RESET(operand->flags, operand->flags & ~OPERAND_EARLY_CLOBBER);
}

static bool drop_form(Sketch *sketch, uint32_t index)
{
    return sketch->form_gone[index] = true;
}

/* Writes the instruction in its only other form, and leaves it none. */
static bool adopt_form(Sketch *sketch, uint32_t index)
{
    Function *function = &sketch->function;
    Instruction *instruction = &function->instructions.items[index];
    if (instruction->form_count != 1)
        return false;
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        function->operands.items[instruction->first_operand + o] =
            operand_in_form(function, instruction, 1, o);
    return drop_form(sketch, instruction->first_form);
}

static bool level_form(Sketch *sketch, uint32_t index)
{
    Form *form = &sketch->function.forms.items[index];
    bool changed = RESET(form->moves, 0);
    return RESET(form->bytes, 0) || changed;
}

static bool drop_constraint(Sketch *sketch, uint32_t index)
{
    Constraint *constraint = &sketch->function.constraints.items[index];
    bool changed = RESET(constraint->cls, NO_CLASS);
    return RESET(constraint->flags, 0) || changed;
}

static bool drop_memory(Sketch *sketch, uint32_t index)
{
    Operand *operand = &sketch->function.operands.items[index];
    return RESET(operand->flags, operand->flags & ~OPERAND_MEMORY);
}

static bool drop_clobber(Sketch *sketch, uint32_t index)
{
    return RESET(sketch->function.instructions.items[index].clobber, NO_CLOBBER);
}

static bool drop_flags(Sketch *sketch, uint32_t index)
{
    Instruction *instruction = &sketch->function.instructions.items[index];
    return RESET(instruction->flags, instruction->flags & INSTRUCTION_LIVE_INS);
}

static bool open_gap(Sketch *sketch, uint32_t index)
{
    Instruction *instruction = &sketch->function.instructions.items[index];
    return !(instruction->flags & INSTRUCTION_LIVE_INS) && RESET(instruction->no_edit_before, 0);
}

static bool open_edge(Sketch *sketch, uint32_t index)
{
    return RESET(sketch->function.edges.items[index].no_edit, 0);
}

static bool level_block(Sketch *sketch, uint32_t index)
{
    return RESET(sketch->function.blocks.items[index].frequency, 1);
}

static bool level_edge(Sketch *sketch, uint32_t index)
{
    return RESET(sketch->function.edges.items[index].frequency, 1);
}

typedef enum {
    OVER_EDGES,
    OVER_BLOCKS,
    OVER_INSTRUCTIONS,
    OVER_OPERANDS,
    OVER_FORMS,
    OVER_CONSTRAINTS
} Domain;

static const struct {
    Cut *cut;
    Domain domain;
} PASSES[] = {
    {drop_edge, OVER_EDGES},
    {drop_instruction, OVER_INSTRUCTIONS},
    {drop_form, OVER_FORMS},
    {adopt_form, OVER_INSTRUCTIONS},
    {join_blocks, OVER_EDGES},
    {bypass_empty_block, OVER_EDGES},
    {open_gap, OVER_INSTRUCTIONS},
    {open_edge, OVER_EDGES},
    {forward_copy, OVER_INSTRUCTIONS},
    {drop_flags, OVER_INSTRUCTIONS},
    {drop_operand, OVER_OPERANDS},
    {untie, OVER_INSTRUCTIONS},
    {drop_early_clobber, OVER_OPERANDS},
    {drop_memory, OVER_OPERANDS},
    {drop_constraint, OVER_CONSTRAINTS},
    {level_form, OVER_FORMS},
    {drop_clobber, OVER_INSTRUCTIONS},
    {level_block, OVER_BLOCKS},
    {level_edge, OVER_EDGES},
};

/* As in its sketch, where no forms are shared. */
static uint32_t size_of(const Function *function, Domain domain)
{
    uint32_t sizes[] = {function->edges.count,
                        function->blocks.count,
                        function->instructions.count,
                        function->operands.count,
                        0,
                        0};
    for (uint32_t i = 0; domain >= OVER_FORMS && i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        sizes[OVER_FORMS] += instruction->form_count;
        sizes[OVER_CONSTRAINTS] += instruction->form_count * instruction->operand_count;
    }
    return sizes[domain];
}

typedef struct {
    Property *property;
    void *context;
    Function best;
    Arena arenas[2]; /* the best is in the first */
} Reducer;

static bool try_cut(Reducer *reducer, Cut *cut, uint32_t from, uint32_t to)
{
    Arena *arena = &reducer->arenas[1];
    arena_reset(arena);
    Sketch sketch = sketch_of(&reducer->best, arena);
    bool changed = false;
    for (uint32_t index = from; index < to; index++)
        changed |= cut(&sketch, index);
    if (!changed)
        return false;
    Function candidate = sketch_sweep(&sketch, arena);
    Diagnostic ignored;
    if (!function_validate(&candidate, NULL, arena, &ignored) ||
        !reducer->property(reducer->context, &candidate))
        return false;
    reducer->best = candidate;
    Arena spent = reducer->arenas[0];
    reducer->arenas[0] = *arena;
    *arena = spent;
    return true;
}

/* From the end, because uses must go before their definitions can. */
static bool run_pass(Reducer *reducer, Cut *cut, Domain domain)
{
    bool progressed = false;
    for (uint32_t chunk = size_of(&reducer->best, domain); chunk > 0; chunk /= 2) {
        for (uint32_t to = size_of(&reducer->best, domain); to > 0;) {
            uint32_t from = to > chunk ? to - chunk : 0;
            progressed |= try_cut(reducer, cut, from, to);
            uint32_t left = size_of(&reducer->best, domain);
            to = from < left ? from : left;
        }
    }
    return progressed;
}

Function reduce_function(const Function *function, Property *property, void *context, Arena *arena)
{
    Arena empty = {.on_exhausted = arena->on_exhausted};
    Reducer reducer = {property, context, *function, {empty, empty}};
    for (bool progressed = true; progressed;) {
        progressed = false;
        for (size_t p = 0; p < sizeof PASSES / sizeof *PASSES; p++)
            progressed |= run_pass(&reducer, PASSES[p].cut, PASSES[p].domain);
    }
    Function reduced = reducer.best;
    if (reduced.blocks.items != function->blocks.items) {
        Sketch sketch = sketch_of(&reducer.best, arena);
        reduced = sketch_sweep(&sketch, arena);
    }
    arena_free(&reducer.arenas[0]);
    arena_free(&reducer.arenas[1]);
    return reduced;
}
