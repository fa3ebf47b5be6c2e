#include "analysis/lane_flow.h"

#include "constraints/edit.h"

/* An operand or edit that ends its lanes, unless this one is live at the end of the block. */
typedef struct {
    bool *ends;
    LaneId lane;
} OpenEnd;

typedef struct {
    const Function *function;
    const Allocation *allocation;
    const Register *registers;
    Arena *arena;
    LaneFlow flow;
    uint64_t *destroyed; /* by clobber */
    /* By block: lanes read before they are written, lanes written or clobbered, those of them that
     * hold something at the end, and lanes that may hold something at the start. */
    uint64_t *exposed, *touched, *produced, *available;
    /* With these, few blocks are walked a second time. */
    VEC(OpenEnd) open_ends;
    uint32_t *first_open_end; /* by block, and one more */
    bool *reads_destroyed;    /* by block: it reads a lane that a clobber of its own destroyed */
    bool unasked;             /* takes the ends that the flow does not give */
} Solver;

/* The state of a walk backward through a block. */
typedef struct {
    uint64_t *live, *touched, *produced;
    uint32_t block;
    bool final; /* `live` started from the block's successors, so findings are recorded */
} Walk;

static uint64_t *nth_set(const Solver *solver, uint64_t *sets, uint32_t index)
{
    return sets + (size_t)index * solver->flow.words;
}

/* Sets `ends` if none of the register's lanes was live. The entry of an open end is written even if
 * it is not kept, which spares an unpredictable branch. */
static inline void step_over_access(Solver *solver, Walk *walk, RegId id, bool writes, bool *ends)
{
    if (id == NO_REG) /* an operand in memory */
        return;
    const Register *reg = &solver->registers[id];
    uint64_t were_live = 0;
    for (const LaneId *lane = reg->lanes; lane < reg->lanes + reg->lane_count; lane++) {
        uint32_t word = *lane / 64;
        uint64_t bit = (uint64_t)1 << *lane % 64;
        uint64_t live = walk->live[word];
        were_live |= live & bit;
        walk->live[word] = writes ? live & ~bit : live | bit;
        if (!walk->touched)
            continue;
        uint64_t untouched = bit & ~walk->touched[word];
        *vec_add(solver->arena, &solver->open_ends) = (OpenEnd){ends, *lane};
        solver->open_ends.count -= !(untouched & ~live);
        if (writes) {
            walk->touched[word] |= bit;
            walk->produced[word] |= untouched;
        }
    }
    *ends = !were_live;
}

static void note_undefined(Solver *solver, uint32_t block, uint32_t after, uint32_t word,
                           uint64_t lanes)
{
    for (; lanes; lanes &= lanes - 1)
        vec_push(solver->arena, &solver->flow.undefined,
                 {block, after, (LaneId)(64 * word + (uint32_t)__builtin_ctzll(lanes))});
}

static void step_over_clobber(Solver *solver, Walk *walk, uint32_t instruction, uint16_t clobber)
{
    const uint64_t *destroyed = nth_set(solver, solver->destroyed, clobber);
    for (uint32_t w = 0; w < solver->flow.words; w++) {
        if (walk->final) {
            note_undefined(solver, walk->block, instruction, w, walk->live[w] & destroyed[w]);
        } else {
            solver->reads_destroyed[walk->block] |= (walk->live[w] & destroyed[w]) != 0;
            walk->touched[w] |= destroyed[w];
        }
        walk->live[w] &= ~destroyed[w];
    }
}

static void step_over_instruction(Solver *solver, Walk *walk, uint32_t index)
{
    const Instruction *instruction = &solver->function->instructions.items[index];
    if (instruction->kind != INSTRUCTION_ORDINARY || solver->allocation->erased[index])
        return;
    const Operand *operands = instruction_operands(solver->function, instruction);
    const RegId *chosen = solver->allocation->registers + instruction->first_operand;
    bool *ends = solver->flow.operand_ends + instruction->first_operand;
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        if (operands[o].flags & OPERAND_DEF)
            step_over_access(solver, walk, operand_register(&operands[o], chosen[o]), true,
                             &ends[o]);
    if (instruction->clobber != NO_CLOBBER)
        step_over_clobber(solver, walk, index, instruction->clobber);
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        if (!(operands[o].flags & (OPERAND_DEF | OPERAND_UNDEF)))
            step_over_access(solver, walk, operand_register(&operands[o], chosen[o]), false,
                             &ends[o]);
}

static void step_over_edit(Solver *solver, Walk *walk, uint32_t index)
{
    const Edit *edit = &solver->allocation->edits.items[index];
    if (edit_is_identity(solver->function->target, edit))
        return;
    if (edit->kind != EDIT_SPILL)
        step_over_access(solver, walk, edit->to, true, &solver->unasked);
    if (edit->kind == EDIT_MOVE || edit->kind == EDIT_SPILL) {
        step_over_access(solver, walk, edit->from, false, &solver->flow.edit_ends[index]);
    } else if (edit->kind == EDIT_PRIME || edit->kind == EDIT_UNPRIME) {
        step_over_access(solver, walk, edit->to, false, &solver->unasked);
    } else if (edit->kind == EDIT_REMAT) {
        const Instruction *original = &solver->function->instructions.items[edit->instruction];
        const Operand *operands = instruction_operands(solver->function, original);
        for (uint32_t o = 0; o < original->operand_count; o++)
            if (!(operands[o].flags & (OPERAND_DEF | OPERAND_UNDEF)))
                step_over_access(
                    solver, walk,
                    solver->allocation->remat_registers.items[edit->first_register + o], false,
                    &solver->unasked);
    }
}

static inline void step_over_place(Solver *solver, Walk *walk, Place place)
{
    for (uint32_t e = solver->flow.first_edit[place + 1]; e > solver->flow.first_edit[place];)
        step_over_edit(solver, walk, --e);
}

static void walk_block(Solver *solver, Walk *walk)
{
    const Block *block = &solver->function->blocks.items[walk->block];
    step_over_place(solver, walk, place_at_end(solver->function, walk->block));
    for (uint32_t i = block->first_instruction + block->instruction_count;
         i > block->first_instruction;) {
        step_over_instruction(solver, walk, --i);
        step_over_place(solver, walk, i);
    }
}

/* Adds what the block's successors have available to them. True if one before it gained a lane. */
static bool spread_available(Solver *solver, uint32_t index)
{
    const Function *function = solver->function;
    const Block *block = &function->blocks.items[index];
    const uint64_t *at_start = nth_set(solver, solver->available, index);
    const uint64_t *touched = nth_set(solver, solver->touched, index);
    const uint64_t *produced = nth_set(solver, solver->produced, index);
    bool again = false;
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++) {
        uint32_t to = function->edges.items[e].to;
        uint64_t *next = nth_set(solver, solver->available, to);
        for (uint32_t w = 0; w < solver->flow.words; w++) {
            uint64_t gained = (produced[w] | (at_start[w] & ~touched[w])) & ~next[w];
            next[w] |= gained;
            again |= gained && to <= index;
        }
    }
    return again;
}

static void find_live_at_end(Solver *solver, uint32_t index, uint64_t *live)
{
    const Function *function = solver->function;
    const Block *block = &function->blocks.items[index];
    uint32_t words = solver->flow.words;
    memset(live, 0, words * sizeof *live);
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++) {
        const uint64_t *next = lane_flow_at_block(&solver->flow, function->edges.items[e].to);
        if (solver->flow.edge_sets[e]) {
            Walk walk = {.live = memcpy(solver->flow.edge_sets[e], next, words * sizeof *next)};
            step_over_place(solver, &walk, place_on_edge(function, e));
            next = walk.live;
        }
        for (uint32_t w = 0; w < words; w++)
            live[w] |= next[w];
    }
}

/* True if it gained a lane that a block after it has yet to see. */
static bool gather_live(Solver *solver, uint32_t index)
{
    LaneSet at_end;
    find_live_at_end(solver, index, at_end.words);
    uint64_t *live = lane_flow_at_block(&solver->flow, index);
    const uint64_t *exposed = nth_set(solver, solver->exposed, index);
    const uint64_t *touched = nth_set(solver, solver->touched, index);
    const uint64_t *available = nth_set(solver, solver->available, index);
    uint64_t gained = 0;
    for (uint32_t w = 0; w < solver->flow.words; w++) {
        uint64_t now = (exposed[w] | (at_end.words[w] & ~touched[w])) & available[w];
        gained |= now & ~live[w];
        live[w] = now;
    }
    const Block *block = &solver->function->blocks.items[index];
    for (uint32_t p = 0; gained && p < block->predecessor_count; p++)
        if (solver->function->edges.items[block_incoming(solver->function, block, p)].from >= index)
            return true;
    return false;
}

/* Turns what is live at the block's end into what is at its start, from the first walk's findings.
 * False, with nothing done, if a clobber destroys a live lane: only a walk tells which. */
static bool close_open_ends(Solver *solver, uint32_t index, uint64_t *live)
{
    const uint64_t *exposed = nth_set(solver, solver->exposed, index);
    const uint64_t *touched = nth_set(solver, solver->touched, index);
    const uint64_t *produced = nth_set(solver, solver->produced, index);
    uint64_t destroyed = solver->reads_destroyed[index];
    for (uint32_t w = 0; w < solver->flow.words; w++)
        destroyed |= live[w] & touched[w] & ~produced[w];
    if (destroyed)
        return false;
    for (uint32_t e = solver->first_open_end[index]; e < solver->first_open_end[index + 1]; e++)
        *solver->open_ends.items[e].ends &= !bits_has(live, solver->open_ends.items[e].lane);
    for (uint32_t w = 0; w < solver->flow.words; w++)
        live[w] = exposed[w] | (live[w] & ~touched[w]);
    return true;
}

static void finish_block(Solver *solver, uint32_t index)
{
    LaneSet live;
    find_live_at_end(solver, index, live.words);
    if (solver->function->blocks.count == 1 || !close_open_ends(solver, index, live.words))
        walk_block(solver, &(Walk){.live = live.words, .block = index, .final = true});
    const uint64_t *available = nth_set(solver, solver->available, index);
    for (uint32_t w = 0; w < solver->flow.words; w++)
        note_undefined(solver, index, NONE, w, live.words[w] & ~available[w]);
}

static void note_edits_on_edges(Solver *solver)
{
    const Function *function = solver->function;
    LaneFlow *flow = &solver->flow;
    for (uint32_t e = 0; e < solver->allocation->edits.count; e++) {
        const Edit *edit = &solver->allocation->edits.items[e];
        if (edit->place < place_on_edge(function, 0))
            continue;
        uint32_t edge = edit->place - place_on_edge(function, 0);
        if (!flow->edge_sets[edge])
            flow->edge_sets[edge] = arena_array(solver->arena, uint64_t, flow->words);
        uint64_t *available = nth_set(solver, solver->available, function->edges.items[edge].to);
        for (uint32_t i = 0; edit->kind != EDIT_SPILL && i < solver->registers[edit->to].lane_count;
             i++)
            bits_add(available, solver->registers[edit->to].lanes[i]);
    }
}

static Solver start_solver(const Function *function, const Allocation *allocation,
                           uint32_t lane_count, Arena *arena)
{
    uint32_t words = bits_words(lane_count);
    size_t block_words = (size_t)function->blocks.count * words;
    Solver solver = {
        .function = function,
        .allocation = allocation,
        .registers = function->target->registers,
        .arena = arena,
        .flow = {.words = words,
                 .first_edit = allocation_index_edits(allocation, function, arena),
                 .block_sets = arena_zeros(arena, uint64_t, block_words),
                 .edge_sets = arena_zeros(arena, uint64_t *, function->edges.count),
                 .operand_ends = arena_zeros(arena, bool, function->operands.count),
                 .edit_ends = arena_zeros(arena, bool, allocation->edits.count)},
        .destroyed = arena_zeros(arena, uint64_t, function->clobbers.count *words),
        .exposed = arena_zeros(arena, uint64_t, block_words),
        .touched = arena_zeros(arena, uint64_t, block_words),
        .produced = arena_zeros(arena, uint64_t, block_words),
        .available = arena_zeros(arena, uint64_t, block_words),
        .first_open_end = arena_zeros(arena, uint32_t, function->blocks.count + 1),
        .reads_destroyed = arena_zeros(arena, bool, function->blocks.count),
    };
    vec_reserve(arena, &solver.open_ends, function->operands.count);
    for (uint32_t c = 0; c < function->clobbers.count; c++)
        for (uint32_t lane = 0; lane < lane_count; lane++)
            if (!function->clobbers.items[c].keeps[lane])
                bits_add(nth_set(&solver, solver.destroyed, c), lane);
    note_edits_on_edges(&solver);
    return solver;
}

LaneFlow lane_flow_build(const Function *function, const Allocation *allocation,
                         uint32_t lane_count, Arena *arena)
{
    Solver solver = start_solver(function, allocation, lane_count, arena);
    uint32_t count = function->blocks.count;
    for (uint32_t b = 0; count > 1 && b < count; b++) {
        walk_block(&solver, &(Walk){.live = nth_set(&solver, solver.exposed, b),
                                    .touched = nth_set(&solver, solver.touched, b),
                                    .produced = nth_set(&solver, solver.produced, b),
                                    .block = b});
        solver.first_open_end[b + 1] = solver.open_ends.count;
    }
    for (bool again = true; again;) {
        again = false;
        for (uint32_t b = 0; b < count; b++)
            again |= spread_available(&solver, b);
    }
    for (bool again = true; again;) {
        again = false;
        for (uint32_t b = count; b--;)
            again |= gather_live(&solver, b);
    }
    for (uint32_t b = 0; b < count; b++)
        finish_block(&solver, b);
    return solver.flow;
}
