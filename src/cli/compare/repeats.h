/* --repeats: the whole run again, for its times alone.
 *
 * Allocating a function twice in a row would find it in the caches, which LLVM's allocators, in a
 * new llc each time, never do. So each repeat is a run of its own, with its own journal.
 */
#pragma once

#include "cli/compare/journal.h"

enum {
    MAX_REPEATS = 100
};

typedef struct {
    Plan plan;
    Journal journal;
} RepeatedRun;

typedef VEC(RepeatedRun) Repeats; /* the first has the results */

/* `path` is the first journal's, or NULL. Close them even if this fails. */
bool repeats_open(Repeats *repeats, const Plan *plan, const char *path, Fingerprint fingerprint,
                  bool resume, Arena *arena, Diagnostic *diagnostic);

/* As journal_read, by the source's place in the plan and the function's index. A row that every
 * repeat has scored gets their "times", and the mean of those as its "seconds". */
json_t *repeats_read(Repeats repeats, uint32_t source, uint32_t index, Diagnostic *diagnostic);

/* As journal_close. */
bool repeats_close(Repeats repeats, bool keep);
