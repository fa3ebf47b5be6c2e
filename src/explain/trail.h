/* Follows what an edit carries through the allocated code: to the operand that reads it, back to
 * the operand that wrote it, and on to whatever takes the register that it left. */
#pragma once

#include "analysis/liveness.h"
#include "constraints/edit.h"

typedef struct Trails Trails;

/* One lane of an operand, of an edit, or of an instruction's clobber. */
typedef struct {
    uint32_t instruction; /* NONE for an edit, and when nothing was found */
    uint32_t operand;     /* NONE for an edit or a clobber */
    uint32_t edit;        /* NONE for an instruction */
    uint8_t lane;
    bool direct; /* no further edit lies on the way */
} Touch;

Trails *trails_build(const Liveness *liveness, const Allocation *allocation, Arena *arena);

/* The nearest operand that reads the edit's lane. */
Touch trail_reader(Trails *trails, uint32_t edit, uint32_t lane);

/* The nearest definition whose lane the edit carries. */
Touch trail_writer(Trails *trails, uint32_t edit, uint32_t lane);

/* The nearest definition, clobber or edit that overwrites the lane that the edit has read. */
Touch trail_successor(Trails *trails, uint32_t edit, uint32_t lane);
