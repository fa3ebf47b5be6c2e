/* An answer to a Function: a register for each operand, and the edits that keep values there.
 * Renamings and PHIs vanish, so every copy in the output is an edit. */
#pragma once

#include "ir/function.h"

/* Where edits go, as one number: before each instruction, then at the end of each block, then on
 * each edge. */
typedef uint32_t Place;

static inline Place place_at_end(const Function *function, uint32_t block)
{
    return function->instructions.count + block;
}

static inline Place place_on_edge(const Function *function, uint32_t edge)
{
    return function->instructions.count + function->blocks.count + edge;
}

/* The place that follows an instruction of the block. */
static inline Place place_after(const Function *function, uint32_t block, uint32_t instruction)
{
    const Block *own = &function->blocks.items[block];
    return instruction + 1 < own->first_instruction + own->instruction_count
               ? instruction + 1
               : place_at_end(function, block);
}

static inline uint32_t place_count(const Function *function)
{
    return place_on_edge(function, function->edges.count);
}

/* An edit carries as many bytes of each lane as its registers are wide, and reads all its lanes
 * before it writes any. Moves, spills and reloads work on unprimed registers only. */
typedef enum {
    EDIT_MOVE,    /* to <- from, of one file, lane count and width */
    EDIT_SPILL,   /* slot <- from */
    EDIT_RELOAD,  /* to <- slot */
    EDIT_REMAT,   /* to <- `instruction` again; `to` is in its definition's class */
    EDIT_PRIME,   /* `to`, in place */
    EDIT_UNPRIME, /* `to`, in place */
} EditKind;

typedef struct {
    Place place;
    uint8_t kind;
    RegId to, from; /* NO_REG where the kind has none */
    /* All spills and reloads of one slot use registers of one file, lane count and width. */
    uint32_t slot;
    uint32_t instruction;
    /* For EDIT_REMAT: where in `remat_registers` the repeat's registers start, one for each operand
     * of `instruction`, `to` among them. They obey its classes, ties and early-clobbers. */
    uint32_t first_register;
} Edit;

typedef struct {
    /* By operand. NO_REG in renamings, PHIs and erased instructions, and for one in memory. */
    RegId *registers;
    uint8_t *forms; /* by instruction: the form that it takes. NULL if all are as written */
    /* By operand: the slot that it is in, or NONE. NULL if none is in memory. It has the file and
     * lane count of the slot's spills and reloads, and is no wider. */
    uint32_t *slots;
    bool *erased;    /* by instruction: a rematerializable one that is left out */
    VEC(Edit) edits; /* sorted by place; within a place, in the order that they run */
    VEC(RegId) remat_registers;
    uint32_t slot_count;
    const uint32_t *edit_lines; /* by edit, in the .ra file; NULL unless it was read from one */
} Allocation;

static inline uint32_t allocation_form(const Allocation *allocation, uint32_t instruction)
{
    return allocation->forms ? allocation->forms[instruction] : 0;
}

/* NONE unless the operand is in memory. */
static inline uint32_t allocation_slot(const Allocation *allocation, uint32_t operand)
{
    return allocation->slots ? allocation->slots[operand] : NONE;
}

/* No registers, no edits and nothing erased. */
Allocation allocation_empty(const Function *function, Arena *arena);

/* One that shares no array that can be changed. */
Allocation allocation_copy(const Function *function, const Allocation *allocation, Arena *arena);

void allocation_take_form(Allocation *allocation, const Function *function, uint32_t instruction,
                          uint32_t form, Arena *arena);

void allocation_put_in_slot(Allocation *allocation, const Function *function, uint32_t operand,
                            uint32_t slot, Arena *arena);

/* By place, and one more: the first of the sorted edits that is not before it. */
uint32_t *allocation_index_edits(const Allocation *allocation, const Function *function,
                                 Arena *arena);

/* Sorts the edits by place, and keeps their order within each place. */
void allocation_sort_edits(Allocation *allocation, const Function *function, Arena *scratch);
