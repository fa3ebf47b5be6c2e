#include "llvm/locations.h"

#include "analysis/flow.h"
#include "constraints/edit.h"

/* Both sides of a fact are a kind, an index and a lane in one number, so runs of lanes count up. */
typedef uint32_t Key;

typedef enum {
    AT_LANE,
    AT_SLOT,
    AT_ORIGINAL, /* what repeating this instruction would give */
    NAME_PHYSICAL,
    NAME_VIRTUAL,
    NAME_WATCH,
} KeyKind;

enum {
    KIND_SHIFT = 29
};

typedef struct {
    Key at, name;
} Fact;

typedef VEC(Fact) Facts;

typedef struct {
    const Function *function;
    const Allocation *allocation;
    const uint32_t *first_edit;
    const Watch *watches;
    uint32_t *first_watch; /* by block, and one more */
    Arena *arena;
    bool *tracked;   /* by virtual register: it is watched, or renamed to one that is */
    bool *repeated;  /* by instruction */
    Facts *at_start; /* by block; `items` is NULL until it is reached */
    Facts now, added;
    /* For the last pass only. By watch: where it was found, and where it was last reported. */
    Key *home, *reported;
    IndexVec moved;
    Locations result;
} Tracker;

static Key key(KeyKind kind, uint32_t index, uint32_t lane)
{
    return (uint32_t)kind << KIND_SHIFT | (index * MAX_REGISTER_LANES + lane);
}

static KeyKind kind_of(Key of)
{
    return (KeyKind)(of >> KIND_SHIFT);
}

static uint32_t number_of(Key of)
{
    return of & ((1U << KIND_SHIFT) - 1);
}

static uint32_t index_of(Key of)
{
    return number_of(of) / MAX_REGISTER_LANES;
}

static Key lane_of(const Tracker *tracker, RegId reg, uint32_t lane)
{
    return key(AT_LANE, 0, tracker->function->target->registers[reg].lanes[lane]);
}

static Key name_of(const Tracker *tracker, const Operand *operand, uint32_t lane)
{
    if (operand->flags & OPERAND_PHYSICAL)
        return key(NAME_PHYSICAL, 0, lane_of(tracker, (RegId)operand->reg, lane));
    return key(NAME_VIRTUAL, operand->reg, operand->first_lane + lane);
}

static bool is_tracked(const Tracker *tracker, const Operand *operand)
{
    return operand->flags & OPERAND_PHYSICAL || tracker->tracked[operand->reg];
}

static void note_change(Tracker *tracker, Fact fact)
{
    if (tracker->home && kind_of(fact.name) == NAME_WATCH)
        vec_push(tracker->arena, &tracker->moved, index_of(fact.name));
}

static void remove_fact(Tracker *tracker, uint32_t index)
{
    note_change(tracker, tracker->now.items[index]);
    tracker->now.items[index] = tracker->now.items[--tracker->now.count];
}

/* Of a location or a name. */
static void forget(Tracker *tracker, Key which)
{
    for (uint32_t f = tracker->now.count; f--;)
        if (tracker->now.items[f].at == which || tracker->now.items[f].name == which)
            remove_fact(tracker, f);
}

/* What holds for one location, or one name, will hold for another. */
static void stage_copy(Tracker *tracker, Key to, Key from)
{
    for (uint32_t f = 0; f < tracker->now.count; f++) {
        Fact fact = tracker->now.items[f];
        if (fact.at == from)
            vec_push(tracker->arena, &tracker->added, {to, fact.name});
        else if (fact.name == from)
            vec_push(tracker->arena, &tracker->added, {fact.at, to});
    }
}

static void commit(Tracker *tracker)
{
    for (uint32_t f = 0; f < tracker->added.count; f++) {
        note_change(tracker, tracker->added.items[f]);
        vec_push(tracker->arena, &tracker->now, tracker->added.items[f]);
    }
    tracker->added.count = 0;
}

static Key edit_end(const Tracker *tracker, const Edit *edit, RegId reg, uint32_t lane)
{
    if (edit->kind == EDIT_REMAT && reg == NO_REG)
        return key(AT_ORIGINAL, edit->instruction, lane);
    return reg == NO_REG ? key(AT_SLOT, edit->slot, lane) : lane_of(tracker, reg, lane);
}

static void step_over_place(Tracker *tracker, Place place)
{
    for (uint32_t e = tracker->first_edit[place]; e < tracker->first_edit[place + 1]; e++) {
        const Edit *edit = &tracker->allocation->edits.items[e];
        if (edit->kind == EDIT_PRIME || edit->kind == EDIT_UNPRIME)
            continue;
        uint32_t lanes = tracker->function->target->registers[edit_register(edit)].lane_count;
        for (uint32_t i = 0; i < lanes; i++)
            stage_copy(tracker, edit_end(tracker, edit, edit->to, i),
                       edit_end(tracker, edit, edit->from, i));
        for (uint32_t i = 0; i < lanes; i++)
            forget(tracker, edit_end(tracker, edit, edit->to, i));
        commit(tracker);
    }
}

static void step_over_renaming(Tracker *tracker, const Operand *operands, uint32_t count)
{
    if (!is_tracked(tracker, operands))
        return;
    for (uint32_t o = 1; o < count; o++)
        for (uint32_t i = 0; !(operands[o].flags & OPERAND_UNDEF) && i < operands[o].lane_count;
             i++)
            stage_copy(tracker, name_of(tracker, operands, operands[o].into_lane + i),
                       name_of(tracker, &operands[o], i));
    for (uint32_t i = 0; i < operands->lane_count; i++)
        forget(tracker, name_of(tracker, operands, i));
    commit(tracker);
}

static void define(Tracker *tracker, Key at, const Operand *operand, uint32_t lane)
{
    forget(tracker, at);
    if (is_tracked(tracker, operand))
        vec_push(tracker->arena, &tracker->added, {at, name_of(tracker, operand, lane)});
}

static void step_over_instruction(Tracker *tracker, uint32_t index)
{
    const Function *function = tracker->function;
    const Instruction *instruction = &function->instructions.items[index];
    const Operand *operands = instruction_operands(function, instruction);
    if (instruction->kind != INSTRUCTION_ORDINARY) {
        step_over_renaming(tracker, operands, instruction->operand_count);
        return;
    }
    for (uint32_t f = tracker->now.count; instruction->clobber != NO_CLOBBER && f--;) {
        Key at = tracker->now.items[f].at;
        if (kind_of(at) == AT_LANE && !function->clobbers.items[instruction->clobber].keeps[at])
            remove_fact(tracker, f);
    }
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        RegId reg = operand_register(
            &operands[o], tracker->allocation->registers[instruction->first_operand + o]);
        uint32_t slot = allocation_slot(tracker->allocation, instruction->first_operand + o);
        for (uint32_t i = 0; operands[o].flags & OPERAND_DEF && i < operands[o].lane_count; i++) {
            if (is_tracked(tracker, &operands[o]))
                forget(tracker, name_of(tracker, &operands[o], i));
            if (tracker->repeated[index])
                define(tracker, key(AT_ORIGINAL, index, i), &operands[o], i);
            if (reg != NO_REG)
                define(tracker, lane_of(tracker, reg, i), &operands[o], i);
            else if (slot != NONE)
                define(tracker, key(AT_SLOT, slot, i), &operands[o], i);
        }
    }
    commit(tracker);
}

static bool holds(const Facts *facts, Fact wanted)
{
    for (uint32_t f = 0; f < facts->count; f++)
        if (facts->items[f].at == wanted.at && facts->items[f].name == wanted.name)
            return true;
    return false;
}

/* Where all lanes of the watch lie in a row: at `preferred` if they do there, else in a slot, which
 * lasts longer than a register. NONE if nowhere. */
static Key locate(const Tracker *tracker, uint32_t watch, Key preferred)
{
    Key best = NONE;
    for (uint32_t f = 0; f < tracker->now.count; f++) {
        Fact fact = tracker->now.items[f];
        if (fact.name != key(NAME_WATCH, watch, 0) || kind_of(fact.at) == AT_ORIGINAL)
            continue;
        uint32_t lanes = 1;
        while (lanes < tracker->watches[watch].operand.lane_count &&
               holds(&tracker->now, (Fact){fact.at + lanes, fact.name + lanes}))
            lanes++;
        if (lanes < tracker->watches[watch].operand.lane_count)
            continue;
        if (fact.at == preferred)
            return preferred;
        if (best == NONE || fact.at > best)
            best = fact.at;
    }
    return best;
}

static DebugLocation location_at(Key at)
{
    if (at == NONE)
        return (DebugLocation){NONE, NO_LANE};
    if (kind_of(at) == AT_LANE)
        return (DebugLocation){NONE, (LaneId)at};
    return (DebugLocation){index_of(at), (LaneId)(at % MAX_REGISTER_LANES)};
}

static void step_over_watch(Tracker *tracker, uint32_t index)
{
    const Watch *watch = &tracker->watches[index];
    for (uint32_t f = tracker->now.count; f--;) {
        Key name = tracker->now.items[f].name;
        if (kind_of(name) != NAME_WATCH)
            continue;
        const Watch *old = &tracker->watches[index_of(name)];
        if (old->variable == watch->variable && old->first_bit < watch->end_bit &&
            watch->first_bit < old->end_bit)
            remove_fact(tracker, f);
    }
    uint32_t before = tracker->now.count;
    for (uint32_t i = 0; i < watch->operand.lane_count; i++)
        stage_copy(tracker, key(NAME_WATCH, index, i), name_of(tracker, &watch->operand, i));
    commit(tracker);
    if (tracker->home) {
        tracker->reported[index] = tracker->home[index] = locate(tracker, index, NONE);
        tracker->result.of_watch[index] = location_at(tracker->home[index]);
    }
    if (!watch->follow)
        tracker->now.count = before;
}

static void report_moves(Tracker *tracker, uint32_t block, uint32_t before)
{
    for (uint32_t m = 0; m < tracker->moved.count; m++) {
        uint32_t watch = tracker->moved.items[m];
        Key at = locate(tracker, watch, tracker->home[watch]);
        if (at != NONE && at != tracker->reported[watch])
            vec_push(tracker->arena, &tracker->result.relocations,
                     {watch, block, before, location_at(at)});
        tracker->reported[watch] = at;
    }
    tracker->moved.count = 0;
}

/* LLVM carries a location into a block if all its predecessors agree on it. */
static void start_reporting(Tracker *tracker, const Block *block)
{
    bool edited = false;
    for (uint32_t p = 0; p < block->predecessor_count; p++) {
        Place place = place_on_edge(tracker->function, block_incoming(tracker->function, block, p));
        edited |= tracker->first_edit[place] < tracker->first_edit[place + 1];
    }
    tracker->moved.count = 0;
    for (uint32_t f = 0; f < tracker->now.count; f++) {
        Fact fact = tracker->now.items[f];
        note_change(tracker, fact);
        if (kind_of(fact.name) == NAME_WATCH)
            tracker->reported[index_of(fact.name)] =
                edited ? NONE : tracker->home[index_of(fact.name)];
    }
}

static void copy_facts(Tracker *tracker, Facts *to, const Facts *from)
{
    to->count = 0;
    vec_reserve(tracker->arena, to, from->count + 1);
    for (; to->count < from->count; to->count++)
        to->items[to->count] = from->items[to->count];
}

static void walk_block(Tracker *tracker, uint32_t index)
{
    const Block *block = &tracker->function->blocks.items[index];
    uint32_t watch = tracker->first_watch[index];
    uint32_t end = block->first_instruction + block->instruction_count;
    copy_facts(tracker, &tracker->now, &tracker->at_start[index]);
    if (tracker->home)
        start_reporting(tracker, block);
    for (uint32_t i = block->first_instruction;; i++) {
        for (; watch < tracker->first_watch[index + 1] && tracker->watches[watch].before == i;
             watch++)
            step_over_watch(tracker, watch);
        step_over_place(tracker, i < end ? i : place_at_end(tracker->function, index));
        FileMask sealed = i < end ? tracker->function->instructions.items[i].no_edit_before
                                  : block->no_edit_at_end;
        if (tracker->home && sealed != ALL_FILES)
            report_moves(tracker, index, i);
        if (i == end)
            return;
        step_over_instruction(tracker, i);
    }
}

/* True if the block is reached for the first time, or loses a fact. */
static bool meet(Tracker *tracker, Facts *known)
{
    if (!known->items) {
        copy_facts(tracker, known, &tracker->now);
        return true;
    }
    uint32_t count = known->count;
    for (uint32_t f = count; f--;)
        if (!holds(&tracker->now, known->items[f]))
            known->items[f] = known->items[--known->count];
    return known->count < count;
}

static void solve(Tracker *tracker, const Flow *flow)
{
    const Function *function = tracker->function;
    bool *stale = arena_zeros(tracker->arena, bool, function->blocks.count);
    Facts at_end = {0};
    stale[0] = true;
    for (bool again = true; again;) {
        again = false;
        for (uint32_t rank = 0; rank < flow->reachable_count; rank++) {
            uint32_t index = flow->order[rank];
            const Block *block = &function->blocks.items[index];
            if (!stale[index])
                continue;
            stale[index] = false;
            walk_block(tracker, index);
            copy_facts(tracker, &at_end, &tracker->now);
            for (uint32_t e = block->first_successor;
                 e < block->first_successor + block->successor_count; e++) {
                uint32_t to = function->edges.items[e].to;
                copy_facts(tracker, &tracker->now, &at_end);
                step_over_place(tracker, place_on_edge(function, e));
                stale[to] |= meet(tracker, &tracker->at_start[to]);
                again |= stale[to] && flow->rank[to] <= rank;
            }
        }
    }
}

static void find_tracked(Tracker *tracker, uint32_t watch_count)
{
    const Function *function = tracker->function;
    for (uint32_t w = 0; w < watch_count; w++) {
        const Operand *operand = &tracker->watches[w].operand;
        if (operand->lane_count && !(operand->flags & OPERAND_PHYSICAL))
            tracker->tracked[operand->reg] = true;
    }
    for (bool again = true; again;) {
        again = false;
        for (uint32_t i = function->instructions.count; i--;) {
            const Instruction *renaming = &function->instructions.items[i];
            const Operand *operands = instruction_operands(function, renaming);
            for (uint32_t o = 1;
                 renaming->kind == INSTRUCTION_RENAME && o < renaming->operand_count; o++)
                if (is_tracked(tracker, operands) && !is_tracked(tracker, &operands[o]))
                    again = tracker->tracked[operands[o].reg] = true;
        }
    }
}

Locations locations_find(const Function *function, const Allocation *allocation,
                         const uint32_t *first_edit, const Watch *watches, uint32_t watch_count,
                         Arena *arena)
{
    uint32_t block_count = function->blocks.count;
    Tracker tracker = {.function = function,
                       .allocation = allocation,
                       .first_edit = first_edit,
                       .watches = watches,
                       .first_watch = arena_array(arena, uint32_t, block_count + 1),
                       .arena = arena,
                       .tracked = arena_zeros(arena, bool, function->virtuals.count),
                       .repeated = arena_zeros(arena, bool, function->instructions.count),
                       .at_start = arena_zeros(arena, Facts, block_count),
                       .result.of_watch = arena_nones(arena, DebugLocation, watch_count)};
    for (uint32_t b = 0, w = 0; b <= block_count; b++) {
        while (w < watch_count && watches[w].block < b)
            w++;
        tracker.first_watch[b] = w;
    }
    for (uint32_t e = 0; e < allocation->edits.count; e++)
        if (allocation->edits.items[e].kind == EDIT_REMAT)
            tracker.repeated[allocation->edits.items[e].instruction] = true;
    find_tracked(&tracker, watch_count);
    Flow flow = flow_build(function, arena);
    solve(&tracker, &flow);

    tracker.home = arena_nones(arena, Key, watch_count);
    tracker.reported = arena_nones(arena, Key, watch_count);
    for (uint32_t rank = 0; rank < flow.reachable_count; rank++)
        walk_block(&tracker, flow.order[rank]);
    return tracker.result;
}
