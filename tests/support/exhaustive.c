#include "support/exhaustive.h"

#include "alloc/ilp/model/remat_liveness.h"
#include "constraints/prologue.h"
#include "support/transitions.h"

#include <math.h>

enum {
    MOST_STATES = 2500,
    MOST_WORK = 4000000 /* transitions, times the passes over them */
};

typedef struct {
    TinyMachine machine;
    const Liveness *liveness;
    const Function *function;
    Transitions *gaps, *runs, *erasures; /* by step */
    Transitions *edge_gaps;
    TinyPrice **to_go; /* by point, then state */
    TinyPrice *on_edge;
    IndexVec joins, erasable;
    /* What one pass takes as given */
    uint32_t *entry_state; /* by block that is a join */
    uint32_t erased;       /* a bit for each of `erasable` */
    uint32_t forbidden;    /* callee-saved lanes that are not paid for */
    double remat_weight;
    uint32_t prologue; /* its block; NONE if there is none */
    bool framed;       /* the block or edge in hand */
} StateSearch;

static const TinyPrice NEVER = {INFINITY, 0};

static TinyPrice plus(TinyPrice a, TinyPrice b)
{
    return (TinyPrice){a.edits + b.edits, a.remats + b.remats};
}

/* False if no transition improves `before`. */
static bool relax(const StateSearch *search, Transitions transitions, TinyPrice *before,
                  const TinyPrice *after)
{
    bool improved = false;
    for (const Transition *transition = transitions.items;
         transition != transitions.items + transitions.count; transition++) {
        TinyPrice price = plus(transition->price, after[transition->to]);
        TinyPrice *best = &before[transition->from];
        if (transition->written & search->forbidden ||
            (transition->needs_frame && !search->framed) ||
            price.edits + search->remat_weight * price.remats >=
                best->edits + search->remat_weight * best->remats - 1e-12)
            continue;
        *best = price;
        improved = true;
    }
    return improved;
}

static void edit_freely(const StateSearch *search, Transitions gap, TinyPrice *to_go)
{
    while (relax(search, gap, to_go, to_go))
        continue;
}

/* Whether a state at an edge's end has all that `wanted` has at the start of its block. */
static bool provides(const StateSearch *search, TinyState have, TinyState wanted, uint32_t block,
                     uint32_t nth)
{
    const Liveness *liveness = search->liveness;
    for (ValueId v = 0; v < liveness->value_count; v++) {
        bool merges = liveness->values[v].step == liveness->entry_step[block];
        ValueId source = merges ? argument_of(liveness, v, nth) : v;
        if (source == NONE)
            continue;
        for (uint32_t lane = 0; lane < MOST_TINY_LANES; lane++)
            if (wanted.lanes[lane] == v &&
                (have.lanes[lane] != source || (wanted.primed ^ have.primed) >> lane & 1))
                return false;
        if (!(wanted.slots >> v & 1))
            continue;
        if (!(have.slots >> source & 1))
            return false;
        have.slots &= ~(1U << source);
    }
    return true;
}

static void enter(StateSearch *search, uint32_t block)
{
    search->framed = search->prologue != NONE &&
                     flow_dominates(&search->liveness->flow, search->prologue, block);
}

static void add_edge(StateSearch *search, uint32_t index, TinyPrice *at_end)
{
    const Edge *edge = &search->function->edges.items[index];
    const Block *to = &search->function->blocks.items[edge->to];
    Point last = block_end(search->liveness, edge->from) - 1;
    Point first = block_start(search->liveness, edge->to);
    uint32_t nth = 0;
    while (block_incoming(search->function, to, nth) != index)
        nth++;
    uint32_t count = state_count(&search->machine, last);
    TinyState wanted = state_at(&search->machine, first, search->entry_state[edge->to]);
    for (uint32_t s = 0; s < count; s++) {
        TinyState have = state_at(&search->machine, last, s);
        if (to->predecessor_count == 1)
            search->on_edge[s] = search->to_go[first][state_number(&search->machine, first, have)];
        else
            search->on_edge[s] =
                provides(search, have, wanted, edge->to, nth) ? (TinyPrice){0, 0} : NEVER;
    }
    enter(search, to->predecessor_count == 1 ? edge->to : edge->from);
    edit_freely(search, search->edge_gaps[index], search->on_edge);
    for (uint32_t s = 0; s < count; s++)
        at_end[s] = plus(at_end[s], search->on_edge[s]);
}

static bool is_erased(const StateSearch *search, uint32_t step)
{
    for (uint32_t e = 0; e < search->erasable.count; e++)
        if (search->erasable.items[e] == step)
            return search->erased >> e & 1;
    return false;
}

static void fill(TinyPrice *prices, uint32_t count, TinyPrice price)
{
    for (uint32_t s = 0; s < count; s++)
        prices[s] = price;
}

/* The table of a step's writing point is the one before the next step's gap. */
static void solve_block(StateSearch *search, uint32_t index)
{
    const TinyMachine *machine = &search->machine;
    const Block *block = &search->function->blocks.items[index];
    Point last = block_end(search->liveness, index) - 1;
    fill(search->to_go[last], state_count(machine, last), (TinyPrice){0, 0});
    for (uint32_t e = 0; e < block->successor_count; e++)
        add_edge(search, block->first_successor + e, search->to_go[last]);
    enter(search, index);
    for (uint32_t step = last / 2 + 1; step-- > search->liveness->entry_step[index];) {
        Point read = read_point(step);
        fill(search->to_go[read], state_count(machine, read), NEVER);
        relax(search, is_erased(search, step) ? search->erasures[step] : search->runs[step],
              search->to_go[read], search->to_go[read + 1]);
        edit_freely(search, search->gaps[step], search->to_go[read]);
        for (uint32_t s = 0;
             step > search->liveness->entry_step[index] && s < state_count(machine, read - 1); s++)
            search->to_go[read - 1][s] =
                search->to_go[read][state_number(machine, read, state_at(machine, read - 1, s))];
    }
}

/* With the states at joins given, the blocks form trees. */
static TinyPrice solve_trees(StateSearch *search)
{
    const Flow *flow = &search->liveness->flow;
    for (uint32_t r = flow->reachable_count; r-- > 0;)
        solve_block(search, flow->order[r]);
    TinyPrice total = search->to_go[0][0];
    for (uint32_t j = 0; j < search->joins.count; j++) {
        uint32_t block = search->joins.items[j];
        total = plus(
            total, search->to_go[block_start(search->liveness, block)][search->entry_state[block]]);
    }
    return total;
}

static double best_over_joins(StateSearch *search, uint32_t nth, double credit)
{
    if (nth == search->joins.count) {
        TinyPrice price = solve_trees(search);
        return price.edits + fmax(price.remats - credit, 0);
    }
    uint32_t block = search->joins.items[nth];
    double best = INFINITY;
    for (uint32_t s = 0; s < state_count(&search->machine, block_start(search->liveness, block));
         s++) {
        search->entry_state[block] = s;
        best = fmin(best, best_over_joins(search, nth + 1, credit));
    }
    return best;
}

/* Where erased originals earn credit, repeats are tried both at their price and almost free. */
static double best_over_erasures(StateSearch *search)
{
    double best = INFINITY;
    for (search->erased = 0; search->erased < 1U << search->erasable.count; search->erased++) {
        double credit = 0;
        for (uint32_t e = 0; e < search->erasable.count; e++) {
            const Step *step = &search->liveness->steps[search->erasable.items[e]];
            if (search->erased >> e & 1)
                credit += search->function->blocks.items[step->block].frequency *
                          price_remat(&search->machine.prices,
                                      &search->function->instructions.items[step->instruction]);
        }
        search->remat_weight = 1;
        best = fmin(best, best_over_joins(search, 0, credit));
        search->remat_weight = 1e-3;
        best = search->erased ? fmin(best, best_over_joins(search, 0, credit)) : best;
    }
    return best;
}

static double best_over_callee_saved(StateSearch *search, uint32_t costly, Prologue prologue)
{
    const RegisterFile *file = &search->function->target->files[0];
    double best = INFINITY;
    for (search->forbidden = 0; search->forbidden <= costly; search->forbidden++) {
        if (search->forbidden & ~costly)
            continue;
        uint32_t natives = 0;
        for (uint32_t lane = 0; lane < file->lane_count; lane++)
            natives |= ((costly & ~search->forbidden) >> lane & 1) << lane / file->lanes_per_native;
        best = fmin(best, best_over_erasures(search) +
                              __builtin_popcount(natives) *
                                  price_callee_saved(search->machine.prices.files, prologue.saves,
                                                     prologue.restores));
    }
    return best;
}

static double best_over_prologues(StateSearch *search, uint32_t costly, Arena *arena)
{
    const Function *function = search->function;
    const Flow *flow = &search->liveness->flow;
    const Prices *prices = &search->machine.prices;
    const Prologue *prologues = prologues_find(function, flow, arena);
    uint32_t needed = frame_block_of_input(function, flow);
    double base = needed == NONE ? 0 : cost_of_given_saves(function, prices, prologues[needed]);
    search->prologue = NONE;
    search->forbidden = costly;
    double best = needed == NONE ? best_over_erasures(search) : INFINITY;
    for (search->prologue = 0; search->prologue < function->blocks.count; search->prologue++) {
        Prologue prologue = prologues[search->prologue];
        if (prologue.block == search->prologue &&
            (needed == NONE || flow_dominates(flow, prologue.block, needed)))
            best = fmin(best, best_over_callee_saved(search, costly, prologue) +
                                  cost_of_given_saves(function, prices, prologue) - base);
    }
    return best;
}

/* How many passes it will take; infinite if the function does not suit. */
static double plan_passes(StateSearch *search, uint32_t costly, Arena *arena)
{
    const Liveness *liveness = search->liveness;
    double passes = 1 << __builtin_popcount(costly);
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        const Block *block = &search->function->blocks.items[liveness->steps[step].block];
        if (state_count(&search->machine, read_point(step)) > MOST_STATES ||
            state_count(&search->machine, write_point(step)) > MOST_STATES)
            return INFINITY;
        if (step_is_erasable(liveness, step)) {
            vec_push(arena, &search->erasable, step);
            passes *= 3;
        }
        if (step == liveness->entry_step[liveness->steps[step].block] &&
            block->predecessor_count > 1) {
            vec_push(arena, &search->joins, liveness->steps[step].block);
            passes *= state_count(&search->machine, read_point(step));
        }
    }
    return passes;
}

/* Returns how many there are. */
static double list_transitions(StateSearch *search, Arena *arena)
{
    const Liveness *liveness = search->liveness;
    const TinyMachine *machine = &search->machine;
    search->gaps = arena_zeros(arena, Transitions, liveness->step_count);
    search->runs = arena_zeros(arena, Transitions, liveness->step_count);
    search->erasures = arena_zeros(arena, Transitions, liveness->step_count);
    search->edge_gaps = arena_zeros(arena, Transitions, search->function->edges.count);
    double count = 0;
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        if (liveness->steps[step].editable & 1)
            search->gaps[step] = transitions_of_gap(
                machine, read_point(step),
                search->function->blocks.items[liveness->steps[step].block].frequency);
        search->runs[step] = transitions_of_step(machine, step, false);
        search->erasures[step] = transitions_of_step(machine, step, true);
        count += search->gaps[step].count + search->runs[step].count +
                 10.0 * search->erasures[step].count;
    }
    for (uint32_t e = 0; e < search->function->edges.count; e++) {
        const Edge *edge = &search->function->edges.items[e];
        if (!(edge->no_edit & 1))
            search->edge_gaps[e] =
                transitions_of_gap(machine, block_end(liveness, edge->from) - 1, edge->frequency);
        count += search->edge_gaps[e].count;
    }
    return count;
}

bool exhaustive_cost(const Function *function, const Weights *weights, Arena *arena, double *cost)
{
    Liveness liveness = liveness_build(function, LANES_APART, arena);
    liveness_reach_inputs(&liveness, arena);
    StateSearch search = {.liveness = &liveness, .function = function};
    if (liveness.flow.reachable_count < function->blocks.count ||
        !tiny_machine_build(&search.machine, &liveness, weights, arena))
        return false;
    uint32_t costly =
        (uint32_t)(cost_unpaid_callee_saved(function).words[0] & ~function->reserved.words[0]);
    double passes = plan_passes(&search, costly, arena);
    if (passes > MOST_WORK / 1000.0 || passes * list_transitions(&search, arena) > MOST_WORK)
        return false;
    search.to_go = arena_array(arena, TinyPrice *, read_point(liveness.step_count));
    for (Point point = 0; point < read_point(liveness.step_count); point++)
        search.to_go[point] = arena_array(arena, TinyPrice, state_count(&search.machine, point));
    search.on_edge = arena_array(arena, TinyPrice, MOST_STATES);
    search.entry_state = arena_zeros(arena, uint32_t, function->blocks.count);
    *cost = best_over_prologues(&search, costly, arena);
    return true;
}
