/* Carries each claim from block to predecessor until the writes that it speaks of settle it. A
 * claim that comes round to a block again adds nothing, so each is examined once for each block
 * that it reaches: the work is the size of the live ranges, whatever the loops. */
#include "constraints/check/owners.h"
#include "constraints/check/trace.h"

/* A loop that feeds a rematerializable instruction its own result makes formulas grow without end.
 * Past these limits its inner levels count as unknown, which can reject but never accept. The
 * outer ones stay, because the input that grows may be one that the original left undefined. */
enum {
    TRIMMED_DEPTH = 2,
    LARGEST_FORMULA = 1024,
    MOST_REWRITES = 4096 /* for one reading */
};

typedef struct {
    Trace *trace;
    VEC(EntryClaim) open;
    /* By claim and run of 64 blocks: those at which it is proven or open. */
    HashTable seen;
    uint64_t last_key[2];
    uint64_t *last_blocks;
    uint32_t rewrites;
    uint32_t depth; /* formulas around the term being restated */
    bool trims;
    const Reading *reading;
    EntryClaim refuted;
    Owners owners;
} Prover;

static inline Content content_at_end(const Trace *trace, const Effect *effect, CellId cell)
{
    Content content = content_whole(cell);
    if (bits_has(effect->filter, effect_hash(cell, FILTER_BITS))) {
        uint32_t at = effect_hash(cell, effect->bits);
        while (effect->writes[at].cell != cell && effect->writes[at].cell != NONE)
            at = (at + 1) & ((1U << effect->bits) - 1);
        if (effect->writes[at].cell == cell)
            content = effect->writes[at].content;
    }
    return content_after(trace, content, cell, effect->calls, effect->call_count);
}

static TermId content_at_entry(Trace *trace, CellId cell)
{
    if (cell >= trace->cells.first_variable)
        return trace->undefined;
    bool is_accumulator =
        cell >= trace->check->target->lane_count && cell < trace->cells.first_slot;
    return terms_shared(&trace->terms,
                        (Term){.kind = is_accumulator ? TERM_NEVER_PRIMED : TERM_UNWRITTEN});
}

static TermId restate_compound(Prover *prover, const Effect *effect, TermId id);

/* A term about the end of a section, as one about its start. Without an effect the section is all
 * that precedes the function. `width`, the bytes that matter, shrinks with a narrower variable. */
static inline TermId restate(Prover *prover, const Effect *effect, TermId id, uint8_t *width)
{
    Trace *trace = prover->trace;
    if (id >= trace->cells.count)
        return restate_compound(prover, effect, id);
    if (!effect)
        return content_at_entry(trace, id);
    bool is_variable = id >= trace->cells.first_variable;
    Content content = content_at_end(trace, effect, id);
    if (is_variable && content.width < *width)
        *width = content.width;
    return content_read(trace, content, *width);
}

static TermId restate_compound(Prover *prover, const Effect *effect, TermId id)
{
    Terms *terms = &prover->trace->terms;
    Term old = terms_get(terms, id);
    bool has_head = old.kind == TERM_INPUTS || (term_is_cut(old) && old.a != NONE);
    bool has_tail = (old.kind == TERM_INPUTS || old.kind == TERM_FORMULA) && old.b != NONE;
    bool nests = old.kind == TERM_FORMULA && has_tail;
    if (nests && prover->depth == 0)
        prover->trims = old.size > LARGEST_FORMULA || prover->rewrites > MOST_REWRITES;
    /* If the section has the same instruction, it is another run of it. */
    if (old.kind == TERM_RESULT || (nests && prover->trims && prover->depth == TRIMMED_DEPTH))
        return terms_shared(terms, (Term){.kind = TERM_OTHER_RESULT, .lane = old.lane, .a = old.a});
    Term new = old;
    prover->depth += nests;
    if (has_head)
        new.a = restate(prover, effect, old.a, &new.width);
    if (has_tail)
        new.b = restate_compound(prover, effect, old.b);
    prover->depth -= nests;
    if (new.a == old.a && new.b == old.b && new.width == old.width)
        return id;
    prover->rewrites++;
    return terms_shared(terms, new);
}

static bool is_new(Prover *prover, EntryClaim claim)
{
    uint64_t terms = key_of_pair(claim.want, claim.have);
    uint64_t place = key_of_pair(claim.block / 64, claim.slot << 8 | claim.width);
    if (!prover->last_blocks || terms != prover->last_key[0] || place != prover->last_key[1]) {
        prover->last_key[0] = terms;
        prover->last_key[1] = place;
        prover->last_blocks =
            hash_table_at(&prover->seen, terms, place, prover->trace->check->scratch);
    }
    bool seen = bits_has(prover->last_blocks, claim.block % 64);
    bits_add(prover->last_blocks, claim.block % 64);
    return !seen;
}

typedef enum {
    VERDICT_TRUE,
    VERDICT_FALSE,
    VERDICT_DEPENDS, /* on earlier code */
    VERDICT_IF_INPUTS_AGREE,
} Verdict;

static Verdict judge(const Trace *trace, EntryClaim claim)
{
    if (claim.want == claim.have || claim.want == trace->undefined)
        return VERDICT_TRUE;
    /* Even a lost value will do for a variable that turns out undefined. */
    if (claim.want < trace->cells.count || claim.have < trace->cells.count)
        return VERDICT_DEPENDS;
    Term want = terms_get(&trace->terms, claim.want);
    Term have = terms_get(&trace->terms, claim.have);
    bool alike = want.kind == TERM_FORMULA && have.kind == TERM_FORMULA && want.a == have.a &&
                 want.lane == have.lane;
    return alike ? VERDICT_IF_INPUTS_AGREE : VERDICT_FALSE;
}

static TermId without_harmless_cuts(const Terms *terms, TermId id, uint32_t width)
{
    for (Term term = terms_get(terms, id); term_is_cut(term) && term.width >= width;
         term = terms_get(terms, id))
        id = term.a;
    return id;
}

/* Takes on a claim. Returns false if it is plainly wrong. */
static bool assume(Prover *prover, EntryClaim claim)
{
    claim.have = without_harmless_cuts(&prover->trace->terms, claim.have, claim.width);
    Verdict verdict = judge(prover->trace, claim);
    if (claim.slot && claim.want == claim.have && claim.want != prover->trace->undefined)
        owners_note(&prover->owners, claim.slot, prover->reading->instruction,
                    prover->reading->operand);
    /* An edge has one way in, so a claim that is repeated there is caught at the next block. */
    bool on_edge =
        verdict == VERDICT_DEPENDS && claim.block >= prover->trace->check->function->blocks.count;
    if (verdict == VERDICT_FALSE)
        prover->refuted = claim;
    else if (on_edge || (verdict != VERDICT_TRUE && is_new(prover, claim)))
        vec_push(prover->trace->check->scratch, &prover->open, claim);
    return verdict != VERDICT_FALSE;
}

static bool assume_inputs_agree(Prover *prover, EntryClaim claim)
{
    const Terms *terms = &prover->trace->terms;
    Term want = terms_get(terms, claim.want);
    Term have = terms_get(terms, claim.have);
    while (want.b != NONE) {
        want = terms_get(terms, want.b);
        have = terms_get(terms, have.b);
        if (!assume(prover, (EntryClaim){want.a, have.a, claim.block, want.width, 0}))
            return false;
    }
    return true;
}

static bool assume_before(Prover *prover, const Effect *effect, uint32_t block, EntryClaim claim)
{
    uint8_t width = (uint8_t)claim.width;
    TermId want = restate(prover, effect, claim.want, &width);
    uint8_t read_width = width;
    TermId have = restate(prover, effect, claim.have, &read_width);
    CellId slot = claim.slot;
    if (prover->owners.check && !slot && effect && claim.have < prover->trace->cells.count)
        slot = content_at_end(prover->trace, effect, claim.have).slot;
    return assume(prover, (EntryClaim){want, have, block, width, slot});
}

/* Past the real blocks, a claim's block stands for the start of an edge, or of the function. */
static bool assume_premises(Prover *prover, EntryClaim claim)
{
    const Trace *trace = prover->trace;
    const Function *function = trace->check->function;
    uint32_t first_edge = function->blocks.count;
    if (judge(trace, claim) == VERDICT_IF_INPUTS_AGREE)
        return assume_inputs_agree(prover, claim);
    if (claim.block == 0)
        return assume_before(prover, NULL, first_edge + function->edges.count, claim);
    if (claim.block >= first_edge) {
        uint32_t from = function->edges.items[claim.block - first_edge].from;
        return assume_before(prover, &trace->block_effects[from], from, claim);
    }
    const Block *block = &function->blocks.items[claim.block];
    for (uint32_t n = 0; n < block->predecessor_count; n++) {
        uint32_t edge = block_incoming(function, block, n);
        uint32_t from = function->edges.items[edge].from;
        if (!trace->reachable[from])
            continue;
        bool holds =
            trace->edge_effects[edge]
                ? assume_before(prover, trace->edge_effects[edge], first_edge + edge, claim)
                : assume_before(prover, &trace->block_effects[from], from, claim);
        if (!holds)
            return false;
    }
    return true;
}

static bool prove(Prover *prover, const Reading *reading)
{
    prover->rewrites = 0;
    prover->reading = reading;
    bool holds = assume(prover, reading->claim);
    while (holds && prover->open.count)
        holds = assume_premises(prover, prover->open.items[--prover->open.count]);
    if (!holds) {
        /* What was assumed on the way is unproven, and other readings must not lean on it. */
        prover->open.count = 0;
        prover->last_blocks = NULL;
        hash_table_clear(&prover->seen);
    }
    return holds;
}

void claims_prove(Trace *trace)
{
    Prover prover = {.trace = trace};
    if (trace->check->function->private_slots)
        prover.owners = owners_start(trace->check, &trace->cells);
    uint32_t reported = NONE;
    for (uint32_t r = 0; r < trace->readings.count && !check_is_full(trace->check); r++) {
        const Reading *reading = &trace->readings.items[r];
        if (reading->operand != reported && !prove(&prover, reading)) {
            claims_report(trace, reading, prover.refuted);
            reported = reading->operand;
        }
    }
}
