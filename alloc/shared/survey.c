#include "alloc/shared/survey.h"

static inline bool asks_for_more(const Liveness *liveness, const Operand *operand, uint32_t index)
{
    ValueId first = operand_values(liveness, index)[0];
    return operand->flags & (OPERAND_PHYSICAL | OPERAND_EARLY_CLOBBER) ||
           operand->tied != NOT_TIED || first == NONE ||
           (operand->lane_count > 1 && liveness->values[first].lane_count != operand->lane_count);
}

static bool has_early_clobber(const Operand *operands, uint32_t count)
{
    for (uint32_t n = 0; n < count; n++)
        if (operands[n].flags & OPERAND_EARLY_CLOBBER)
            return true;
    return false;
}

static void survey_step(Survey *survey, const Liveness *liveness, uint32_t step, Arena *arena)
{
    const Function *function = liveness->function;
    const Instruction *instruction = step_instruction(liveness, step);
    const Operand *operands = instruction_operands(function, instruction);
    if (instruction->clobber != NO_CLOBBER)
        vec_push(arena, &survey->clobbers, step);
    if (instruction->flags & INSTRUCTION_NEEDS_FRAME)
        vec_push(arena, &survey->frame_blocks, liveness->steps[step].block);
    int early_clobber = -1;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        if (liveness->operand_lanes[index] == NONE || !asks_for_more(liveness, &operands[n], index))
            continue;
        if (early_clobber < 0)
            early_clobber = has_early_clobber(operands, instruction->operand_count);
        survey->is_demand[index] = true;
        for (uint32_t lane = 0; lane < operands[n].lane_count; lane++)
            if (operand_values(liveness, index)[lane] != NONE)
                survey->has_demand[operand_values(liveness, index)[lane]] = true;
        vec_push(arena, &survey->files[operand_file(function->target, &operands[n])].demands,
                 {step, index, early_clobber});
        if (operands[n].flags & OPERAND_DEF && operands[n].flags & OPERAND_PHYSICAL &&
            !(instruction->flags & INSTRUCTION_LIVE_INS))
            for (uint32_t lane = 0; lane < operands[n].lane_count; lane++)
                lane_set_add(&survey->written,
                             function->target->registers[operands[n].reg].lanes[lane]);
    }
}

Survey file_survey_build(const Liveness *liveness, Arena *arena)
{
    Survey survey = {
        .liveness = liveness,
        .is_demand = arena_zeros(arena, bool, liveness->function->operands.count),
        .has_demand = arena_zeros(arena, bool, liveness->value_count),
        .files_read = arena_zeros(arena, FileMask, liveness->step_count),
        .clobber_index = arena_array(arena, uint32_t, liveness->step_count + 1),
    };
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        survey.clobber_index[step] = survey.clobbers.count;
        if (liveness->steps[step].instruction != NONE)
            survey_step(&survey, liveness, step, arena);
    }
    uint32_t count = survey.clobber_index[liveness->step_count] = survey.clobbers.count;
    survey.next_other_clobber = arena_array(arena, uint32_t, count);
    for (uint32_t c = count; c-- > 0;) {
        const uint32_t *steps = survey.clobbers.items;
        bool same = c + 1 < count && step_instruction(liveness, steps[c])->clobber ==
                                         step_instruction(liveness, steps[c + 1])->clobber;
        survey.next_other_clobber[c] = same ? survey.next_other_clobber[c + 1] : c + 1;
    }
    for (FileId file = 0; file < MAX_FILES; file++)
        if (liveness->files >> file & 1)
            vec_reserve(arena, &survey.files[file].values, liveness->value_count);
    for (ValueId v = 0; v < liveness->value_count; v++) {
        IndexVec *values = &survey.files[liveness->values[v].file].values;
        values->items[values->count++] = v;
        for (uint32_t u = liveness->first_use[v]; u < liveness->first_use[v + 1]; u++)
            survey.files_read[liveness->uses[u].step] |= (FileMask)(1 << liveness->values[v].file);
    }
    return survey;
}
