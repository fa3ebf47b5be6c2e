#include "cli/compare/contest.h"

#include "cli/input.h"
#include "host/attempt.h"
#include "support/hash.h"

#include <math.h>

static const char *name_of(const Contest *contest)
{
    return contest->phases.count ? contest->phases.items[0].function.name
                                 : result_text(contest->llvm_row, "function");
}

static uint64_t size_of(const Contest *contest)
{
    uint64_t size = (uint64_t)result_number(contest->llvm_row, "instructions");
    for (uint32_t p = 0; p < contest->phases.count; p++)
        if (size < contest->phases.items[p].function.instructions.count)
            size = contest->phases.items[p].function.instructions.count;
    return size;
}

/* In [0, 1), by names alone: the sample is the same from any folder, on any machine. */
static double lot_of(const Contest *contest)
{
    const char *slash = strrchr(contest->file, '/');
    const char *seed =
        arena_printf(contest->arena, "%llu", (unsigned long long)contest->plan->seed);
    uint64_t hash = hash_text(hash_text(HASH_START, seed), slash ? slash + 1 : contest->file);
    hash = hash_text(hash, name_of(contest));
    /* Names often differ only in their last letters, which reach the high bits only this way. */
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return ldexp((double)(hash >> 11), -53);
}

bool contest_is_selected(const Contest *contest)
{
    const Plan *plan = contest->plan;
    if (!contest->phases.count && !contest->llvm_row)
        return false;
    /* The plugin has applied the filter already. */
    if (!contest->llvm_row && !setup_selects(&plan->setup, name_of(contest)))
        return false;
    uint64_t size = size_of(contest);
    return size >= plan->min_size && (!plan->max_size || size <= plan->max_size) &&
           lot_of(contest) < plan->sample;
}

json_t *contest_forfeit(const Contest *contest, const Contender *contender, const char *reason)
{
    if (contest->llvm_row)
        return result_given_up(contest->llvm_row, contender->name, reason);
    json_t *row = result_without_score(&contest->phases.items[0].function, contender->name,
                                       "gave-up", reason, 0);
    json_object_set_new(row, "instructions", json_integer((json_int_t)size_of(contest)));
    return row;
}

static json_t *run_phase(const Contest *contest, const Contender *contender,
                         const ModuleEntry *phase, const AllocatorOptions *options)
{
    const Function *function = &phase->function;
    Function changed;
    Diagnostic diagnostic;
    if (contender->what_if) {
        if (!what_if_apply(contender->what_if, function, contest->arena, &changed, &diagnostic))
            return result_without_score(function, contender->name, "gave-up", diagnostic.text, 0);
        function = &changed;
    }
    Outcome outcome = contender->kind == CONTENDER_STORED
                          ? outcome_of_entry(phase)
                          : allocator_run_if(contender->what_if, &contender->allocator, function,
                                             options, contest->arena, contest->scratch);
    return result_of_phase(function, contender->name, &outcome, &options->weights, true,
                           contest->scratch);
}

static bool applies(const Contest *contest, const Contender *contender)
{
    if (contender->kind == CONTENDER_STORED)
        return contest->phases.count && contest->phases.items[0].allocation;
    return contender->kind == CONTENDER_OURS;
}

json_t *contest_run(const Contest *contest, const Contender *contender)
{
    if (!applies(contest, contender))
        return NULL;
    Module phases = contest->phases;
    if (!phases.count || phases.count < result_number(contest->llvm_row, "phases"))
        return contest_forfeit(contest, contender,
                               arena_printf(contest->arena, "the plugin could not import it: %s",
                                            result_text(contest->llvm_row, "message")));
    json_t *total = NULL;
    TimeBudget budget = {0};
    for (uint32_t p = 0; p < phases.count; p++) {
        ArenaMark mark = arena_mark(contest->arena);
        AllocatorOptions options = options_for_phase(contender->options, phases, p, &budget);
        options.cores = contest->cores;
        json_t *row = run_phase(contest, contender, &phases.items[p], &options);
        if (total) {
            result_add_phase(total, row);
            json_decref(row);
        } else {
            total = row;
        }
        arena_rewind(contest->arena, mark);
    }
    return total;
}
