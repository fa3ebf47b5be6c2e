/* Makes room for a bundle by moving the few that are in its way to other free lanes. */
#pragma once

#include "alloc/greedy/matrix.h"

extern const Parameter EFFORT, DISPLACED_BUNDLES, DISPLACED_SEGMENTS;

typedef struct {
    LaneMatrix *matrix;
    /* Segments that it may still visit. It earns a few more by a success, so time stays linear. */
    int64_t effort_left;
    IndexVec displaced, previous_bases;
} Displacer;

Displacer displacer_make(LaneMatrix *matrix);

/* The weight of the bundle's links that hold if it has this base. */
double links_kept(const LaneMatrix *matrix, uint32_t bundle, LaneId base);

/* Gives a bundle without lanes this base, if those in its way lose less than `gain` by moving. */
bool displace(Displacer *displacer, uint32_t bundle, LaneId base, double gain);
