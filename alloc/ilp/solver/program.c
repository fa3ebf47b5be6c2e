#include "alloc/ilp/solver/program.h"

#include "support/hash.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const double SLACK = 1e-9;
static const double NOTICEABLE = 0.01;

const char *program_name(const LinearProgram *program, const char *format, ...)
{
    if (!program->named)
        return NULL;
    char name[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    return arena_string(program->arena, name, strlen(name));
}

ColumnId program_column(LinearProgram *program, const char *name, BranchRank rank, double cost,
                        double upper)
{
    if (upper <= 0 || (rank != RANK_REAL && cost > program->ceiling * (1 + SLACK)))
        return ALWAYS_0;
    vec_push(program->arena, &program->variables,
             {name, cost, 0, upper, cost, (uint8_t)rank, false, false, false});
    return program->variables.count - 1;
}

double program_objective(const LinearProgram *program, const double *solution)
{
    double sum = 0;
    for (uint32_t c = 0; c < program->variables.count; c++)
        sum += program->variables.items[c].cost * solution[c];
    return sum;
}

double column_upper(const LinearProgram *program, ColumnId column)
{
    return column < ALWAYS_1 ? program->variables.items[column].upper : column == ALWAYS_1;
}

void row_add(LinearProgram *program, double factor, ColumnId column)
{
    if (column == ALWAYS_0)
        return;
    if (column == ALWAYS_1)
        program->open_constant += factor;
    else
        vec_push(program->arena, &program->open_row, {column, factor});
}

static int compare_columns(const void *a, const void *b)
{
    ColumnId left = ((const LinearTerm *)a)->column;
    ColumnId right = ((const LinearTerm *)b)->column;
    return (left > right) - (left < right);
}

/* Leaves each column once, and moves those that are fixed into the constant. */
static void gather_terms(LinearProgram *program)
{
    LinearTerms *row = &program->open_row;
    if (row->count > 1)
        qsort(row->items, row->count, sizeof(LinearTerm), compare_columns);
    uint32_t kept = 0;
    for (uint32_t t = 0; t < row->count;) {
        LinearTerm sum = row->items[t++];
        while (t < row->count && row->items[t].column == sum.column)
            sum.factor += row->items[t++].factor;
        const LinearVariable *variable = &program->variables.items[sum.column];
        if (variable->lower == variable->upper)
            program->open_constant += sum.factor * variable->lower;
        else if (sum.factor != 0)
            row->items[kept++] = sum;
    }
    row->count = kept;
}

static void limit_one_column(LinearProgram *program, LinearTerm term, double limit, bool exact)
{
    LinearVariable *variable = &program->variables.items[term.column];
    double bound = limit / term.factor;
    bool whole = variable->rank != RANK_REAL;
    if (exact || term.factor > 0)
        variable->upper = fmin(variable->upper, whole ? floor(bound + SLACK) : bound);
    if (exact || term.factor < 0)
        variable->lower = fmax(variable->lower, whole ? ceil(bound - SLACK) : bound);
    if (variable->lower > variable->upper) {
        program->contradictory = true;
        variable->lower = variable->upper;
    }
}

/* Should two rows have one hash, leaving one out still gives a bound. */
static bool is_new_row(LinearProgram *program, double limit, bool exact)
{
    uint64_t hash = hash_bytes(HASH_START + exact, &limit, sizeof limit);
    for (const LinearTerm *term = program->open_row.items;
         term < program->open_row.items + program->open_row.count; term++)
        hash = hash_bytes(hash_bytes(hash, &term->factor, sizeof term->factor), &term->column,
                          sizeof term->column);
    return (*hash_table_at(&program->row_hashes, hash, 0, program->arena))++ == 0;
}

static void close_row(LinearProgram *program, const char *name, double limit, bool exact)
{
    gather_terms(program);
    LinearTerms *row = &program->open_row;
    limit -= program->open_constant;
    program->last_row_kept = false;
    double least = 0;
    double most = 0;
    for (uint32_t t = 0; t < row->count; t++) {
        const LinearVariable *variable = &program->variables.items[row->items[t].column];
        double factor = row->items[t].factor;
        least += factor * (factor > 0 ? variable->lower : variable->upper);
        most += factor * (factor > 0 ? variable->upper : variable->lower);
    }
    if (least > limit + SLACK || (exact && most < limit - SLACK)) {
        program->contradictory = true;
    } else if (row->count == 1) {
        limit_one_column(program, row->items[0], limit, exact);
    } else if (row->count && (exact || most > limit) && is_new_row(program, limit, exact)) {
        program->last_row_kept = true;
        vec_push(program->arena, &program->rows,
                 {name, program->terms.count, row->count, NONE, limit, exact});
        for (uint32_t t = 0; t < row->count; t++)
            vec_push(program->arena, &program->terms, row->items[t]);
    }
    row->count = 0;
    program->open_constant = 0;
}

void row_at_most(LinearProgram *program, const char *name, double limit)
{
    close_row(program, name, limit, false);
}

void row_exactly(LinearProgram *program, const char *name, double limit)
{
    close_row(program, name, limit, true);
}

void row_leads(LinearProgram *program, ColumnId follower)
{
    if (!program->last_row_kept || follower >= ALWAYS_1 ||
        program->variables.items[follower].follows_row)
        return;
    LinearRow *row = &program->rows.items[program->rows.count - 1];
    for (uint32_t t = row->first_term; t < row->first_term + row->term_count; t++) {
        if (program->terms.items[t].column != follower || row->follower != NONE)
            continue;
        row->follower = follower;
        program->variables.items[follower].follows_row = true;
    }
}

static double open_sum(const LinearProgram *program, const double *solution)
{
    double sum = program->open_constant;
    for (uint32_t t = 0; t < program->open_row.count; t++)
        sum += program->open_row.items[t].factor * solution[program->open_row.items[t].column];
    return sum;
}

double row_drop(LinearProgram *program, const double *solution)
{
    double sum = open_sum(program, solution);
    program->open_row.count = 0;
    program->open_constant = 0;
    return sum;
}

bool row_if_broken(LinearProgram *program, const char *name, double limit, const double *solution)
{
    bool broken = open_sum(program, solution) > limit + NOTICEABLE;
    if (broken)
        close_row(program, name, limit, false);
    else
        row_drop(program, solution);
    return broken;
}
