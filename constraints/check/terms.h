/* Symbolic values, each one lane wide. Within a section of code, equal numbers are equal values. */
#pragma once

#include "constraints/check/cells.h"

/* A number below the count of cells is what that cell held when the section began. */
typedef uint32_t TermId;

typedef enum {
    TERM_CELL,
    TERM_UNDEFINED, /* in the input: anything will do for it */
    TERM_RESULT,    /* `lane` of what operand `a` was given in this section */
    /* `lane` of rematerializable definition `a` on the inputs `b`, whenever it is computed. */
    TERM_FORMULA,
    TERM_INPUTS,  /* term `a`, read at `width`, and the inputs `b`; NONE ends the list */
    TERM_HAS_RUN, /* the fact that an instruction has been passed */
    /* `width` bytes of term `a`, which is NONE if there are none. That may yet prove to be enough.
     */
    TERM_CLOBBERED,    /* by instruction `b` */
    TERM_NARROWED,     /* by edit `b`, or past the edits by an instruction's result in memory */
                       /* The rest equal no value of the input, and remember why. */
    TERM_OTHER_RESULT, /* of operand `a`, at another time */
    TERM_UNWRITTEN,
    TERM_NEVER_PRIMED,

    TERM_PRIMED,     /* a lane beneath an accumulator that instruction `a` or edit `b` primed */
    TERM_NOT_PRIMED, /* an accumulator whose lanes instruction `a` or edit `b` touched */
} TermKind;

typedef struct {
    uint8_t kind, lane, width;
    uint32_t size; /* as a tree, saturating */
    uint32_t a, b;
} Term;

typedef struct {
    uint32_t cell_count;
    VEC(Term) items;
    HashTable shared;
    Arena *arena;
} Terms;

static inline Term terms_get(const Terms *terms, TermId id)
{
    return id < terms->cell_count ? (Term){.kind = TERM_CELL, .size = 1}
                                  : terms->items.items[id - terms->cell_count];
}

static inline bool term_is_cut(Term term)
{
    return term.kind == TERM_CLOBBERED || term.kind == TERM_NARROWED;
}

/* A number that no other term has. */
static inline TermId terms_fresh(Terms *terms, Term term)
{
    vec_push(terms->arena, &terms->items, term);
    return terms->cell_count + terms->items.count - 1;
}

/* The same number whenever the fields are the same. */
TermId terms_shared(Terms *terms, Term term);
