#include "alloc/shared/frame.h"

#include "constraints/prologue.h"

const Parameter WRAP_BELOW =
    NUMBER_PARAMETER("wrap-below", 0.97, 0, 1,
                     "sinking the prologue costs moves, so it must get below this frequency");

static uint32_t cover_crowded_blocks(const FileView *view, uint32_t save)
{
    const Liveness *liveness = view->liveness;
    uint32_t free_lanes = mask_count(view->free_of_charge, view->words);
    if (view->peak_pressure <= free_lanes)
        return save;
    for (Point point = 0; point < 2 * liveness->step_count && save != 0; point++)
        if (view->pressure[point] > free_lanes)
            save = prologue_cover(&liveness->flow, save, block_of_point(liveness, point));
    return save;
}

Frame frame_plan(const FileView *views, uint32_t view_count, Arena *arena)
{
    const Function *function = views->function;
    const Flow *flow = &views->liveness->flow;
    const IndexVec *needing = &views->survey->frame_blocks;
    uint32_t save = NONE;
    for (uint32_t n = 0; n < needing->count && save != 0; n++)
        save = prologue_cover(flow, save, needing->items[n]);
    for (uint32_t v = 0; v < view_count; v++)
        save = cover_crowded_blocks(&views[v], save);
    Prologue prologue = prologue_at_entry(function, flow);
    if (save == NONE || save == 0)
        return (Frame){NULL, prologue.saves, prologue.restores};
    Prologue sunk = prologues_find(function, flow, arena)[save];
    if (sunk.block == 0 || sunk.saves > parameter_value(views->configuration, &WRAP_BELOW))
        return (Frame){NULL, prologue.saves, prologue.restores};

    bool *frameless = arena_array(arena, bool, function->blocks.count);
    for (uint32_t b = 0; b < function->blocks.count; b++)
        frameless[b] = !flow_dominates(flow, sunk.block, b);
    return (Frame){frameless, sunk.saves, sunk.restores};
}
