/* How many elements of each vector are demanded, and so how short each instruction may run.
 *
 *   %w = vsext.ta undef %pt(tied-def 0), %n         all elements, but %vl would do
 *   %r = vmadd.ta %w(tied-def 0), %m, %c            likewise
 *   vse.ta %r, %p, %vl                              demands %vl elements of %r
 *
 * An opcode that ends in ".ta" or ".tu" works element by element. Its length is the operand whose
 * name starts with "vl", or else the whole register. Every other instruction demands all elements.
 * The tail of a result comes from its passthru unless that is undefined: an agnostic tail may be
 * the passthru's too, so ".ta" demands as much of it as ".tu" does.
 */
#pragma once

#include "analysis/liveness.h"

/* The ValueId of a scalar, or one of these. */
typedef uint32_t VectorLength;

#define LENGTH_NOTHING NONE
#define LENGTH_ALL (NONE - 1)

typedef enum {
    TIES_BLOCK_DEMAND, /* a defined passthru is demanded whole */
    TIES_PASS_DEMAND,  /* it is demanded as far as the result is */
} TieRule;

typedef struct {
    VectorLength *lengths; /* by instruction; LENGTH_NOTHING for one that has no length */
    uint32_t changes;      /* how often the length is set, the first time included */
} VectorLengths;

VectorLengths vector_lengths_shorten(const Liveness *liveness, TieRule rule, Arena *arena);
