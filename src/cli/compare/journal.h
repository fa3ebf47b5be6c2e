/* Finished work, in a file that only grows:
 *
 *   ralab journal 1 SETTINGS       a hash of all that decides the results
 *   SOURCE INDEX [ROW, ...]        one function; or "MESSAGE" where it could not be read
 *   SOURCE done                    the whole source
 *
 * SOURCE is a Source's key. A line that was cut short is dropped when the file is opened again.
 */
#pragma once

#include "cli/compare/plan.h"

#include <jansson.h>

typedef struct {
    const char *path; /* NULL for one that cannot be resumed */
    FILE *file;
    uint64_t length, records;
    char *line;
    size_t line_capacity;
} Journal;

/* Gives `sources` the records of an earlier run with the same `settings`, if `resume`. */
bool journal_open(Journal *journal, const char *path, uint64_t settings, bool resume,
                  Sources sources, Arena *arena, Diagnostic *diagnostic);

/* `record` is "INDEX JSON", without a newline. */
bool journal_add(Journal *journal, Source *source, const char *record, Arena *arena,
                 Diagnostic *diagnostic);
bool journal_finish_source(Journal *journal, Source *source, Diagnostic *diagnostic);

/* The JSON of the record at `offset`, or NULL. */
json_t *journal_read(Journal *journal, uint64_t offset, Diagnostic *diagnostic);

/* The file stays only if `keep`, and it holds any work. Returns whether it stays. */
bool journal_close(Journal *journal, bool keep);
