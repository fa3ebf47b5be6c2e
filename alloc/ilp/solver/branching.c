/* Columns without a history are tried out, with a few pivots. The ascent's solution is no vertex,
 * so most of its fractions mean nothing. Its columns are chosen and tried on a vertex of what it
 * leaves open, which overrates them and proves nothing. */
#include "alloc/ilp/solver/branching.h"

#include "alloc/ilp/solver/restriction.h"
#include "support/sort.h"

#include <math.h>

enum {
    MOST_TRIALS = 6,
    TRIAL_PIVOTS = 25
};

static const double NOISE = 0.002; /* in the ascent's solution */
static const double OVERRATING = 4;

typedef struct {
    LinearSolver *probe;     /* a simplex */
    const ColumnId *origins; /* by its column, if it has only a restriction */
    BranchHistory *histories;
    SolveLimits limits;
    double value; /* of its solution */
    Basis basis;
} Chooser;

double branch_distance(double value, bool is_up)
{
    return is_up ? ceil(value) - value : value - floor(value);
}

void branch_history_add(BranchHistory *history, bool is_up, double gain, double distance)
{
    if (!isfinite(gain))
        return;
    history->gains[is_up] += fmax(gain, 0) / distance;
    history->counts[is_up]++;
}

typedef VEC(Branching) Branchings;

/* The fractional columns, those of high rank and price first. */
static Branchings list_candidates(const LinearSolver *solver, double noise, Arena *arena)
{
    uint64_t *order = arena_array(arena, uint64_t, solver->program->variables.count);
    uint32_t count = 0;
    for (ColumnId c = 0; c < solver->program->variables.count; c++) {
        const LinearVariable *variable = &solver->program->variables.items[c];
        double weight = (variable->tie_break + 0.01) * solver_fraction(solver, c);
        if (solver_fraction(solver, c) > noise && solver->lower[c] < solver->upper[c])
            order[count++] = sort_entry(key_descending(variable->rank + weight / (1 + weight)), c);
    }
    sort_entries(order, count, arena);
    Branchings candidates = {0};
    for (uint32_t n = 0; n < count; n++)
        vec_push(arena, &candidates,
                 {.column = (uint32_t)order[n], .value = solver->solution[(uint32_t)order[n]]});
    return candidates;
}

static void try_branches(const Chooser *chooser, Branching *branching)
{
    LinearSolver *probe = chooser->probe;
    SolveLimits limits = chooser->limits;
    limits.most_pivots = TRIAL_PIVOTS;
    for (int up = 0; up < 2; up++) {
        double *moved = &(up ? probe->lower : probe->upper)[branching->column];
        double before = *moved;
        *moved = up ? ceil(branching->value) : floor(branching->value);
        solver_relax(probe, limits);
        branching->gains[up] = fmin(probe->dual_value, limits.enough) - chooser->value;
        if (chooser->origins) {
            branching->gains[up] /= OVERRATING;
        } else {
            branching->bounds[up] = probe->bound;
            branch_history_add(&chooser->histories[branching->column], up, branching->gains[up],
                               branch_distance(branching->value, up));
        }
        *moved = before;
        simplex_return_to(probe, chooser->basis);
    }
}

static Branching choose(Chooser *chooser, Arena *arena)
{
    Branchings candidates =
        list_candidates(chooser->probe, chooser->origins ? 10 * NOISE : 0, arena);
    chooser->value = chooser->probe->dual_value;
    chooser->basis = simplex_basis(chooser->probe, arena);
    double enough = chooser->limits.enough;
    double least_gain = 1e-4 * fmax(fmin(enough - chooser->value, 1 + chooser->value), 1e-9);
    Branching best = {.column = NONE};
    double best_score = 0;
    for (uint32_t n = 0, trials = 0; n < candidates.count; n++) {
        Branching branching = candidates.items[n];
        ColumnId column = chooser->origins ? chooser->origins[branching.column] : branching.column;
        const BranchHistory *history = &chooser->histories[column];
        for (int up = 0; up < 2; up++)
            branching.gains[up] = branch_distance(branching.value, up) * history->gains[up] /
                                  fmax(history->counts[up], 1);
        if (!(history->counts[0] && history->counts[1]) && trials++ < MOST_TRIALS)
            try_branches(chooser, &branching);
        branching.column = column;
        if (fmax(branching.bounds[0], branching.bounds[1]) >= enough)
            return branching;
        double score = fmax(branching.gains[0], least_gain) * fmax(branching.gains[1], least_gain);
        if (score > best_score) {
            best = branching;
            best_score = score;
        }
    }
    return best;
}

static Branching choose_on_vertex(LinearSolver *solver, Chooser chooser, Arena *arena)
{
    RestrictedProgram restriction = restriction_around(solver, NOISE, ROWS_GIVE_WAY, arena);
    LinearSolver vertex = solver_open(&restriction.program, BY_SIMPLEX);
    Branching branching = {.column = NONE};
    SolveLimits limits = chooser.limits;
    limits.enough = INFINITY;
    chooser.probe = &vertex;
    chooser.origins = restriction.origins.items;
    if (solver_relax(&vertex, limits) == SOLVED_OPTIMAL)
        branching = choose(&chooser, arena);
    solver_close(&vertex);
    if (branching.column != NONE)
        return branching;
    Branchings others = list_candidates(solver, NOISE / 10, arena);
    return others.count ? others.items[0] : branching;
}

Branching branching_choose(LinearSolver *solver, BranchHistory *histories, SolveLimits limits,
                           Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Chooser chooser = {.probe = solver, .histories = histories, .limits = limits};
    Branching branching =
        solver->ascent ? choose_on_vertex(solver, chooser, scratch) : choose(&chooser, scratch);
    arena_rewind(scratch, mark);
    return branching;
}
