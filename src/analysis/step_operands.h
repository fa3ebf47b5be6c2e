/* What one step asks for: its operands, their ties, early-clobbers and registers, and its inputs.
 */
#pragma once

#include "analysis/liveness.h"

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

/* Whether any register of its class will do. A new kind of constraint has to be added here. */
static inline bool operand_is_plain(const Operand *operand)
{
    return !(operand->flags & (OPERAND_PHYSICAL | OPERAND_EARLY_CLOBBER)) &
           (operand->tied == NOT_TIED);
}

/* Whether a result needs lanes of its own while the instruction still reads. */
static inline bool operand_is_written_early(const Operand *operand)
{
    return operand->flags & OPERAND_EARLY_CLOBBER && operand->tied == NOT_TIED;
}

/* False for a reserved register. */
static inline bool operand_is_allocated(const Liveness *liveness, uint32_t operand)
{
    return liveness->operand_lanes[operand] != NONE;
}

/* Visits the operands of a step that are allocated. */
#define for_each_operand(index, liveness, step)                                                    \
    for (uint32_t index = step_operands(liveness, step).first,                                     \
                  index##_end = step_operands(liveness, step).end;                                 \
         ((index) = next_allocated_operand(liveness, index, index##_end)) < index##_end;           \
         (index)++)

static inline uint32_t next_allocated_operand(const Liveness *liveness, uint32_t from, uint32_t end)
{
    while (from < end && !operand_is_allocated(liveness, from))
        from++;
    return from;
}

/* The operand of the step that is tied to this one, or NONE. */
static inline uint32_t step_tie(const Liveness *liveness, uint32_t step, uint32_t operand)
{
    uint32_t position = liveness->function->operands.items[operand].tied;
    return position == NOT_TIED ? NONE : step_instruction(liveness, step)->first_operand + position;
}

/* The allocated operand that must have the same lanes as this one of the step, or NONE. */
static inline uint32_t operand_tie(const Liveness *liveness, uint32_t step, uint32_t operand)
{
    uint32_t tied = step_tie(liveness, step, operand);
    return tied != NONE && operand_is_allocated(liveness, tied) ? tied : NONE;
}

/* Whether `def` is an early-clobber that may share no lane with `use`. */
static inline bool operand_clobbers_early(const Liveness *liveness, uint32_t step, uint32_t def,
                                          uint32_t use)
{
    const Operand *operands = liveness->function->operands.items;
    return operands[def].flags & OPERAND_EARLY_CLOBBER && !(operands[use].flags & OPERAND_DEF) &&
           operand_tie(liveness, step, def) != use;
}

static inline bool step_has_early_clobber(const Liveness *liveness, uint32_t step)
{
    OperandRange range = step_operands(liveness, step);
    for (uint32_t index = range.first; index < range.end; index++)
        if (liveness->function->operands.items[index].flags & OPERAND_EARLY_CLOBBER)
            return true;
    return false;
}

/* A lane that a step reads, and the value in it. */
typedef struct {
    uint32_t operand, lane;
    ValueId value;
    uint32_t end; /* of the step's operands */
} StepInput;

/* Moves on to the first defined lane of a use at or after `input`. False if there is none. */
bool input_seek(const Liveness *liveness, StepInput *input);

#define for_each_input(input, liveness, step)                                                      \
    for (StepInput input = {step_operands(liveness, step).first, 0, NONE,                          \
                            step_operands(liveness, step).end};                                    \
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

/* Whether the use could read the value from its slot, were the value there. */
static inline bool use_may_read_slot(const Liveness *liveness, ValueId v, Use use)
{
    const Operand *operand = &liveness->function->operands.items[use.operand];
    const Value *value = &liveness->values[v];
    return operand->flags & OPERAND_MEMORY && operand->lane_count == value->lane_count &&
           liveness->function->target->classes[operand->cls].width <= value->width &&
           liveness->steps[use.step].editable >> value->file & 1 &&
           !step_is_erasable(liveness, use.step);
}

/* A value that can be repeated would be stored for this use alone. */
static inline bool use_is_worth_folding(const Liveness *liveness, ValueId v, Use use)
{
    return use_may_read_slot(liveness, v, use) && !liveness->values[v].repeatable;
}

/* 0 unless the value is a merge. */
static inline uint32_t argument_count(const Liveness *liveness, ValueId value)
{
    const Value *merge = &liveness->values[value];
    uint32_t block = liveness->steps[merge->step].block;
    return merge->operand == NONE ? liveness->function->blocks.items[block].predecessor_count : 0;
}

static inline ValueId argument_of(const Liveness *liveness, ValueId merge, uint32_t nth)
{
    return liveness->arguments[liveness->values[merge].first_argument + nth];
}
