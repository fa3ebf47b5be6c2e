/* Tables for people, as aligned text, Markdown or LaTeX. Whatever a cell holds stays text. */
#pragma once

#include "support/vec.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum {
    TABLE_TEXT,
    TABLE_MARKDOWN,
    TABLE_LATEX, /* for \input, with no package needed */
} TableStyle;

typedef struct {
    const char *heading;
    bool is_text; /* set to the left; figures are set to the right */
} TableColumn;

/* Set `arena`, add the columns, then add cells row by row. A column of empty cells is left out. */
typedef struct {
    Arena *arena;
    const char *title;
    VEC(TableColumn) columns;
    VEC(const char *) cells;
} Table;

/* Up to a NULL. A heading that starts with '<' is that of a column of text. */
void table_add_columns(Table *table, const char *const *headings);

/* The table keeps the pointer. */
void table_add(Table *table, const char *cell);
#define table_addf(table, ...) table_add(table, arena_printf((table)->arena, __VA_ARGS__))

/* In a few characters, however large: "0.2", "1234.5", "1.23e+09". */
void table_add_amount(Table *table, double amount);

/* Followed by a blank line. A table without rows prints nothing. */
void table_print(FILE *out, const Table *table, TableStyle style);

/* With control characters spelled out, and for Markdown and LaTeX, their punctuation escaped. */
const char *text_escape(const char *text, TableStyle style, Arena *arena);
