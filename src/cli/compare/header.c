#include "cli/compare/digest.h"
#include "cli/compare/settings.h"
#include "cli/llvm/clang.h"
#include "cli/named_files.h"
#include "cli/paths.h"
#include "cli/report_header.h"
#include "support/hash.h"

#include <link.h>
#include <stdlib.h>

json_t *header_make(const CompareSettings *settings, const char *llvm_version)
{
    const Plan *plan = &settings->plan;
    json_t *allocators = json_array();
    for (uint32_t c = 0; c < plan->contenders.count; c++)
        json_array_append_new(allocators, json_text(plan->contenders.items[c].name));
    json_t *header = report_header(&plan->setup, allocators, settings->baseline, llvm_version);
    json_t *options = json_object_get(header, "options");
    json_object_update_new(
        options, json_pack("{sb sI sI sf sI so?}", "end_to_end", plan->end_to_end, "min_size",
                           (json_int_t)plan->min_size, "max_size", (json_int_t)plan->max_size,
                           "sample", plan->sample, "seed", (json_int_t)plan->seed, "what_if",
                           json_text(settings->what_ifs.what_if.text)));
    if (settings->sweeps.count)
        json_object_set_new(options, "sweep", json_text(settings->sweeps.items[0]));
    if (plan->repeats > 1)
        json_object_set_new(options, "repeats", json_integer((json_int_t)plan->repeats));
    if (settings->shard)
        json_object_set_new(header, "shard",
                            json_pack("{sI sI}", "index", (json_int_t)plan->shard + 1, "count",
                                      (json_int_t)plan->shard_count));
    return header;
}

/* Called for ralab, and for each of its libraries. */
static int digest_own_code(struct dl_phdr_info *object, size_t size, void *hash)
{
    (void)size;
    const char *path = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe";
    *(uint64_t *)hash = digest_files(*(uint64_t *)hash, STRINGS(path));
    return 0;
}

static Strings programs_of(const Plan *plan, Arena *arena)
{
    Strings programs = {0};
    const char *plugin = paths_plugin(arena);
    if (plugin && plan_any_through_llc(plan)) {
        vec_push(arena, &programs, plugin);
        strings_append(&programs, files_named_by_command(plan->setup.llc, arena), arena);
    }
    for (uint32_t s = 0; s < plan->sources.count; s++)
        if (clang_reads(plan->sources.items[s].path)) {
            strings_append(&programs, files_named_by_command(plan->setup.clang, arena), arena);
            break;
        }
    return programs;
}

Fingerprint header_fingerprint(const Plan *plan, const json_t *header, Arena *arena)
{
    char *text = json_dumps(header, JSON_COMPACT);
    if (!text)
        longjmp(*arena->on_exhausted, 1);
    uint64_t hash = hash_text(HASH_START, text);
    free(text);
    dl_iterate_phdr(digest_own_code, &hash);
    /* Which functions a shard has depends on the list of files. */
    for (uint32_t s = 0; plan->shard_count > 1 && s < plan->sources.count; s++)
        hash = hash_text(hash, plan->sources.items[s].name);
    Strings files = programs_of(plan, arena);
    strings_append(&files, plan->named_files, arena);
    files = files_reached_from(files, arena);
    /* Data counts only if it was there at the start: a command may also name a log that it writes.
     */
    Fingerprint fingerprint = {0};
    for (uint32_t f = 0; f < files.count; f++) {
        Strings one = STRINGS(files.items[f]);
        if (file_is_program(files.items[f]))
            hash = digest_files(hash, one);
        else
            vec_push(arena, &fingerprint, digest_files(HASH_START, one));
    }
    vec_push(arena, &fingerprint, hash);
    return fingerprint;
}
