/* Lagrangian ascent, by the primal-dual hybrid gradient method. With every row priced by its dual
 * y, the columns x no longer depend on each other. The two take turns:
 *
 *   x' = clamp(x - s (c + y A))         y' = clamp(y - t (b - A (2 x' - x)))
 *
 * Each step is reflected, and pulled toward an anchor as in Halpern's iteration. The anchor moves
 * whenever the steps have shrunk enough. Duals are as far apart as frequencies are, so each row's
 * step t follows the size of its dual. Most columns rest at a bound, and their steps s shrink,
 * which leaves longer ones for the rest.
 */
#include "alloc/ilp/solver/ascent.h"

#include "alloc/ilp/solver/space.h"

#include <math.h>

enum {
    MEASURED_EVERY = 40,
    HEAD_START = 1000 /* iterations that count as made before the first */
};

/* The anchor moves when the step has shrunk to the first share of what it was; or to the second,
 * and grows again; or when it has stood for the third share of all iterations. */
static const double SUFFICIENT = 0.2, NECESSARY = 0.8, LONGEST_STAND = 0.1;
static const double LEAST_ROW_WEIGHT = 0.1;     /* where 1 is the mean */
static const double LEAST_COLUMN_WEIGHT = 0.05; /* where 1 is that of one that moves */
static const float UNREST = 4.5F; /* for each unit that it has moved, or is off its bounds */
static const double FIRST_BALANCE = 4, MOST_SWING = 100;
static const double SHARE_OF_GAP = 0.05, ROUGHEST = 2e-3, MOST_VIOLATION = 0.02;

/* The solver has the duals with the best bound. These are the latest, which go with its solution.
 */
typedef struct {
    double dual, weight;
} AscentRow;

struct Ascent {
    VEC(AscentRow) rows;
    ColumnId excess; /* see find_excess */
    uint32_t excess_row;
    float *column_weights;
    double balance; /* how much larger duals are than columns */
};

/* The spaces have the columns that are not fixed, and the rows that can be broken. */
typedef struct {
    LinearSolver *solver;
    Arena *arena;
    Space columns, rows;
    double fixed_cost;
    uint32_t excess_row; /* its index in the space, or NONE */
} Climb;

/* A real column with a price that only takes up the excess of one row needs no steps of its own:
 * it keeps that row's dual below its price. */
static void find_excess(const LinearProgram *program, struct Ascent *ascent)
{
    ascent->excess = ascent->excess_row = NONE;
    for (uint32_t r = 0; r < program->rows.count; r++) {
        for_each_term (term, program, &program->rows.items[r]) {
            const LinearVariable *variable = &program->variables.items[term->column];
            if (variable->rank != RANK_REAL || variable->cost == 0)
                continue;
            if (ascent->excess != NONE || term->factor != -1 || program->rows.items[r].exact) {
                ascent->excess = ascent->excess_row = NONE;
                return;
            }
            ascent->excess = term->column;
            ascent->excess_row = r;
        }
    }
}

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
    solver->ascent->column_weights = arena_array(program->arena, float, program->variables.count);
    for (uint32_t c = 0; c < program->variables.count; c++)
        solver->ascent->column_weights[c] = 1;
    find_excess(program, solver->ascent);
    solver->ascent->balance = FIRST_BALANCE * exp(logarithms / fmax(priced, 1));
}

void ascent_follow(LinearSolver *solver, const LinearSolver *leader)
{
    struct Ascent *ascent = solver->ascent;
    const struct Ascent *other = leader->ascent;
    ascent->rows.count = 0;
    for (uint32_t r = 0; r < leader->duals.count; r++)
        vec_push(solver->program->arena, &ascent->rows,
                 other && r < other->rows.count ? other->rows.items[r]
                                                : (AscentRow){leader->duals.items[r], 1});
    if (!other)
        return;
    ascent->balance = other->balance;
    memcpy(ascent->column_weights, other->column_weights,
           solver->program->variables.count * sizeof(float));
}

static bool is_open(const LinearSolver *solver, ColumnId column)
{
    return solver->lower[column] < solver->upper[column] && column != solver->ascent->excess;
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

static void load_columns(Climb *climb)
{
    const LinearSolver *solver = climb->solver;
    Space *columns = &climb->columns;
    for (uint32_t i = 0; columns->items[i].origin != NONE; i++) {
        ColumnId c = columns->items[i].origin;
        const LinearVariable *variable = &solver->program->variables.items[c];
        columns->weights[i] = solver->ascent->column_weights[c];
        columns->items[i] = (Coordinate){c, (float)solver->lower[c], (float)solver->upper[c], 1,
                                         .price = variable->cost};
        if (solver->surcharges)
            columns->items[i].price += solver->surcharges[c];
        columns->anchor[i] = solver->solution[c];
    }
}

static void load_rows(Climb *climb, const uint32_t *column_indices)
{
    const LinearSolver *solver = climb->solver;
    Space *rows = &climb->rows;
    uint32_t *column_lengths = arena_zeros(climb->arena, uint32_t, climb->columns.count);
    for (uint32_t i = 0; rows->items[i].origin != NONE; i++) {
        uint32_t r = rows->items[i].origin;
        const LinearRow *row = &solver->program->rows.items[r];
        double limit = row->limit;
        double largest = 0;
        uint32_t length = 0;
        for_each_term (term, solver->program, row) {
            uint32_t column = column_indices[term->column];
            if (column == NONE) {
                limit -= term->factor * solver->lower[term->column];
                continue;
            }
            space_set_term(rows, i, length++, column, -term->factor);
            space_set_term(&climb->columns, column, column_lengths[column]++, i, term->factor);
            /* What single precision loses of a factor goes into the price, at the present dual. */
            climb->columns.items[column].price +=
                solver->ascent->rows.items[r].dual * (term->factor - (float)term->factor);
            largest = fabs(term->factor) > largest ? fabs(term->factor) : largest;
        }
        rows->items[i] = (Coordinate){r, row->exact ? -INFINITY : 0, INFINITY,
                                      largest > 0 ? (float)(1 / largest) : 1, .price = limit};
        if (r == solver->ascent->excess_row) {
            rows->items[i].upper =
                (float)solver->program->variables.items[solver->ascent->excess].cost;
            climb->excess_row = i;
        }
        rows->anchor[i] = solver->ascent->rows.items[r].dual;
        rows->weights[i] = (float)solver->ascent->rows.items[r].weight * rows->items[i].size;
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
            solver->duals.items[r] = solver->ascent->rows.items[r].dual = 0;
        else
            for_each_term (term, program, &program->rows.items[r])
                column_lengths[term->column] += is_open(solver, term->column);
    }
    uint32_t *indices = arena_array(climb->arena, uint32_t, program->variables.count);
    climb->columns = space_lay_out(column_lengths, program->variables.count, indices, climb->arena);
    climb->rows =
        space_lay_out(row_lengths, program->rows.count,
                      arena_array(climb->arena, uint32_t, program->rows.count), climb->arena);
    load_columns(climb);
    load_rows(climb, indices);
}

typedef struct {
    double bound;
    double error;     /* roughly, how far that is below the optimum */
    double estimate;  /* the cost of the columns, with their excess in each row at its price */
    double violation; /* of the worst row */
} Standing;

/* Of the anchors. */
static Standing take_stock(Climb *climb)
{
    Space *columns = &climb->columns;
    Space *rows = &climb->rows;
    space_find_slopes(columns, rows);
    space_find_slopes(rows, columns);
    Standing standing = {.bound = climb->fixed_cost, .estimate = climb->fixed_cost};
    for (uint32_t i = 0; i < columns->count; i++) {
        const Coordinate *column = &columns->items[i];
        double best = column->slope > 0 ? column->lower : column->upper;
        standing.bound += column->slope * best;
        standing.estimate += column->price * columns->anchor[i];
        standing.error += column->slope * (columns->anchor[i] - best);
    }
    for (uint32_t i = 0; i < rows->count; i++) {
        const Coordinate *row = &rows->items[i];
        bool is_paid = i == climb->excess_row && row->slope < 0;
        double violation =
            is_paid ? 0 : (row->lower < 0 ? fabs(row->slope) : -row->slope) * row->size;
        standing.bound -= rows->anchor[i] * row->price;
        standing.estimate -= rows->anchor[i] * row->slope;
        standing.error += fabs((rows->anchor[i] - (is_paid ? row->upper : 0)) * row->slope);
        standing.violation = violation > standing.violation ? violation : standing.violation;
    }
    return standing;
}

static void weigh_columns(Climb *climb)
{
    Space *columns = &climb->columns;
    for (uint32_t i = 0; columns->items[i].origin != NONE; i++) {
        const Coordinate *column = &columns->items[i];
        float above = (float)columns->anchor[i] - column->lower;
        float below = column->upper - (float)columns->anchor[i];
        float unrest = UNREST * (fabsf(columns->stepped[i / QUAD][i % QUAD]) +
                                 (above < below ? above : below));
        columns->weights[i] = climb->solver->ascent->column_weights[column->origin] =
            sqrtf(columns->weights[i] * ((unrest < 1 ? unrest : 1) + (float)LEAST_COLUMN_WEIGHT));
    }
}

static void weigh_rows(Climb *climb)
{
    Space *rows = &climb->rows;
    double mean = 0;
    for (uint32_t i = 0; i < rows->count; i++)
        mean += fabs(rows->anchor[i]) / rows->items[i].size;
    mean /= rows->count;
    for (uint32_t i = 0; rows->items[i].origin != NONE && mean > 0; i++) {
        double size = rows->items[i].size;
        double *weight = &climb->solver->ascent->rows.items[rows->items[i].origin].weight;
        /* That of the excess ranges widely, and must not be caught at 0. */
        double dual = i == climb->excess_row ? rows->items[i].upper / 2 : fabs(rows->anchor[i]);
        *weight = sqrt(*weight * (dual / (size * mean) + LEAST_ROW_WEIGHT));
        rows->weights[i] = (float)(*weight * size);
    }
}

static void move_anchors(Climb *climb)
{
    double primal = space_move_anchor(&climb->columns);
    double dual = space_move_anchor(&climb->rows);
    if (primal > 0 && dual > 0)
        climb->solver->ascent->balance *=
            sqrt(fmin(fmax(dual / primal, 1 / MOST_SWING), MOST_SWING));
    weigh_columns(climb);
    weigh_rows(climb);
}

static void publish(const Space *space, double *values)
{
    for (uint32_t i = 0; space->items[i].origin != NONE; i++)
        values[space->items[i].origin] = space->anchor[i];
}

static bool is_close_enough(Standing standing, double bound, SolveLimits limits)
{
    return standing.violation <= MOST_VIOLATION &&
           standing.error <=
               fmin(SHARE_OF_GAP * (limits.enough - bound), ROUGHEST * fmax(bound, 1));
}

/* `made` iterations have gone before. */
static uint32_t climb_from_anchors(Climb *climb, uint32_t made, SolveLimits limits)
{
    double balance = climb->solver->ascent->balance;
    space_restart(&climb->columns, &climb->rows, 1 / balance);
    space_restart(&climb->rows, &climb->columns, balance);
    double first_step = spaces_iterate(&climb->columns, &climb->rows, 0, 0);
    uint32_t since = 1;
    for (double last_step = first_step;;) {
        double step =
            spaces_iterate(&climb->columns, &climb->rows, since, since + MEASURED_EVERY - 1);
        since += MEASURED_EVERY;
        if (step < SUFFICIENT * first_step || (step < NECESSARY * first_step && step > last_step) ||
            since > LONGEST_STAND * (made + since + HEAD_START) ||
            limits.clock() >= limits.deadline)
            return since;
        last_step = step;
    }
}

static Solved climb_until(Climb *climb, SolveLimits limits)
{
    LinearSolver *solver = climb->solver;
    uint32_t start = solver->iterations;
    Standing standing = take_stock(climb);
    double best = solver->surcharges ? -INFINITY : solver->dual_value;
    solver->estimate = standing.estimate;
    while (limits.clock() < limits.deadline &&
           (!limits.most_pivots || solver->iterations - start < limits.most_pivots)) {
        solver->iterations += climb_from_anchors(climb, solver->iterations - start, limits);
        move_anchors(climb);
        standing = take_stock(climb);
        solver->estimate = standing.estimate;
        /* The bound does not rise steadily. With surcharges it is of no use. */
        if (standing.bound > best || solver->surcharges)
            publish(&climb->rows, solver->duals.items);
        best = fmax(best, standing.bound);
        if (best >= limits.enough)
            return SOLVED_CUT_OFF;
        if (is_close_enough(standing, best, limits))
            return SOLVED_OPTIMAL;
    }
    return SOLVED_PARTLY;
}

Solved ascent_run(LinearSolver *solver, SolveLimits limits)
{
    Climb climb = {.solver = solver, .arena = solver->program->arena, .excess_row = NONE};
    while (solver->ascent->rows.count < solver->duals.count) {
        bool is_excess = solver->ascent->rows.count == solver->ascent->excess_row;
        vec_push(climb.arena, &solver->ascent->rows, {is_excess, 1});
    }
    ArenaMark mark = arena_mark(climb.arena);
    load(&climb);
    Solved solved = climb_until(&climb, limits);
    publish(&climb.columns, solver->solution);
    ColumnId excess = solver->ascent->excess;
    if (excess != NONE)
        solver->solution[excess] =
            solver->lower[excess] +
            (climb.excess_row == NONE ? 0 : fmax(-climb.rows.items[climb.excess_row].slope, 0));
    for (uint32_t i = 0; climb.rows.items[i].origin != NONE; i++)
        solver->ascent->rows.items[climb.rows.items[i].origin].dual = climb.rows.anchor[i];
    for (uint32_t i = 0; solver->surcharges && climb.columns.items[i].origin != NONE; i++)
        solver->estimate -=
            solver->surcharges[climb.columns.items[i].origin] * climb.columns.anchor[i];
    arena_rewind(climb.arena, mark);
    return solved;
}
