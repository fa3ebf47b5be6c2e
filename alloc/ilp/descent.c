#include "alloc/ilp/descent.h"

#include "alloc/ilp/solver/sharpening.h"
#include "alloc/ilp/vertices.h"
#include "support/random.h"

#include <math.h>

enum {
    MOST_ROUNDS = 50,
    CAREFUL_ROUNDS = 12, /* in which a doubtful decision is taken by itself */
    LOOK_EVERY = 3,
    MOST_ENDINGS = 3, /* after each, cuts may blur the solution again */
    MOST_EASINGS = 3,
    USUAL_ROUNDS = 25,
    FEWEST_ITERATIONS = 120, /* in a round */
    MOST_ITERATIONS = 320
};

static const double SOFT_RATES[] = {0.05, 0.1, 0.2};
static const double HARD_RATE = 0.3;
static const double EASING = 0.25;
static const double HARMLESS = 0.003, DISTORTING = 0.08;        /* of the cost */
static const double DOUBT = 0.4;                                /* fractions this near to a half */
static const double LOOKING_SHARE = 0.25, CUTTING_SHARE = 0.15; /* of the time */

/* How many rounds there must still be time for. */
static const double TO_END = 2, TO_RETREAT = 5, TO_PROBE_FRAME = 7, TO_PROBE = 10;

typedef struct {
    Solving solving;
    LinearSolver *other; /* for the way not taken */
    Random random;
    uint64_t noise;
    double strength;     /* of the surcharges */
    uint32_t iterations; /* in a round */
    double start, round_seconds, looking, cutting;
} Descent;

static Descent start_descent(const Solving *whole)
{
    Subproblem *subproblem = whole->subproblem;
    LinearSolver *spares = subproblem->spares;
    if (!spares[0].program) {
        LinearProgram *program = &subproblem->model.program;
        spares[0] = solver_open(program, BY_ASCENT);
        spares[1] = solver_open(program, BY_ASCENT);
        spares[0].surcharges = spares[1].surcharges =
            arena_zeros(program->arena, double, program->variables.count);
    }
    Descent descent = {*whole,
                       &spares[1],
                       random_stream(++whole->search->seed, 0),
                       .strength = subproblem->sharpening_strength,
                       .iterations = FEWEST_ITERATIONS,
                       .start = whole->search->clock()};
    descent.noise = random_next(&descent.random);
    descent.solving.solver = &spares[0];
    descent.solving.least_solution = NULL;
    solver_follow(&spares[0], whole->solver);
    return descent;
}

static double now(const Descent *descent)
{
    return descent->solving.search->clock();
}

static double rounds_left(Descent *descent)
{
    return (solving_limits(&descent->solving).deadline - now(descent)) / descent->round_seconds;
}

static void climb(Descent *descent, LinearSolver *solver)
{
    SolveLimits limits = solving_limits(&descent->solving);
    limits.enough = INFINITY;
    limits.most_pivots = descent->iterations;
    if (solver_relax(solver, limits) == SOLVED_INFEASIBLE)
        solver->estimate = INFINITY;
}

static void sharpen(Descent *descent, double rate)
{
    double start = now(descent);
    LinearSolver *solver = descent->solving.solver;
    sharpening_charge(solver, descent->strength * rate, descent->noise);
    decisions_charge_bare_repeats(&descent->solving.subproblem->model, solver);
    climb(descent, solver);
    descent->round_seconds = now(descent) - start;
}

static bool add_cuts(Descent *descent)
{
    double start = now(descent);
    bool any = solving_add_cuts(&descent->solving);
    descent->cutting += now(descent) - start;
    return any;
}

static void add_cuts_if_cheap(Descent *descent)
{
    if (descent->cutting <= CUTTING_SHARE * (now(descent) - descent->start))
        add_cuts(descent);
}

/* Where erased originals pay for the repeats, surcharges on those can outweigh the whole cost. */
static void sharpen_softly(Descent *descent)
{
    const LinearSolver *solver = descent->solving.solver;
    double relaxed = fmax(solver->estimate, descent->solving.subproblem->bound);
    uint32_t easings = 0;
    for (size_t n = 0; n < sizeof SOFT_RATES / sizeof *SOFT_RATES;) {
        sharpen(descent, SOFT_RATES[n]);
        double iterations = descent->iterations * rounds_left(descent) / USUAL_ROUNDS;
        descent->iterations = (uint32_t)fmin(fmax(iterations, FEWEST_ITERATIONS), MOST_ITERATIONS);
        if (solver->estimate > relaxed + DISTORTING * (1 + relaxed) && easings++ < MOST_EASINGS &&
            rounds_left(descent) > USUAL_ROUNDS / 2.0)
            descent->strength *= EASING;
        else
            n++;
        add_cuts_if_cheap(descent);
    }
}

static void decide(LinearSolver *solver, Decision decision, bool up)
{
    if (up)
        solver->lower[decision.column] = ceil(decision.value);
    else
        solver->upper[decision.column] = floor(decision.value);
}

static double part_of(Decision decision)
{
    return decision.value - floor(decision.value);
}

static BranchRank rank_of(const Descent *descent, Decision decision)
{
    return descent->solving.solver->program->variables.items[decision.column].rank;
}

/* More of an edit or of the frame is always possible, and less may not be. */
static bool goes_up(Descent *descent, Decision decision)
{
    static const uint32_t PERCENT[] = {
        [RANK_DETAIL] = 55, [RANK_CHOICE] = 35, [RANK_INSTRUCTION] = 35, [RANK_GLOBAL] = 20};
    uint32_t middle = PERCENT[rank_of(descent, decision)];
    return 100 * part_of(decision) > random_between(&descent->random, middle - 10, middle + 10);
}

static void swap_ways(Descent *descent)
{
    LinearSolver *taken = descent->solving.solver;
    descent->solving.solver = descent->other;
    descent->other = taken;
}

static void take_better_way(Descent *descent, Decision decision)
{
    LinearSolver *solver = descent->solving.solver;
    double before = solver->estimate;
    double room = solving_limits(&descent->solving).enough - before;
    bool up = goes_up(descent, decision);
    solver_follow(descent->other, solver);
    decide(solver, decision, up);
    sharpen(descent, HARD_RATE);
    if (solver->estimate - before < fmin(HARMLESS * (1 + before), room / 2))
        return;
    decide(descent->other, decision, !up);
    climb(descent, descent->other);
    if (descent->other->estimate < solver->estimate)
        swap_ways(descent);
}

/* Takes half of them, or all if time is short. False, with nothing decided, if they cost far more
 * than was at stake, and there is time to go back. */
static bool take_many(Descent *descent, Decisions decisions)
{
    LinearSolver *solver = descent->solving.solver;
    bool has_time = rounds_left(descent) > TO_RETREAT;
    double expected = solver->estimate + 3 * HARMLESS * (1 + solver->estimate);
    solver_follow(descent->other, solver);
    uint32_t wanted = has_time ? (decisions.count + 1) / 2 : decisions.count;
    for (uint32_t d = 0, taken = 0; d < decisions.count && taken < wanted; d++, taken++) {
        decide(solver, decisions.items[d], goes_up(descent, decisions.items[d]));
        expected += 2 * decisions.items[d].stake;
    }
    sharpen(descent, HARD_RATE);
    if (!has_time || solver->estimate < expected)
        return true;
    swap_ways(descent);
    return false;
}

/* The first that is worth a look at both ways, or NULL. */
static const Decision *first_in_doubt(Descent *descent, Decisions decisions)
{
    double harmless = HARMLESS * (1 + descent->solving.solver->estimate);
    double rounds = rounds_left(descent);
    for (const Decision *one = decisions.items; one != decisions.items + decisions.count; one++) {
        bool is_doubtful = one->stake > harmless && fabs(part_of(*one) - 0.5) < DOUBT;
        if (rank_of(descent, *one) == RANK_GLOBAL ? rounds > TO_PROBE_FRAME
                                                  : is_doubtful && rounds > TO_PROBE)
            return one;
    }
    return NULL;
}

/* False if nothing was left to decide. */
static bool decide_some(Descent *descent, bool is_careful)
{
    Solving *solving = &descent->solving;
    Arena *scratch = &solving->search->scratch;
    ArenaMark mark = arena_mark(scratch);
    Decisions decisions = decisions_list(&solving->subproblem->model, solving->solver, scratch);
    const Decision *doubtful = is_careful ? first_in_doubt(descent, decisions) : NULL;
    if (doubtful)
        take_better_way(descent, *doubtful);
    else if (decisions.count && !take_many(descent, decisions))
        take_better_way(descent, decisions.items[0]);
    arena_rewind(scratch, mark);
    return decisions.count;
}

static bool is_hopeless(Descent *descent)
{
    double enough = solving_limits(&descent->solving).enough;
    return solving_is_settled(&descent->solving) ||
           descent->solving.solver->estimate > enough + HARMLESS * (1 + enough);
}

/* Forbids the repeats that rounding has found no lanes for. False if there are no new ones. */
static bool avoid_crowding(Descent *descent)
{
    const Subproblem *subproblem = descent->solving.subproblem;
    const Network *network = &subproblem->network;
    LinearSolver *solver = descent->solving.solver;
    bool any = false;
    for (uint32_t c = 0; c < subproblem->crowded_arcs.count; c++) {
        uint32_t crowded = subproblem->crowded_arcs.items[c];
        for_each_in (arc, network->value_arcs, arc_value(network, crowded)) {
            ColumnId repeats = subproblem->model.arcs[*arc].remats;
            if (repeats >= ALWAYS_1 || solver->upper[repeats] == 0 ||
                network->arcs.items[*arc].frequency < network->arcs.items[crowded].frequency / 2)
                continue;
            solver->upper[repeats] = solver->lower[repeats] = 0;
            any = true;
        }
    }
    return any;
}

/* The simplex can often finish from here, if less well. */
static void look_around(Descent *descent)
{
    double start = now(descent);
    if (descent->looking > LOOKING_SHARE * (start - descent->start))
        return;
    vertices_near_ascent(&descent->solving);
    descent->looking += now(descent) - start;
    if (avoid_crowding(descent))
        sharpen(descent, HARD_RATE);
}

void descent_run(Solving *whole)
{
    Descent descent = start_descent(whole);
    Solving *solving = &descent.solving;
    if (random_chance(&descent.random, 75))
        avoid_crowding(&descent);
    sharpen_softly(&descent);
    whole->subproblem->sharpening_strength = sqrt(descent.strength);
    for (uint32_t round = 0, endings = 0;
         round < MOST_ROUNDS && !is_hopeless(&descent) && rounds_left(&descent) > TO_END; round++) {
        if (round % LOOK_EVERY == 0)
            look_around(&descent);
        if (decide_some(&descent, round < CAREFUL_ROUNDS))
            add_cuts_if_cheap(&descent);
        else if (endings++ < MOST_ENDINGS && add_cuts(&descent))
            sharpen(&descent, HARD_RATE);
        else
            break;
    }
    note(solving, "descended to %.6g", solving->solver->estimate);
    if (!is_hopeless(&descent) && !vertices_near_ascent(solving))
        vertices_round_anyway(solving);
}

ColumnId descent_find_branch(Solving *whole)
{
    Descent descent = start_descent(whole);
    sharpen(&descent, SOFT_RATES[0]);
    sharpen(&descent, SOFT_RATES[1]);
    Arena *scratch = &whole->search->scratch;
    ArenaMark mark = arena_mark(scratch);
    Decisions decisions =
        decisions_list(&whole->subproblem->model, descent.solving.solver, scratch);
    ColumnId column = NONE;
    for (uint32_t d = 0; d < decisions.count && column == NONE; d++)
        if (solver_fraction(whole->solver, decisions.items[d].column) > BLURRED / 2)
            column = decisions.items[d].column;
    bool is_whole = !decisions.count;
    arena_rewind(scratch, mark);
    if (is_whole && !whole->subproblem->only_bounds)
        vertices_near_ascent(&descent.solving);
    return column;
}
