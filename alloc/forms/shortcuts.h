/* The edits beside an instruction that it could do without, if some form took its operands at their
 * other ends: a move or reload that only it reads, and a move or spill of a result that nothing
 * else reads. */
#pragma once

#include "analysis/lane_flow.h"
#include "ir/forms.h"

enum {
    MOST_SHORTCUTS = 4
};

/* A register or, if that is NO_REG, a slot. */
typedef struct {
    RegId reg;
    uint32_t slot;
} Spot;

typedef struct {
    Edit *edit;
    uint64_t operands; /* a bit for each position */
    Spot spot;
} Shortcut;

typedef struct {
    const Function *function;
    Allocation *allocation;
    Arena *scratch;
    const uint32_t *first_edit; /* by place, and one more */
    /* Built on first need. Shortcuts that are taken make nothing live that was not, so what it says
     * of later code stays true. */
    LaneFlow flow;
    /* The instruction in hand */
    uint32_t index;
    const Instruction *instruction;
    const Operand *operands;
    Spot spots[MAX_FORM_OPERANDS];
    Shortcut items[MOST_SHORTCUTS];
    uint32_t count;
} Shortcuts;

/* Takes an instruction of the block in hand. Instructions come in order. */
void shortcuts_find(Shortcuts *shortcuts, uint32_t block, uint32_t instruction);

/* Turns the edit into a move onto itself, which is no code. */
void shortcut_drop_edit(const Shortcut *shortcut);

bool spots_overlap(const Target *target, Spot a, Spot b);
bool spots_coincide(const Target *target, Spot a, Spot b);
