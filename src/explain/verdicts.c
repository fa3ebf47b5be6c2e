#include "explain/verdicts.h"

#include "constraints/edit.h"

#include <math.h>

static const double ROUNDING = 1e-9;

/* What is left of each edit's cost, on one side of the comparison. */
typedef struct {
    const Allocation *allocation;
    const Cause *causes;
    double *rest;
    double other; /* the cost that is no edit's: callee-saved registers, less what is erased */
} Account;

const char *verdict_kind_name(VerdictKind kind)
{
    static const char *const NAMES[] = {"forced", "traded", "avoidable", "unknown"};
    return NAMES[kind];
}

static Account open_account(const Function *function, const Allocation *allocation,
                            const Cause *causes, const Weights *weights, Arena *arena)
{
    Account account = {allocation, causes, arena_array(arena, double, allocation->edits.count),
                       cost_of_allocation(function, allocation, weights, arena).cost};
    for (uint32_t e = 0; e < allocation->edits.count; e++) {
        account.rest[e] = cost_of_edit(function, weights, &allocation->edits.items[e]);
        account.other -= account.rest[e];
    }
    return account;
}

static void draw(double *debt, double *budget)
{
    double amount = fmax(0, fmin(*debt, *budget));
    *debt -= amount;
    *budget -= amount;
}

/* Keys run from 0 to `key_count`, and budgets are pooled by key and kind of edit. */
static void match(Account *own, Account *best, uint32_t (*key)(const Cause *), uint32_t key_count,
                  Arena *scratch)
{
    enum {
        KINDS = EDIT_UNPRIME + 1
    };
    uint32_t *first = arena_nones(scratch, uint32_t, (size_t)key_count *KINDS);
    uint32_t *next = arena_array(scratch, uint32_t, best->allocation->edits.count);
    for (uint32_t e = best->allocation->edits.count; e-- > 0;) {
        uint32_t pool = key(&best->causes[e]) * KINDS + best->allocation->edits.items[e].kind;
        next[e] = first[pool];
        first[pool] = e;
    }
    /* Of a chain of edits, the last is the one that does the job. */
    for (uint32_t e = own->allocation->edits.count; e-- > 0;) {
        uint32_t *head =
            &first[key(&own->causes[e]) * KINDS + own->allocation->edits.items[e].kind];
        while (*head != NONE && own->rest[e] > ROUNDING) {
            draw(&own->rest[e], &best->rest[*head]);
            if (best->rest[*head] <= ROUNDING)
                *head = next[*head];
        }
    }
}

static uint32_t by_definition(const Cause *cause)
{
    return cause->definition + 1;
}

static uint32_t by_kind(const Cause *cause)
{
    return cause->kind;
}

Verdict *verdicts_find(const Function *function, const Allocation *allocation, const Cause *causes,
                       const Outcome *best, const Weights *weights, Arena *arena, Arena *scratch)
{
    Verdict *verdicts = arena_zeros(arena, Verdict, allocation->edits.count);
    Account own = open_account(function, allocation, causes, weights, arena);
    Account ideal =
        open_account(function, &best->allocation,
                     causes_find(function, &best->allocation, arena, scratch), weights, arena);
    for (uint32_t e = 0; e < allocation->edits.count; e++) {
        const Register *reg =
            &function->target->registers[edit_register(&allocation->edits.items[e])];
        if (allocation->edits.items[e].kind != EDIT_REMAT && reg->natives > 1)
            verdicts[e].avoidable_cost = own.rest[e] * causes[e].idle_lanes / reg->lane_count;
        own.rest[e] -= verdicts[e].avoidable_cost;
    }
    ArenaMark mark = arena_mark(scratch);
    match(&own, &ideal, by_definition, function->operands.count + 1, scratch);
    match(&own, &ideal, by_kind, CAUSE_KINDS, scratch);
    arena_rewind(scratch, mark);

    double budget = ideal.other - own.other;
    for (uint32_t e = 0; e < best->allocation.edits.count; e++)
        budget += ideal.rest[e];
    for (uint32_t e = 0; e < allocation->edits.count; e++) {
        Verdict *verdict = &verdicts[e];
        verdict->avoidable_cost += own.rest[e];
        bool matched = verdict->avoidable_cost <= ROUNDING;
        draw(&verdict->avoidable_cost, &budget);
        if (verdict->avoidable_cost > ROUNDING)
            verdict->kind = VERDICT_AVOIDABLE;
        else if (matched)
            *verdict = (Verdict){best->optimal ? VERDICT_FORCED : VERDICT_UNKNOWN, 0};
        else
            *verdict = (Verdict){VERDICT_TRADED, 0};
    }
    return verdicts;
}
