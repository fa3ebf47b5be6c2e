/* What the compilers of a build have appended to -ralab-report: a row on each line, in any order.
 */
#pragma once

#include "support/contents.h"

#include <jansson.h>

/* Whether the text starts with such a row, and not with a report. */
bool plugin_rows_recognize(Contents text);

/* The rows as a report, with its "results" in order; NULL on failure. Where a function was compiled
 * again by the same allocator, the last row counts. */
json_t *plugin_rows_read(Contents text, const char *path, Diagnostic *diagnostic);
