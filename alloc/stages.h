/* The stages of an allocator. All but the last take one register file at a time.
 *
 *   stage     takes                  gives                    where
 *   spill     FileView               Residency                alloc/spill
 *   coalesce  the assigner's ranges  groups at fixed offsets  alloc/coalesce, alloc/webs
 *   assign    FileView, Residency    a lane for each range    alloc/greedy and its siblings
 *   legalize  those lanes            Placement                alloc/legalize, alloc/exact
 *   improve   lanes                  cheaper lanes            alloc/greedy, alloc/improve
 *   realize   Placement              Allocation               alloc/realize
 *
 * An assigner drives the stages between spill and realize, since some interleave them: it lists its
 * coalescers and improvers among its parameters, and calls legalize or the exact search.
 */
#pragma once

#include "alloc/placement.h"
#include "alloc/residency.h"
#include "alloc/shared/file_view.h"

typedef struct {
    Stage stage;
    /* The result lives in the view's scratch arena. */
    Residency (*run)(FileView *view);
} SpillStage;

typedef struct AssignStage {
    Stage stage;
    /* Adds the file's pieces and its operands' registers to the placement. If it finds none, it
     * says why in `outcome`, with text from the view's `arena`, and returns false. */
    bool (*run)(FileView *view, const Residency *residency, Placement *placement, Outcome *outcome);
    /* It gets the blocks in reverse postorder with the hotter arms first, and no pressure. */
    bool is_one_pass;
    const struct AssignStage
        *rival; /* tried too if this one sets the placement's `is_fragmented` */
} AssignStage;

/* The choice "none" of any parameter that picks a coalescer. */
extern const Stage NO_COALESCING;
