#include "constraints/prologue.h"

#include "constraints/edit.h"
#include "support/numbers.h"

/* The two lowest of a set of numbers; NONE where it has fewer. */
typedef struct {
    uint32_t lowest, second;
} LowestTwo;

static void lowest_add(LowestTwo *set, uint32_t number)
{
    if (number < set->lowest)
        *set = (LowestTwo){number, set->lowest};
    else if (number > set->lowest && number < set->second)
        set->second = number;
}

static uint32_t lowest_below(LowestTwo set, uint32_t limit)
{
    return (uint32_t)(set.lowest < limit) + (set.second < limit);
}

/* How control leaves the blocks that one block dominates. They are numbered consecutively, so the
 * edges that leave them are those with the most extreme targets. */
typedef struct {
    LowestTwo from_front, from_back; /* the targets' numbers, counted from either end */
    uint32_t exits;
    double returning, ending; /* frequencies of the exits that return, and of all */
} Departures;

/* A block that ends the function with a call and no return restores nothing. */
static bool returns(const Function *function, const Block *exit)
{
    for (uint32_t n = 0; exit->no_edit_at_end != ALL_FILES && n < exit->instruction_count; n++)
        if (function->instructions.items[exit->first_instruction + n].clobber != NO_CLOBBER)
            return false;
    return true;
}

static void add_own_departures(const Function *function, const Flow *flow, const Block *block,
                               Departures *own)
{
    for (uint32_t n = 0; n < block->successor_count; n++) {
        uint32_t target = flow->tree_first[function->edges.items[block->first_successor + n].to];
        lowest_add(&own->from_front, target);
        lowest_add(&own->from_back, flow->reachable_count - 1 - target);
    }
    if (block->successor_count)
        return;
    own->exits++;
    own->ending += block->frequency;
    own->returning += returns(function, block) ? block->frequency : 0;
}

static Departures *find_departures(const Function *function, const Flow *flow, Arena *arena)
{
    Departures *all = arena_array(arena, Departures, function->blocks.count);
    for (uint32_t b = 0; b < function->blocks.count; b++)
        all[b] = (Departures){.from_front = {NONE, NONE}, .from_back = {NONE, NONE}};
    for (uint32_t r = flow->reachable_count; r-- > 1;) {
        uint32_t b = flow->order[r];
        add_own_departures(function, flow, &function->blocks.items[b], &all[b]);
        Departures *above = &all[flow->dominator[b]];
        lowest_add(&above->from_front, all[b].from_front.lowest);
        lowest_add(&above->from_front, all[b].from_front.second);
        lowest_add(&above->from_back, all[b].from_back.lowest);
        lowest_add(&above->from_back, all[b].from_back.second);
        above->exits += all[b].exits;
        above->returning += all[b].returning;
        above->ending += all[b].ending;
    }
    return all;
}

/* LLVM makes one epilogue: in the block itself, or where all that the block dominates ends up. */
static bool has_one_epilogue(const Flow *flow, uint32_t block, const Departures *own)
{
    uint32_t first = flow->tree_first[block];
    uint32_t after = flow->reachable_count - first - flow->tree_size[block];
    uint32_t ways =
        own->exits + lowest_below(own->from_front, first) + lowest_below(own->from_back, after);
    return ways == 1 || flow->tree_size[block] == 1;
}

static Prologue prologue_in(const Function *function, uint32_t block, const Departures *own)
{
    double saves = function->blocks.items[block].frequency;
    return (Prologue){block, saves,
                      own->ending > 0 ? saves * (own->returning / own->ending) : saves};
}

Prologue prologue_at_entry(const Function *function, const Flow *flow)
{
    Departures all = {0};
    for (uint32_t b = 0; b < function->blocks.count; b++)
        if (!function->blocks.items[b].successor_count && flow_reaches(flow, b))
            add_own_departures(function, flow, &function->blocks.items[b], &all);
    return prologue_in(function, 0, &all);
}

/* On an irreducible cycle a block is in no loop, and yet may run twice. LLVM then sinks nothing. */
static bool is_reducible(const Function *function, const Flow *flow)
{
    for (uint32_t e = 0; e < function->edges.count; e++) {
        const Edge *edge = &function->edges.items[e];
        if (flow_reaches(flow, edge->from) && flow->rank[edge->to] <= flow->rank[edge->from] &&
            !flow_dominates(flow, edge->to, edge->from))
            return false;
    }
    return true;
}

Prologue *prologues_find(const Function *function, const Flow *flow, Arena *arena)
{
    Prologue *prologues = arena_array(arena, Prologue, function->blocks.count);
    ArenaMark mark = arena_mark(arena);
    const Departures *departures = find_departures(function, flow, arena);
    prologues[0] = prologue_at_entry(function, flow);
    bool reducible = is_reducible(function, flow);
    for (uint32_t r = 1; r < flow->reachable_count; r++) {
        uint32_t b = flow->order[r];
        Prologue above = prologues[flow->dominator[b]];
        Prologue here = prologue_in(function, b, &departures[b]);
        here.restores = lesser(here.restores, above.restores);
        bool is_eligible =
            reducible && flow->loop_of[b] == NONE && has_one_epilogue(flow, b, &departures[b]);
        prologues[b] = is_eligible && here.saves < above.saves ? here : above;
    }
    arena_rewind(arena, mark);
    return prologues;
}

static bool is_callee_saved(const Function *function, RegId id)
{
    const Register *reg = &function->target->registers[id];
    for (uint32_t lane = 0; lane < reg->lane_count; lane++)
        if (lane_set_has(&function->callee_saved, reg->lanes[lane]))
            return true;
    return false;
}

static bool destroys_callee_saved(const Function *function, const Clobber *clobber)
{
    for (uint32_t lane = 0; lane < function->target->lane_count; lane++)
        if (!clobber->keeps[lane] && lane_set_has(&function->callee_saved, lane))
            return true;
    return false;
}

/* Without an allocation, only physical operands have registers. */
static bool needs_frame(const Function *function, const Instruction *instruction,
                        const Allocation *allocation)
{
    if (instruction->flags & INSTRUCTION_NEEDS_FRAME)
        return true;
    if (instruction->kind != INSTRUCTION_ORDINARY || instruction->flags & INSTRUCTION_LIVE_INS)
        return false;
    if (instruction->clobber != NO_CLOBBER &&
        destroys_callee_saved(function, &function->clobbers.items[instruction->clobber]))
        return true;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        const Operand *operand = &function->operands.items[index];
        if (allocation && allocation_slot(allocation, index) != NONE)
            return true;
        RegId reg = operand_register(operand, allocation ? allocation->registers[index] : NO_REG);
        if (reg != NO_REG && (operand->flags & (OPERAND_DEF | OPERAND_UNDEF)) != OPERAND_UNDEF &&
            is_callee_saved(function, reg))
            return true;
    }
    return false;
}

static uint32_t cover_instructions(const Function *function, const Flow *flow,
                                   const Allocation *allocation, uint32_t covering)
{
    for (uint32_t b = 0; b < function->blocks.count && covering != 0; b++) {
        const Block *block = &function->blocks.items[b];
        uint32_t end = block->first_instruction + block->instruction_count;
        uint32_t wider = prologue_cover(flow, covering, b);
        for (uint32_t i = block->first_instruction; i < end && wider != covering; i++)
            if (!(allocation && allocation->erased[i]) &&
                needs_frame(function, &function->instructions.items[i], allocation))
                covering = wider;
    }
    return covering;
}

uint32_t frame_block_of_input(const Function *function, const Flow *flow)
{
    return cover_instructions(function, flow, NULL, NONE);
}

static uint32_t block_of_edit(const Function *function, const Edit *edit)
{
    if (edit->place < place_on_edge(function, 0))
        return place_block(function, edit->place);
    return frame_block_of_edge(function,
                               &function->edges.items[edit->place - place_on_edge(function, 0)]);
}

uint32_t frame_block_of_allocation(const Function *function, const Flow *flow,
                                   const Allocation *allocation, uint32_t covering)
{
    for (uint32_t e = 0; e < allocation->edits.count && covering != 0; e++) {
        const Edit *edit = &allocation->edits.items[e];
        if (edit->kind == EDIT_SPILL || edit->kind == EDIT_RELOAD ||
            (!edit_is_identity(function->target, edit) &&
             (is_callee_saved(function, edit->to) ||
              (edit->kind == EDIT_MOVE && is_callee_saved(function, edit->from)))))
            covering = prologue_cover(flow, covering, block_of_edit(function, edit));
    }
    return cover_instructions(function, flow, allocation, covering);
}
