#include "cli/compare/settings.h"
#include "cli/paths.h"
#include "support/hash.h"

#include <glpk.h>
#include <stdlib.h>
#include <unistd.h>

static json_t *strings_to_json(Strings strings)
{
    json_t *array = json_array();
    for (uint32_t s = 0; s < strings.count; s++)
        json_array_append_new(array, json_text(strings.items[s]));
    return array;
}

json_t *header_make(const Settings *settings, const char *llvm_version)
{
    const Plan *plan = &settings->plan;
    const Setup *setup = &plan->setup;
    const Weights *weights = &setup->allocator_options.weights;
    json_t *allocators = json_array();
    for (uint32_t c = 0; c < plan->contenders.count; c++)
        json_array_append_new(allocators, json_text(plan->contenders.items[c].name));
    json_t *options = json_pack(
        "{so so sf so? so? so so so so sb sI sI sf sI}", "allocators", allocators, "baseline",
        json_text(settings->baseline), "time_limit", setup->allocator_options.time_limit, "target",
        json_text(setup->target_name), "filter", json_text(setup->filter), "llc",
        json_text(setup->llc), "llc_arguments", strings_to_json(setup->llc_arguments), "clang",
        json_text(setup->clang), "clang_arguments", strings_to_json(setup->clang_arguments),
        "end_to_end", plan->end_to_end, "min_size", (json_int_t)plan->min_size, "max_size",
        (json_int_t)plan->max_size, "sample", plan->sample, "seed", (json_int_t)plan->seed);
    json_object_set_new(options, "what_if",
                        json_pack("o?", json_text(settings->what_ifs.what_if.text)));
    json_t *shard = settings->shard ? json_pack("{sI sI}", "index", (json_int_t)plan->shard + 1,
                                                "count", (json_int_t)plan->shard_count)
                                    : NULL;
    return json_pack("{si s{ss so? ss} so s{sf sf sf sf sf} so*}", "schema", REPORT_SCHEMA,
                     "versions", "ralab", RALAB_VERSION, "llvm", json_text(llvm_version), "glpk",
                     glp_version(), "options", options, "weights", "move", weights->move, "store",
                     weights->store, "load", weights->load, "cheap_remat", weights->cheap_remat,
                     "dear_remat", weights->dear_remat, "shard", shard);
}

/* Not any file: an allocator's command may also name a log that it writes. */
static bool is_program(const char *path)
{
    static const char *const SCRIPTS[] = {".so", ".py", ".sh",  ".js",  ".rb",
                                          ".pl", ".jl", ".lua", ".jar", NULL};
    for (const char *const *suffix = SCRIPTS; *suffix; suffix++)
        if (path_has_suffix(path, *suffix))
            return true;
    return access(path, X_OK) == 0;
}

uint64_t header_fingerprint(const Plan *plan, const json_t *header, Arena *arena)
{
    char *text = json_dumps(header, JSON_COMPACT), *rest;
    if (!text)
        longjmp(*arena->on_exhausted, 1);
    uint64_t hash = hash_file_identity(hash_text(HASH_START, text), "/proc/self/exe");
    for (char *word = strtok_r(text, "\"' :=", &rest); word; word = strtok_r(NULL, "\"' :=", &rest))
        if (is_program(word))
            hash = hash_file_identity(hash, word);
    free(text);
    if (plan->setup.target_name)
        hash = hash_file_identity(hash, plan->setup.target_name);
    /* Which functions a shard has depends on the list of files. */
    for (uint32_t s = 0; plan->shard_count > 1 && s < plan->sources.count; s++)
        hash = hash_text(hash, plan->sources.items[s].name);
    const char *plugin = paths_plugin(arena);
    return plugin ? hash_file_identity(hash, plugin) : hash;
}
