#include "report/view/timeline.h"

#include <stdlib.h>

typedef VEC(Stay) Stays;

typedef struct {
    uint32_t first, end;
} RowRange;

typedef struct {
    const Liveness *liveness;
    const Function *function;
    const Allocation *allocation;
    Arena *arena;
    Timeline timeline;
    RowRange *block_rows, *edge_rows;
    Stays *wanted; /* by block, at its start */
    /* The stays that some later row reads, and that still lack their start. */
    Stays open;
    uint32_t *open_at; /* by location: its position in `open`, or NONE */
    bool recording;
} TimelineWalk;

static void add_row(TimelineWalk *walk, RowKind kind, uint32_t index)
{
    vec_push(walk->arena, &walk->timeline.rows, {kind, index});
}

static void add_edit_rows(TimelineWalk *walk, const uint32_t *first_edit, Place place)
{
    for (uint32_t e = first_edit[place]; e < first_edit[place + 1]; e++)
        add_row(walk, ROW_EDIT, e);
}

static void list_rows(TimelineWalk *walk)
{
    const Function *function = walk->function;
    uint32_t *first_edit = arena_zeros(walk->arena, uint32_t, place_count(function) + 1);
    for (uint32_t e = 0; e < walk->allocation->edits.count; e++)
        first_edit[walk->allocation->edits.items[e].place + 1]++;
    for (Place place = 0; place < place_count(function); place++)
        first_edit[place + 1] += first_edit[place];
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        walk->block_rows[b].first = walk->timeline.rows.count;
        add_row(walk, ROW_BLOCK, b);
        for (uint32_t n = 0; n < block->instruction_count; n++) {
            add_edit_rows(walk, first_edit, block->first_instruction + n);
            add_row(walk, ROW_INSTRUCTION, block->first_instruction + n);
        }
        add_edit_rows(walk, first_edit, place_at_end(function, b));
        walk->block_rows[b].end = walk->timeline.rows.count;
        for (uint32_t n = 0; n < block->successor_count; n++) {
            uint32_t edge = block->first_successor + n;
            Place place = place_on_edge(function, edge);
            walk->edge_rows[edge].first = walk->timeline.rows.count;
            if (first_edit[place] < first_edit[place + 1])
                add_row(walk, ROW_EDGE, edge);
            add_edit_rows(walk, first_edit, place);
            walk->edge_rows[edge].end = walk->timeline.rows.count;
        }
    }
}

static uint32_t lane_count_of(const Target *target, RegId reg)
{
    return reg < target->register_count ? target->registers[reg].lane_count : 0;
}

static uint32_t lane_of(const Target *target, RegId reg, uint32_t lane)
{
    return lane < lane_count_of(target, reg) ? target->registers[reg].lanes[lane] : NONE;
}

uint32_t timeline_edit_lanes(const Target *target, const Edit *edit)
{
    return lane_count_of(target, edit->kind == EDIT_SPILL ? edit->from : edit->to);
}

uint32_t timeline_edit_location(const Timeline *timeline, const Target *target, const Edit *edit,
                                uint32_t lane, bool destination)
{
    if (edit->kind == (destination ? EDIT_SPILL : EDIT_RELOAD))
        return timeline->slot_locations[edit->slot] + lane;
    bool in_place = edit->kind == EDIT_PRIME || edit->kind == EDIT_UNPRIME;
    return lane_of(target, destination || in_place ? edit->to : edit->from, lane);
}

/* Returns how many locations there are. */
static uint32_t locate_slots(TimelineWalk *walk)
{
    const Allocation *allocation = walk->allocation;
    uint32_t *first = arena_zeros(walk->arena, uint32_t, allocation->slot_count + 1);
    for (uint32_t e = 0; e < allocation->edits.count; e++) {
        const Edit *edit = &allocation->edits.items[e];
        if ((edit->kind == EDIT_SPILL || edit->kind == EDIT_RELOAD) &&
            first[edit->slot + 1] < timeline_edit_lanes(walk->function->target, edit))
            first[edit->slot + 1] = timeline_edit_lanes(walk->function->target, edit);
    }
    for (uint32_t o = 0; o < walk->function->operands.count; o++) {
        uint32_t slot = allocation_slot(allocation, o);
        if (slot != NONE && first[slot + 1] < walk->function->operands.items[o].lane_count)
            first[slot + 1] = walk->function->operands.items[o].lane_count;
    }
    first[0] = walk->function->target->lane_count;
    for (uint32_t slot = 0; slot < allocation->slot_count; slot++)
        first[slot + 1] += first[slot];
    walk->timeline.slot_locations = first;
    return first[allocation->slot_count];
}

static void want(TimelineWalk *walk, uint32_t location, ValueId value, bool primed, uint32_t until)
{
    if (location == NONE || value == NONE || walk->open_at[location] != NONE)
        return;
    walk->open_at[location] = walk->open.count;
    vec_push(walk->arena, &walk->open, {location, 0, until, value, primed});
}

/* Ends the search for what the location holds: it is written at `time`. */
static Stay supply(TimelineWalk *walk, uint32_t location, uint32_t time)
{
    uint32_t position = location == NONE ? NONE : walk->open_at[location];
    if (position == NONE)
        return (Stay){.value = NONE};
    Stay stay = walk->open.items[position];
    walk->open.items[position] = walk->open.items[--walk->open.count];
    walk->open_at[walk->open.items[position].location] = position;
    walk->open_at[location] = NONE;
    stay.from = time;
    if (walk->recording && stay.from < stay.to)
        vec_push(walk->arena, &walk->timeline.stays, stay);
    return stay;
}

static void pass_operands(TimelineWalk *walk, uint32_t instruction, const RegId *registers,
                          bool defs, uint32_t time)
{
    const Instruction *found = &walk->function->instructions.items[instruction];
    for (uint32_t n = 0; n < found->operand_count; n++) {
        uint32_t index = found->first_operand + n;
        const Operand *operand = &walk->function->operands.items[index];
        if (walk->liveness->operand_lanes[index] == NONE || !(operand->flags & OPERAND_DEF) == defs)
            continue;
        for (uint32_t lane = 0; lane < operand->lane_count; lane++) {
            uint32_t slot = allocation_slot(walk->allocation, index);
            uint32_t location = slot == NONE ? lane_of(walk->function->target, registers[n], lane)
                                             : walk->timeline.slot_locations[slot] + lane;
            /* A result that nothing reads still shows, to the bottom of its row. */
            want(walk, location, operand_values(walk->liveness, index)[lane],
                 operand->flags & OPERAND_PRIMED, defs ? time + 1 : time);
            if (defs)
                supply(walk, location, time);
        }
    }
}

static void pass_instruction(TimelineWalk *walk, uint32_t instruction, uint32_t time)
{
    const RegId *registers =
        walk->allocation->registers + walk->function->instructions.items[instruction].first_operand;
    pass_operands(walk, instruction, registers, true, time);
    pass_operands(walk, instruction, registers, false, time);
}

static void pass_edit(TimelineWalk *walk, uint32_t index, uint32_t time)
{
    const Target *target = walk->function->target;
    const Edit *edit = &walk->allocation->edits.items[index];
    IndexVec *carried = &walk->timeline.carried[index];
    carried->count = 0;
    for (uint32_t lane = 0; lane < timeline_edit_lanes(target, edit); lane++) {
        uint32_t location = timeline_edit_location(&walk->timeline, target, edit, lane, true);
        vec_push(walk->arena, carried, supply(walk, location, time).value);
    }
    for (uint32_t lane = 0; lane < carried->count; lane++)
        want(walk, timeline_edit_location(&walk->timeline, target, edit, lane, false),
             carried->items[lane], edit->kind == EDIT_UNPRIME, time);
    if (edit->kind == EDIT_REMAT)
        pass_operands(walk, edit->instruction,
                      walk->allocation->remat_registers.items + edit->first_register, false, time);
}

/* Appends what is wanted at the top of the rows to `wanted`. */
static void pass_rows(TimelineWalk *walk, RowRange rows, Stays *wanted)
{
    for (uint32_t r = rows.end; r-- > rows.first;) {
        const Row *row = &walk->timeline.rows.items[r];
        if (row->kind == ROW_INSTRUCTION)
            pass_instruction(walk, row->index, 2 * r + 1);
        else if (row->kind == ROW_EDIT)
            pass_edit(walk, row->index, 2 * r + 1);
    }
    while (walk->open.count)
        vec_push(walk->arena, wanted, supply(walk, walk->open.items[0].location, 2 * rows.first));
}

static void pass_edge(TimelineWalk *walk, uint32_t edge, uint32_t nth_incoming, Stays *wanted)
{
    const Liveness *liveness = walk->liveness;
    uint32_t to = walk->function->edges.items[edge].to;
    for (uint32_t i = 0; i < walk->wanted[to].count; i++) {
        const Stay *stay = &walk->wanted[to].items[i];
        const Value *value = &liveness->values[stay->value];
        bool merges_here = value->step == liveness->entry_step[to];
        want(walk, stay->location,
             merges_here ? liveness->arguments[value->first_argument + nth_incoming] : stay->value,
             stay->primed, 2 * walk->edge_rows[edge].end);
    }
    pass_rows(walk, walk->edge_rows[edge], wanted);
}

/* Returns whether more is wanted at some block's start than before. */
static bool pass_function(TimelineWalk *walk, const uint32_t *nth_incoming)
{
    bool grew = false;
    Stays at_end = {0};
    for (uint32_t rank = walk->liveness->flow.reachable_count; rank-- > 0;) {
        uint32_t b = walk->liveness->flow.order[rank];
        const Block *block = &walk->function->blocks.items[b];
        at_end.count = 0;
        for (uint32_t e = block->first_successor;
             e < block->first_successor + block->successor_count; e++)
            pass_edge(walk, e, nth_incoming[e], &at_end);
        for (uint32_t i = 0; i < at_end.count; i++)
            want(walk, at_end.items[i].location, at_end.items[i].value, at_end.items[i].primed,
                 2 * walk->block_rows[b].end);
        uint32_t before = walk->wanted[b].count;
        walk->wanted[b].count = 0;
        pass_rows(walk, walk->block_rows[b], &walk->wanted[b]);
        grew |= walk->wanted[b].count > before;
    }
    return grew;
}

static int by_location_and_time(const void *left, const void *right)
{
    const Stay *a = left;
    const Stay *b = right;
    if (a->location != b->location)
        return a->location < b->location ? -1 : 1;
    return (a->from > b->from) - (a->from < b->from);
}

static void join_across_blocks(Timeline *timeline)
{
    Stay *stays = timeline->stays.items;
    uint32_t kept = 0;
    if (timeline->stays.count)
        qsort(stays, timeline->stays.count, sizeof *stays, by_location_and_time);
    for (uint32_t i = 0; i < timeline->stays.count; i++) {
        Stay *last = &stays[kept ? kept - 1 : 0];
        if (kept && last->location == stays[i].location && last->to == stays[i].from &&
            last->value == stays[i].value && last->primed == stays[i].primed)
            last->to = stays[i].to;
        else
            stays[kept++] = stays[i];
    }
    timeline->stays.count = kept;
}

Timeline timeline_build(const Liveness *liveness, const Allocation *allocation, Arena *arena)
{
    const Function *function = liveness->function;
    TimelineWalk walk = {
        .liveness = liveness,
        .function = function,
        .allocation = allocation,
        .arena = arena,
        .timeline.carried = arena_zeros(arena, IndexVec, allocation->edits.count),
        .block_rows = arena_array(arena, RowRange, function->blocks.count),
        .edge_rows = arena_array(arena, RowRange, function->edges.count),
        .wanted = arena_zeros(arena, Stays, function->blocks.count),
    };
    list_rows(&walk);
    uint32_t location_count = locate_slots(&walk);
    walk.open_at = arena_nones(arena, uint32_t, location_count);
    uint32_t *nth_incoming = arena_array(arena, uint32_t, function->edges.count);
    for (uint32_t b = 0; b < function->blocks.count; b++)
        for (uint32_t nth = 0; nth < function->blocks.items[b].predecessor_count; nth++)
            nth_incoming[block_incoming(function, &function->blocks.items[b], nth)] = nth;
    while (pass_function(&walk, nth_incoming))
        continue;
    walk.recording = true;
    pass_function(&walk, nth_incoming);
    join_across_blocks(&walk.timeline);
    return walk.timeline;
}
