#include "alloc/shared/frame.h"

const Parameter WRAP_BELOW =
    NUMBER_PARAMETER("wrap-below", 0.97, 0, 1,
                     "sinking the prologue costs moves, so it must get below this frequency");

static uint32_t cover(const Flow *flow, uint32_t save, uint32_t block)
{
    if (!flow_reaches(flow, block))
        return save;
    return save == NONE ? block : flow_common_dominator(flow, save, block);
}

static uint32_t cover_crowded_blocks(const FileView *view, uint32_t save)
{
    const Liveness *liveness = view->liveness;
    uint32_t free_lanes = mask_count(view->free_of_charge, view->words);
    if (view->peak_pressure <= free_lanes)
        return save;
    for (Point point = 0; point < 2 * liveness->step_count && save != 0; point++)
        if (view->pressure[point] > free_lanes)
            save = cover(&liveness->flow, save, block_of_point(liveness, point));
    return save;
}

/* There is one epilogue, so the paths from the prologue must come together again. */
static bool reaches_one_exit(const Function *function, uint32_t save, Arena *arena)
{
    bool *seen = arena_zeros(arena, bool, function->blocks.count);
    uint32_t *pending = arena_array(arena, uint32_t, function->blocks.count);
    uint32_t count = 0;
    uint32_t exits = 0;
    pending[count++] = save;
    seen[save] = true;
    while (count) {
        const Block *block = &function->blocks.items[pending[--count]];
        exits += !block->successor_count;
        for (uint32_t n = 0; n < block->successor_count; n++) {
            uint32_t next = function->edges.items[block->first_successor + n].to;
            if (!seen[next])
                pending[count++] = next;
            seen[next] = true;
        }
    }
    return exits == 1;
}

/* A block that ends the function without a return, after a call, restores nothing. */
static double share_that_returns(const FileView *view)
{
    const Function *function = view->function;
    const uint32_t *clobber_index = view->survey->clobber_index;
    const uint32_t *entry_step = view->liveness->entry_step;
    double returning = 0;
    double all = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        if (block->successor_count || !flow_reaches(&view->liveness->flow, b))
            continue;
        all += block->frequency;
        if (block->no_edit_at_end == ALL_FILES ||
            clobber_index[entry_step[b]] == clobber_index[entry_step[b + 1]])
            returning += block->frequency;
    }
    return all > 0 ? returning / all : 1;
}

Frame frame_plan(const FileView *views, uint32_t view_count, Arena *arena)
{
    const Function *function = views->function;
    const Flow *flow = &views->liveness->flow;
    const IndexVec *needing = &views->survey->frame_blocks;
    uint32_t save = NONE;
    for (uint32_t n = 0; n < needing->count && save != 0; n++)
        save = cover(flow, save, needing->items[n]);
    for (uint32_t b = 0; b < view_count; b++)
        save = cover_crowded_blocks(&views[b], save);
    while (save != NONE && flow->loop_of[save] != NONE)
        save = flow->dominator[flow->loops.items[flow->loop_of[save]].header];
    if (save == NONE ||
        function->blocks.items[save].frequency >
            parameter_value(views->configuration, &WRAP_BELOW) ||
        !reaches_one_exit(function, save, arena))
        return (Frame){NULL, 1, share_that_returns(views)};
    bool *frameless = arena_array(arena, bool, function->blocks.count);
    for (uint32_t b = 0; b < function->blocks.count; b++)
        frameless[b] = !flow_dominates(flow, save, b);
    return (Frame){frameless, function->blocks.items[save].frequency,
                   function->blocks.items[save].frequency};
}
