/* Finished work, in a file that only grows:
 *
 *   ralab journal 2 HASH...          the fingerprint of all but the sources
 *   SOURCE DIGEST INDEX [ROW, ...]   one function; or "MESSAGE" where it could not be read
 *   SOURCE DIGEST done               the whole source
 *
 * SOURCE is a hash of its name, and DIGEST of all that it reads. A line with a new digest outdates
 * the source's earlier ones. A line that was cut short is dropped when the file is opened again.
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

/* A later run may resume if it has each of these hashes too. */
typedef VEC(uint64_t) Fingerprint;

/* Gives `sources` the records of an earlier run, if `resume` and that run's fingerprint fits. */
bool journal_open(Journal *journal, const char *path, Fingerprint fingerprint, bool resume,
                  InputFiles sources, Arena *arena, Diagnostic *diagnostic);

/* Says what the source holds now, or 0 if it cannot be read. Records of anything else are dropped.
 */
void journal_set_digest(Journal *journal, InputFile *source, uint64_t digest);

/* `record` is "INDEX JSON", without a newline. */
bool journal_add(Journal *journal, InputFile *source, const char *record, Arena *arena,
                 Diagnostic *diagnostic);
bool journal_finish_source(Journal *journal, InputFile *source, Diagnostic *diagnostic);

/* The JSON of the record at `offset`, or NULL. */
json_t *journal_read(Journal *journal, uint64_t offset, Diagnostic *diagnostic);

/* The file stays only if `keep`, and it holds any work. Returns whether it stays. */
bool journal_close(Journal *journal, bool keep);
