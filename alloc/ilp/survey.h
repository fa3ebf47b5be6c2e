/* What the ILP needs to know of each value, whatever part of the function it solves. */
#pragma once

#include "alloc/ilp/sharing.h"

typedef struct {
    /* Each of these three is a set of values, known by one of its members. */
    ValueId web;    /* joined by merges and ties: they would like one lane */
    ValueId family; /* joined by tuples too: the lane of one may decide the lane of another */
    ValueId group;  /* webs joined by rematerializable instructions: modelled together or not */
    uint32_t remat; /* the instruction that can make it again, or NONE */
    bool has_inputs, feeds_remat; /* that instruction reads values; such an instruction reads it */
    uint32_t web_size;
    /* A merge that need not be carried, as it is one repeatable value wherever it is defined. The
     * model leaves it out, which can only lower the bound. */
    bool ignored;
    uint8_t narrowest; /* the fewest bytes that any use of its web reads */
} ValueFacts;

typedef struct {
    const Liveness *liveness;
    bool keeps_values_whole;
    bool reaches_inputs; /* see reach.h; otherwise the model takes inputs for granted */
    const Function *function;
    const Target *target;
    ValueFacts *values;
    /* By use: the fewest bytes that matter. A narrower variable on the way passes on no more. */
    uint8_t *read_widths;
    uint32_t operand_lane_count; /* the length of the liveness's `lane_values` */
    Lists block_intervals;
    Sharing sharing;
    LaneSet costly; /* callee-saved lanes that the input does not already pay for */
} Survey;

typedef enum {
    SURVEY_FOR_BOUND,
    SURVEY_FOR_COARSE_BOUND, /* inputs are taken for granted */
    /* No value is ignored, and lanes that always travel together are spilled together. That is no
     * bound, but its solutions are easier to give lanes to. */
    SURVEY_FOR_GUIDE,
} SurveyPurpose;

Survey survey_build(const Function *function, SurveyPurpose purpose, Arena *arena);

/* Whether one edit may serve the value and another: two halves, or two that share a lane. */
static inline bool edits_may_be_shared(const Survey *survey, ValueId value)
{
    return survey->sharing.side[value] ||
           survey->target->files[survey->liveness->values[value].file].lanes_per_native > 1;
}

/* The operands of a step, as [first, end) in the function's numbering. Empty at entry and exit. */
typedef struct {
    uint32_t first, end;
} OperandRange;

static inline OperandRange step_operands(const Liveness *liveness, uint32_t step)
{
    uint32_t index = liveness->steps[step].instruction;
    if (index == NONE)
        return (OperandRange){0, 0};
    const Instruction *instruction = &liveness->function->instructions.items[index];
    return (OperandRange){instruction->first_operand,
                          instruction->first_operand + instruction->operand_count};
}

/* False for a reserved register. */
static inline bool operand_is_allocated(const Liveness *liveness, uint32_t operand)
{
    return liveness->operand_lanes[operand] != NONE;
}

/* A lane that a step reads, and the value in it. */
typedef struct {
    uint32_t operand, lane;
    ValueId value;
    uint32_t end; /* of the step's operands */
} Input;

/* Moves on to the first defined lane of a use at or after `input`. False if there is none. */
bool input_seek(const Liveness *liveness, Input *input);

#define for_each_input(input, liveness, step)                                                      \
    for (Input input = {step_operands(liveness, step).first, 0, NONE,                              \
                        step_operands(liveness, step).end};                                        \
         input_seek(liveness, &input); input.lane++)

/* NULL if the step has none. */
static inline const Clobber *step_clobber(const Liveness *liveness, uint32_t step)
{
    uint32_t index = liveness->steps[step].instruction;
    const Function *function = liveness->function;
    if (index == NONE || function->instructions.items[index].clobber == NO_CLOBBER)
        return NULL;
    return &function->clobbers.items[function->instructions.items[index].clobber];
}

static inline bool step_is_erasable(const Liveness *liveness, uint32_t step)
{
    uint32_t index = liveness->steps[step].instruction;
    return index != NONE && liveness->function->instructions.items[index].flags & INSTRUCTION_REMAT;
}

/* The registers that an operand could have, before ties and reserved lanes are considered. */
static inline uint32_t candidate_count(const Target *target, const Operand *operand)
{
    return operand->flags & OPERAND_PHYSICAL ? 1 : target->classes[operand->cls].member_count;
}

static inline RegId candidate_at(const Target *target, const Operand *operand, uint32_t nth)
{
    return operand->flags & OPERAND_PHYSICAL ? (RegId)operand->reg
                                             : target->classes[operand->cls].members[nth];
}

/* The register that the operand would have on these lanes, or NO_REG if it may not be there. */
RegId candidate_on(const Function *function, const Operand *operand, const LaneId *lanes);

/* Adds the lanes on which the operand's lane `lane` may lie. */
void candidate_lanes(const Function *function, const Operand *operand, uint32_t lane, LaneSet *set);
