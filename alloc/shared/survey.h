/* One pass over the function that sorts out what each register file has to deal with. */
#pragma once

#include "analysis/liveness.h"

typedef struct {
    uint32_t step, operand;
    bool beside_early_clobber; /* its instruction has one */
} Demand;

typedef struct {
    IndexVec values; /* ascending */
    /* In program order, the operands that ask for more than one value in some register of a class:
     * physical, tied, early-clobber, undefined, or made of several values. */
    VEC(Demand) demands;
} FileSurvey;

typedef struct {
    const Liveness *liveness;
    FileSurvey files[MAX_FILES];
    bool *is_demand;       /* by operand */
    FileId *operand_file;  /* by operand; NO_FILE unless it is allocated */
    uint32_t *narrowest;   /* by value; see survey_narrowest_class */
    bool *has_demand;      /* by value: one of its operands is */
    bool *class_is_used;   /* by class; NO_CLASS is the last */
    FileMask *block_files; /* by block: those in which it reads or defines a value */
    IndexVec clobbers;     /* the steps that have one */
    /* By step, and one more: the position in `clobbers` of the first at or after it. */
    uint32_t *clobber_index;
    /* By position in `clobbers`: the next one that is of another kind. */
    uint32_t *next_other_clobber;
    LaneSet written; /* by the frame or physical definitions, so saved whatever the allocation */
    IndexVec frame_blocks; /* those with an instruction that needs the frame */
} OperandSurvey;

OperandSurvey survey_build(const Liveness *liveness, Arena *arena);

/* The smallest class among the operands that take just this value, or NO_CLASS. */
static inline ClassId survey_narrowest_class(const OperandSurvey *survey, ValueId value)
{
    return (ClassId)survey->narrowest[value];
}
