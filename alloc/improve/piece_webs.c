#include "alloc/improve/piece_webs.h"

#include "constraints/edit.h"
#include "support/sets.h"

/* A stay is all of one value's pieces in one lane. */
typedef struct {
    uint32_t next; /* of the same value */
    LaneId lane;
} LaneStay;

typedef struct {
    FileView *view;
    const Liveness *liveness;
    const Placement *placement;
    uint32_t *first_stay; /* by value */
    VEC(LaneStay) stays;
    uint32_t *parents;
    uint64_t *allowed; /* by stay */
    bool keeps_short_ties;
    Arena *arena;
} PieceWebBuilder;

static uint32_t find_stay(const PieceWebBuilder *builder, ValueId value, LaneId lane)
{
    uint32_t stay = value == NONE ? NONE : builder->first_stay[value];
    while (stay != NONE && builder->stays.items[stay].lane != lane)
        stay = builder->stays.items[stay].next;
    return stay;
}

static uint32_t add_stay(PieceWebBuilder *builder, const Piece *piece)
{
    uint32_t stay = find_stay(builder, piece->value, piece->lane);
    if (stay != NONE)
        return stay;
    vec_push(builder->arena, &builder->stays, {builder->first_stay[piece->value], piece->lane});
    return builder->first_stay[piece->value] = builder->stays.count - 1;
}

/* A lane that costs a save is allowed only if it is paid for, and the prologue has run. */
static uint64_t allowed_for_piece(FileView *view, const Piece *piece, uint64_t paid_for)
{
    const Liveness *liveness = view->liveness;
    const OperandSurvey *survey = view->survey;
    const Value *value = &liveness->values[piece->value];
    if (value->lane_count > 1 || value->primed)
        return 0;
    uint64_t allowed = view->free_of_charge[0];
    if (!view->frameless || !view->frameless[block_of_point(liveness, piece->from)])
        allowed |= paid_for;
    for (uint32_t c = survey->clobber_index[(piece->from + 1) / 2];
         c < survey->clobber_index[piece->to / 2]; c = survey->next_other_clobber[c])
        allowed &= *view_survivor_mask(
            view, step_instruction(liveness, survey->clobbers.items[c])->clobber, value->width, 1);
    return allowed;
}

static void join_merges(PieceWebBuilder *builder)
{
    const Liveness *liveness = builder->liveness;
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
        const Value *merge = &liveness->values[v];
        const Block *block = &liveness->function->blocks.items[liveness->steps[merge->step].block];
        for (uint32_t stay = builder->first_stay[v]; stay != NONE;
             stay = builder->stays.items[stay].next)
            for (uint32_t nth = 0; nth < block->predecessor_count; nth++)
                sets_join(builder->parents, stay,
                          find_stay(builder, liveness->arguments[merge->first_argument + nth],
                                    builder->stays.items[stay].lane));
    }
}

/* Returns the stay that the operand reads or writes, or NONE. */
static uint32_t restrict_to_operand(PieceWebBuilder *builder, uint32_t index, bool may_move)
{
    const Function *function = builder->liveness->function;
    const Operand *operand = &function->operands.items[index];
    RegId chosen = operand_register(operand, builder->placement->registers[index]);
    if (builder->liveness->operand_lanes[index] == NONE || chosen == NO_REG ||
        function->target->registers[chosen].file != builder->view->id)
        return NONE;
    may_move &= operand->lane_count == 1 && !(operand->flags & OPERAND_PHYSICAL);
    uint32_t stay = NONE;
    for (uint32_t lane = 0; lane < operand->lane_count; lane++) {
        stay = find_stay(builder, operand_values(builder->liveness, index)[lane],
                         function->target->registers[chosen].lanes[lane]);
        if (stay != NONE)
            builder->allowed[stay] &=
                may_move ? *view_shape_mask(builder->view, operand->cls, 0) : 0;
    }
    return stay;
}

/* An early-clobber must avoid registers that pieces do not show, so its instruction stays put. */
static void restrict_to_instruction(PieceWebBuilder *builder, const Instruction *instruction,
                                    uint32_t *of_operand)
{
    const Function *function = builder->liveness->function;
    bool may_move = !instruction_has_early_clobber(function, instruction);
    uint32_t *stays = of_operand + instruction->first_operand;
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        stays[o] = restrict_to_operand(builder, instruction->first_operand + o, may_move);
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        uint16_t tied = instruction_operands(function, instruction)[o].tied;
        if (builder->keeps_short_ties && stays[o] != NONE && stays[0] != NONE &&
            instruction_operands(function, instruction)[o].flags & OPERAND_SHORT_TIE &&
            builder->stays.items[stays[o]].lane == builder->stays.items[stays[0]].lane)
            sets_join(builder->parents, stays[o], stays[0]);
        if (tied == NOT_TIED || stays[o] == NONE)
            continue;
        if (stays[tied] == NONE)
            builder->allowed[stays[o]] = 0;
        sets_join(builder->parents, stays[o], stays[tied]);
    }
}

/* Returns the web of each stay. */
static uint32_t *number_webs(const PieceWebBuilder *builder, PieceWebs *webs)
{
    uint32_t *web_of = arena_nones(builder->arena, uint32_t, builder->stays.count);
    for (uint32_t stay = 0; stay < builder->stays.count; stay++) {
        uint32_t *web = &web_of[set_of(builder->parents, stay)];
        if (*web == NONE) {
            *web = webs->webs.count;
            vec_push(
                builder->arena, &webs->webs,
                {~(uint64_t)0, 0,
                 (uint8_t)(builder->stays.items[stay].lane - builder->view->file->first_lane)});
        }
        web_of[stay] = *web;
        webs->webs.items[*web].allowed &= builder->allowed[stay];
    }
    return web_of;
}

PieceWebs piece_webs_build(FileView *view, const Placement *placement, uint32_t first_piece,
                           bool keeps_short_ties, Arena *arena)
{
    const Liveness *liveness = view->liveness;
    const Piece *pieces = placement->pieces.items + first_piece;
    uint32_t count = placement->pieces.count - first_piece;
    PieceWebBuilder builder = {view,
                               liveness,
                               placement,
                               arena_nones(arena, uint32_t, liveness->value_count),
                               .keeps_short_ties = keeps_short_ties,
                               .arena = arena};
    IndexVec rows = {arena_array(arena, uint32_t, count), count, count};
    uint32_t *numbers = arena_array(arena, uint32_t, count);
    uint64_t in_use = 0;
    for (uint32_t p = 0; p < count; p++) {
        rows.items[p] = add_stay(&builder, &pieces[p]);
        numbers[p] = first_piece + p;
        in_use |= (uint64_t)1 << (pieces[p].lane - view->file->first_lane);
    }
    builder.parents = sets_apart(builder.stays.count, arena);
    builder.allowed = arena_nones(arena, uint64_t, builder.stays.count);
    for (uint32_t p = 0; p < count; p++)
        builder.allowed[rows.items[p]] &=
            allowed_for_piece(view, &pieces[p], in_use & view->usable[0]);
    join_merges(&builder);
    PieceWebs webs = {.of_operand = arena_nones(arena, uint32_t, view->function->operands.count)};
    for (uint32_t step = 0; step < liveness->step_count; step++)
        if (liveness->steps[step].instruction != NONE)
            restrict_to_instruction(&builder, step_instruction(liveness, step), webs.of_operand);

    const uint32_t *web_of = number_webs(&builder, &webs);
    for (uint32_t o = 0; o < view->function->operands.count; o++)
        if (webs.of_operand[o] != NONE)
            webs.of_operand[o] = web_of[webs.of_operand[o]];
    for (uint32_t p = 0; p < count; p++) {
        rows.items[p] = web_of[rows.items[p]];
        webs.webs.items[rows.items[p]].size += pieces[p].to - pieces[p].from;
    }
    webs.pieces = lists_build(arena, webs.webs.count, rows, numbers);
    return webs;
}

void piece_webs_apply(const PieceWebs *webs, const FileView *view, Placement *placement)
{
    for (uint32_t w = 0; w < webs->webs.count; w++)
        for_each_in (piece, webs->pieces, w)
            placement->pieces.items[*piece].lane =
                view->file->first_lane + webs->webs.items[w].lane;
    for (uint32_t o = 0; o < view->function->operands.count; o++) {
        if (webs->of_operand[o] == NONE || !webs->webs.items[webs->of_operand[o]].allowed)
            continue;
        placement->registers[o] =
            class_register_at(view->function->target, view->function->operands.items[o].cls,
                              view->file->first_lane + webs->webs.items[webs->of_operand[o]].lane);
    }
}
