/* What the input alone says about its values and operands, as the rules for causes need it. */
#pragma once

#include "analysis/liveness.h"

/* The hardest things that a value meets while it is live. */
typedef struct {
    uint32_t call;       /* the hottest step with a clobber that it is live across, or NONE */
    uint32_t peak_step;  /* where the most lanes of its file are live */
    uint32_t peak_lanes; /* 0 until it is computed */
} Hardship;

typedef struct {
    const Function *function;
    Liveness liveness; /* with every lane a value */
    Arena *arena;
    uint32_t *instruction_of; /* by operand */
    uint32_t *step_of;        /* by instruction; NONE for renamings, PHIs and unreachable code */
    /* By virtual register: its operand with the smallest class in an ordinary instruction. */
    uint32_t *strictest_operand;
    LaneSet *class_lanes;
    int32_t *live_lanes[MAX_FILES]; /* by point */
    Hardship *hardships;            /* by value */
} Facts;

void facts_gather(Facts *facts, const Function *function, Arena *arena);

/* The value in one lane of an operand; NONE if it is undefined, or if `operand` is NONE. */
ValueId facts_value(const Facts *facts, uint32_t operand, uint32_t lane);

bool facts_outlives(const Facts *facts, ValueId value, uint32_t instruction);

const Hardship *facts_hardship(Facts *facts, ValueId value);

/* The lanes that the operand's instruction accepts for any part of it. */
LaneSet facts_accepted_lanes(const Facts *facts, uint32_t operand);

/* How many lanes the class of a virtual operand covers. */
uint32_t facts_class_size(const Facts *facts, uint32_t operand);

/* How many lanes of the value's file are not reserved. */
uint32_t facts_room(const Facts *facts, ValueId value);

/* "%sum" or "$x3". */
const char *operand_name(const Function *function, uint32_t operand, Arena *arena);
