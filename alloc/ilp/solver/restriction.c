#include "alloc/ilp/solver/restriction.h"

#include "support/sets.h"

#include <math.h>

/* Joins a and b if the row has come down to a <= b, and is tight. */
static void join_if_equal(const RestrictedProgram *restriction, const LinearRow *row,
                          const bool *open, double tolerance, uint32_t *sets)
{
    const double *values = restriction->values;
    LinearTerm pair[2];
    uint32_t count = 0;
    double limit = row->limit;
    for_each_term (term, restriction->whole, row) {
        if (!open[term->column])
            limit -= term->factor * values[term->column];
        else if (count == 2 || restriction->whole->variables.items[term->column].rank == RANK_REAL)
            return;
        else
            pair[count++] = *term;
    }
    if (count == 2 && limit == 0 && pair[0].factor == -pair[1].factor &&
        fabs(values[pair[0].column] - values[pair[1].column]) < tolerance)
        sets_join(sets, pair[0].column, pair[1].column);
}

static void add_column(RestrictedProgram *restriction, const LinearSolver *solver, ColumnId c,
                       ColumnId leader)
{
    LinearProgram *program = &restriction->program;
    const LinearVariable *variables = restriction->whole->variables.items;
    if (restriction->columns[leader] == NONE) {
        restriction->columns[leader] = program_column(program, NULL, RANK_REAL, 0, INFINITY);
        vec_push(program->arena, &restriction->origins, c);
    }
    ColumnId own = restriction->columns[c] = restriction->columns[leader];
    LinearVariable *joint = &program->variables.items[own];
    restriction->values[c] = restriction->values[leader];
    joint->cost += variables[c].cost;
    joint->tie_break += variables[c].tie_break;
    joint->lower = fmax(joint->lower, variables[c].lower);
    joint->upper = fmin(joint->upper, variables[c].upper);
    joint->usually_high |= variables[c].usually_high;
    if (restriction->rows == ROWS_GIVE_WAY) {
        joint->lower = fmax(joint->lower, solver->lower[c]);
        joint->upper = fmin(joint->upper, solver->upper[c]);
    }
    if (variables[c].rank > variables[restriction->origins.items[own]].rank)
        restriction->origins.items[own] = c;
}

static void give_ranks(RestrictedProgram *restriction)
{
    for (ColumnId c = 0; c < restriction->origins.count; c++)
        restriction->program.variables.items[c].rank =
            restriction->whole->variables.items[restriction->origins.items[c]].rank;
}

RestrictedProgram restriction_around(const LinearSolver *solver, double tolerance,
                                     RestrictedRows rows, Arena *arena)
{
    const LinearProgram *whole = solver->program;
    uint32_t count = whole->variables.count;
    RestrictedProgram restriction = {.whole = whole,
                                     .program = {.arena = arena, .ceiling = INFINITY},
                                     .columns = arena_nones(arena, ColumnId, count),
                                     .values = arena_array(arena, double, count),
                                     .rows = rows};
    LinearProgram *program = &restriction.program;
    bool *open = arena_array(arena, bool, count);
    double fixed_cost = 0;
    for (ColumnId c = 0; c < count; c++) {
        const LinearVariable *variable = &whole->variables.items[c];
        double value = solver->solution[c];
        bool is_rare_edit = rows == ROWS_HOLD && variable->tie_break > 0 &&
                            value > tolerance / 10 && value < tolerance;
        open[c] = fabs(value - rint(value)) > tolerance || is_rare_edit ||
                  (variable->rank == RANK_REAL && variable->cost > 0);
        restriction.values[c] = open[c] ? value : rint(value);
        fixed_cost += open[c] ? 0 : variable->cost * rint(value);
    }
    uint32_t *sets = sets_apart(count, arena);
    for (uint32_t r = 0; r < whole->rows.count; r++)
        join_if_equal(&restriction, &whole->rows.items[r], open, tolerance, sets);
    for (ColumnId c = 0; c < count; c++)
        if (open[c])
            add_column(&restriction, solver, c, set_of(sets, c));
    row_add(program, 1, program_column(program, NULL, RANK_DETAIL, fixed_cost, 1));
    row_exactly(program, NULL, 1);
    /* Rows round the bounds of columns that have a rank. */
    if (rows == ROWS_HOLD)
        give_ranks(&restriction);
    restriction_update(&restriction);
    give_ranks(&restriction);
    return restriction;
}

/* Real columns without a price serve rows that whole solutions obey anyway. */
static bool only_tightens(const LinearProgram *whole, const LinearRow *row)
{
    for_each_term (term, whole, row) {
        const LinearVariable *variable = &whole->variables.items[term->column];
        if (variable->rank == RANK_REAL && variable->cost == 0)
            return true;
    }
    return false;
}

void restriction_update(RestrictedProgram *restriction)
{
    const LinearProgram *whole = restriction->whole;
    LinearProgram *program = &restriction->program;
    while (restriction->taken_rows < whole->rows.count) {
        const LinearRow *row = &whole->rows.items[restriction->taken_rows++];
        if (restriction->rows == ROWS_HOLD && only_tightens(whole, row))
            continue;
        double sum = 0;
        for_each_term (term, whole, row) {
            ColumnId own = restriction->columns[term->column];
            double amount = term->factor * restriction->values[term->column];
            row_add(program, own == NONE ? amount : term->factor, own == NONE ? ALWAYS_1 : own);
            sum += amount;
        }
        bool gives = restriction->rows == ROWS_GIVE_WAY && (row->exact || sum > row->limit);
        bool was_contradictory = program->contradictory;
        (row->exact ? row_exactly : row_at_most)(program, NULL, gives ? sum : row->limit);
        program->contradictory = was_contradictory;
    }
}

const double *restriction_expand(RestrictedProgram *restriction, const double *solution)
{
    for (ColumnId c = 0; c < restriction->whole->variables.count; c++)
        if (restriction->columns[c] != NONE)
            restriction->values[c] = solution[restriction->columns[c]];
    return restriction->values;
}
