/* Runs a plan on all cores, and writes what the workers finish to the journal. */
#pragma once

#include "cli/compare/journal.h"

/* False only if the run as a whole cannot go on. A source that fails gets an `error`. */
bool schedule(Plan *plan, Journal *journal, Arena *arena, Diagnostic *diagnostic);
