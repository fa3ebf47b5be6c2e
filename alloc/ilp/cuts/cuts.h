/* Rows that are added only once a solution breaks them: there are too many to list. */
#pragma once

#include "alloc/ilp/model/model.h"

/* Adds rows that every legal allocation obeys and `solution` does not. Returns how many. */
uint32_t cuts_add(Model *model, const double *solution, Arena *scratch);
