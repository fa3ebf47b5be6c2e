/* Every lane and every lane of a slot has the list of its accesses in program order. A search
 * bisects that list once for each block or edge that it enters, so it never walks the code. */
#include "explain/trail.h"

typedef struct {
    uint32_t time;
    bool writes;
    Touch touch;
} Access;

typedef VEC(Access) Accesses;

/* Where a search starts: a lane or a slot's lane, just after the edit has run or just before. */
typedef struct {
    uint32_t location, edit;
} Start;

/* Sections are the blocks and then the edges. */
struct Trails {
    const Liveness *liveness;
    const Function *function;
    const Allocation *allocation;
    Arena *arena;
    uint32_t *slot_location;
    Accesses *accesses; /* by location */
    uint32_t now;
    uint32_t *section_time;             /* by section, and one more */
    uint32_t *edit_time, *edit_section; /* an edit reads at its time, and writes at the next */
    uint32_t *first_edit;               /* by place, and one more */
    uint32_t *section_visit, *edit_visit, visit;
    IndexVec queue;
    VEC(Start) starts;
};

typedef enum {
    FIND_READER,
    FIND_WRITER,
    FIND_SUCCESSOR
} Goal;

static const Touch NOTHING = {NONE, NONE, NONE, 0, false};

static uint32_t location_of(const Trails *trails, const Edit *edit, RegId reg, uint32_t lane)
{
    if (reg == NO_REG)
        return trails->slot_location[edit->slot] + lane;
    return trails->function->target->registers[reg].lanes[lane];
}

static uint32_t lane_count_of(const Trails *trails, const Edit *edit)
{
    return trails->function->target->registers[edit_register(edit)].lane_count;
}

static void record(Trails *trails, uint32_t location, bool writes, Touch touch)
{
    vec_push(trails->arena, &trails->accesses[location], {trails->now, writes, touch});
}

static void record_operands(Trails *trails, uint32_t index, const RegId *registers, bool writes)
{
    const Function *function = trails->function;
    const Instruction *instruction = &function->instructions.items[index];
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        uint32_t operand = instruction->first_operand + o;
        bool defines = function->operands.items[operand].flags & OPERAND_DEF;
        uint32_t slot = allocation_slot(trails->allocation, operand);
        if ((registers[o] == NO_REG && slot == NONE) || defines != writes ||
            trails->liveness->operand_lanes[operand] == NONE)
            continue;
        const Register *reg = slot == NONE ? &function->target->registers[registers[o]] : NULL;
        uint8_t lane_count = reg ? reg->lane_count : function->operands.items[operand].lane_count;
        for (uint8_t lane = 0; lane < lane_count; lane++)
            if (writes || operand_values(trails->liveness, operand)[lane] != NONE)
                record(trails, reg ? reg->lanes[lane] : trails->slot_location[slot] + lane, writes,
                       (Touch){index, operand, NONE, lane, true});
    }
    trails->now++;
}

static void record_instruction(Trails *trails, uint32_t index, const RegId *registers)
{
    const Function *function = trails->function;
    uint16_t clobber = function->instructions.items[index].clobber;
    record_operands(trails, index, registers, false);
    record_operands(trails, index, registers, true);
    for (uint32_t lane = 0; clobber != NO_CLOBBER && lane < function->target->lane_count; lane++) {
        const Accesses *earlier = &trails->accesses[lane];
        bool defined = earlier->count && earlier->items[earlier->count - 1].time + 1 == trails->now;
        if (!defined && !function->clobbers.items[clobber].keeps[lane])
            record(trails, lane, true, (Touch){index, NONE, NONE, 0, true});
    }
    trails->now++;
}

static void record_transfer(Trails *trails, uint32_t index, RegId reg, bool writes)
{
    const Edit *edit = &trails->allocation->edits.items[index];
    for (uint32_t lane = 0; lane < lane_count_of(trails, edit); lane++)
        record(trails, location_of(trails, edit, reg, lane), writes,
               (Touch){NONE, NONE, index, (uint8_t)lane, true});
    trails->now++;
}

static void record_edits(Trails *trails, Place place, uint32_t section)
{
    for (uint32_t e = trails->first_edit[place]; e < trails->first_edit[place + 1]; e++) {
        const Edit *edit = &trails->allocation->edits.items[e];
        trails->edit_time[e] = trails->now;
        trails->edit_section[e] = section;
        if (edit->kind == EDIT_REMAT) {
            record_instruction(trails, edit->instruction,
                               trails->allocation->remat_registers.items + edit->first_register);
        } else if (edit->kind == EDIT_PRIME || edit->kind == EDIT_UNPRIME) {
            trails->now += 2;
        } else {
            record_transfer(trails, e, edit->from, false);
            record_transfer(trails, e, edit->to, true);
        }
    }
}

static void record_function(Trails *trails)
{
    const Function *function = trails->function;
    uint32_t section = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++, section++) {
        const Block *block = &function->blocks.items[b];
        trails->section_time[section] = trails->now;
        for (uint32_t n = 0; n < block->instruction_count; n++) {
            uint32_t i = block->first_instruction + n;
            record_edits(trails, i, section);
            record_instruction(trails, i,
                               trails->allocation->registers +
                                   function->instructions.items[i].first_operand);
        }
        record_edits(trails, place_at_end(function, b), section);
    }
    for (uint32_t e = 0; e < function->edges.count; e++, section++) {
        trails->section_time[section] = trails->now;
        record_edits(trails, place_on_edge(function, e), section);
    }
    trails->section_time[section] = trails->now;
}

/* Returns the number of locations. */
static uint32_t index_edits(Trails *trails)
{
    const Function *function = trails->function;
    uint32_t locations = function->target->lane_count;
    for (uint32_t e = 0; e < trails->allocation->edits.count; e++) {
        const Edit *edit = &trails->allocation->edits.items[e];
        trails->first_edit[edit->place + 1]++;
        if ((edit->kind == EDIT_SPILL || edit->kind == EDIT_RELOAD) &&
            trails->slot_location[edit->slot] == NONE) {
            trails->slot_location[edit->slot] = locations;
            locations += lane_count_of(trails, edit);
        }
    }
    for (uint32_t o = 0; o < function->operands.count; o++) {
        uint32_t slot = allocation_slot(trails->allocation, o);
        if (slot != NONE && trails->slot_location[slot] == NONE) {
            trails->slot_location[slot] = locations;
            locations += function->operands.items[o].lane_count;
        }
    }
    for (Place place = 0; place < place_count(function); place++)
        trails->first_edit[place + 1] += trails->first_edit[place];
    return locations;
}

Trails *trails_build(const Liveness *liveness, const Allocation *allocation, Arena *arena)
{
    const Function *function = liveness->function;
    uint32_t sections = function->blocks.count + function->edges.count;
    Trails *trails = arena_array(arena, Trails, 1);
    *trails = (Trails){
        .liveness = liveness,
        .function = function,
        .allocation = allocation,
        .arena = arena,
        .slot_location = arena_nones(arena, uint32_t, allocation->slot_count),
        .section_time = arena_array(arena, uint32_t, sections + 1),
        .edit_time = arena_array(arena, uint32_t, allocation->edits.count),
        .edit_section = arena_array(arena, uint32_t, allocation->edits.count),
        .first_edit = arena_zeros(arena, uint32_t, place_count(function) + 1),
        .section_visit = arena_zeros(arena, uint32_t, sections),
        .edit_visit = arena_zeros(arena, uint32_t, allocation->edits.count),
    };
    trails->accesses = arena_zeros(arena, Accesses, index_edits(trails));
    record_function(trails);
    return trails;
}

static uint32_t first_access_from(const Accesses *accesses, uint32_t time)
{
    uint32_t low = 0;
    uint32_t high = accesses->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (accesses->items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Queues the other end of an edit that the trail runs through. */
static void pass_through(Trails *trails, Goal goal, Touch touch, uint32_t search)
{
    if (trails->edit_visit[touch.edit] == search)
        return;
    trails->edit_visit[touch.edit] = search;
    const Edit *edit = &trails->allocation->edits.items[touch.edit];
    RegId reg = goal == FIND_READER ? edit->to : edit->from;
    vec_push(trails->arena, &trails->starts,
             {location_of(trails, edit, reg, touch.lane), touch.edit});
}

/* Looks at the accesses in the times [from, to). Returns whether the path ends among them. */
static bool scan(Trails *trails, Goal goal, const Accesses *accesses, uint32_t from, uint32_t to,
                 uint32_t search, Touch *found)
{
    uint32_t first = first_access_from(accesses, from);
    uint32_t count = first_access_from(accesses, to) - first;
    for (uint32_t n = 0; n < count; n++) {
        const Access *access = &accesses->items[first + (goal == FIND_WRITER ? count - 1 - n : n)];
        if (access->writes == (goal == FIND_READER)) {
            if (access->writes)
                return true;
            continue;
        }
        if (access->touch.edit == NONE || goal == FIND_SUCCESSOR) {
            *found = access->touch;
            return true;
        }
        pass_through(trails, goal, access->touch, search);
        if (access->writes)
            return true;
    }
    return false;
}

static void queue_section(Trails *trails, uint32_t section)
{
    if (trails->section_visit[section] != trails->visit)
        vec_push(trails->arena, &trails->queue, section);
    trails->section_visit[section] = trails->visit;
}

static void queue_neighbours(Trails *trails, uint32_t section, bool backward)
{
    const Function *function = trails->function;
    uint32_t blocks = function->blocks.count;
    if (section >= blocks) {
        const Edge *edge = &function->edges.items[section - blocks];
        queue_section(trails, backward ? edge->from : edge->to);
        return;
    }
    const Block *block = &function->blocks.items[section];
    for (uint32_t n = 0; n < (backward ? block->predecessor_count : block->successor_count); n++)
        queue_section(trails, blocks + (backward ? block_incoming(function, block, n)
                                                 : block->first_successor + n));
}

static bool is_found(Touch touch)
{
    return touch.instruction != NONE || touch.edit != NONE;
}

/* Breadth first, within one location. */
static Touch search_location(Trails *trails, Goal goal, Start start, uint32_t search)
{
    Touch found = NOTHING;
    trails->visit++;
    trails->queue.count = 0;
    vec_push(trails->arena, &trails->queue, trails->edit_section[start.edit]);
    for (uint32_t q = 0; q < trails->queue.count && !is_found(found); q++) {
        uint32_t section = trails->queue.items[q];
        uint32_t from = trails->section_time[section];
        uint32_t to = trails->section_time[section + 1];
        if (q == 0 && goal == FIND_WRITER)
            to = trails->edit_time[start.edit];
        else if (q == 0)
            from = trails->edit_time[start.edit] + 2;
        if (!scan(trails, goal, &trails->accesses[start.location], from, to, search, &found))
            queue_neighbours(trails, section, goal == FIND_WRITER);
    }
    return found;
}

static Touch search(Trails *trails, Goal goal, uint32_t edit, uint32_t lane)
{
    uint32_t this_search = ++trails->visit;
    trails->starts.count = 0;
    pass_through(trails, goal, (Touch){NONE, NONE, edit, (uint8_t)lane, true}, this_search);
    for (uint32_t s = 0; s < trails->starts.count; s++) {
        Touch found = search_location(trails, goal, trails->starts.items[s], this_search);
        found.direct = s == 0;
        if (is_found(found))
            return found;
    }
    return NOTHING;
}

Touch trail_reader(Trails *trails, uint32_t edit, uint32_t lane)
{
    return search(trails, FIND_READER, edit, lane);
}

Touch trail_writer(Trails *trails, uint32_t edit, uint32_t lane)
{
    const Edit *repeat = &trails->allocation->edits.items[edit];
    if (repeat->kind != EDIT_REMAT)
        return search(trails, FIND_WRITER, edit, lane);
    uint32_t operand = trails->function->instructions.items[repeat->instruction].first_operand;
    while (!(trails->function->operands.items[operand].flags & OPERAND_DEF))
        operand++;
    return (Touch){repeat->instruction, operand, NONE, (uint8_t)lane, true};
}

Touch trail_successor(Trails *trails, uint32_t edit, uint32_t lane)
{
    if (trails->allocation->edits.items[edit].from == NO_REG)
        return NOTHING;
    return search(trails, FIND_SUCCESSOR, edit, lane);
}
