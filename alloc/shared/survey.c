#include "alloc/shared/survey.h"

static void add_demand(OperandSurvey *survey, uint32_t step, uint32_t index, Arena *arena)
{
    const Liveness *liveness = survey->liveness;
    const Function *function = liveness->function;
    const Instruction *instruction = step_instruction(liveness, step);
    const Operand *operand = &function->operands.items[index];
    FileSurvey *file = &survey->files[operand_file(function->target, operand)];
    uint32_t count = file->demands.count;
    bool early_clobber = count && file->demands.items[count - 1].step == step
                             ? file->demands.items[count - 1].beside_early_clobber
                             : instruction_has_early_clobber(function, instruction);
    survey->is_demand[index] = true;
    vec_push(arena, &file->demands, {step, index, early_clobber});
    for (uint32_t lane = 0; lane < operand->lane_count; lane++)
        if (operand_values(liveness, index)[lane] != NONE)
            survey->has_demand[operand_values(liveness, index)[lane]] = true;
    if (operand->flags & OPERAND_DEF && operand->flags & OPERAND_PHYSICAL &&
        !(instruction->flags & INSTRUCTION_LIVE_INS))
        for (uint32_t lane = 0; lane < operand->lane_count; lane++)
            lane_set_add(&survey->written, function->target->registers[operand->reg].lanes[lane]);
}

static inline uint32_t end_of_operands(const Instruction *instruction)
{
    return instruction->first_operand + instruction->operand_count;
}

/* One loop over the block's operands: a loop for each instruction would end unpredictably. */
static void find_demands(OperandSurvey *survey, uint32_t block, Arena *arena)
{
    const Liveness *liveness = survey->liveness;
    const Operand *operands = liveness->function->operands.items;
    uint32_t class_count = liveness->function->target->class_count;
    uint32_t step = liveness->entry_step[block] + 1;
    uint32_t last = liveness->entry_step[block + 1] - 2;
    if (step > last)
        return;
    uint32_t end = end_of_operands(step_instruction(liveness, last));
    for (uint32_t index = step_instruction(liveness, step)->first_operand; index < end; index++) {
        const Operand *operand = &operands[index];
        if (liveness->operand_lanes[index] == NONE)
            continue;
        ValueId first = operand_values(liveness, index)[0];
        survey->class_is_used[operand->cls < class_count ? operand->cls : class_count] = true;
        bool asks_for_more = (operand->flags & (OPERAND_PHYSICAL | OPERAND_EARLY_CLOBBER)) |
                             (operand->tied != NOT_TIED) | (first == NONE);
        if (!asks_for_more &&
            (operand->lane_count == 1 || liveness->values[first].lane_count == operand->lane_count))
            continue;
        while (end_of_operands(step_instruction(liveness, step)) <= index)
            step++;
        add_demand(survey, step, index, arena);
    }
}

static void find_clobbers(OperandSurvey *survey, Arena *arena)
{
    const Liveness *liveness = survey->liveness;
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        survey->clobber_index[step] = survey->clobbers.count;
        if (liveness->steps[step].instruction == NONE)
            continue;
        if (step_instruction(liveness, step)->clobber != NO_CLOBBER)
            vec_push(arena, &survey->clobbers, step);
        if (step_instruction(liveness, step)->flags & INSTRUCTION_NEEDS_FRAME)
            vec_push(arena, &survey->frame_blocks, liveness->steps[step].block);
    }
    uint32_t count = survey->clobber_index[liveness->step_count] = survey->clobbers.count;
    survey->next_other_clobber = arena_array(arena, uint32_t, count);
    for (uint32_t c = count; c-- > 0;) {
        const uint32_t *steps = survey->clobbers.items;
        bool same = c + 1 < count && step_instruction(liveness, steps[c])->clobber ==
                                         step_instruction(liveness, steps[c + 1])->clobber;
        survey->next_other_clobber[c] = same ? survey->next_other_clobber[c + 1] : c + 1;
    }
}

OperandSurvey survey_build(const Liveness *liveness, Arena *arena)
{
    const Function *function = liveness->function;
    OperandSurvey survey = {
        .liveness = liveness,
        .is_demand = arena_zeros(arena, bool, function->operands.count),
        .has_demand = arena_zeros(arena, bool, liveness->value_count),
        .class_is_used = arena_zeros(arena, bool, function->target->class_count + 1),
        .clobber_index = arena_array(arena, uint32_t, liveness->step_count + 1),
    };
    find_clobbers(&survey, arena);
    for (uint32_t block = 0; block < function->blocks.count; block++)
        find_demands(&survey, block, arena);
    for (uint32_t file = 0; file < MAX_FILES; file++)
        if (liveness->files >> file & 1)
            vec_reserve(arena, &survey.files[file].values, liveness->value_count);
    for (ValueId v = 0; v < liveness->value_count; v++) {
        IndexVec *values = &survey.files[liveness->values[v].file].values;
        values->items[values->count++] = v;
    }
    return survey;
}
