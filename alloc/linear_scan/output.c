/* Hands the pieces on. Those of the scan run through any blocks that follow each other, while the
 * later stages want a piece for each place at which control can enter. */
#include "alloc/linear_scan/scan.h"

static inline void add_cut(const Scan *scan, Piece piece, bool keeps_passages, Pieces *pieces)
{
    const Liveness *liveness = scan->liveness;
    piece.lane += scan->first_lane;
    piece.to = piece.to == NONE ? read_point(liveness->step_count) : piece.to;
    if (piece.to <= piece.from)
        return;
    uint32_t block = block_of_point(liveness, piece.from);
    uint32_t last = block_of_point(liveness, piece.to - 1);
    uint32_t limit = last + (piece.to == block_end(liveness, last));
    while (block < last) {
        block = keeps_passages ? liveness_passage_end(liveness, scan->view->id, block, limit)
                               : block + 1;
        if (block > last)
            break;
        vec_push(scan->view->scratch, pieces,
                 {piece.value, piece.from, block_start(liveness, block), piece.lane});
        piece.from = block_start(liveness, block);
    }
    vec_push(scan->view->scratch, pieces, piece);
}

void scan_list_homes(const Scan *scan, Pieces *homes)
{
    for (uint32_t p = 0; p < scan->pieces.count; p++)
        add_cut(scan, scan->pieces.items[p], false, homes);
}

static void mark_edited(Scan *scan, ValueId v)
{
    scan->values[v].is_edited = scan->groups.items[scan->values[v].group].is_edited = true;
}

static bool is_in_lane_of(const Scan *scan, const ScanValue *value, const ScanValue *other)
{
    return !value->is_edited && !other->is_edited &&
           scan->pieces.items[value->piece].lane == scan->pieces.items[other->piece].lane;
}

/* Realize follows a merge to its arguments, and those that are merges to theirs. So a group needs
 * its pieces if any of its merges needs an edit, or has an argument outside the group. */
static void mark_edited_merges(Scan *scan)
{
    const Liveness *liveness = scan->liveness;
    const IndexVec *values = &scan->view->work->values;
    for (uint32_t n = values->count; n-- > 0 && values->items[n] >= liveness->first_merge[0];) {
        ValueId v = values->items[n];
        const ScanValue *merge = &scan->values[v];
        for (uint32_t nth = 0, count = argument_count(liveness, v); nth < count; nth++) {
            ValueId argument = argument_of(liveness, v, nth);
            if (argument == NONE || (merge->group && scan->values[argument].group == merge->group &&
                                     is_in_lane_of(scan, merge, &scan->values[argument])))
                continue;
            mark_edited(scan, v);
            mark_edited(scan, argument);
        }
    }
    scan->groups.items[0].is_edited = false;
}

/* A definition that nothing reads is left to realize, which may erase it. */
static inline bool needs_pieces(const Scan *scan, ValueId v)
{
    const ScanValue *value = &scan->values[v];
    const Liveness *liveness = scan->liveness;
    return value->is_edited || liveness->values[v].primed ||
           scan->groups.items[value->group].is_edited ||
           (liveness->first_use[v] == liveness->first_use[v + 1] && !value->feeds_at &&
            liveness->values[v].repeatable);
}

void scan_add_pieces(Scan *scan, Placement *placement)
{
    if (!placement->only_lane)
        placement->only_lane =
            arena_nones(scan->view->scratch, LaneId, scan->liveness->value_count);
    uint64_t opened[MASK_WORDS];
    mask_copy(opened, scan->view->unsaved, scan->words);
    mask_and_not(opened, scan->order.unopened, scan->words);
    FOR_EACH_LANE (lane, opened, scan->words)
        lane_set_add(&placement->paid_for, lane + scan->first_lane);
    mark_edited_merges(scan);
    vec_reserve(scan->view->scratch, &placement->pieces,
                placement->pieces.count + scan->pieces.count);
    bool needs_all = placement->sinks || placement->memory_uses.count;
    for (const Piece *piece = scan->pieces.items, *end = piece + scan->pieces.count; piece < end;
         piece++) {
        if (needs_all || needs_pieces(scan, piece->value))
            add_cut(scan, *piece, true, &placement->pieces);
        else
            placement->only_lane[piece->value] = (LaneId)(piece->lane + scan->first_lane);
    }
}
