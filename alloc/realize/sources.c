/* Works backward from the operands, so that a piece which nothing reads costs no edit. */
#include "alloc/realize/realizer.h"

static uint32_t defining_instruction(const Liveness *liveness, ValueId value)
{
    return liveness->steps[liveness->values[value].step].instruction;
}

static bool is_undefined(const Liveness *liveness, uint32_t operand)
{
    for (uint32_t lane = 0; lane < liveness->function->operands.items[operand].lane_count; lane++)
        if (operand_values(liveness, operand)[lane] != NONE)
            return false;
    return true;
}

Rematerializable value_rematerializable(const Liveness *liveness, ValueId value)
{
    const Function *function = liveness->function;
    const Value *definition = &liveness->values[value];
    if (definition->operand == NONE)
        return REMAT_NEVER;
    const Instruction *instruction =
        &function->instructions.items[defining_instruction(liveness, value)];
    if (!(instruction->flags & INSTRUCTION_REMAT) ||
        function->operands.items[definition->operand].lane_count != definition->lane_count)
        return REMAT_NEVER;
    Rematerializable result = REMAT_ANYWHERE;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        const Operand *use = &function->operands.items[index];
        if (index == definition->operand || liveness->operand_lanes[index] == NONE)
            continue;
        if (use->flags & OPERAND_PHYSICAL)
            return REMAT_NEVER;
        if (is_undefined(liveness, index)) {
            const Operand *own = &function->operands.items[definition->operand];
            if (use->tied == NOT_TIED ? own->flags & OPERAND_EARLY_CLOBBER : use->cls != own->cls)
                return REMAT_NEVER;
            continue;
        }
        if (use->tied != NOT_TIED ||
            value_lanes(liveness, operand_values(liveness, index)[0]) != use->lane_count)
            return REMAT_NEVER;
        result = REMAT_WITH_INPUTS;
    }
    return result;
}

void realizer_require(Realizer *realizer, uint32_t piece)
{
    if (realizer->required[piece])
        return;
    realizer->required[piece] = true;
    vec_push(realizer->scratch, &realizer->unfilled, piece);
}

PlacedTransfer *realizer_add_transfer(Realizer *realizer, ValueId shape, Location to, Location from,
                                      Site site)
{
    const Value *value = &realizer->liveness->values[shape];
    PlacedTransfer *placed = vec_add(realizer->scratch, &realizer->transfers);
    *placed = (PlacedTransfer){{to, from, NONE, value->lane_count, value->width, 0, value->primed},
                               site,
                               NONE,
                               value->file};
    return placed;
}

/* A piece of the input that stays where it is across the gap after `before`, in a fit register. */
static uint32_t steady_input(const Realizer *realizer, uint32_t operand, Point before, RegId *reg)
{
    const Target *target = realizer->function->target;
    const RegisterClass *cls = &target->classes[realizer->function->operands.items[operand].cls];
    uint32_t piece = realizer_piece_at(realizer, operand_values(realizer->liveness, operand)[0],
                                       before + 1, NO_LANE);
    if (piece == NONE || realizer->pieces[piece].from > before || !cls->shapes[0].consecutive)
        return NONE;
    *reg =
        cls->shapes[0].at_base[realizer->pieces[piece].lane - target->files[cls->file].first_lane];
    return *reg == NO_REG ? NONE : piece;
}

static bool has_value(const Liveness *liveness, uint32_t operand)
{
    return !(liveness->function->operands.items[operand].flags & OPERAND_DEF) &&
           liveness->operand_lanes[operand] != NONE && operand_values(liveness, operand)[0] != NONE;
}

static bool inputs_are_at_hand(const Realizer *realizer, ValueId value, Point before)
{
    const Liveness *liveness = realizer->liveness;
    const Instruction *instruction =
        &realizer->function->instructions.items[defining_instruction(liveness, value)];
    RegId reg = NO_REG;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        if (has_value(liveness, index) && steady_input(realizer, index, before, &reg) == NONE)
            return false;
    }
    return true;
}

/* Whether repeating the definition is possible here, and no dearer than the other way. */
static bool prefers_remat(const Realizer *realizer, ValueId value, Point before, Location to,
                          Site site, bool in_register)
{
    const Liveness *liveness = realizer->liveness;
    Rematerializable kind = value_rematerializable(liveness, value);
    if (kind == REMAT_NEVER || realizer->placement->no_remat)
        return false;
    uint32_t instruction = defining_instruction(liveness, value);
    const Value *definition = &liveness->values[value];
    const RegisterFile *file = &realizer->function->target->files[definition->file];
    if (to.kind == AT_SLOT
            ? in_register || kind != REMAT_ANYWHERE
            : remat_register_at(realizer->function, instruction, (LaneId)to.index) == NO_REG)
        return false;
    uint32_t natives =
        (definition->lane_count + file->lanes_per_native - 1U) / file->lanes_per_native;
    double other = in_register ? price_of_move(realizer->weights, file)
                               : price_of_reload(realizer->weights, file) +
                                     price_of_spill(realizer->weights, file);
    if (price_of_remat(realizer->weights, &realizer->function->instructions.items[instruction]) >
        natives * other)
        return false;
    return kind == REMAT_ANYWHERE ||
           (site.kind == SITE_GAP && !in_register && inputs_are_at_hand(realizer, value, before));
}

static uint32_t list_remat_registers(Realizer *realizer, ValueId value, Point before)
{
    const Liveness *liveness = realizer->liveness;
    const Instruction *instruction =
        &realizer->function->instructions.items[defining_instruction(liveness, value)];
    uint32_t first = realizer->allocation.remat_registers.count;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        const Operand *operand = &realizer->function->operands.items[index];
        RegId reg = operand->flags & OPERAND_PHYSICAL ? (RegId)operand->reg : NO_REG;
        if (has_value(liveness, index))
            realizer_require(realizer, steady_input(realizer, index, before, &reg));
        vec_push(realizer->arena, &realizer->allocation.remat_registers, reg);
    }
    return first;
}

void realizer_bring(Realizer *realizer, ValueId value, Point before, ValueId shape, Location to,
                    Site site)
{
    LaneId wanted = to.kind == AT_LANE ? (LaneId)to.index : NO_LANE;
    uint32_t source = realizer_piece_at(realizer, value, before, wanted);
    if (source != NONE && realizer->pieces[source].lane == wanted) {
        realizer_require(realizer, source);
    } else if (prefers_remat(realizer, value, before, to, site, source != NONE)) {
        Location from = {defining_instruction(realizer->liveness, value), AT_REMAT};
        uint32_t first_register = list_remat_registers(realizer, value, before);
        realizer_add_transfer(realizer, shape, to, from, site)->transfer.first_register =
            first_register;
    } else if (source != NONE) {
        Location from = {realizer->pieces[source].lane, AT_LANE};
        realizer_add_transfer(realizer, shape, to, from, site)->source_piece = source;
        realizer_require(realizer, source);
    } else {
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
                           (Location){piece->lane, AT_LANE}, (Site){inflow.edge, SITE_EDGE});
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
                           (Location){piece->lane, AT_LANE}, (Site){step, SITE_GAP});
    }
    realizer->unfilled.count = 0;
}

static void require_uses(Realizer *realizer, ValueId v)
{
    const Liveness *liveness = realizer->liveness;
    const Target *target = realizer->function->target;
    for (uint32_t u = liveness->first_use[v]; u < liveness->first_use[v + 1]; u++) {
        const Use *use = &liveness->uses[u];
        LaneId lane = target->registers[realizer->allocation.registers[use->operand]]
                          .lanes[use->operand_lane];
        uint32_t piece = realizer_piece_at(realizer, v, read_point(use->step), lane);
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
    for (ValueId v = 0; v < liveness->value_count; v++)
        if (is_read_in_one_lane(realizer, v))
            require_all(realizer, v);
    /* Value by value, while its pieces are in the cache. */
    for (ValueId v = 0; v < liveness->value_count; v++) {
        if (is_read_in_one_lane(realizer, v))
            continue;
        require_uses(realizer, v);
        realizer_fill_required(realizer);
    }
    realizer_fill_required(realizer);
}
