#include "alloc/linear_scan/linear_scan.h"

#include "alloc/legalize/legalize.h"
#include "alloc/linear_scan/scan.h"
#include "alloc/pipeline.h"

static void start(Scan *scan)
{
    const FileView *view = scan->view;
    scan->values = arena_array(scan->arena, ScanValue, scan->liveness->value_count);
    scan->lanes = arena_zeros(scan->arena, ScanLane, view->lane_count);
    scan->exits = arena_zeros(scan->arena, BlockExit, scan->function->blocks.count);
    scan->order = lane_order_build(view, scan->residency, scan->arena);
    mask_copy(scan->vacant, view->free_of_charge, view->words);
    vec_reserve(scan->arena, &scan->pieces, 2 * view->work->values.count);
    scan->has_frozen_edges =
        memchr(view->gaps.edge_access, EDGE_FROZEN, scan->function->edges.count);
    scan_measure_calls_and_loops(scan);
    scan_gather_hints(scan);
    scan_read_advice(scan);
}

static bool is_idle_in(const Scan *scan, uint32_t block)
{
    return !(scan->view->survey->block_files[block] & scan->view->gaps.file) &&
           scan->live_until < block_start(scan->liveness, block) && !scan->has_frozen_edges;
}

static bool assign(FileView *view, const Residency *residency, Placement *placement,
                   Outcome *outcome)
{
    Scan scan = {
        .view = view,
        .liveness = view->liveness,
        .function = view->function,
        .residency = residency,
        .arena = arena_borrow(view->scratch),
        .registers = placement->registers,
        .words = view->words,
        .first_lane = view->file->first_lane,
    };
    start(&scan);
    for (uint32_t block = 0; block < view->function->blocks.count; block++) {
        if (is_idle_in(&scan, block))
            continue;
        scan_enter_block(&scan, block);
        scan_instructions(&scan);
        scan_leave_block(&scan);
    }
    Pieces homes = {0};
    if (scan.needs_legalizing)
        scan_list_homes(&scan, &homes);
    else
        scan_add_pieces(&scan, placement);
    arena_give_back(view->scratch);
    return !scan.needs_legalizing || legalize(view, homes.items, homes.count, placement, outcome);
}

const AssignStage SCAN_ASSIGNER = {
    {"scan", "one pass along the hottest paths, which spills as it goes",
     PARAMETERS(&PASSAGES, &RARE_CALL, &SAVE_REUSE, &SAVE_REGRET, &EVICT_MARGIN, &PUSH_ASIDE)},
    assign,
    .is_one_pass = true};
