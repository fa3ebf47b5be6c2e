/* Lagrangian ascent, by the primal-dual hybrid gradient method. With every row priced by its dual
 * y, the columns x no longer depend on each other. The two take turns:
 *
 *   x' = clamp(x - s (c + y A))         y' = clamp(y - t (b - A (2 x' - x)))
 *
 * Each step is reflected, and pulled toward an anchor as in Halpern's iteration. The anchor moves
 * whenever the steps have shrunk enough. Duals are as far apart as frequencies are, so each row's
 * step t follows the size of its dual.
 */
#include "alloc/ilp/solver/ascent.h"

#include <math.h>

enum {
    MEASURED_EVERY = 40,
    HEAD_START = 300, /* iterations that count as made before the first */
    CHUNK = 4096, /* so many neighbours are sorted by length, which keeps branches predictable */
    LONGEST_SORTED = 16
};

/* The anchor moves when the step has shrunk to the first share of what it was; or to the second,
 * and grows again; or when it has stood for the third share of all iterations. */
static const double SUFFICIENT = 0.2, NECESSARY = 0.8, LONGEST_STAND = 0.1;
static const double LEAST_WEIGHT = 0.04; /* of a row, where 1 is the mean */
static const double FIRST_BALANCE = 4, MOST_SWING = 100;
static const double SHARE_OF_GAP = 0.05, ROUGHEST = 2e-3, MOST_VIOLATION = 0.02;

struct Ascent {
    VEC(double) weights; /* by row */
    double balance;      /* how much larger duals are than columns */
};

typedef struct {
    uint32_t index;
    float factor;
} Entry;

/* A column or a dual. */
typedef struct {
    double value, anchor;
    double slope; /* when the other side is all 0 */
    float step, lower, upper;
    uint32_t length;
} Coordinate;

/* The columns that are not fixed, or the rows that can be broken. */
typedef struct {
    uint32_t count;
    uint32_t *origins;
    Coordinate *items;
    Entry *entries;  /* of one after another */
    double *shown;   /* what the other side steps against */
    double *stepped; /* the last measured step's result */
    double *sizes;   /* how far a column ranges; the inverse of a row's largest term */
    double *weights;
} Side;

typedef struct {
    LinearSolver *solver;
    Arena *arena;
    Side columns, rows;
    double fixed_cost;
} Climb;

void ascent_open(LinearSolver *solver)
{
    const LinearProgram *program = solver->program;
    double logarithms = 0;
    uint32_t priced = 0;
    for (uint32_t c = 0; c < program->variables.count; c++) {
        const LinearVariable *variable = &program->variables.items[c];
        solver->solution[c] = variable->usually_high ? variable->upper : variable->lower;
        logarithms += variable->cost > 0 ? log(variable->cost) : 0;
        priced += variable->cost > 0;
    }
    solver->ascent = arena_zeros(program->arena, struct Ascent, 1);
    solver->ascent->balance = FIRST_BALANCE * exp(logarithms / fmax(priced, 1));
}

static uint32_t length_class(uint32_t length)
{
    return length < LONGEST_SORTED ? length : LONGEST_SORTED;
}

/* Takes those whose length is not NONE, and returns the index that each gets. */
static uint32_t *lay_out(Side *side, const uint32_t *lengths, uint32_t count, Arena *arena)
{
    uint32_t *indices = arena_nones(arena, uint32_t, count);
    side->origins = arena_array(arena, uint32_t, count);
    size_t entries = 0;
    for (uint32_t first = 0; first < count; first += CHUNK) {
        uint32_t end = first + CHUNK < count ? first + CHUNK : count;
        uint32_t next[LONGEST_SORTED + 2] = {side->count};
        for (uint32_t i = first; i < end; i++)
            next[length_class(lengths[i]) + 1] += lengths[i] != NONE;
        for (uint32_t n = 0; n <= LONGEST_SORTED; n++)
            next[n + 1] += next[n];
        side->count = next[LONGEST_SORTED + 1];
        for (uint32_t i = first; i < end; i++) {
            if (lengths[i] == NONE)
                continue;
            side->origins[indices[i] = next[length_class(lengths[i])]++] = i;
            entries += lengths[i];
        }
    }
    side->items = arena_array(arena, Coordinate, side->count);
    side->entries = arena_array(arena, Entry, entries);
    side->shown = arena_array(arena, double, side->count);
    side->stepped = arena_array(arena, double, side->count);
    side->sizes = arena_array(arena, double, side->count);
    side->weights = arena_array(arena, double, side->count);
    return indices;
}

static bool is_open(const LinearSolver *solver, ColumnId column)
{
    return solver->lower[column] < solver->upper[column];
}

/* NONE if the bounds keep it. */
static uint32_t open_length(const LinearSolver *solver, const LinearRow *row)
{
    uint32_t length = 0;
    double most = 0;
    for_each_term (term, solver->program, row) {
        length += is_open(solver, term->column);
        most += term->factor * (term->factor > 0 ? solver->upper : solver->lower)[term->column];
    }
    return most > row->limit + 1e-9 || row->exact ? length : NONE;
}

/* Returns where each one's entries start. */
static uint32_t *load_columns(Climb *climb, const uint32_t *lengths)
{
    const LinearSolver *solver = climb->solver;
    Side *columns = &climb->columns;
    uint32_t *starts = arena_array(climb->arena, uint32_t, columns->count);
    for (uint32_t i = 0, start = 0; i < columns->count; start += columns->items[i++].length) {
        ColumnId c = columns->origins[i];
        const LinearVariable *variable = &solver->program->variables.items[c];
        columns->items[i] = (Coordinate){.slope = variable->cost,
                                         .lower = (float)solver->lower[c],
                                         .upper = (float)solver->upper[c],
                                         .length = lengths[c]};
        columns->stepped[i] = solver->solution[c];
        columns->weights[i] = columns->sizes[i] =
            variable->rank == RANK_REAL && variable->cost > 0 ? variable->upper / 10 : 1;
        starts[i] = start;
    }
    return starts;
}

static void load_rows(Climb *climb, const uint32_t *lengths, const uint32_t *column_indices,
                      uint32_t *column_starts)
{
    const LinearSolver *solver = climb->solver;
    Side *rows = &climb->rows;
    Entry *entry = rows->entries;
    for (uint32_t i = 0; i < rows->count; i++) {
        uint32_t r = rows->origins[i];
        const LinearRow *row = &solver->program->rows.items[r];
        double limit = row->limit;
        double largest = 0;
        for_each_term (term, solver->program, row) {
            uint32_t column = column_indices[term->column];
            if (column == NONE) {
                limit -= term->factor * solver->lower[term->column];
                continue;
            }
            *entry++ = (Entry){column, (float)-term->factor};
            climb->columns.entries[column_starts[column]++] = (Entry){i, (float)term->factor};
            largest = fmax(largest, fabs(term->factor) * climb->columns.sizes[column]);
        }
        rows->items[i] = (Coordinate){.slope = limit,
                                      .lower = row->exact ? -INFINITY : 0,
                                      .upper = INFINITY,
                                      .length = lengths[r]};
        rows->stepped[i] = solver->duals.items[r];
        rows->sizes[i] = largest > 0 ? 1 / largest : 1;
        rows->weights[i] = solver->ascent->weights.items[r] * rows->sizes[i];
    }
}

static void load(Climb *climb)
{
    LinearSolver *solver = climb->solver;
    const LinearProgram *program = solver->program;
    uint32_t *row_lengths = arena_array(climb->arena, uint32_t, program->rows.count);
    uint32_t *column_lengths = arena_array(climb->arena, uint32_t, program->variables.count);
    for (ColumnId c = 0; c < program->variables.count; c++) {
        column_lengths[c] = is_open(solver, c) ? 0 : NONE;
        solver->solution[c] = fmin(fmax(solver->solution[c], solver->lower[c]), solver->upper[c]);
        if (!is_open(solver, c))
            climb->fixed_cost += program->variables.items[c].cost * solver->lower[c];
    }
    for (uint32_t r = 0; r < program->rows.count; r++) {
        row_lengths[r] = open_length(solver, &program->rows.items[r]);
        if (row_lengths[r] == NONE)
            solver->duals.items[r] = 0;
        else
            for_each_term (term, program, &program->rows.items[r])
                column_lengths[term->column] += is_open(solver, term->column);
    }
    const uint32_t *indices =
        lay_out(&climb->columns, column_lengths, program->variables.count, climb->arena);
    lay_out(&climb->rows, row_lengths, program->rows.count, climb->arena);
    load_rows(climb, row_lengths, indices, load_columns(climb, column_lengths));
}

/* Pock and Chambolle's steps, which converge for any positive weights. */
static void drop_anchor(Side *side, const Side *other, double scale)
{
    const Entry *entry = side->entries;
    for (uint32_t i = 0; i < side->count; i++) {
        Coordinate *item = &side->items[i];
        double resistance = 0;
        for (const Entry *end = entry + item->length; entry != end; entry++)
            resistance += fabsf(entry->factor) * other->weights[entry->index];
        item->step = (float)(scale * side->weights[i] / (resistance > 0 ? resistance : 1e-6));
        item->anchor = item->value = side->shown[i] = side->stepped[i];
    }
}

static inline double slope_of(const Coordinate *item, const Entry *entries, const double *other)
{
    double slope = item->slope;
    for (uint32_t n = 0; n < item->length; n++)
        slope += entries[n].factor * other[entries[n].index];
    return slope;
}

/* If `measures`, returns the square of the step's length. */
__attribute__((always_inline)) static inline double
sweep(Side *side, const double *other, double pull, bool is_primal, bool measures)
{
    const Entry *entries = side->entries;
    double *shown = side->shown;
    double squares = 0;
    for (Coordinate *item = side->items, *end = item + side->count; item != end; item++) {
        double next = item->value - item->step * slope_of(item, entries, other);
        double lower = item->lower;
        double upper = item->upper;
        entries += item->length;
        next = next > lower ? next : lower;
        next = !is_primal || next < upper ? next : upper;
        if (measures) {
            side->stepped[item - side->items] = next;
            squares += (next - item->value) * (next - item->value) / item->step;
        }
        double reflected = 2 * next - item->value;
        item->value = reflected + pull * (item->anchor - reflected);
        *shown++ = is_primal ? reflected : item->value;
    }
    return squares;
}

/* Makes the iterations `first` to `last` since the anchor, and returns the last step's length. */
static double iterate(Climb *climb, uint32_t first, uint32_t last)
{
    for (uint32_t k = first; k < last; k++) {
        sweep(&climb->columns, climb->rows.shown, 1.0 / (k + 2), true, false);
        sweep(&climb->rows, climb->columns.shown, 1.0 / (k + 2), false, false);
    }
    climb->solver->iterations += last + 1 - first;
    double squares = sweep(&climb->columns, climb->rows.shown, 1.0 / (last + 2), true, true);
    return sqrt(squares + sweep(&climb->rows, climb->columns.shown, 1.0 / (last + 2), false, true));
}

typedef struct {
    double bound;
    double error;     /* roughly, how far that is below the optimum */
    double violation; /* of the worst row */
} Standing;

static Standing take_stock(const Climb *climb)
{
    const Side *columns = &climb->columns;
    const Side *rows = &climb->rows;
    Standing standing = {.bound = climb->fixed_cost};
    const Entry *entries = columns->entries;
    for (uint32_t i = 0; i < columns->count; entries += columns->items[i++].length) {
        double cost = slope_of(&columns->items[i], entries, rows->stepped);
        double best = cost > 0 ? columns->items[i].lower : columns->items[i].upper;
        standing.bound += cost * best;
        standing.error += cost * (columns->stepped[i] - best);
    }
    entries = rows->entries;
    for (uint32_t i = 0; i < rows->count; entries += rows->items[i++].length) {
        double slack = slope_of(&rows->items[i], entries, columns->stepped);
        double violation = (rows->items[i].lower < 0 ? fabs(slack) : -slack) * rows->sizes[i];
        standing.bound -= rows->stepped[i] * rows->items[i].slope;
        standing.error += fabs(rows->stepped[i] * slack);
        standing.violation = violation > standing.violation ? violation : standing.violation;
    }
    return standing;
}

static double distance_from_anchor(const Side *side)
{
    double squares = 0;
    for (uint32_t i = 0; i < side->count; i++) {
        double distance = side->stepped[i] - side->items[i].anchor;
        squares += distance * distance / side->items[i].step;
    }
    return sqrt(squares);
}

static void reweigh(Climb *climb)
{
    struct Ascent *ascent = climb->solver->ascent;
    Side *rows = &climb->rows;
    double primal = distance_from_anchor(&climb->columns);
    double dual = distance_from_anchor(rows);
    if (primal > 0 && dual > 0)
        ascent->balance *= sqrt(fmin(fmax(dual / primal, 1 / MOST_SWING), MOST_SWING));
    double mean = 0;
    for (uint32_t i = 0; i < rows->count; i++)
        mean += fabs(rows->stepped[i]) / rows->sizes[i] / rows->count;
    for (uint32_t i = 0; i < rows->count && mean > 0; i++) {
        double *weight = &ascent->weights.items[rows->origins[i]];
        *weight = sqrt(*weight * (fabs(rows->stepped[i]) / rows->sizes[i] / mean + LEAST_WEIGHT));
        rows->weights[i] = *weight * rows->sizes[i];
    }
}

static void publish(const Side *side, double *values)
{
    for (uint32_t i = 0; i < side->count; i++)
        values[side->origins[i]] = side->stepped[i];
}

static bool is_close_enough(Standing standing, double bound, SolveLimits limits)
{
    return standing.violation <= MOST_VIOLATION &&
           standing.error <=
               fmin(SHARE_OF_GAP * (limits.enough - bound), ROUGHEST * fmax(bound, 1));
}

static Solved climb_until(Climb *climb, SolveLimits limits)
{
    LinearSolver *solver = climb->solver;
    uint32_t start = solver->iterations;
    double best = take_stock(climb).bound;
    double first_step = 0;
    double last_step = 0;
    for (uint32_t since = 0; limits.clock() < limits.deadline;) {
        if (!since) {
            drop_anchor(&climb->columns, &climb->rows, 1 / solver->ascent->balance);
            drop_anchor(&climb->rows, &climb->columns, solver->ascent->balance);
            last_step = first_step = iterate(climb, 0, since++);
        }
        double step = iterate(climb, since, since + MEASURED_EVERY - 1);
        since += MEASURED_EVERY;
        Standing standing = take_stock(climb);
        /* The bound does not rise steadily. */
        if (standing.bound > best)
            publish(&climb->rows, solver->duals.items);
        best = fmax(best, standing.bound);
        if (best >= limits.enough)
            return SOLVED_CUT_OFF;
        if (is_close_enough(standing, best, limits))
            return SOLVED_OPTIMAL;
        if (step < SUFFICIENT * first_step || (step < NECESSARY * first_step && step > last_step) ||
            since > LONGEST_STAND * (solver->iterations - start + HEAD_START)) {
            reweigh(climb);
            since = 0;
        }
        last_step = step;
    }
    return SOLVED_PARTLY;
}

Solved ascent_run(LinearSolver *solver, SolveLimits limits)
{
    Climb climb = {.solver = solver, .arena = solver->program->arena};
    while (solver->ascent->weights.count < solver->duals.count)
        vec_push(climb.arena, &solver->ascent->weights, 1);
    ArenaMark mark = arena_mark(climb.arena);
    load(&climb);
    Solved solved = climb_until(&climb, limits);
    publish(&climb.columns, solver->solution);
    arena_rewind(climb.arena, mark);
    return solved;
}
