#include "cli/compare/settings.h"
#include "cli/compare/sweep.h"
#include "cli/llvm/llc.h"
#include "host/external.h"
#include "report/configuration.h"

/* By its label, or else by its allocator's name. */
static const Contender *find_contender(const Plan *plan, const char *name)
{
    const Contender *found = NULL;
    for (uint32_t c = plan->contenders.count; c-- > 0;) {
        const Contender *contender = &plan->contenders.items[c];
        if (strcmp(contender->name, name) == 0)
            return contender;
        found = strcmp(contender->allocator.name, name) == 0 ? contender : found;
    }
    return found;
}

static bool set_time_limit(const CompareSettings *settings, const char *otherwise, Setup *setup,
                           Arena *arena, Diagnostic *diagnostic)
{
    const char *limit = settings->time_limit ? settings->time_limit : otherwise;
    return option_store(TIME_LIMIT_OPTIONS, limit, setup, arena, diagnostic);
}

/* That is then the error to report: it might have held a file for llc. */
static bool any_is_unreadable(const Plan *plan)
{
    for (uint32_t s = 0; s < plan->sources.count; s++)
        if (plan->sources.items[s].error)
            return true;
    return false;
}

static bool enter(CompareSettings *settings, const char *text, Arena *arena, Diagnostic *diagnostic)
{
    Plan *plan = &settings->plan;
    const char *name = allocator_without_label(text);
    const char *label = name > text ? arena_string(arena, text, (size_t)(name - text - 1)) : name;
    const Contender *known = find_contender(plan, label);
    if (known && strcmp(known->name, label) == 0)
        return strcmp(known->allocator.name, name) == 0 ||
               diagnose(diagnostic, (SourcePlace){0}, "'%s' stands for two allocators", label);
    Setup setup = plan->setup;
    if (external_allocator_named(name) &&
        !set_time_limit(settings, VISITOR_SECONDS, &setup, arena, diagnostic))
        return false;
    Contender contender = {
        .name = label, .allocator.name = name, .options = setup.allocator_options};
    if (allocator_is_llvms(name))
        contender.kind = CONTENDER_IN_LLC;
    else if (strcmp(name, "stored") == 0)
        contender.kind = CONTENDER_STORED;
    else if (!setup_find_allocator(&setup, name, arena, &contender.allocator, diagnostic))
        return false;
    if (contender.kind == CONTENDER_IN_LLC && !plan_any_through_llc(plan) &&
        !any_is_unreadable(plan))
        return diagnose(diagnostic, (SourcePlace){0},
                        "%s runs inside llc, and no input is a " LLVM_INPUTS " file", name);
    vec_push(arena, &plan->contenders, contender);
    return true;
}

/* Each allocator that takes any constraints runs a second time, under the changed ones. */
static bool enter_what_ifs(CompareSettings *settings, Arena *arena, Diagnostic *diagnostic)
{
    const WhatIf *what_if = &settings->what_ifs.what_if;
    Plan *plan = &settings->plan;
    uint32_t count = plan->contenders.count;
    for (uint32_t c = 0; c < count; c++) {
        Contender twin = plan->contenders.items[c];
        twin.name = arena_printf(arena, "%s if %s", twin.name, what_if->text);
        twin.what_if = what_if;
        if (twin.kind == CONTENDER_OURS)
            vec_push(arena, &plan->contenders, twin);
    }
    return plan->contenders.count > count ||
           diagnose(diagnostic, (SourcePlace){0},
                    "LLVM's allocators know only the real constraints; for a what-if, add one of "
                    "ralab's");
}

bool contenders_enter(CompareSettings *settings, Arena *arena, Diagnostic *diagnostic)
{
    Plan *plan = &settings->plan;
    if (!set_time_limit(settings, SEARCH_SECONDS, &plan->setup, arena, diagnostic))
        return false;
    const char *defaults[] = {"greedy", "linear-scan", "ilp", "llvm-greedy"};
    Strings names = settings->allocators;
    if (!names.count)
        names = (Strings){defaults, plan_any_through_llc(plan) ? 4 : 3, 0};
    for (uint32_t n = 0; n < names.count; n++)
        if (!enter(settings, names.items[n], arena, diagnostic))
            return false;
    const char *baseline = settings->baseline ? settings->baseline : "llvm-greedy";
    if (settings->baseline && !find_contender(plan, baseline) &&
        !enter(settings, baseline, arena, diagnostic))
        return false;
    const Contender *chosen = find_contender(plan, baseline);
    chosen = chosen ? chosen : find_contender(plan, allocator_without_label(baseline));
    settings->baseline = (chosen ? chosen : plan->contenders.items)->name;
    if (!what_if_options_finish(&settings->what_ifs, arena, diagnostic) ||
        (settings->what_ifs.what_if.text && !enter_what_ifs(settings, arena, diagnostic)))
        return false;
    if (settings->sweeps.count > 1)
        return diagnose(diagnostic, (SourcePlace){0},
                        "one run has one --sweep; 'ralab merge' joins the reports of several");
    if (settings->sweeps.count && !sweep_enter(plan, settings->sweeps.items[0], arena, diagnostic))
        return false;
    return plan->contenders.count <= MAX_CONTENDERS ||
           diagnose(diagnostic, (SourcePlace){0},
                    "one run compares at most %d allocators, with each point of a sweep as one",
                    MAX_CONTENDERS);
}

json_t *contenders_describe(const Plan *plan)
{
    json_t *all = json_object();
    for (uint32_t c = 0; c < plan->contenders.count; c++) {
        const Contender *contender = &plan->contenders.items[c];
        json_t *name = json_text(contender->name);
        json_object_set_new(all, json_string_value(name),
                            json_pack("{so so}", "allocator", json_text(contender->allocator.name),
                                      "parameters",
                                      configuration_to_json(&contender->allocator.configuration)));
        json_decref(name);
    }
    return all;
}
