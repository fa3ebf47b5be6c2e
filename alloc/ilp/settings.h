#pragma once

#include "alloc/ilp/solver/export_format.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    bool on_cpu_time;
    bool logs; /* each subproblem writes a line to standard error */
    /* If not NULL, receives the whole function's model, with the cuts that the search has found. */
    FILE *model;
    ExportFormat format;
} IlpSettings;
