/* Where erased originals pay for any number of repeats, the relaxation spreads fractions of them
 * everywhere, and no whole solution is near. A small penalty leaves those that gain something. Then
 * only the instructions that are mostly repeated stay repeatable, so the next model is smaller and
 * closer to whole. */
#include "alloc/ilp/few_repeats.h"

#include "alloc/ilp/solving.h"

enum {
    ROUNDS = 4,
    PERTURBATIONS = 2
};

static const double PENALTY = 0.003; /* of the gap, for each repeat */
static const double ROUND_SHARE = 0.5;
static const double LEAST_REPEATS[ROUNDS] = {0.4, 0.7, 0.99, 0.99};

/* Clears the flags of those that the solution repeats less than `least` times, and says whether
 * there were any. */
static bool forbid_rare_repeats(const Subproblem *subproblem, double least, Function *function,
                                Arena *arena)
{
    const Model *model = &subproblem->model;
    const Instance *instance = model->instance;
    double *repeats = arena_zeros(arena, double, instance->liveness->value_count);
    bool *stays = arena_zeros(arena, bool, function->instructions.count);
    for (uint32_t arc = 0; arc < model->network->arcs.count; arc++) {
        ValueId value = arc_value(model->network, arc);
        repeats[value] += column_value(subproblem->solver.solution, model->arcs[arc].repeated);
        if (repeats[value] >= least)
            stays[instance->values[value].remat] = true;
    }
    bool any = false;
    for (ValueId v = 0; v < instance->liveness->value_count; v++) {
        if (!instance->values[v].has_inputs || stays[instance->values[v].remat])
            continue;
        function->instructions.items[instance->values[v].remat].flags &= ~INSTRUCTION_REMAT;
        any = true;
    }
    return any;
}

void allocate_with_few_repeats(IlpSearch *search, double deadline)
{
    if (!search->best)
        return;
    Arena *arena = &search->lasting;
    ArenaMark start = arena_mark(arena);
    Function function = *search->function;
    function.instructions.capacity = 0;
    vec_reserve(arena, &function.instructions, function.instructions.count);
    ArenaMark mark = arena_mark(arena);
    bool shrinks = true;
    for (uint32_t round = 0;
         round < ROUNDS && shrinks && !search_is_over(search) && search->clock() < deadline;
         round++) {
        Instance instance =
            instance_build(&function, search->prices, LANES_JOINED, INPUTS_FOLLOWED, arena);
        double now = search->clock();
        double own = now + ROUND_SHARE * (deadline - now);
        Subproblem few = subproblem_of_whole(search, &instance, "few repeats", 1);
        few.proves = false;
        few.perturbations = PERTURBATIONS;
        few.only_relaxes = true;
        few.scope.repeat_penalty = PENALTY * (search->cost - search->progress->bound);
        subproblem_open(&few);
        subproblem_solve(&few, own, own);
        shrinks = !few.too_large && round + 1 < ROUNDS &&
                  forbid_rare_repeats(&few, LEAST_REPEATS[round], &function, arena);
        few.only_relaxes = false;
        if (!shrinks)
            subproblem_solve(&few, deadline, deadline);
        subproblem_close(&few);
        arena_rewind(arena, mark);
    }
    arena_rewind(arena, start);
}
