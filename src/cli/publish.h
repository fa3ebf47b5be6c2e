/* Writes results as they come, function by function: to the JSON report, CSV, Markdown and LaTeX,
 * and as tables and complaints on the terminal. */
#pragma once

#include "cli/command.h"
#include "cli/files.h"
#include "report/summary.h"

enum {
    AS_JSON,
    AS_CSV,
    AS_MARKDOWN,
    AS_LATEX,
    FORMAT_COUNT
};

/* All zeros, with the first three set by PUBLISH_OPTIONS. */
typedef struct {
    const char *paths[FORMAT_COUNT];
    Strings paths_by_suffix;
    uint64_t top;
    /* Private */
    Output outputs[FORMAT_COUNT];
    Summary summary;
    json_t *errors;
    uint64_t rows, complaints;
    ExitStatus status;
} Publisher;

extern const Option PUBLISH_OPTIONS[];

/* Touches no output yet, and finds out whether each can be written. */
bool publish_open(Publisher *publisher, FileUses *files, Arena *arena, Diagnostic *diagnostic);

/* `header` holds the members that precede the results; its options name the baseline. */
void publish_header(Publisher *publisher, const json_t *header);

/* All the rows of one function. */
void publish_function(Publisher *publisher, const json_t *rows);

/* Takes an object with "file" and "message": an input, or a part of one, that could not be read.
 * One that repeats the last is dropped. */
void publish_error(Publisher *publisher, json_t *error);

/* Completes the outputs. Afterwards `status` is the exit status that the results call for.
 * A run that failed without a single result replaces no file. */
bool publish_finish(Publisher *publisher, Diagnostic *diagnostic);

/* Always call it last. Outputs that were not finished are dropped. */
void publish_close(Publisher *publisher);
