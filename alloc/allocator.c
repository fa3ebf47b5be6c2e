#include "alloc/allocator.h"

#include "support/clock.h"

bool allocator_configure(const BuiltinAllocator *builtin, const char *name, Arena *arena,
                         Allocator *allocator, Diagnostic *diagnostic)
{
    *allocator = (Allocator){.name = arena_string(arena, name, strlen(name)), .run = builtin->run};
    return configuration_parse(builtin->parameters, builtin->recipe, name, arena,
                               &allocator->configuration, diagnostic);
}

Problem problem_make(const Function *function, const AllocatorOptions *options, Arena *arena,
                     Arena *scratch)
{
    return (Problem){.function = function,
                     .options = options,
                     .prices = prices_make(function, &options->weights),
                     .arena = arena,
                     .scratch = scratch};
}

const Liveness *problem_liveness(Problem *problem)
{
    if (!problem->liveness) {
        Liveness *liveness = arena_array(problem->scratch, Liveness, 1);
        *liveness = liveness_build(problem->function, LANES_JOINED, problem->scratch);
        problem->liveness = liveness;
    }
    return problem->liveness;
}

const Interference *problem_interference(Problem *problem)
{
    if (!problem->interference) {
        Interference *graph = arena_array(problem->scratch, Interference, 1);
        *graph = interference_build(problem_liveness(problem), problem->scratch);
        problem->interference = graph;
    }
    return problem->interference;
}

static void run_within_memory(const Allocator *allocator, Problem *problem, Outcome *outcome)
{
    jmp_buf *arena_handler = problem->arena->on_exhausted;
    jmp_buf *scratch_handler = problem->scratch->on_exhausted;
    jmp_buf exhausted;
    problem->arena->on_exhausted = problem->scratch->on_exhausted = &exhausted;
    if (setjmp(exhausted))
        *outcome = (Outcome){.status = OUTCOME_GAVE_UP, .message = "out of memory"};
    else
        allocator->run(allocator, problem, outcome);
    problem->arena->on_exhausted = arena_handler;
    problem->scratch->on_exhausted = scratch_handler;
}

Outcome allocator_run(const Allocator *allocator, const Function *function,
                      const AllocatorOptions *options, Arena *arena, Arena *scratch)
{

    scratch->is_eager = true;
    ArenaMark mark = arena_mark(scratch);
    Problem problem = problem_make(function, options, arena, scratch);
    problem.configuration = allocator->configuration;
    Outcome outcome = {0};
    double start = clock_thread_seconds();
    run_within_memory(allocator, &problem, &outcome);
    outcome.seconds += clock_thread_seconds() - start;
    arena_give_back(scratch);
    arena_rewind(scratch, mark);
    return outcome;
}
