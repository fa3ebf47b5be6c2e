#include "alloc/postpone/unhoist.h"

#include "alloc/postpone/rewrite.h"
#include "analysis/remat.h"
#include "analysis/step_operands.h"

enum {
    LEAST_FOR_BASE = 2 /* one value frees no more lanes than its base takes */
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
    if (!crowded || step_instruction(liveness, step)->operand_count == 1 ||
        !instruction_can_be_postponed(view->function, step_instruction(liveness, step)))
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
    vec_push(view->scratch, &search->found, {v, base});
}

IndexVec unhoist_find(const FileView *view, const uint32_t *crowded_before)
{
    const Liveness *liveness = view->liveness;
    Search search = {
        view, crowded_before, arena_zeros(view->scratch, uint32_t, liveness->value_count), {0}};
    for (uint32_t n = 0; n < view->work->values.count; n++)
        if (liveness->values[view->work->values.items[n]].repeatable)
            consider(&search, view->work->values.items[n]);
    IndexVec values = {0};
    for (uint32_t n = 0; n < search.found.count; n++) {
        Hoisted hoisted = search.found.items[n];
        if (search.sharing[hoisted.value] < LEAST_FOR_BASE &&
            (hoisted.base == NONE || search.sharing[hoisted.base] >= LEAST_FOR_BASE))
            vec_push(view->scratch, &values, hoisted.value);
    }
    return values;
}
