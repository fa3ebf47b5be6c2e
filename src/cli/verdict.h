/* Tells the user what the checker made of one phase. */
#pragma once

#include "cli/command.h"
#include "report/result.h"

/* Prints a line for each violation in `row`, or for its failure; nothing if it is "ok". */
ExitStatus verdict_print_faults(FILE *out, const char *path, const Function *function,
                                const json_t *row, Arena *arena);

/* "cost 1.2: 2 copies, 0 spills, 0 reloads, 1 remats", for a row that has figures. */
const char *verdict_figures(const json_t *row, Arena *arena);

/* "name", or "name, phase vgpr". */
const char *verdict_subject(const Function *function, Arena *arena);
