#include "report/table.h"

#include "support/escape.h"

#include <math.h>

void table_add_columns(Table *table, const char *const *headings)
{
    for (; *headings; headings++) {
        bool is_text = **headings == '<';
        vec_push(table->arena, &table->columns, (TableColumn){*headings + is_text, is_text});
    }
}

void table_add(Table *table, const char *cell)
{
    vec_push(table->arena, &table->cells, cell);
}

void table_add_amount(Table *table, double amount)
{
    table_addf(table, fabs(amount) < 1e7 ? "%.1f" : "%.3g", amount);
}

/* NULL for a character that stands for itself. */
static const char *latex_spelling(char character)
{
    static const char *const SPELLINGS[128] = {['#'] = "\\#",
                                               ['$'] = "\\$",
                                               ['%'] = "\\%",
                                               ['&'] = "\\&",
                                               ['_'] = "\\_",
                                               ['{'] = "\\{",
                                               ['}'] = "\\}",
                                               ['['] = "{[}",
                                               ['*'] = "{*}",
                                               ['-'] = "{-}",
                                               ['`'] = "{`}",
                                               ['\\'] = "\\textbackslash{}",
                                               ['^'] = "\\textasciicircum{}",
                                               ['~'] = "\\textasciitilde{}",
                                               ['<'] = "\\textless{}",
                                               ['>'] = "\\textgreater{}",
                                               ['|'] = "\\textbar{}"};
    return (unsigned char)character < 128 ? SPELLINGS[(unsigned char)character] : NULL;
}

const char *text_escape(const char *text, TableStyle style, Arena *arena)
{
    enum {
        LONGEST_SPELLING = 20
    };
    bool is_latex = style == TABLE_LATEX;
    char *escaped = arena_alloc(arena, (is_latex ? LONGEST_SPELLING : 4) * strlen(text) + 1),
         *end = escaped;
    for (size_t length; *text; text += length ? length : 1) {
        length = printable_length(text);
        if (style == TABLE_MARKDOWN && strchr("\\`*_[]<>|&~$#", *text))
            *end++ = '\\';
        if (!length)
            end += sprintf(end, "%sx%02x", is_latex ? latex_spelling('\\') : "\\",
                           (unsigned char)*text);
        else if (is_latex && latex_spelling(*text) && (*text != '-' || text[1] == '-'))
            end = stpcpy(end, latex_spelling(*text));
        else
            end = mempcpy(end, text, length);
    }
    *end = '\0';
    return escaped;
}

static int characters_in(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

/* The headings are row 0. */
static const char *cell_at(const Table *table, uint32_t row, uint32_t column, TableStyle style)
{
    const char *cell = row ? table->cells.items[(row - 1) * table->columns.count + column]
                           : table->columns.items[column].heading;
    return text_escape(cell, style, table->arena);
}

/* 0 for a column that is left out. */
static int column_width(const Table *table, uint32_t rows, uint32_t column, TableStyle style)
{
    int width = 0;
    for (uint32_t row = 1; row <= rows; row++)
        width = (int)fmax(width, characters_in(cell_at(table, row, column, style)));
    return width ? (int)fmax(width, characters_in(cell_at(table, 0, column, style))) : 0;
}

static void print_row(FILE *out, const Table *table, uint32_t row, const int *widths,
                      TableStyle style)
{
    int owed = 0; /* spaces that are printed only if something follows them */
    for (uint32_t column = 0; column < table->columns.count; column++) {
        if (!widths[column])
            continue;
        const char *cell = cell_at(table, row, column, style);
        int slack = widths[column] - characters_in(cell);
        int before = table->columns.items[column].is_text ? 0 : slack;
        if (style == TABLE_MARKDOWN) {
            fprintf(out, "| %*s%s%*s ", before, "", cell, slack - before, "");
        } else if (*cell) {
            fprintf(out, "%*s%s", owed + 2 + before, "", cell);
            owed = slack - before;
        } else {
            owed += 2 + slack;
        }
    }
    fputs(style == TABLE_MARKDOWN ? "|\n" : "\n", out);
}

static void print_markdown_rule(FILE *out, const Table *table, const int *widths)
{
    for (uint32_t column = 0; column < table->columns.count; column++)
        if (widths[column])
            fputs(table->columns.items[column].is_text ? "|---" : "|--:", out);
    fputs("|\n", out);
}

static void print_latex(FILE *out, const Table *table, uint32_t rows, const int *widths)
{
    fputs("\\begin{table}\n\\centering\\small\n", out);
    if (table->title)
        fprintf(out, "\\caption{%s}\n", text_escape(table->title, TABLE_LATEX, table->arena));
    fputs("\\begin{tabular}{", out);
    for (uint32_t column = 0; column < table->columns.count; column++)
        if (widths[column])
            fputc(table->columns.items[column].is_text ? 'l' : 'r', out);
    fputs("}\n\\hline\n", out);
    for (uint32_t row = 0; row <= rows; row++) {
        for (uint32_t column = 0, shown = 0; column < table->columns.count; column++)
            if (widths[column])
                fprintf(out, "%s%s", shown++ ? " & " : "",
                        cell_at(table, row, column, TABLE_LATEX));
        fputs(row == 0 || row == rows ? " \\\\\n\\hline\n" : " \\\\\n", out);
    }
    fputs("\\end{tabular}\n\\end{table}\n\n", out);
}

void table_print(FILE *out, const Table *table, TableStyle style)
{
    uint32_t rows = table->cells.count / table->columns.count;
    if (!rows)
        return;
    int *widths = arena_array(table->arena, int, table->columns.count);
    for (uint32_t column = 0; column < table->columns.count; column++)
        widths[column] = column_width(table, rows, column, style);
    if (style == TABLE_LATEX) {
        print_latex(out, table, rows, widths);
        return;
    }
    if (table->title)
        fprintf(out, style == TABLE_MARKDOWN ? "### %s\n\n" : "%s\n",
                text_escape(table->title, style, table->arena));
    for (uint32_t row = 0; row <= rows; row++) {
        print_row(out, table, row, widths, style);
        if (row == 0 && style == TABLE_MARKDOWN)
            print_markdown_rule(out, table, widths);
    }
    fputc('\n', out);
}
