/* Repairs one run of steps. Its operands get the registers that disturb the homes least. Then each
 * value that has a home there stays if it can, and steps aside if not. Runs do not depend on each
 * other, since anything can be edited where they meet. */
#pragma once

#include "alloc/exact/run.h"
#include "alloc/legalize/homes.h"

/* A home that stands empty over [from, to). */
typedef struct {
    uint32_t home;
    Point from, to;
} Vacancy;

typedef struct {
    const Homes *homes;
    Placement *placement;
    VEC(Vacancy) vacancies; /* in the view's scratch arena */
    uint8_t *marks;         /* a RunMark by step */
    /* Private */
    uint32_t *place_of;
    LaneId *last_lane;         /* by value: where a repair last put it */
    uint64_t paid[MASK_WORDS]; /* lanes that are free of charge, or in use anyway */
} Repairs;

Repairs repairs_start(const Homes *homes, Placement *placement);

/* Names the registers of the run around `step`, adds the pieces that the homes lack there, and
 * lists the vacancies. If the run has no answer it says so in `outcome`. */
bool repair_run(Repairs *repairs, uint32_t step, Outcome *outcome);
