#include "analysis/propagation.h"

#include "support/lists.h"
#include "support/numbers.h"

#include <float.h>
#include <math.h>

enum {
    /* An irreducible cycle has no header to solve at, so its flow is sent round this many times. */
    IRREDUCIBLE_ROUNDS = 16
};

/* The hedge. Sibling loops share the least runs, by their number to the third constant's power. */
static const double BODY_POWER = 0.75;
static const double LEAST_RUNS = 20;
static const double SIBLING_POWER = 0.27;

static const double MOST_TRIPS = 1024;
static const double HOTTEST = 1e15;

typedef struct {
    uint32_t to;
    double share;
} LoopExit;

typedef struct {
    uint32_t first_exit, end_exit;
    double trips;
    double leaving; /* what one run of the header sends out of it */
} SolvedLoop;

/* The function's body counts as one more loop, after all others. */
typedef struct {
    const Function *function;
    const Flow *flow;
    const double *probability;
    uint32_t body, outermost_count;
    SolvedLoop *solved;
    VEC(LoopExit) exits;
    /* By block, for one run of the header of the loop that it is a member of. A loop's header is a
     * member of its parent. */
    double *runs, *waiting;
    uint32_t *exit_to; /* by block: its latest entry in `exits` */
    Arena *scratch;
} Propagator;

typedef struct {
    uint32_t loop, header;
    double returning; /* to the header */
    bool retreated;   /* to another member that has had its turn */
} LoopPass;

static uint32_t loop_or_body(const Propagator *propagator, uint32_t loop)
{
    return loop == NONE ? propagator->body : loop;
}

static bool is_header(const Flow *flow, uint32_t block)
{
    return flow->loop_of[block] != NONE && flow->loops.items[flow->loop_of[block]].header == block;
}

static uint32_t member_of(const Propagator *propagator, uint32_t block)
{
    const Flow *flow = propagator->flow;
    uint32_t loop = flow->loop_of[block];
    return loop_or_body(propagator, is_header(flow, block) ? flow->loops.items[loop].parent : loop);
}

static void send(Propagator *propagator, LoopPass *pass, uint32_t from, uint32_t to, double share)
{
    if (to == pass->header) {
        pass->returning += share;
    } else if (member_of(propagator, to) == pass->loop) {
        propagator->waiting[to] += share;
        pass->retreated |= propagator->flow->rank[to] <= propagator->flow->rank[from];
    } else {
        uint32_t *exit = &propagator->exit_to[to];
        if (*exit == NONE || *exit < propagator->solved[pass->loop].first_exit) {
            *exit = propagator->exits.count;
            vec_push(propagator->scratch, &propagator->exits, {to, 0});
        }
        propagator->exits.items[*exit].share += share;
    }
}

static void send_over_edges(Propagator *propagator, LoopPass *pass, uint32_t from, double runs)
{
    const Block *block = &propagator->function->blocks.items[from];
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++)
        send(propagator, pass, from, propagator->function->edges.items[e].to,
             runs * propagator->probability[e]);
}

static void pass_on(Propagator *propagator, LoopPass *pass, uint32_t member)
{
    double runs = propagator->waiting[member];
    propagator->waiting[member] = 0;
    propagator->runs[member] += runs;
    if (!is_header(propagator->flow, member)) {
        send_over_edges(propagator, pass, member, runs);
        return;
    }
    SolvedLoop inner = propagator->solved[propagator->flow->loop_of[member]];
    for (uint32_t x = inner.first_exit; x < inner.end_exit; x++) {
        LoopExit exit = propagator->exits.items[x];
        send(propagator, pass, member, exit.to, runs * exit.share);
    }
}

static void solve_loop(Propagator *propagator, uint32_t loop, Lists members)
{
    SolvedLoop *solved = &propagator->solved[loop];
    bool is_body = loop == propagator->body;
    LoopPass pass = {loop, is_body ? 0 : propagator->flow->loops.items[loop].header, 0, false};
    solved->first_exit = propagator->exits.count;
    send_over_edges(propagator, &pass, pass.header, 1);
    for (uint32_t round = 0; round < IRREDUCIBLE_ROUNDS && (!round || pass.retreated); round++) {
        pass.retreated = false;
        for_each_in (member, members, loop)
            pass_on(propagator, &pass, *member);
    }
    solved->end_exit = propagator->exits.count;
    double leaving = 0;
    for (uint32_t x = solved->first_exit; x < solved->end_exit; x++)
        leaving += propagator->exits.items[x].share;
    for (uint32_t x = solved->first_exit; x < solved->end_exit && leaving > 0; x++)
        propagator->exits.items[x].share /= leaving;
    solved->leaving = leaving;
    solved->trips =
        leaving * MOST_TRIPS > pass.returning ? 1 + pass.returning / leaving : MOST_TRIPS;
    propagator->outermost_count +=
        !is_body && member_of(propagator, pass.header) == propagator->body;
}

static Lists list_members(const Propagator *propagator)
{
    const Flow *flow = propagator->flow;
    IndexVec loops = {arena_array(propagator->scratch, uint32_t, flow->reachable_count), 0, 0};
    for (uint32_t r = 1; r < flow->reachable_count; r++)
        loops.items[loops.count++] = member_of(propagator, flow->order[r]);
    return lists_build(propagator->scratch, propagator->body + 1, loops, flow->order + 1);
}

/* The frequency of what takes this share of one run of the loop. */
static double hedged(const Propagator *propagator, uint32_t loop, double share)
{
    if (loop == propagator->body)
        return share == 1 ? 1 : pow(share, BODY_POWER);
    uint32_t header = propagator->flow->loops.items[loop].header;
    return propagator->function->blocks.items[header].frequency * share;
}

static double block_frequency(const Propagator *propagator, uint32_t block, bool is_cold)
{
    uint32_t loop = member_of(propagator, block);
    double frequency = hedged(propagator, loop, propagator->runs[block]);
    if (!is_header(propagator->flow, block))
        return frequency;
    frequency *= propagator->solved[propagator->flow->loop_of[block]].trips;
    if (loop == propagator->body && !is_cold)
        return greater(frequency, LEAST_RUNS / pow(propagator->outermost_count, SIBLING_POWER));
    return lesser(frequency, HOTTEST);
}

/* An edge that leaves loops takes its share of what entered them. */
static double edge_frequency(const Propagator *propagator, uint32_t index)
{
    const Flow *flow = propagator->flow;
    const Edge *edge = &propagator->function->edges.items[index];
    const Block *blocks = propagator->function->blocks.items;
    if (!flow_reaches(flow, edge->from))
        return 0;
    uint32_t loop = loop_or_body(propagator, flow->loop_of[edge->from]);
    double share = propagator->probability[index];
    if (edge->from && !is_header(flow, edge->from))
        share *= propagator->runs[edge->from];
    while (loop != propagator->body && edge->to != flow->loops.items[loop].header &&
           loop != member_of(propagator, edge->to)) {
        uint32_t header = flow->loops.items[loop].header;
        share *= propagator->runs[header] / greater(propagator->solved[loop].leaving, DBL_MIN);
        loop = member_of(propagator, header);
    }
    return lesser(hedged(propagator, loop, share), blocks[edge->from].frequency);
}

void frequencies_propagate(Function *function, const Flow *flow, const Prediction *prediction,
                           Arena *scratch)
{
    uint32_t count = function->blocks.count;
    Propagator propagator = {.function = function,
                             .flow = flow,
                             .probability = prediction->probability,
                             .body = flow->loops.count,
                             .solved = arena_zeros(scratch, SolvedLoop, flow->loops.count + 1),
                             .runs = arena_zeros(scratch, double, count),
                             .waiting = arena_zeros(scratch, double, count),
                             .exit_to = arena_nones(scratch, uint32_t, count),
                             .scratch = scratch};
    Lists members = list_members(&propagator);
    for (uint32_t loop = 0; loop <= propagator.body; loop++)
        solve_loop(&propagator, loop, members);

    Block *blocks = function->blocks.items;
    for (uint32_t b = 0; b < count; b++)
        blocks[b].frequency = b == 0;
    for (const uint32_t *b = flow->order + 1; b < flow->order + flow->reachable_count; b++)
        blocks[*b].frequency = block_frequency(&propagator, *b, prediction->is_cold[*b]);
    for (uint32_t e = 0; e < function->edges.count; e++)
        function->edges.items[e].frequency = edge_frequency(&propagator, e);
}
