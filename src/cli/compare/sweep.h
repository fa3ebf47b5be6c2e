/* --sweep NAME=VALUES: each contender that NAME concerns runs again at each value. */
#pragma once

#include "cli/compare/plan.h"

/* Adds those runs to the plan's contenders. */
bool sweep_enter(Plan *plan, const char *text, Arena *arena, Diagnostic *diagnostic);
