#include "analysis/branches.h"

#include "support/numbers.h"

#include <math.h>

/* LLVM's heuristics give no longer odds than a loop's 1 to 31. */
static const double EVIDENT_ODDS = 1.0 / 100;
static const double LOOP_ODDS = 1.0 / 20;
static const double LEAST_ODDS = 1e-9;
/* What a loop's work is taken to be, in runs of its body. */
static const float NOMINAL_TRIPS = 8;

/* What adds to a way's score. docs/frequencies.md says how these were fitted. */
static const struct {
    double given_odds; /* for their logarithm, against the likeliest way */
    double exit, log_exits, exit_of_nest, log_loop_size;
    double log_work_ahead, own_loop, calls_at_once, returns;
} SCORES = {.given_odds = 0.27,
            .exit = -0.2,
            .log_exits = 0.27,
            .exit_of_nest = -0.45,
            .log_loop_size = -0.45,
            .log_work_ahead = 0.02,
            .own_loop = 0.13,
            .calls_at_once = -0.8,
            .returns = -0.5};

typedef struct {
    float ahead;     /* instructions on the longest way to the end of its loop's body */
    float dominated; /* instructions, its own among them */
    bool calls, dominates_loop, returns;
    uint32_t forward_predecessors;
} BlockShape;

typedef struct {
    float size;
    float after; /* as BlockShape.ahead, in its parent, once it is left */
    uint32_t exits;
    bool has_inner;
} LoopShape;

typedef struct {
    const Function *function;
    const Flow *flow;
    BlockShape *blocks;
    LoopShape *loops;
} Shapes;

static bool enters_loop(const Flow *flow, const Edge *edge)
{
    uint32_t loop = flow->loop_of[edge->to];
    return loop != NONE && flow->loops.items[loop].header == edge->to &&
           !flow_dominates(flow, edge->to, edge->from);
}

/* The loop in whose body the edge arrives. */
static uint32_t arrival(const Flow *flow, const Edge *edge)
{
    uint32_t loop = flow->loop_of[edge->to];
    return enters_loop(flow, edge) ? flow->loops.items[loop].parent : loop;
}

static float work_ahead(const Shapes *shapes, const Edge *edge)
{
    const Flow *flow = shapes->flow;
    if (flow->rank[edge->to] <= flow->rank[edge->from])
        return 0;
    float ahead = shapes->blocks[edge->to].ahead;
    return enters_loop(flow, edge) ? (float)lesser(NOMINAL_TRIPS * ahead, 1e9) +
                                         shapes->loops[flow->loop_of[edge->to]].after
                                   : ahead;
}

static void measure_successors(Shapes *shapes, uint32_t b)
{
    const Flow *flow = shapes->flow;
    const Block *block = &shapes->function->blocks.items[b];
    BlockShape *shape = &shapes->blocks[b];
    uint32_t loop = flow->loop_of[b];
    shape->returns = !block->successor_count;
    for (uint32_t n = 0; n < block->successor_count; n++) {
        const Edge *edge = &shapes->function->edges.items[block->first_successor + n];
        bool is_forward = flow->rank[edge->to] > flow->rank[b];
        shapes->blocks[edge->to].forward_predecessors += is_forward;
        shape->returns = block->successor_count == 1 && shapes->blocks[edge->to].returns;
        if (arrival(flow, edge) == loop) {
            shape->ahead = (float)greater(shape->ahead, work_ahead(shapes, edge));
        } else if (loop != NONE) {
            LoopShape *left = &shapes->loops[loop];
            left->exits++;
            if (arrival(flow, edge) == flow->loops.items[loop].parent)
                left->after = (float)greater(left->after, work_ahead(shapes, edge));
        }
    }
}

/* Successors and dominated blocks come later in the order, so they are done first. */
static void measure_block(Shapes *shapes, uint32_t b)
{
    const Flow *flow = shapes->flow;
    const Block *block = &shapes->function->blocks.items[b];
    const Instruction *code = shapes->function->instructions.items + block->first_instruction;
    BlockShape *shape = &shapes->blocks[b];
    float size = 0;
    for (uint32_t n = 0; n < block->instruction_count; n++) {
        size += (float)(code[n].kind == INSTRUCTION_ORDINARY);
        shape->calls |= code[n].clobber != NO_CLOBBER;
    }
    measure_successors(shapes, b);
    shape->ahead += size;
    shape->dominated += size;
    uint32_t loop = flow->loop_of[b];
    if (loop != NONE) {
        shapes->loops[loop].size += size;
        shape->dominates_loop |= flow->loops.items[loop].header == b;
        if (flow->loops.items[loop].parent != NONE)
            shapes->loops[flow->loops.items[loop].parent].has_inner = true;
    }
    if (flow->dominator[b] != NONE) {
        shapes->blocks[flow->dominator[b]].dominates_loop |= shape->dominates_loop;
        shapes->blocks[flow->dominator[b]].dominated += shape->dominated;
    }
}

static double score_of_exit(const Shapes *shapes, const Edge *edge)
{
    uint32_t loop = shapes->flow->loop_of[edge->from];
    if (loop == NONE)
        return SCORES.exit;
    const LoopShape *left = &shapes->loops[loop];
    return SCORES.exit + SCORES.log_exits * log(greater(left->exits, 1)) +
           SCORES.exit_of_nest * left->has_inner + SCORES.log_loop_size * log(1.0 + left->size);
}

static bool is_only_way_in(const Shapes *shapes, const Edge *edge)
{
    return shapes->flow->rank[edge->to] > shapes->flow->rank[edge->from] &&
           shapes->blocks[edge->to].forward_predecessors == 1;
}

static double score_of_way(const Shapes *shapes, const Edge *edge)
{
    const BlockShape *next = &shapes->blocks[edge->to];
    double score = SCORES.log_work_ahead * log(1.0 + work_ahead(shapes, edge)) +
                   SCORES.returns * next->returns;
    if (!is_only_way_in(shapes, edge))
        return score;
    return score + SCORES.own_loop * next->dominates_loop + SCORES.calls_at_once * next->calls;
}

/* LLVM's odds also tell the exits of irreducible cycles, which are no loops here. */
static bool is_exit(const Flow *flow, const Edge *edge, double odds)
{
    return odds >= EVIDENT_ODDS &&
           (odds < LOOP_ODDS || arrival(flow, edge) != flow->loop_of[edge->from]);
}

/* On entry, `probability` has the given odds against the likeliest way. */
static void predict_branch(const Shapes *shapes, const Block *block, double *probability)
{
    const Edge *edges = shapes->function->edges.items + block->first_successor;
    bool any_exit = false;
    for (uint32_t n = 0; n < block->successor_count; n++)
        any_exit |= is_exit(shapes->flow, &edges[n], probability[n]);
    double sum = 0;
    for (uint32_t n = 0; n < block->successor_count; n++) {
        double odds = probability[n];
        /* Staying in a loop and leaving it do not compare by what comes next. */
        if (is_exit(shapes->flow, &edges[n], odds))
            probability[n] = exp(score_of_exit(shapes, &edges[n]));
        else if (odds >= EVIDENT_ODDS)
            probability[n] = exp((odds < 1 ? SCORES.given_odds * log(odds) : 0) +
                                 (any_exit ? 0 : score_of_way(shapes, &edges[n])));
        sum += probability[n];
    }
    for (uint32_t n = 0; n < block->successor_count; n++)
        probability[n] /= sum;
}

static void apply_clues(const Shapes *shapes, const Block *block, BranchClues clues,
                        double *probability)
{
    const Flow *flow = shapes->flow;
    const Edge *edges = shapes->function->edges.items + block->first_successor;
    uint32_t loop = flow->loop_of[edges->from];
    bool any_exit = false;
    for (uint32_t n = 0; n < 2; n++) {
        double sign = n ? -1 : 1;
        const BlockShape *next = &shapes->blocks[edges[n].to];
        if (is_only_way_in(shapes, &edges[n])) {
            clues_add(&clues, TRAIT_LOG_DOMINATED, sign * logf(1 + next->dominated));
            clues_add(&clues, TRAIT_DOMINATES_LOOP, sign * next->dominates_loop);
        }
        if (loop == NONE || arrival(flow, &edges[n]) == loop)
            continue;
        any_exit = true;
        clues_add(&clues, TRAIT_LEAVES_LOOP, sign);
        if (flow->loop_of[edges[n].to] == NONE && flow->loops.items[loop].parent != NONE)
            clues_add(&clues, TRAIT_LEAVES_NEST, sign);
    }
    double odds = exp(clues_revise(&clues, log(probability[0] / probability[1]), any_exit));
    probability[0] = odds / (1 + odds);
    probability[1] = 1 / (1 + odds);
}

static void take_given_odds(const Function *function, uint32_t b, Prediction *prediction)
{
    uint32_t first = function->blocks.items[b].first_successor;
    uint32_t end = first + function->blocks.items[b].successor_count;
    const Edge *edges = function->edges.items;
    double likeliest = 0;
    for (uint32_t e = first; e < end; e++)
        likeliest = greater(likeliest, edges[e].frequency);
    for (uint32_t e = first; e < end; e++) {
        double odds = likeliest > 0 ? edges[e].frequency / likeliest : 1;
        prediction->probability[e] = greater(odds, LEAST_ODDS);
        if (odds >= EVIDENT_ODDS && !prediction->is_cold[b])
            prediction->is_cold[edges[e].to] = false;
    }
}

Prediction branches_predict(const Function *function, const Flow *flow, const BranchClues *clues,
                            Arena *arena)
{
    uint32_t count = function->blocks.count;
    Prediction prediction = {arena_zeros(arena, double, function->edges.count),
                             memset(arena_array(arena, bool, count), true, count * sizeof(bool))};
    Shapes shapes = {function, flow, arena_zeros(arena, BlockShape, count),
                     arena_zeros(arena, LoopShape, flow->loops.count)};
    for (uint32_t r = flow->reachable_count; r-- > 0;)
        measure_block(&shapes, flow->order[r]);
    prediction.is_cold[0] = false;
    for (uint32_t r = 0; r < flow->reachable_count; r++) {
        const Block *block = &function->blocks.items[flow->order[r]];
        take_given_odds(function, flow->order[r], &prediction);
        double *probability = prediction.probability + block->first_successor;
        bool takes_clues = clues && clues[flow->order[r]].are_known &&
                           lesser(probability[0], probability[1]) >= EVIDENT_ODDS;
        if (block->successor_count > 1)
            predict_branch(&shapes, block, probability);
        if (takes_clues)
            apply_clues(&shapes, block, clues[flow->order[r]], probability);
    }
    return prediction;
}
