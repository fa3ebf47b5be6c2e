/* A block starts with its values where its hottest scanned predecessor left them, so the edits that
 * reconcile the others fall on colder edges. */
#include "alloc/linear_scan/scan.h"

typedef struct {
    uint32_t nth, from;    /* NONE if no predecessor has been scanned */
    uint32_t frozen_count; /* of the edges from scanned blocks */
    bool has_frozen_back_edge;
} Entrance;

/* A frozen edge cannot be reconciled at all, so it counts as the hottest. */
static Entrance main_entrance(const Scan *scan)
{
    const Block *block = &scan->function->blocks.items[scan->block];
    Entrance entrance = {NONE, NONE, 0, false};
    double hottest = -1;
    for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
        uint32_t index = block_incoming(scan->function, block, nth);
        const Edge *edge = &scan->function->edges.items[index];
        bool is_frozen = edge_is_frozen(scan, index);
        if (!flow_reaches(&scan->liveness->flow, edge->from))
            continue;
        if (edge->from >= scan->block) {
            entrance.has_frozen_back_edge |= is_frozen;
            continue;
        }
        if (is_frozen && !entrance.frozen_count++)
            hottest = -1;
        if (edge->frequency >= hottest && (is_frozen || !entrance.frozen_count)) {
            hottest = edge->frequency;
            entrance.nth = nth;
            entrance.from = edge->from;
        }
    }
    return entrance;
}

/* An eviction from a loop may have cut a piece short since its block was left. */
static bool reaches_exit(const Scan *scan, const Piece *piece, uint32_t block)
{
    return piece->to >= block_end(scan->liveness, block);
}

LaneId scan_lane_at_exit(const Scan *scan, ValueId v, uint32_t block)
{
    Point end = block_end(scan->liveness, block);
    uint32_t latest = scan->values[v].piece;
    if (latest == NONE)
        return NO_LANE;
    const Piece *piece = &scan->pieces.items[latest];
    for (uint32_t n = scan->exits[block].first;
         (piece->value != v || piece->from >= end) && n < scan->exits[block].end; n++)
        piece = &scan->pieces.items[scan->exit_pieces.items[n]];
    return piece->value == v && piece->from < end && reaches_exit(scan, piece, block) ? piece->lane
                                                                                      : NO_LANE;
}

/* Puts the values that live on where `from` left them. A piece that is there already runs on. */
static void resume_from(Scan *scan, uint32_t from, Point start)
{
    BlockExit exit = from == NONE ? (BlockExit){0} : scan->exits[from];
    uint64_t kept[MASK_WORDS];
    memset(kept, 0, sizeof kept);
    for (uint32_t n = exit.first; n < exit.end; n++) {
        const Piece *piece = &scan->pieces.items[scan->exit_pieces.items[n]];
        ScanValue *value = &scan->values[piece->value];
        if (!reaches_exit(scan, piece, from) || !scan_is_live(value, start))
            continue;
        if (value->lane == piece->lane)
            bits_add(kept, piece->lane);
        else
            vec_push(scan->arena, &scan->copies, scan->exit_pieces.items[n]);
    }
    for (uint32_t w = 0; w < scan->words; w++)
        for (uint64_t left = scan->starts[w] & ~kept[w]; left; left &= left - 1)
            scan_close_piece(scan, 64 * w + (uint32_t)__builtin_ctzll(left), start);
    while (scan->copies.count) {
        Piece piece = scan->pieces.items[scan->copies.items[--scan->copies.count]];
        scan_assign(scan, piece.value, piece.lane, start);
    }
}

static void release_dead(Scan *scan, Point start)
{
    FOR_EACH_HELD_LANE (lane, scan) {
        ScanValue *value = &scan->values[scan->lanes[lane].value];
        if (value->until <= start && !scan_is_live(value, start))
            scan_close_piece(scan, lane, start);
    }
}

static void take_lane_of_argument(Scan *scan, ValueId merge, ValueId argument, uint32_t from)
{
    const ScanValue *value = &scan->values[merge];
    uint32_t lane = argument == NONE ? NO_LANE : scan_lane_at_exit(scan, argument, from);
    if (lane != NO_LANE && lane_suits(scan, value, lane) &&
        scan_has_room_for_group(scan, value, lane) &&
        mask_has_run(scan->vacant, lane, value->lanes))
        scan_move(scan, merge, lane, read_point(scan->step));
}

static bool is_in_memory(const Scan *scan, ValueId v, uint32_t block)
{
    return v != NONE && scan->values[v].was_evicted && view_remat_price(scan->view, v) < 0 &&
           scan_lane_at_exit(scan, v, block) == NO_LANE;
}

static void place_merges(Scan *scan, const Entrance *entrance)
{
    const Liveness *liveness = scan->liveness;
    ValueId first = liveness->first_merge[scan->block];
    ValueId end = liveness->first_merge[scan->block + 1];
    const ValueId *arguments = liveness->arguments + entrance->nth;
    Point start = read_point(scan->step);
    for (uint32_t round = 0; round < 2; round++) {
        for (ValueId v = first; v < end; v++) {
            if (liveness->values[v].file != scan->view->id || scan->values[v].lane != NO_LANE)
                continue;
            ValueId argument = arguments[liveness->values[v].first_argument];
            if (entrance->frozen_count)
                scan_place_merge_over_frozen_edges(scan, v, round);
            else if (!round)
                take_lane_of_argument(scan, v, argument, entrance->from);
            else if (!is_in_memory(scan, argument, entrance->from))
                scan_admit(scan, v, start, scan_stake(scan, v, start));
        }
    }
    for (ValueId v = first; v < end; v++)
        if (liveness->values[v].file == scan->view->id && scan->values[v].lane == NO_LANE)
            scan_leave_in_memory(scan, v);
}

static void announce_merges(Scan *scan, const Entrance *entrance)
{
    const Liveness *liveness = scan->liveness;
    for (ValueId v = liveness->first_merge[scan->block]; v < liveness->first_merge[scan->block + 1];
         v++) {
        if (liveness->values[v].file != scan->view->id)
            continue;
        scan_note_birth(scan, v, scan->values[v].lane);
        if (scan->values[v].lane == NO_LANE &&
            (entrance->frozen_count || entrance->has_frozen_back_edge))
            scan->needs_legalizing |= !merge_can_start_in_memory(&scan->view->gaps, v, scan->arena);
    }
}

/* Returns where the list ends in `exit_pieces`. */
static uint32_t list_open_pieces(Scan *scan)
{
    IndexVec *list = &scan->exit_pieces;
    vec_reserve(scan->arena, list, list->count + scan->view->lane_count);
    uint32_t *next = list->items + list->count;
    FOR_EACH_HELD_LANE (lane, scan)
        *next++ = scan->lanes[lane].piece;
    return list->count = (uint32_t)(next - list->items);
}

void scan_enter_block(Scan *scan, uint32_t block)
{
    const Liveness *liveness = scan->liveness;
    scan->block = block;
    scan->step = liveness->entry_step[block];
    scan->frequency = scan->function->blocks.items[block].frequency + 1e-12;
    bool has_merges = liveness->steps[scan->step].writes & scan->view->gaps.file;
    if (scan->live_until <= read_point(scan->step) && !has_merges && !scan->has_frozen_edges) {
        release_dead(scan, read_point(scan->step));
        return;
    }
    Entrance entrance = main_entrance(scan);
    if (entrance.from == block - 1)
        release_dead(scan, read_point(scan->step));
    else
        resume_from(scan, entrance.from, read_point(scan->step));
    if (entrance.frozen_count > 1)
        scan_agree_with_frozen_edges(scan);
    if (has_merges)
        place_merges(scan, &entrance);
    if (scan->residency->spilled && !entrance.frozen_count)
        scan_follow_advice_at_entry(scan);
    uint32_t loop = liveness->flow.loop_of[block];
    if (loop != NONE && liveness->flow.loops.items[loop].header == block && !entrance.frozen_count)
        scan_prepare_loop(scan, loop);
    if (has_merges)
        announce_merges(scan, &entrance);
    if (entrance.has_frozen_back_edge) {
        scan->exits[block].first_at_entry = scan->exit_pieces.count;
        scan->exits[block].end_at_entry = list_open_pieces(scan);
    }
}

void scan_leave_block(Scan *scan)
{
    const Block *block = &scan->function->blocks.items[scan->block];
    BlockExit *exit = &scan->exits[scan->block];
    exit->first = exit->end = scan->exit_pieces.count;
    if (!scan->has_frozen_edges && mask_is_empty(scan->starts, scan->words))
        return;
    bool is_resumed = false;
    bool is_frozen = false;
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++) {
        is_resumed |= scan->function->edges.items[e].to > scan->block + 1;
        is_frozen |= edge_is_frozen(scan, e);
    }
    if (is_resumed || is_frozen)
        exit->end = list_open_pieces(scan);
    if (is_frozen && flow_reaches(&scan->liveness->flow, scan->block))
        scan_leave_by_frozen_edges(scan);
}
