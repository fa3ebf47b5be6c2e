/* Works backward from the operands, so that a piece which nothing reads costs no edit. */
#include "alloc/realize/realizer.h"

static uint32_t defining_instruction(const Liveness *liveness, ValueId value)
{
    return liveness->steps[liveness->values[value].step].instruction;
}

void realizer_require(Realizer *realizer, uint32_t piece)
{
    if (realizer->required[piece])
        return;
    realizer->required[piece] = true;
    vec_push(realizer->scratch, &realizer->unfilled, piece);
}

PlacedTransfer *realizer_add_transfer(Realizer *realizer, ValueId shape, Location to, Location from,
                                      TransferSite site)
{
    const Value *value = &realizer->liveness->values[shape];
    PlacedTransfer *placed = vec_add(realizer->scratch, &realizer->transfers);
    *placed = (PlacedTransfer){
        {to, from, NONE, value->lane_count, value->width, 0, value->primed, 0, 0, NULL},
        site,
        NONE,
        value->file};
    return placed;
}

/* Whether repeating the definition is possible here, and no dearer than the other way. */
static bool prefers_remat(Realizer *realizer, const Repeat *repeat, bool in_register)
{
    const Liveness *liveness = realizer->liveness;
    ValueId value = repeat->value;
    Rematerializable kind = value_rematerializable(liveness, value);
    if (kind == REMAT_NEVER || realizer->placement->no_remat)
        return false;
    uint32_t instruction = defining_instruction(liveness, value);
    const Value *definition = &liveness->values[value];
    const FilePrices *file = &realizer->prices->files[definition->file];
    if (repeat->to == NO_LANE
            ? in_register || kind != REMAT_ANYWHERE
            : remat_register_at(realizer->function, instruction, repeat->to) == NO_REG)
        return false;
    uint32_t lanes = definition->lane_count;
    double other = in_register ? price_move(file, lanes)
                               : price_reload(file, lanes) + price_spill(file, lanes);
    if (price_remat(realizer->prices, &realizer->function->instructions.items[instruction]) > other)
        return false;
    return kind == REMAT_ANYWHERE ||
           (!in_register && (repeat_has_inputs(realizer, repeat) ||
                             repeat_price_of_chain(realizer, repeat) < price_reload(file, lanes)));
}

void realizer_bring(Realizer *realizer, ValueId value, Point before, ValueId shape, Location to,
                    TransferSite site)
{
    LaneId wanted = to.kind == AT_LANE ? (LaneId)to.index : NO_LANE;
    uint32_t source = realizer_piece_at(realizer, value, before, wanted);
    Repeat repeat = {value, before, wanted, site};
    if (source != NONE && realizer->pieces[source].lane == wanted) {
        realizer_require(realizer, source);
    } else if (prefers_remat(realizer, &repeat, source != NONE)) {
        Location from = {defining_instruction(realizer->liveness, value), AT_REMAT};
        repeat_name_inputs(realizer, &repeat,
                           &realizer_add_transfer(realizer, shape, to, from, site)->transfer);
    } else if (source != NONE) {
        Location from = {realizer->pieces[source].lane, AT_LANE};
        realizer_add_transfer(realizer, shape, to, from, site)->source_piece = source;
        realizer_require(realizer, source);
        realizer->is_read_by_edit[value] = true;
    } else {
        realizer->is_read_by_edit[value] = true;
        realizer_add_transfer(realizer, shape, to, (Location){value, AT_SLOT}, site)
            ->transfer.source_width = realizer->liveness->values[value].width;
        vec_push(realizer->scratch, &realizer->slot_needs, {value, before});
    }
}

static void fill_from_predecessors(Realizer *realizer, const Piece *piece, uint32_t block)
{
    const Liveness *liveness = realizer->liveness;
    for (uint32_t nth = 0; nth < liveness->function->blocks.items[block].predecessor_count; nth++) {
        Inflow inflow = inflow_of(liveness, piece->value, block, nth);
        Point end = block_end(liveness, inflow.from);
        /* Mostly the piece just before leads straight into it, which saves a search. */
        if (piece > realizer->pieces && piece[-1].value == inflow.value && piece[-1].to == end &&
            piece[-1].lane == piece->lane)
            realizer_require(realizer, (uint32_t)(piece - realizer->pieces) - 1);
        else if (inflow.value != NONE)
            realizer_bring(realizer, inflow.value, end - 1, piece->value,
                           (Location){piece->lane, AT_LANE},
                           (TransferSite){inflow.edge, SITE_EDGE});
    }
}

void realizer_fill_required(Realizer *realizer)
{
    const Liveness *liveness = realizer->liveness;
    for (uint32_t next = 0; next < realizer->unfilled.count; next++) {
        const Piece *piece = &realizer->pieces[realizer->unfilled.items[next]];
        uint32_t step = piece->from / 2;
        if (piece->from == write_point(step))
            continue;
        if (liveness->entry_step[liveness->steps[step].block] == step)
            fill_from_predecessors(realizer, piece, liveness->steps[step].block);
        else if (!realizer_let_linger(realizer, realizer->unfilled.items[next]))
            realizer_bring(realizer, piece->value, piece->from - 1, piece->value,
                           (Location){piece->lane, AT_LANE}, (TransferSite){step, SITE_GAP});
    }
    realizer->unfilled.count = 0;
}

static void require_uses(Realizer *realizer, ValueId v)
{
    const Liveness *liveness = realizer->liveness;
    for (uint32_t u = liveness->first_use[v]; u < liveness->first_use[v + 1]; u++) {
        const Use *use = &liveness->uses[u];
        uint32_t piece = realizer_piece_at(realizer, v, read_point(use->step),
                                           realizer_lane_of_use(realizer, use));
        if (piece != NONE)
            realizer_require(realizer, piece);
    }
}

/* A value that never leaves its lane needs no edits, except where it is a merge. */
static void require_all(Realizer *realizer, ValueId v)
{
    const Value *value = &realizer->liveness->values[v];
    for (uint32_t p = realizer->first_piece[v]; p < realizer->first_piece[v + 1]; p++) {
        if (realizer->pieces[p].from == read_point(value->step) && value->operand == NONE)
            realizer_require(realizer, p);
        realizer->required[p] = true;
    }
}

static bool is_read_in_one_lane(const Realizer *realizer, ValueId v)
{
    const uint32_t *first_use = realizer->liveness->first_use;
    return realizer->only_lane[v] != NO_LANE && first_use[v] < first_use[v + 1];
}

void realizer_fill_used_pieces(Realizer *realizer)
{
    const Liveness *liveness = realizer->liveness;
    /* Room that stays unused is never touched, while a vector that doubles leaves copies behind. */
    vec_reserve(realizer->scratch, &realizer->transfers,
                realizer->first_piece[liveness->value_count] + liveness->argument_count);
    ValueId *moving = arena_array(realizer->scratch, ValueId, realizer->placed.count);
    uint32_t count = 0;
    for (const ValueId *v = realizer->placed.items, *end = v + realizer->placed.count; v < end; v++)
        if (is_read_in_one_lane(realizer, *v))
            require_all(realizer, *v);
        else
            moving[count++] = *v;
    /* Value by value, while its pieces are in the cache. */
    for (uint32_t n = 0; n < count; n++) {
        require_uses(realizer, moving[n]);
        realizer_fill_required(realizer);
    }
    realizer_fill_required(realizer);
}
