/* An ordinary instruction in the making. Operands for which the witness has no register are left
 * out, so every draft can be emitted. */
#pragma once

#include "gen/generator.h"

enum {
    MOST_DRAFT_OPERANDS = 20
};

typedef struct {
    Operand operand; /* on the variable, even if it is to be fixed */
    uint32_t variable;
    RegId reg;
    bool fixed;
} DraftOperand;

typedef struct {
    const char *opcode;
    uint16_t flags;
    uint32_t fixed_percent;
    const Clobber *clobber; /* one of the function's, or NULL */
    /* Uses first; a tie is a position in this list. */
    DraftOperand operands[MOST_DRAFT_OPERANDS];
    uint32_t count;
} Draft;

void draft_start(Draft *draft, const char *opcode, uint32_t fixed_percent);

/* Each returns false if it added nothing. Uses come first, then the clobber, then tied definitions.
 */
bool draft_use(Generator *generator, Draft *draft, uint32_t variable);
bool draft_define_tied(Generator *generator, Draft *draft, uint32_t use, bool primed);
bool draft_define(Generator *generator, Draft *draft, uint32_t variable, bool whole);

/* Appends it, between the copies into and out of its fixed registers. */
void draft_emit(Generator *generator, const Draft *draft);
