/* Small changes to a legal allocation. Most make it wrong; the interpreter says which. */
#pragma once

#include "constraints/checker.h"
#include "support/random.h"

typedef enum {
    MUTATE_OPERAND, /* another register of the class, or any of its size */
    MUTATE_EDIT,    /* another register or slot in an edit */
    MUTATE_DROP_EDIT,
    MUTATE_MOVE_EDIT,
    MUTATE_MISALIGN,     /* a tuple of an even-aligned class, one lane up */
    MUTATE_SWAP_LANES,   /* two lanes of a consecutive tuple */
    MUTATE_TOUCH_PRIMED, /* a spill of one lane of a primed operand, just before it */
    MUTATE_NARROW_SPILL, /* all spills and reloads of a slot, at the narrowest width */
    MUTATE_ERASE,        /* a rematerializable instruction */
    MUTATE_FORM,         /* another form, with the same registers */
    MUTATE_FOLD,         /* a slot, or another one, for an operand that may be in memory */
    MUTATE_UNFOLD,       /* a register for an operand in memory */
    MUTATION_COUNT
} Mutation;

typedef struct {
    Function function; /* the same, but its target may have gained a lane list */
    Allocation allocation;
    uint32_t operand; /* whose register was changed, or NONE */
} Mutant;

/* False if this try found nothing to change. */
bool mutate(const Function *function, const Allocation *allocation, Mutation mutation,
            Random *random, Arena *arena, Mutant *mutant);
