#include "alloc/improve/pack.h"

/* The most native registers with which more waves run than with `natives`, or 0. */
static uint32_t room_for_another_wave(const WaveBudget *budget, uint32_t natives)
{
    uint32_t granules = budget->pool / budget->granule;
    uint32_t waves = granules / ((natives + budget->granule - 1) / budget->granule);
    return waves < budget->max_waves ? granules / (waves + 1) * budget->granule : 0;
}

static uint32_t lanes_spanned(const FileView *view, const RegId *registers)
{
    const Function *function = view->function;
    uint32_t span = 0;
    for (uint32_t o = 0; o < function->operands.count; o++) {
        if (registers[o] == NO_REG)
            continue;
        const Register *reg = &function->target->registers[registers[o]];
        if (reg->file == view->id)
            span = greater(span, reg->lanes[reg->lane_count - 1] + 1U - view->file->first_lane);
    }
    return span;
}

bool pack_find_lanes(const FileView *view, const RegId *registers, LaneSet *given_up)
{
    const RegisterFile *file = view->file;
    /* With calls or callers, other functions have a say in the kernel's waves. */
    if (!file->waves.pool || view->survey->clobbers.count ||
        !mask_is_empty(view->unsaved, view->words))
        return false;
    uint32_t span = lanes_spanned(view, registers);
    uint32_t room = span ? room_for_another_wave(&file->waves, view_natives(view, span)) : 0;
    room *= file->lanes_per_native;
    if (!room || view->peak_pressure > room)
        return false;
    for (uint32_t lane = room; lane < file->lane_count; lane++) {
        if (lane_set_has(&view->survey->written, file->first_lane + lane))
            return false;
        lane_set_add(given_up, file->first_lane + lane);
    }
    return true;
}

bool pack_is_worth_it(const Problem *problem, const Allocation *loose, const Allocation *packed,
                      double share)
{
    const Function *function = problem->function;
    const Weights *weights = &problem->options->weights;
    Score before = cost_of_allocation(function, loose, weights, problem->scratch);
    Score after = cost_of_allocation(function, packed, weights, problem->scratch);
    double executed = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++)
        executed +=
            function->blocks.items[b].frequency * function->blocks.items[b].instruction_count;
    return after.spills <= before.spills && after.reloads <= before.reloads &&
           after.cost - before.cost <= share * executed * weights->move;
}
