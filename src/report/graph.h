/* The interference graph and its affinities, in the formats of graph tools. */
#pragma once

#include "analysis/liveness.h"

#include <stdio.h>

/* Each has the values of `files` only. */
void graph_write_dot(FILE *out, const Liveness *liveness, FileMask files, Arena *scratch);
void graph_write_dimacs(FILE *out, const Liveness *liveness, FileMask files, Arena *scratch);
