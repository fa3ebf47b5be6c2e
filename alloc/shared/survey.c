#include "alloc/shared/survey.h"

static void add_demand(OperandSurvey *survey, uint32_t step, uint32_t index, Arena *arena)
{
    const Liveness *liveness = survey->liveness;
    const Function *function = liveness->function;
    const Instruction *instruction = step_instruction(liveness, step);
    const Operand *operand = &function->operands.items[index];
    const ValueId *values = operand_values(liveness, index);
    FileSurvey *file = &survey->files[survey->operand_file[index]];
    uint32_t count = file->demands.count;
    bool early_clobber = count && file->demands.items[count - 1].step == step
                             ? file->demands.items[count - 1].beside_early_clobber
                             : instruction_has_early_clobber(function, instruction);
    *vec_add(arena, &file->demands) = (Demand){step, index, early_clobber};
    survey->is_demand[index] = true;
    bool *has_demand = survey->has_demand;
    for (const ValueId *v = values, *end = v + operand->lane_count; v < end; v++)
        if (*v != NONE)
            has_demand[*v] = true;
    if (operand->flags & OPERAND_DEF && operand->flags & OPERAND_PHYSICAL &&
        !(instruction->flags & INSTRUCTION_LIVE_INS))
        for (uint32_t lane = 0; lane < operand->lane_count; lane++)
            lane_set_add(&survey->written, function->target->registers[operand->reg].lanes[lane]);
}

static inline uint32_t end_of_operands(const Instruction *instruction)
{
    return instruction->first_operand + instruction->operand_count;
}

/* Notes what the operands from `index` on say of their classes, and returns the first that is a
 * demand, or `end`. One loop serves the block: a loop for each instruction would end unpredictably.
 */
static uint32_t next_demand(OperandSurvey *survey, uint32_t index, uint32_t end)
{
    const Liveness *liveness = survey->liveness;
    const Operand *operands = liveness->function->operands.items;
    const Target *target = liveness->function->target;
    const RegisterClass *classes = target->classes;
    const uint32_t *operand_lanes = liveness->operand_lanes;
    const ValueId *lane_values = liveness->lane_values;
    const Value *values = liveness->values;
    FileId *files = survey->operand_file;
    bool *class_is_used = survey->class_is_used;
    uint32_t *narrowest = survey->narrowest;
    for (; index < end; index++) {
        if (operand_lanes[index] == NONE)
            continue;
        Operand operand = operands[index];
        if (operand.flags & OPERAND_PHYSICAL) {
            files[index] = target->registers[operand.reg].file;
            class_is_used[target->class_count] = true;
            return index;
        }
        ValueId first = lane_values[operand_lanes[index]];
        uint32_t rank = (uint32_t)classes[operand.cls].member_count << 16 | operand.cls;
        files[index] = classes[operand.cls].file;
        class_is_used[operand.cls] = true;
        if (first == NONE || values[first].lane_count != operand.lane_count)
            return index;
        narrowest[first] = rank < narrowest[first] ? rank : narrowest[first];
        if (operand.flags & OPERAND_EARLY_CLOBBER || operand.tied != NOT_TIED)
            return index;
    }
    return end;
}

static void find_demands(OperandSurvey *survey, uint32_t block, Arena *arena)
{
    const Liveness *liveness = survey->liveness;
    uint32_t step = liveness->entry_step[block] + 1;
    uint32_t last = liveness->entry_step[block + 1] - 2;
    if (step > last)
        return;
    uint32_t end = end_of_operands(step_instruction(liveness, last));
    for (uint32_t index = step_instruction(liveness, step)->first_operand;
         (index = next_demand(survey, index, end)) < end; index++) {
        while (end_of_operands(step_instruction(liveness, step)) <= index)
            step++;
        add_demand(survey, step, index, arena);
    }
}

static void find_clobbers(OperandSurvey *survey, Arena *arena)
{
    const Liveness *liveness = survey->liveness;
    const Instruction *instructions = liveness->function->instructions.items;
    for (uint32_t b = 0; b < liveness->function->blocks.count; b++) {
        uint32_t step = liveness->entry_step[b];
        uint32_t exit = liveness->entry_step[b + 1] - 1;
        uint32_t calls = survey->clobber_index[step] = survey->clobbers.count;
        uint32_t flags = 0;
        uint32_t files = liveness->steps[step].writes;
        while (++step < exit) {
            const Instruction *instruction = &instructions[liveness->steps[step].instruction];
            survey->clobber_index[step] = calls;
            flags |= instruction->flags;
            files |= liveness->steps[step].reads | liveness->steps[step].writes;
            if (instruction->clobber == NO_CLOBBER)
                continue;
            vec_push(arena, &survey->clobbers, step);
            calls++;
        }
        survey->clobber_index[exit] = calls;
        survey->block_files[b] = (FileMask)files;
        if (flags & INSTRUCTION_NEEDS_FRAME)
            vec_push(arena, &survey->frame_blocks, b);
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
        .written = function->frame_saved,
        .is_demand = arena_zeros(arena, bool, function->operands.count),
        .operand_file = arena_nones(arena, FileId, function->operands.count),
        .narrowest = arena_nones(arena, uint32_t, liveness->value_count),
        .block_files = arena_array(arena, FileMask, function->blocks.count),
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
