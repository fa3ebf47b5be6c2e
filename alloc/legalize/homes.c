#include "alloc/legalize/homes.h"

#include "support/sort.h"

Point piece_end(const FileView *view, Point from, Point to)
{
    const Liveness *liveness = view->liveness;
    uint32_t block = block_of_point(liveness, from);
    if (to <= block_end(liveness, block))
        return to;
    if (from != block_start(liveness, block))
        return block_end(liveness, block);
    uint32_t last = block_of_point(liveness, to - 1);
    uint32_t limit = last + (to == block_end(liveness, last));
    return block_start(liveness, liveness_passage_end(liveness, view->id, block, limit));
}

static uint32_t lanes_of(const Homes *homes, const Piece *home)
{
    return homes->view->liveness->values[home->value].lane_count;
}

static Pieces cut_to_blocks(const Homes *homes, const Piece *given, uint32_t count)
{
    const FileView *view = homes->view;
    Pieces pieces = {0};
    vec_reserve(homes->arena, &pieces, count);
    for (const Piece *home = given; home < given + count; home++) {
        if (view->liveness->values[home->value].file != view->id)
            continue;
        for (Piece part = *home; part.from < home->to; part.from = part.to) {
            part.to = piece_end(view, part.from, home->to);
            vec_push(homes->arena, &pieces, part);
        }
    }
    return pieces;
}

/* Goes through the pieces by their start. One that continues another is joined to it. */
static const char *sweep(const Homes *homes, const Pieces *pieces, Pieces *joined)
{
    const FileView *view = homes->view;
    uint64_t *order = arena_array(homes->arena, uint64_t, pieces->count);
    for (uint32_t p = 0; p < pieces->count; p++)
        order[p] = sort_entry(pieces->items[p].from, p);
    sort_entries(order, pieces->count, homes->arena);
    uint32_t *latest = arena_nones(homes->arena, uint32_t, view->lane_count);
    vec_reserve(homes->arena, joined, pieces->count);
    for (uint32_t n = 0; n < pieces->count; n++) {
        Piece piece = pieces->items[(uint32_t)order[n]];
        bool starts_block =
            piece.from == block_start(view->liveness, block_of_point(view->liveness, piece.from));
        uint32_t index = joined->count;
        for (uint32_t lane = piece.lane; lane < piece.lane + lanes_of(homes, &piece); lane++) {
            uint32_t *last = &latest[lane - view->file->first_lane];
            const Piece *before = *last == NONE ? NULL : &joined->items[*last];
            if (before && before->value == piece.value && before->lane == piece.lane &&
                before->to >= piece.from + starts_block)
                index = *last;
            else if (before && before->to > piece.from)
                return arena_printf(
                    view->arena, "values %u and %u are both in lane %u (%s) at point %u",
                    before->value, piece.value, lane,
                    target_lane_name(view->function->target, (LaneId)lane), piece.from);
            *last = index;
        }
        if (index == joined->count)
            joined->items[joined->count++] = piece;
        else if (piece.to > joined->items[index].to)
            joined->items[index].to = piece.to;
    }
    return NULL;
}

static void sum_up(uint32_t *counts, uint32_t count)
{
    for (uint32_t n = 0; n < count; n++)
        counts[n + 1] += counts[n];
}

const char *homes_index(Homes *homes, FileView *view, const Piece *given, uint32_t count,
                        Arena *arena)
{
    *homes = (Homes){
        .view = view,
        .arena = arena,
        .first_of_value = arena_zeros(arena, uint32_t, view->liveness->value_count + 1),
        .first_in_lane = arena_zeros(arena, uint32_t, view->lane_count + 1),
    };
    Pieces pieces = cut_to_blocks(homes, given, count);
    Pieces sorted = {0};
    const char *clash = sweep(homes, &pieces, &sorted);
    if (clash)
        return clash;
    LaneId first_lane = view->file->first_lane;
    for (const Piece *home = sorted.items; home < sorted.items + sorted.count; home++) {
        homes->first_of_value[home->value]++;
        for (uint32_t part = 0; part < lanes_of(homes, home); part++)
            homes->first_in_lane[home->lane - first_lane + part]++;
    }
    sum_up(homes->first_of_value, view->liveness->value_count);
    sum_up(homes->first_in_lane, view->lane_count);
    homes->all = pieces.items;
    homes->in_lane = arena_array(arena, uint32_t, homes->first_in_lane[view->lane_count]);
    for (uint32_t n = sorted.count; n-- > 0;) {
        const Piece *home = &sorted.items[n];
        uint32_t index = --homes->first_of_value[home->value];
        homes->all[index] = *home;
        for (uint32_t part = 0; part < lanes_of(homes, home); part++)
            homes->in_lane[--homes->first_in_lane[home->lane - first_lane + part]] = index;
    }
    return NULL;
}

uint32_t homes_seek(const Homes *homes, uint32_t nth_lane, Point point)
{
    uint32_t low = homes->first_in_lane[nth_lane];
    for (uint32_t high = homes->first_in_lane[nth_lane + 1]; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (homes->all[homes->in_lane[middle]].to <= point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
