#include "alloc/improve/pack.h"

#include "analysis/estimate.h"
#include "constraints/edit.h"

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
        RegId id = operand_register(&function->operands.items[o], registers[o]);
        if (id == NO_REG)
            continue;
        const Register *reg = &function->target->registers[id];
        for (uint32_t l = 0; reg->file == view->id && l < reg->lane_count; l++)
            span = greater(span, reg->lanes[l] + 1U - view->file->first_lane);
    }
    return span;
}

bool pack_find_lanes(FileView *view, const RegId *registers, LaneSet *given_up)
{
    const RegisterFile *file = view->file;
    /* With calls or callers, other functions have a say in the kernel's waves. */
    if (!file->waves.pool || view->survey->clobbers.count ||
        !mask_is_empty(view->unsaved, view->words))
        return false;
    uint32_t span = lanes_spanned(view, registers);
    uint32_t room = span ? room_for_another_wave(&file->waves, view_natives(view, span)) : 0;
    room *= file->lanes_per_native;
    uint32_t usable = 0;
    for (uint32_t lane = 0; lane < room; lane++)
        usable += !lane_set_has(&view->function->reserved, file->first_lane + lane);
    if (!usable || view->peak_pressure > usable)
        return false;
    for (uint32_t lane = room; lane < file->lane_count; lane++)
        lane_set_add(given_up, file->first_lane + lane);
    return true;
}

bool pack_is_worth_it(const Problem *problem, const Allocation *loose, const Allocation *packed,
                      double share)
{
    const Function *function = problem->function;
    const Weights *weights = &problem->options->weights;
    Score before = cost_of_allocation(function, loose, weights, problem->scratch);
    Score after = cost_of_allocation(function, packed, weights, problem->scratch);
    return after.spills <= before.spills && after.reloads <= before.reloads &&
           after.cost - before.cost <= share * instructions_run(function) * weights->move;
}
