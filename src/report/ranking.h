/* The few functions of a report that matter most.
 *
 * A cost is that of one call. Where a profile or a measured run says how many calls there were,
 * functions are ranked by what they cost the whole run, and those without a count are left out.
 */
#pragma once

#include "report/result.h"
#include "report/table.h"

typedef struct {
    json_t *baseline, *best; /* rows; the second is the cheapest, and may be the first */
    double bound;            /* NAN without one */
    double stake;
} RankedFunction;

typedef VEC(RankedFunction) RankedFunctions; /* the highest stake first */

/* Set `wanted`, and leave the rest zero. */
typedef struct {
    uint64_t wanted;
    RankedFunctions dearest, improvable;
    bool is_counted, is_contested;
    double total; /* the baseline's cost, over all functions that are ranked alike */
} Ranking;

/* `rows` are all those of one function, `baseline` among them. */
void ranking_add(Ranking *ranking, const json_t *rows, const json_t *baseline, Arena *arena);

void ranking_print(FILE *out, const Ranking *ranking, TableStyle style, Arena *arena);

void ranking_release(Ranking *ranking);
