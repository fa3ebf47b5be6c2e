/* Runs the stages over a function: orders its blocks, builds liveness, spills and assigns each
 * register file, and realizes the placement. */
#pragma once

#include "alloc/stages.h"

/* In force in every pipeline. */
extern const Parameter REMAT, FORMS, SINK;

/* In force, and heeded, only if the assigner lists them. With PASSAGES, an interval may span
 * blocks. With SHRINK_WRAP, the view may have frameless blocks. */
extern const Parameter PASSAGES, RARE_CALL, SHRINK_WRAP, SHORTEN, PAIR_SLOTS, RIVAL, PACK,
    WAVE_PRICE;

void pipeline_allocate(Problem *problem, const SpillStage *spiller, const AssignStage *assigner,
                       Outcome *outcome);
