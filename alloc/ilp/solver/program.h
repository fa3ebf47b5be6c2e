/* A mixed integer program as plain data. It knows nothing of registers or GLPK.
 *
 *   minimize c.x   subject to   A x <= b  or  A x = b,   lower <= x <= upper,   c >= 0
 *
 * A column may be one of two constants, and rows are simplified as they are closed. So the model
 * states each rule once, for the general case, and pays only for the cases that arise.
 */
#pragma once

#include "support/hash_table.h"

#include <stdbool.h>

typedef uint32_t ColumnId;

#define ALWAYS_0 NONE
#define ALWAYS_1 (NONE - 1)

/* Which columns are worth branching on first. */
typedef enum {
    RANK_REAL, /* not an integer */
    RANK_DETAIL,
    RANK_CHOICE,
    RANK_INSTRUCTION,
    RANK_GLOBAL,
} BranchRank;

typedef struct {
    const char *name; /* NULL unless the program is `named` */
    double cost, lower, upper;
    double tie_break; /* what it would cost if nothing else paid for it: this breaks ties */
    uint8_t rank;
    bool follows_row;      /* some row has it as its `follower` */
    bool usually_high;     /* the solver starts from its upper bound, which costs nothing */
    bool starts_held_high; /* see simplex_start_generously */
} LinearVariable;

typedef struct {
    ColumnId column;
    double factor;
} LinearTerm;

typedef VEC(LinearTerm) LinearTerms;

typedef struct {
    const char *name;
    uint32_t first_term, term_count;
    ColumnId follower; /* see row_leads; or NONE */
    double limit;
    bool exact; /* the sum equals the limit; otherwise it is at most that */
} LinearRow;

/* Set the first three fields, and leave the rest zero. */
typedef struct {
    Arena *arena;
    bool named;
    double ceiling; /* some solution costs no more, so a dearer column is always 0 */
    VEC(LinearVariable) variables;
    VEC(LinearRow) rows;
    LinearTerms terms;
    bool contradictory;   /* a row that nothing satisfies was added */
    HashTable row_hashes; /* keeps a row from being added twice */
    LinearTerms open_row;
    double open_constant;
    bool last_row_kept;
} LinearProgram;

#define for_each_term(term, program, row)                                                          \
    for (const LinearTerm *term = (program)->terms.items + (row)->first_term,                      \
                          *term##_end = (term) + (row)->term_count;                                \
         (term) != term##_end; (term)++)

/* NULL unless the program is `named`. */
__attribute__((format(printf, 2, 3))) const char *program_name(const LinearProgram *program,
                                                               const char *format, ...);

/* A variable from 0 to `upper`. `cost` is not negative. */
ColumnId program_column(LinearProgram *program, const char *name, BranchRank rank, double cost,
                        double upper);

/* A row is any number of terms, then its limit. */
void row_add(LinearProgram *program, double factor, ColumnId column);
void row_at_most(LinearProgram *program, const char *name, double limit);
void row_exactly(LinearProgram *program, const char *name, double limit);

/* Says that the row just closed usually holds with equality, and then sets this costless column.
 * Followers must not depend on each other in a circle. They are the solver's first basis, in which
 * one pivot changes a value along its whole route. */
void row_leads(LinearProgram *program, ColumnId follower);

/* Ends the terms without making a row of them, and returns their sum in `solution`. */
double row_drop(LinearProgram *program, const double *solution);

/* As row_at_most, unless `solution` obeys the row: then it is dropped, and this is false. */
bool row_if_broken(LinearProgram *program, const char *name, double limit, const double *solution);

double program_objective(const LinearProgram *program, const double *solution);

double column_upper(const LinearProgram *program, ColumnId column);

static inline double column_value(const double *solution, ColumnId column)
{
    return column < ALWAYS_1 ? solution[column] : column == ALWAYS_1;
}
