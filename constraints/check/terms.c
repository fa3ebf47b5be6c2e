#include "constraints/check/terms.h"

enum {
    SATURATED_SIZE = 1 << 30
};

static uint32_t size_of(const Terms *terms, TermId id)
{
    return id == NONE ? 0 : terms_get(terms, id).size;
}

TermId terms_shared(Terms *terms, Term term)
{
    uint64_t *id =
        hash_table_at(&terms->shared, key_of_pair(term.a, term.b),
                      key_of_pair(term.kind, (uint32_t)term.lane << 8 | term.width), terms->arena);
    if (*id)
        return (TermId)*id;
    term.size = 1;
    if (term.kind == TERM_FORMULA || term.kind == TERM_INPUTS)
        term.size += size_of(terms, term.b);
    if (term.kind == TERM_INPUTS || term_is_cut(term))
        term.size += size_of(terms, term.a);
    if (term.size > SATURATED_SIZE)
        term.size = SATURATED_SIZE;
    *id = terms_fresh(terms, term);
    return (TermId)*id;
}
