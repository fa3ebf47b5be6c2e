#include "support/view.h"

FileView *view_of(const Function *function, const char *file)
{
    Arena *arena = test_arena();
    AllocatorOptions *options = arena_zeros(arena, AllocatorOptions, 1);
    options->weights = weights_default();
    Problem *problem = arena_array(arena, Problem, 1);
    *problem = problem_make(function, options, arena, test_scratch());
    OperandSurvey *survey = arena_array(arena, OperandSurvey, 1);
    *survey = survey_build(problem_liveness(problem), arena);
    FileId id = target_find_file(function->target, file, strlen(file));
    cr_assert(id != NO_FILE, "there is no file %s", file);
    FileView *view = arena_array(arena, FileView, 1);
    view_init(view, problem, survey, id);
    view_measure_pressure(view);
    return view;
}

uint32_t step_named(const FileView *view, const char *opcode)
{
    for (uint32_t step = 0; step < view->liveness->step_count; step++)
        if (view->liveness->steps[step].instruction != NONE &&
            !strcmp(step_instruction(view->liveness, step)->opcode, opcode))
            return step;
    cr_fatal("no step is a %s", opcode);
    return NONE;
}

ValueId value_named(const FileView *view, const char *opcode, uint32_t nth)
{
    return operand_values(view->liveness, operand_of(view->function, opcode, nth))[0];
}
