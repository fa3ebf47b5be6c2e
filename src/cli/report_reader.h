/* Reads a JSON report one result at a time, so that memory does not grow with its length.
 * It takes the rows of -ralab-report as a report too. */
#pragma once

#include "cli/files.h"
#include "report/result.h"

typedef struct {
    const char *path;
    json_t *header; /* every member of the report but "results" */
    /* Private */
    Contents text;
    size_t first_result, at;
    json_t *results; /* only for a plugin's rows, which are read at once */
    size_t taken;
} ReportReader;

/* On failure there is nothing to close. */
bool report_open(ReportReader *reader, const char *path, FileUses *files, Diagnostic *diagnostic);

/* Sets `*row` to the next result, which the caller owns, or to NULL after the last. */
bool report_next(ReportReader *reader, json_t **row, Diagnostic *diagnostic);

void report_close(ReportReader *reader);

/* Which estimate the costs rest on, so that two reports' can be compared; NULL if it does not say.
 */
const char *report_frequencies(const json_t *header);
