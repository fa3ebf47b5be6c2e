/* Follows values forward through the input and the output at once.
 *
 * Each section of code, a block or an edge, is run once on symbols. That gives its effect, which is
 * what each cell holds at its end in terms of what cells held at its start, and for each use that
 * the section cannot vouch for by itself, a claim about its start:
 *
 *   $r2 = move $r1
 *   %b = COPY %a
 *   STORE %b in $r2        claims that $r1 holds %a when the block begins
 *
 * A claim holds if it holds at the end of every predecessor, so the dataflow equations are solved
 * only for the facts that some use needs. That is as exact as walking every path.
 */
#pragma once

#include "constraints/check/terms.h"

typedef struct {
    TermId term;
    uint32_t time; /* of the write; 0 if the section has not written the cell */
    /* Only `width` bytes are left: in a location, because of this edit or, if `clobbered`, this
     * instruction. */
    uint32_t culprit;
    CellId slot; /* that it was last reloaded from, if slots are private; else 0 */
    uint8_t width;
    bool clobbered;
} Content;

typedef struct {
    CellId cell; /* NONE in a vacant entry */
    Content content;
} Write;

/* Clobbers are applied when a lane is read, so a call costs the same on any number of lanes. */
typedef struct {
    const Clobber *clobber;
    uint32_t instruction, time;
} Call;

enum {
    FILTER_BITS = 8
};

/* All zeros changes nothing. */
typedef struct {
    uint64_t filter[1 << (FILTER_BITS - 6)]; /* has the hash of each cell in `writes` */
    Write *writes;                           /* a hash table of 2^bits entries */
    Call *calls;                             /* the last one with each clobber, in order */
    uint32_t bits, call_count;
} Effect;

/* When `block` begins, `have` is `want` in its first `width` bytes. */
typedef struct {
    TermId want, have;
    uint32_t block, width;
    CellId slot; /* as in Content */
} EntryClaim;

typedef struct {
    EntryClaim claim;
    uint32_t instruction, operand, lane;
} Reading;

typedef struct {
    Check *check;
    Cells cells;
    Terms terms;
    TermId undefined, has_run;
    bool *reachable;       /* by block */
    Effect *block_effects; /* by block */
    Effect **edge_effects; /* by edge; NULL without edits and PHIs */
    VEC(Reading) readings;
} Trace;

static inline uint32_t effect_hash(CellId cell, uint32_t bits)
{
    return cell * 0x9e3779b1U >> (32 - bits);
}

static inline Content content_whole(TermId term)
{
    return (Content){.term = term, .width = KEEPS_ALL};
}

static inline Content content_narrowed(Content content, uint8_t width, uint32_t culprit,
                                       bool clobbered)
{
    if (width < content.width)
        return (Content){content.term, content.time, culprit, content.slot, width, clobbered};
    return content;
}

/* What the calls since the content was written have left of it. */
static inline Content content_after(const Trace *trace, Content content, CellId cell,
                                    const Call *calls, uint32_t call_count)
{
    if (cell >= trace->cells.first_slot)
        return content;
    for (uint32_t c = call_count; c > 0 && calls[c - 1].time > content.time; c--) {
        uint8_t kept = cells_kept_width(&trace->cells, calls[c - 1].clobber, cell);
        content = content_narrowed(content, kept, calls[c - 1].instruction, true);
    }
    return content;
}

/* What a reader of `width` bytes gets. */
static inline TermId content_read(Trace *trace, Content content, uint32_t width)
{
    if (content.width >= width)
        return content.term;
    return terms_shared(&trace->terms,
                        (Term){.kind = content.clobbered ? TERM_CLOBBERED : TERM_NARROWED,
                               .width = content.width,
                               .a = content.width ? content.term : NONE,
                               .b = content.culprit});
}
