#include "gen/sketch.h"

#include "analysis/flow.h"
#include "ir/forms.h"

#define vec_copy(arena, vec)                                                                       \
    ((vec)->items = vec_regrow(arena, (vec)->items, (vec)->count, (vec)->count,                    \
                               sizeof *(vec)->items, ((vec)->capacity = 0, &(vec)->capacity)))

static uint16_t renumber_tie(const bool *gone, uint16_t tied)
{
    if (tied == NOT_TIED || gone[tied])
        return NOT_TIED;
    uint16_t position = 0;
    for (uint32_t o = 0; o < tied; o++)
        position += !gone[o];
    return position;
}

/* Gives `instruction`, which is still numbered as in `from`, forms of its own in `to`. `form_gone`
 * may be NULL. */
static void copy_forms(Function *to, Instruction *instruction, const Function *from,
                       const bool *form_gone, const bool *operand_gone, Arena *arena)
{
    uint32_t first = to->forms.count;
    const bool *gone = operand_gone + instruction->first_operand;
    for (uint32_t nth = 1; nth <= instruction->form_count; nth++) {
        if (form_gone && form_gone[instruction->first_form + nth - 1])
            continue;
        Form form = *instruction_form(from, instruction, nth);
        const Constraint *old = from->constraints.items + form.first_constraint;
        form.first_constraint = to->constraints.count;
        vec_push(arena, &to->forms, form);
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            if (!gone[o])
                vec_push(arena, &to->constraints,
                         {old[o].cls, renumber_tie(gone, old[o].tied), old[o].flags});
    }
    instruction->first_form = first;
    instruction->form_count = (uint8_t)(to->forms.count - first);
}

Sketch sketch_of(const Function *function, Arena *arena)
{
    Sketch sketch = {
        .function = *function,
        .instruction_gone = arena_zeros(arena, bool, function->instructions.count),
        .operand_gone = arena_zeros(arena, bool, function->operands.count),
        .edge_gone = arena_zeros(arena, bool, function->edges.count),
        .absorbs = arena_nones(arena, uint32_t, function->blocks.count),
        .replacement = arena_nones(arena, uint32_t, function->virtuals.count),
    };
    vec_copy(arena, &sketch.function.blocks);
    vec_copy(arena, &sketch.function.edges);
    vec_copy(arena, &sketch.function.instructions);
    vec_copy(arena, &sketch.function.operands);
    memset(&sketch.function.forms, 0, sizeof function->forms);
    memset(&sketch.function.constraints, 0, sizeof function->constraints);
    for (uint32_t i = 0; i < function->instructions.count; i++)
        copy_forms(&sketch.function, &sketch.function.instructions.items[i], function, NULL,
                   sketch.operand_gone, arena);
    sketch.form_gone = arena_zeros(arena, bool, sketch.function.forms.count);
    return sketch;
}

typedef struct {
    const Sketch *sketch;
    const Function *old;
    Function new;
    Arena *arena;
    uint32_t *new_block, *new_virtual, *new_clobber; /* NONE while there is none */
    bool *feeds;   /* by old block: whether it still leads to the block being copied */
    FileMask open; /* files that could be edited before instructions that are gone */
} Sweep;

/* Blocks that never were reachable stay as long as they have an edge, since they may matter. */
static bool *find_kept_blocks(const Sketch *sketch, Arena *arena)
{
    const Function *old = &sketch->function;
    Function remains = {.blocks = old->blocks};
    vec_copy(arena, &remains.blocks);
    for (uint32_t e = 0; e < old->edges.count; e++)
        if (!sketch->edge_gone[e])
            vec_push(arena, &remains.edges, old->edges.items[e]);
    function_link_blocks(&remains, arena);
    Flow flow = flow_build(&remains, arena);
    bool *kept = arena_array(arena, bool, old->blocks.count);
    for (uint32_t b = 0; b < old->blocks.count; b++)
        kept[b] = flow_reaches(&flow, b) || (old->blocks.items[b].predecessor_count == 0 &&
                                             remains.blocks.items[b].successor_count > 0);
    for (uint32_t e = 0; e < remains.edges.count; e++)
        kept[remains.edges.items[e].from] &= kept[remains.edges.items[e].to];
    return kept;
}

static uint32_t renumber_virtual(Sweep *sweep, uint32_t virtual)
{
    while (sweep->sketch->replacement[virtual] != NONE)
        virtual = sweep->sketch->replacement[virtual];
    if (sweep->new_virtual[virtual] == NONE) {
        sweep->new_virtual[virtual] = sweep->new.virtuals.count;
        vec_push(sweep->arena, &sweep->new.virtuals, sweep->old->virtuals.items[virtual]);
    }
    return sweep->new_virtual[virtual];
}

static uint16_t renumber_clobber(Sweep *sweep, uint16_t clobber)
{
    if (clobber == NO_CLOBBER)
        return clobber;
    if (sweep->new_clobber[clobber] == NONE) {
        sweep->new_clobber[clobber] = sweep->new.clobbers.count;
        vec_push(sweep->arena, &sweep->new.clobbers, sweep->old->clobbers.items[clobber]);
    }
    return (uint16_t)sweep->new_clobber[clobber];
}

static void copy_instruction(Sweep *sweep, uint32_t index)
{
    Instruction instruction = sweep->old->instructions.items[index];
    if (sweep->sketch->instruction_gone[index]) {
        sweep->open |= (FileMask)~instruction.no_edit_before;
        return;
    }
    const Operand *operands = instruction_operands(sweep->old, &instruction);
    const bool *gone = sweep->sketch->operand_gone + instruction.first_operand;
    copy_forms(&sweep->new, &instruction, sweep->old, sweep->sketch->form_gone,
               sweep->sketch->operand_gone, sweep->arena);
    instruction.first_operand = sweep->new.operands.count;
    for (uint32_t o = 0; o < instruction.operand_count; o++) {
        Operand operand = operands[o];
        bool is_argument = instruction.kind == INSTRUCTION_PHI && o > 0;
        if (gone[o] || (is_argument && !sweep->feeds[operand.from_block]))
            continue;
        if (is_argument)
            operand.from_block = sweep->new_block[operand.from_block];
        if (!(operand.flags & OPERAND_PHYSICAL))
            operand.reg = renumber_virtual(sweep, operand.reg);
        operand.tied = renumber_tie(gone, operand.tied);
        vec_push(sweep->arena, &sweep->new.operands, operand);
    }
    instruction.operand_count = (uint16_t)(sweep->new.operands.count - instruction.first_operand);
    instruction.clobber = renumber_clobber(sweep, instruction.clobber);
    instruction.line = 0;
    /* Closing a gap that was open could make the function infeasible. */
    if (!(instruction.flags & INSTRUCTION_LIVE_INS))
        instruction.no_edit_before &= (FileMask)~sweep->open;
    sweep->open = 0;
    vec_push(sweep->arena, &sweep->new.instructions, instruction);
}

static void copy_code(Sweep *sweep, const Block *block)
{
    const Function *old = sweep->old;
    for (uint32_t n = 0; n < block->predecessor_count; n++) {
        uint32_t edge = block_incoming(old, block, n);
        uint32_t from = old->edges.items[edge].from;
        sweep->feeds[from] = !sweep->sketch->edge_gone[edge] && sweep->new_block[from] != NONE;
    }
    for (uint32_t n = 0; n < block->instruction_count; n++)
        copy_instruction(sweep, block->first_instruction + n);
}

static void copy_chain(Sweep *sweep, uint32_t head)
{
    const Block *blocks = sweep->old->blocks.items;
    Block block = blocks[head];
    block.first_instruction = sweep->new.instructions.count;
    sweep->open = 0;
    uint32_t last = head;
    for (uint32_t b = head; b != NONE; b = sweep->sketch->absorbs[b]) {
        copy_code(sweep, &blocks[b]);
        last = b;
    }
    block.instruction_count = sweep->new.instructions.count - block.first_instruction;
    block.no_edit_at_end = blocks[last].no_edit_at_end & (FileMask)~sweep->open;
    vec_push(sweep->arena, &sweep->new.blocks, block);
    for (uint32_t s = 0; s < blocks[last].successor_count; s++) {
        Edge edge = sweep->old->edges.items[blocks[last].first_successor + s];
        edge.from = sweep->new_block[head];
        edge.to = sweep->new_block[edge.to];
        if (!sweep->sketch->edge_gone[blocks[last].first_successor + s] && edge.to != NONE)
            vec_push(sweep->arena, &sweep->new.edges, edge);
    }
}

Function sketch_sweep(const Sketch *sketch, Arena *arena)
{
    const Function *old = &sketch->function;
    Sweep sweep = {
        .sketch = sketch,
        .old = old,
        .new = {.name = old->name,
                .phase = old->phase,
                .target = old->target,
                .reserved = old->reserved,
                .callee_saved = old->callee_saved,
                .frame_saved = old->frame_saved,
                .short_registers = old->short_registers,
                .for_size = old->for_size,
                .private_slots = old->private_slots},
        .arena = arena,
        .new_block = arena_nones(arena, uint32_t, old->blocks.count),
        .new_virtual = arena_nones(arena, uint32_t, old->virtuals.count),
        .new_clobber = arena_nones(arena, uint32_t, old->clobbers.count),
        .feeds = arena_zeros(arena, bool, old->blocks.count),
    };
    bool *is_head = find_kept_blocks(sketch, arena);
    for (uint32_t b = 0; b < old->blocks.count; b++)
        if (sketch->absorbs[b] != NONE)
            is_head[sketch->absorbs[b]] = false;
    uint32_t count = 0;
    for (uint32_t head = 0; head < old->blocks.count; count += is_head[head++])
        for (uint32_t b = head; is_head[head] && b != NONE; b = sketch->absorbs[b])
            sweep.new_block[b] = count;
    for (uint32_t head = 0; head < old->blocks.count; head++)
        if (is_head[head])
            copy_chain(&sweep, head);
    function_link_blocks(&sweep.new, arena);
    return sweep.new;
}
