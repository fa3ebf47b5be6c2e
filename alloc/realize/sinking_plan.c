#include "alloc/realize/sinking.h"

double plan_frequency_at(const SinkPlan *plan, Point point)
{
    const Liveness *liveness = plan->realizer->liveness;
    return liveness->function->blocks.items[block_of_point(liveness, point)].frequency;
}

/* Keeps an input that has died in its last lanes until the repeat, if nothing else wants them. */
static void let_input_stay(SinkPlan *plan, const Repeat *repeat, ValueId input)
{
    Realizer *realizer = plan->realizer;
    uint32_t end = realizer_pieces_until(realizer, input, repeat->before);
    if (end == realizer->first_piece[input] || plan->stay_count == MOST_STAYS)
        return;
    LaneId lane = realizer->pieces[end - 1].lane;
    Point until = repeat->before + (lane == repeat->to || repeat->site.kind == SITE_EDGE ? 1 : 2);
    uint32_t piece = realizer_lingering_piece(realizer, input, lane, until);
    if (piece == NONE)
        return;
    plan->stays[plan->stay_count++] = (struct Stay){piece, realizer->pieces[piece].to};
    realizer_set_end(realizer, piece, until);
}

void plan_undo_stays(SinkPlan *plan, uint32_t kept)
{
    for (; plan->stay_count > kept; plan->stay_count--)
        realizer_set_end(plan->realizer, plan->stays[plan->stay_count - 1].piece,
                         plan->stays[plan->stay_count - 1].old_end);
}

bool plan_repeat(SinkPlan *plan, Point before, LaneId to, const Edge *edge)
{
    const Liveness *liveness = plan->realizer->liveness;
    const Function *function = liveness->function;
    if (remat_register_at(function, (uint32_t)(plan->definition - function->instructions.items),
                          to) == NO_REG)
        return false;
    plan->gain += (edge ? edge->frequency : plan_frequency_at(plan, before)) *
                  ((to == plan->home ? 0 : plan->move_price) - plan->repeat_price);
    Repeat repeat = {plan->value, before, to, {(before + 1) / 2, SITE_GAP}};
    if (edge)
        repeat.site = (TransferSite){(uint32_t)(edge - function->edges.items), SITE_EDGE};
    if (repeat_has_inputs(plan->realizer, &repeat))
        return true;
    for (uint32_t n = 0; n < plan->definition->operand_count; n++)
        if (reads_a_value(liveness, plan->definition->first_operand + n))
            let_input_stay(plan, &repeat,
                           operand_values(liveness, plan->definition->first_operand + n)[0]);
    return repeat_has_inputs(plan->realizer, &repeat);
}

bool plan_piece(SinkPlan *plan, Piece piece)
{
    if (plan->piece_count ==
        plan->realizer->first_piece[plan->value + 1] - plan->realizer->first_piece[plan->value])
        return false;
    plan->pieces[plan->piece_count++] = piece;
    return true;
}

bool plan_is_consistent(const SinkPlan *plan)
{
    const Value *values = plan->realizer->liveness->values;
    for (const struct Stay *stay = plan->stays; stay < plan->stays + plan->stay_count; stay++) {
        const Piece *input = &plan->realizer->pieces[stay->piece];
        for (const Piece *own = plan->pieces; own < plan->pieces + plan->piece_count; own++)
            if (own->from < input->to && input->from < own->to &&
                own->lane < input->lane + values[input->value].lane_count &&
                input->lane < own->lane + values[own->value].lane_count)
                return false;
    }
    return true;
}
