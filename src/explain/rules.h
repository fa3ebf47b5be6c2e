/* The rules that name the cause of one lane of one edit. */
#pragma once

#include "explain/cause.h"
#include "explain/facts.h"
#include "explain/trail.h"

/* The way that one lane takes through an edit. */
typedef struct {
    Facts *facts;
    const Allocation *allocation;
    Arena *arena; /* for texts */
    const Edit *edit;
    LaneId from, to; /* NO_LANE for a slot, or a rematerialization's source */
    Touch writer, reader;
    /* What overwrites `from` afterwards. If that is an edit, this is the reader of that edit. */
    Touch successor;
    ValueId written, read; /* they differ where the way leads through a merge */
    const char *name;
} Journey;

/* Fills in the kind, the text, the instruction and the narrowing operand. */
void rules_apply(const Journey *journey, Cause *cause);

/* The rule for disjoint classes. False if it does not fit. */
bool rule_disjoint_classes(const Journey *journey, Cause *cause);

/* Sets the cause, and returns true. */
__attribute__((format(printf, 5, 6))) bool blame(const Journey *journey, Cause *cause,
                                                 CauseKind kind, uint32_t instruction,
                                                 const char *format, ...);

static inline const Operand *journey_operand(const Journey *journey, uint32_t operand)
{
    return &journey->facts->function->operands.items[operand];
}

static inline const Instruction *journey_instruction(const Journey *journey, uint32_t instruction)
{
    return &journey->facts->function->instructions.items[instruction];
}
