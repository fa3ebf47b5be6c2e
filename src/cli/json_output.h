/* The --json of commands that otherwise print text, and write one document at their end. */
#pragma once

#include "cli/files.h"
#include "report/result.h"

/* Whether the text still has standard output to itself. `json_path` may be NULL. */
static inline bool json_leaves_stdout(const char *json_path)
{
    return !json_path || strcmp(json_path, "-") != 0;
}

static inline bool output_commit_json(Output *output, const json_t *document,
                                      Diagnostic *diagnostic)
{
    if (!json_print(output->stream, document, JSON_INDENT(1)))
        return diagnose(diagnostic, (SourcePlace){0}, "out of memory");
    fputc('\n', output->stream);
    return output_commit(output, diagnostic);
}
