#include "alloc/postpone/unhoist.h"

#include "alloc/spill/spill.h"
#include "analysis/remat.h"
#include "analysis/step_operands.h"

enum {
    LEAST_FOR_BASE = 2, /* one value frees no more lanes than its base takes */
    SEVERAL = NONE - 1
};

/* The copies may cost this share of a store more than the definition. The value may not be the
 * one that the spiller would have chosen, so a whole store is not saved. */
static const double SHARE_OF_SPILL = 0.3;
/* A value with no base can still be repeated by the spiller, only where that is needed. So it is
 * given up here only if its copies run little more often than it does. */
static const double MOST_COPIES_WITHOUT_BASE = 1.5;

typedef struct {
    ValueId value;
    ValueId base; /* NONE if it needs none */
} Hoisted;

typedef struct {
    const FileView *view;
    const uint32_t *crowded_before;
    uint32_t *sharing; /* by base: the values that need it */
    VEC(Hoisted) found;
    Arena *arena;
} Search;

/* How often its copies would run. */
static double frequency_of_copies(const FileView *view, ValueId v)
{
    const Liveness *liveness = view->liveness;
    const uint32_t *calls_before = view->survey->clobber_index;
    double frequency = 0;
    for (uint32_t u = liveness->first_use[v], last = NONE; u < liveness->first_use[v + 1]; u++) {
        uint32_t step = liveness->uses[u].step;
        if (last == NONE || liveness->steps[last].block != liveness->steps[step].block ||
            calls_before[last] != calls_before[step])
            frequency += step_frequency(liveness, step);
        last = step;
    }
    for (uint32_t f = liveness->first_feed[v]; f != NONE; f = liveness->feeds[f].next)
        frequency += liveness->function->edges.items[liveness->feeds[f].edge].frequency;
    return frequency;
}

/* The crowded points that both values are live across. */
static uint32_t crowded_with(const Search *search, ValueId v, ValueId other)
{
    const Liveness *liveness = search->view->liveness;
    uint32_t count = 0;
    for (uint32_t own = liveness->first_interval[v], theirs = liveness->first_interval[other];
         own < liveness->first_interval[v + 1] && theirs < liveness->first_interval[other + 1];) {
        Interval a = interval_interior(liveness->intervals[own]);
        Interval b = interval_interior(liveness->intervals[theirs]);
        Point from = a.from > b.from ? a.from : b.from;
        Point to = a.to < b.to ? a.to : b.to;
        if (from < to)
            count += search->crowded_before[to] - search->crowded_before[from];
        *(a.to < b.to ? &own : &theirs) += 1;
    }
    return count;
}

static void consider(Search *search, ValueId v)
{
    const FileView *view = search->view;
    const Liveness *liveness = view->liveness;
    uint32_t step = liveness->values[v].step;
    /* What is live in one stretch was not hoisted, and the spiller deals with it. */
    if (liveness->first_interval[v + 1] - liveness->first_interval[v] == 1)
        return;
    uint32_t crowded = crowded_with(search, v, v);
    if (!crowded || !instruction_can_be_postponed(view->function, step_instruction(liveness, step)))
        return;
    double repeat = price_remat(view->prices, step_instruction(liveness, step));
    double made = step_frequency(liveness, step);
    double needed = frequency_of_copies(view, v);
    if (needed * repeat > made * (repeat + SHARE_OF_SPILL * view->price->spill))
        return;
    ValueId base = NONE;
    for_each_input (input, liveness, step) {
        if (input.value == base || crowded_with(search, v, input.value) >= crowded)
            continue;
        if (base != NONE)
            return;
        base = input.value;
    }
    if (base == NONE && needed > MOST_COPIES_WITHOUT_BASE * made)
        return;
    if (base != NONE)
        search->sharing[base]++;
    vec_push(search->arena, &search->found, {v, base});
}

const bool *unhoist_choose(const Function *original, FileView *views, uint32_t view_count,
                           Arena *arena)
{
    bool *chosen = NULL;
    for (FileView *view = views; view < views + view_count; view++) {
        const Liveness *liveness = view->liveness;
        Search search = {view, spill_count_crowded(view), .arena = view->scratch};
        if (!search.crowded_before)
            continue;
        search.sharing = arena_zeros(view->scratch, uint32_t, liveness->value_count);
        for (uint32_t n = 0; n < view->work->values.count; n++)
            if (liveness->values[view->work->values.items[n]].repeatable)
                consider(&search, view->work->values.items[n]);
        for (const Hoisted *hoisted = search.found.items;
             hoisted < search.found.items + search.found.count; hoisted++) {
            if (search.sharing[hoisted->value] >= LEAST_FOR_BASE ||
                (hoisted->base != NONE && search.sharing[hoisted->base] < LEAST_FOR_BASE))
                continue;
            chosen = chosen ? chosen : arena_zeros(arena, bool, original->virtuals.count);
            chosen[view->function->operands.items[liveness->values[hoisted->value].operand].reg] =
                true;
        }
    }
    return chosen;
}

typedef struct {
    uint32_t instruction; /* NONE, or SEVERAL if it cannot go to its uses */
    uint32_t block;
} Definition;

/* A copy cannot go before a PHI, nor where a file is closed. */
static bool can_be_copied_to(const Flow *flow, Definition definition, const Instruction *user,
                             uint32_t index, uint32_t block)
{
    return !user->no_edit_before && user->kind != INSTRUCTION_PHI &&
           (definition.block == block
                ? definition.instruction < index
                : flow_reaches(flow, block) && flow_dominates(flow, definition.block, block));
}

/* Visits the definitions of the chosen virtuals, or with `flow` their uses. */
static void check_operands(const Function *function, const bool *chosen, const Flow *flow,
                           Definition *definitions)
{
    for (uint32_t b = 0, i = 0; b < function->blocks.count; b++) {
        for (uint32_t end = i + function->blocks.items[b].instruction_count; i < end; i++) {
            const Instruction *instruction = &function->instructions.items[i];
            const Operand *operands = instruction_operands(function, instruction);
            for (const Operand *operand = operands; operand < operands + instruction->operand_count;
                 operand++) {
                if ((operand->flags & (OPERAND_PHYSICAL | OPERAND_DEF)) !=
                        (flow ? 0 : OPERAND_DEF) ||
                    !chosen[operand->reg])
                    continue;
                Definition *known = &definitions[operand->reg];
                if (!flow)
                    *known = (Definition){known->instruction == NONE ? i : SEVERAL, b};
                else if (!can_be_copied_to(flow, *known, instruction, i, b))
                    known->instruction = SEVERAL;
            }
        }
    }
}

uint32_t *unhoist_add_to_plan(const Function *function, const bool *chosen, uint32_t *plan,
                              Arena *arena)
{
    Definition *definitions = arena_nones(arena, Definition, function->virtuals.count);
    Flow flow = flow_build(function, arena);
    check_operands(function, chosen, NULL, definitions);
    check_operands(function, chosen, &flow, definitions);
    plan = plan ? plan : arena_nones(arena, uint32_t, function->instructions.count);
    for (uint32_t v = 0; v < function->virtuals.count; v++) {
        uint32_t index = definitions[v].instruction;
        if (index < SEVERAL &&
            instruction_can_be_postponed(function, &function->instructions.items[index]))
            plan[index] = AT_USES;
    }
    return plan;
}
