/* Keeps a generated function feasible, by finding registers for it as it is made.
 *
 * The allocation that this proves to exist keeps every value on the stack wherever edits are
 * allowed. So only a run matters: the instructions between two places where a file may be edited.
 * Each use in a run gets a register of its own, loaded before the run, and each definition keeps
 * its register until the run ends. An operand for which no register is left is not generated.
 */
#pragma once

#include "ir/function.h"
#include "support/random.h"

typedef struct {
    LaneId lane;
    uint32_t run; /* the pin is void once that run has ended */
} Pin;

typedef struct {
    const Function *function;
    Random *random;
    uint32_t run_count, run_of_file[MAX_FILES];
    /* By lane, the last run in which it was loaded or clobbered, and in which it was defined. */
    uint32_t *loaded_in, *defined_in;
    /* By lane, the last instruction that read it. */
    uint32_t *read_by;
    uint32_t instruction;
    FileMask defining; /* files whose run has a definition */
    /* Where the lanes of virtual registers are that the run has defined. */
    VEC(Pin) pins;
    IndexVec first_pin;
} Witness;

Witness witness_start(const Function *function, Random *random, Arena *arena);
void witness_add_virtual(Witness *witness, ClassId cls, Arena *arena);

/* Starts the next instruction, before which `editable` files start a new run. */
void witness_advance(Witness *witness, FileMask editable);

/* Each returns a member of the operand's class, or NO_REG. Uses come before definitions. */
RegId witness_use(Witness *witness, const Operand *use);
RegId witness_define(Witness *witness, ClassId id, bool early_clobber);

/* Lets a definition take the register of a use, if nothing else needs what that holds. */
bool witness_define_in(Witness *witness, RegId reg);

/* Notes that the operand's variable is now in this register. */
void witness_pin(Witness *witness, const Operand *definition, RegId id);

void witness_rename(Witness *witness, const Operand *operands, uint32_t count);

bool witness_allows_clobber(const Witness *witness, const Clobber *clobber);
void witness_clobber(Witness *witness, const Clobber *clobber);

/* Whether any member of the class is free of reserved lanes. */
bool class_is_usable(const Function *function, ClassId cls);
