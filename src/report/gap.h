/* How far each allocator is from the least possible cost. */
#pragma once

#include "report/result.h"

/* Of one function's rows, the one with the best lower bound for the problem as it was given, at
 * the weights of `like`; NULL if none has one. */
const json_t *gap_bounding_row(const json_t *rows, const json_t *like);

/* Gives each of one function's rows its "gap" above the bound, and a "note" where that is negative.
 * A row that is below the bound without naming the "freedoms" that it took is a contradiction. */
void gap_annotate(json_t *rows);

/* The least "gap" of the rows that are known to be legal, at those weights: the optimum is at most
 * this far above the bound. */
double gap_of_best_allocation(const json_t *rows, const json_t *like);

bool gap_is_closed(const json_t *row);
bool gap_is_negative(const json_t *row);
