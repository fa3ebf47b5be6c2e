/* What llc makes of one file. LLVM's greedy leads: its run dumps the problem that our allocators
 * get, and its report lists the functions. Each other contender that runs in llc has its own run.
 */
#pragma once

#include "cli/compare/plan.h"
#include "cli/llvm/llc.h"

#include <jansson.h>

enum {
    LEADING_RUN = MAX_CONTENDERS /* other runs have their contender's index */
};

/* In memory that all workers share. */
typedef struct {
    Temporary dump, reports[LEADING_RUN + 1], objects[LEADING_RUN + 1];
    Diagnostic failures[LEADING_RUN + 1]; /* empty where llc succeeded */
} LlcRuns;

/* The scheduler opens and closes the files, and one worker fills them. */
bool llc_runs_open(LlcRuns *runs, const Plan *plan, Diagnostic *diagnostic);
void llc_runs_close(LlcRuns *runs);
bool llc_runs_perform(LlcRuns *runs, const Plan *plan, const LlcInput *input, Arena *arena,
                      Diagnostic *diagnostic);

/* Walks through the reports of all runs in step. */
typedef struct {
    const LlcRuns *runs;
    Contents reports[LEADING_RUN + 1];
    json_t *sizes[LEADING_RUN + 1]; /* of functions, by name */
    size_t at[LEADING_RUN + 1];
    json_t *rows[LEADING_RUN + 1]; /* of the current function; NULL where a run has none */
} LlcCursor;

bool llc_cursor_open(LlcCursor *cursor, const LlcRuns *runs, Diagnostic *diagnostic);

/* Moves to the next function. False after the last. */
bool llc_cursor_advance(LlcCursor *cursor);

/* A new row for a contender that runs in llc. */
json_t *llc_cursor_result(const LlcCursor *cursor, const Plan *plan, uint32_t contender);
