#include "llvm/second_return.h"

#include "constraints/edit.h"

typedef struct {
    const Function *function;
    const Allocation *allocation;
    uint32_t words;       /* in a set of slots */
    uint32_t *first_edit; /* by place, and one more */
    uint64_t *live_in;    /* a set for each block */
    uint64_t *rewritten;  /* slots that a spill after one of the calls writes */
    RegId *samples;       /* by slot: a register of its shape */
    Arena *arena;
} SlotFlow;

static void index_edits(SlotFlow *flow)
{
    flow->first_edit = allocation_index_edits(flow->allocation, flow->function, flow->arena);
    for (uint32_t e = 0; e < flow->allocation->edits.count; e++) {
        const Edit *edit = &flow->allocation->edits.items[e];
        if (edit->kind == EDIT_SPILL)
            flow->samples[edit->slot] = edit->from;
    }
}

/* Over the edits of the places [from, to). */
static void step_back(const SlotFlow *flow, Place from, Place to, uint64_t *live)
{
    for (uint32_t e = flow->first_edit[to]; e-- > flow->first_edit[from];) {
        const Edit *edit = &flow->allocation->edits.items[e];
        if (edit->kind == EDIT_SPILL)
            bits_remove(live, edit->slot);
        else if (edit->kind == EDIT_RELOAD)
            bits_add(live, edit->slot);
    }
}

/* The slots that are live before the edits at `instruction`, which may be one past the last. */
static void find_live(const SlotFlow *flow, uint32_t index, uint32_t instruction, uint64_t *live,
                      uint64_t *on_edge)
{
    const Function *function = flow->function;
    const Block *block = &function->blocks.items[index];
    memset(live, 0, flow->words * sizeof *live);
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++) {
        memcpy(on_edge, flow->live_in + (size_t)function->edges.items[e].to * flow->words,
               flow->words * sizeof *live);
        step_back(flow, place_on_edge(function, e), place_on_edge(function, e + 1), on_edge);
        for (uint32_t w = 0; w < flow->words; w++)
            live[w] |= on_edge[w];
    }
    step_back(flow, place_at_end(function, index), place_at_end(function, index + 1), live);
    step_back(flow, instruction, block->first_instruction + block->instruction_count, live);
}

static void solve_liveness(SlotFlow *flow, uint64_t *live, uint64_t *spare)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t b = flow->function->blocks.count; b--;) {
            uint64_t *known = flow->live_in + (size_t)b * flow->words;
            find_live(flow, b, flow->function->blocks.items[b].first_instruction, live, spare);
            changed |= memcmp(known, live, flow->words * sizeof *live) != 0;
            memcpy(known, live, flow->words * sizeof *live);
        }
    }
}

static void note_spills(SlotFlow *flow, Place from, Place to)
{
    for (uint32_t e = flow->first_edit[from]; e < flow->first_edit[to]; e++)
        if (flow->allocation->edits.items[e].kind == EDIT_SPILL)
            bits_add(flow->rewritten, flow->allocation->edits.items[e].slot);
}

/* Notes the spills from `instruction` of the block on, and queues the blocks that follow. */
static void walk_from(SlotFlow *flow, uint32_t index, uint32_t instruction, bool *reached,
                      IndexVec *pending)
{
    const Function *function = flow->function;
    const Block *block = &function->blocks.items[index];
    uint32_t end = block->first_successor + block->successor_count;
    note_spills(flow, instruction, block->first_instruction + block->instruction_count);
    note_spills(flow, place_at_end(function, index), place_at_end(function, index + 1));
    note_spills(flow, place_on_edge(function, block->first_successor),
                place_on_edge(function, end));
    for (uint32_t e = block->first_successor; e < end; e++) {
        uint32_t to = function->edges.items[e].to;
        if (!reached[to])
            vec_push(flow->arena, pending, to);
        reached[to] = true;
    }
}

static uint32_t block_from(const Function *function, uint32_t block, uint32_t instruction)
{
    while (block + 1 < function->blocks.count &&
           function->blocks.items[block + 1].first_instruction <= instruction)
        block++;
    return block;
}

static void find_rewritten(SlotFlow *flow, const IndexVec *calls)
{
    const Function *function = flow->function;
    bool *reached = arena_zeros(flow->arena, bool, function->blocks.count);
    IndexVec pending = {0};
    for (uint32_t c = 0, block = 0; c < calls->count; c++) {
        block = block_from(function, block, calls->items[c]);
        walk_from(flow, block, calls->items[c] + 1, reached, &pending);
    }
    while (pending.count) {
        uint32_t block = pending.items[--pending.count];
        walk_from(flow, block, function->blocks.items[block].first_instruction, reached, &pending);
    }
}

/* A register like `sample` that holds nothing just before the call and just after it. */
static RegId find_idle(const SlotFlow *flow, const Instruction *call, LaneSet busy, RegId sample)
{
    const Function *function = flow->function;
    const Target *target = function->target;
    for (uint32_t o = call->first_operand; o < call->first_operand + call->operand_count; o++) {
        const Register *reg = &target->registers[operand_register(&function->operands.items[o],
                                                                  flow->allocation->registers[o])];
        for (uint32_t l = 0; l < reg->lane_count; l++)
            lane_set_add(&busy, reg->lanes[l]);
    }
    const RegisterClass *cls = &target->classes[target->registers[sample].widest_class];
    for (uint32_t m = 0; call->clobber != NO_CLOBBER && m < cls->member_count; m++) {
        const Register *reg = &target->registers[cls->members[m]];
        const uint8_t *keeps = function->clobbers.items[call->clobber].keeps;
        uint32_t l = 0;
        while (l < reg->lane_count && !keeps[reg->lanes[l]] && !lane_set_has(&busy, reg->lanes[l]))
            l++;
        if (l == reg->lane_count)
            return cls->members[m];
    }
    return NO_REG;
}

static void copy_slot(Allocation *edits, Place place, RegId through, uint32_t to, uint32_t from,
                      Arena *arena)
{
    vec_push(arena, &edits->edits,
             {.place = place, .kind = EDIT_RELOAD, .to = through, .from = NO_REG, .slot = from});
    vec_push(arena, &edits->edits,
             {.place = place, .kind = EDIT_SPILL, .to = NO_REG, .from = through, .slot = to});
}

/* A call that ends its block of the model returns along any edge that can be edited. */
static void copy_back(const Function *function, uint32_t index, uint32_t call, Allocation *edits,
                      RegId through, uint32_t to, uint32_t from, Arena *arena)
{
    const Block *block = &function->blocks.items[index];
    Place next = place_after(function, index, call);
    if (next != place_at_end(function, index) || !block->no_edit_at_end) {
        copy_slot(edits, next, through, to, from, arena);
        return;
    }
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++)
        if (e == block->first_successor || !function->edges.items[e].no_edit)
            copy_slot(edits, place_on_edge(function, e), through, to, from, arena);
}

bool second_return_protect(const Function *function, const IndexVec *calls, const LaneSet *reserved,
                           Allocation *allocation, Arena *arena)
{
    uint32_t slot_count = allocation->slot_count;
    uint32_t words = slot_count / 64 + 1;
    SlotFlow flow = {.function = function,
                     .allocation = allocation,
                     .words = words,
                     .live_in =
                         arena_zeros(arena, uint64_t, (size_t)words * function->blocks.count),
                     .rewritten = arena_zeros(arena, uint64_t, words),
                     .samples = arena_nones(arena, RegId, slot_count),
                     .arena = arena};
    uint64_t *live = arena_array(arena, uint64_t, 2 * words);
    index_edits(&flow);
    solve_liveness(&flow, live, live + words);
    find_rewritten(&flow, calls);

    /* Within a place, the copies back come first and the copies out last. */
    Allocation back = {0};
    Allocation out = {0};
    for (uint32_t c = 0, block = 0; c < calls->count; c++) {
        uint32_t call = calls->items[c];
        block = block_from(function, block, call);
        find_live(&flow, block, call + 1, live, live + words);
        for (uint32_t slot = 0; slot < slot_count; slot++) {
            if (!bits_has(live, slot) || !bits_has(flow.rewritten, slot))
                continue;
            RegId idle = find_idle(&flow, &function->instructions.items[call], *reserved,
                                   flow.samples[slot]);
            if (idle == NO_REG)
                return false;
            uint32_t backup = allocation->slot_count++;
            copy_slot(&out, call, idle, backup, slot, arena);
            copy_back(function, block, call, &back, idle, slot, backup, arena);
        }
    }
    for (uint32_t e = 0; e < allocation->edits.count; e++)
        vec_push(arena, &back.edits, allocation->edits.items[e]);
    for (uint32_t e = 0; e < out.edits.count; e++)
        vec_push(arena, &back.edits, out.edits.items[e]);
    allocation->edits = back.edits;
    allocation_sort_edits(allocation, function, arena);
    return true;
}
