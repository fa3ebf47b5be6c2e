/* Measures what the commands do not report, and prints it as JSON.
 *
 *   ralab-probe file FILE.ra ALLOCATOR   times of loading, allocating and checking; peak memory
 *   ralab-probe target NAME              seconds to load a target
 *   ralab-probe steps                    the steps of greedy that can be switched off
 */
#include "alloc/recipes.h"
#include "constraints/checker.h"
#include "host/allocators.h"
#include "ir/text.h"
#include "support/clock.h"
#include "support/contents.h"
#include "target/load.h"

#include <jansson.h>
#include <stdlib.h>

typedef struct {
    Arena arena, scratch;
    Diagnostic diagnostic;
} Probe;

/* getrusage would include the peak of the process that started this one. */
static double peak_bytes(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    double kilobytes = 0;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            kilobytes = strtod(line + strlen("VmHWM:"), NULL);
    if (status)
        fclose(status);
    return 1024 * kilobytes;
}

static void record(json_t *figures, const char *key, double value)
{
    json_object_set_new(figures, key, json_real(value));
}

static bool load(Probe *probe, const char *path, Module *module, json_t *figures)
{
    Contents contents;
    double start = clock_thread_seconds();
    if (!contents_open(path, &contents, &probe->diagnostic))
        return false;
    bool read = module_read(contents.bytes, contents.length, path, NULL, &probe->arena, module,
                            &probe->diagnostic);
    record(figures, "load_seconds", clock_thread_seconds() - start);
    record(figures, "text_bytes", (double)contents.length);
    contents_close(&contents);
    return read;
}

static Outcome *allocate(Probe *probe, const Allocator *allocator, const Module *module,
                         json_t *figures)
{
    AllocatorOptions options = {.weights = weights_default(), .time_limit = 1};
    Outcome *outcomes = arena_array(&probe->arena, Outcome, module->count);
    double seconds = 0;
    double instructions = 0;
    for (uint32_t f = 0; f < module->count; f++) {
        const Function *function = &module->items[f].function;
        outcomes[f] = allocator_run(allocator, function, &options, &probe->arena, &probe->scratch);
        seconds += outcomes[f].seconds;
        instructions += function->instructions.count;
    }
    record(figures, "allocate_seconds", seconds);
    record(figures, "instructions", instructions);
    record(figures, "peak_bytes", peak_bytes());
    return outcomes;
}

static bool check(Probe *probe, const Module *module, const Outcome *outcomes, json_t *figures)
{
    double start = clock_thread_seconds();
    for (uint32_t f = 0; f < module->count; f++) {
        const Function *function = &module->items[f].function;
        if (outcomes[f].status != OUTCOME_ALLOCATED)
            return diagnose(&probe->diagnostic, (SourcePlace){0}, "%s is not allocated: %s",
                            function->name, outcomes[f].message);
        Violations violations =
            check_allocation(function, &outcomes[f].allocation, &probe->arena, &probe->scratch);
        if (violations.count)
            return diagnose(&probe->diagnostic, (SourcePlace){0}, "%s is allocated wrongly: %s",
                            function->name, violations.items[0].message);
    }
    record(figures, "check_seconds", clock_thread_seconds() - start);
    return true;
}

static json_t *measure_file(Probe *probe, const char *path, const char *name)
{
    Allocator allocator;
    Module module;
    json_t *figures = json_object();
    record(figures, "start_bytes", peak_bytes());
    if (host_find_allocator(name, &probe->arena, &allocator, &probe->diagnostic) &&
        load(probe, path, &module, figures) &&
        check(probe, &module, allocate(probe, &allocator, &module, figures), figures))
        return figures;
    json_decref(figures);
    return NULL;
}

static json_t *measure_target(Probe *probe, const char *name)
{
    double start = clock_thread_seconds();
    const Target *target = target_load(name, &probe->arena, &probe->diagnostic);
    return target ? json_real(clock_thread_seconds() - start) : NULL;
}

static json_t *list_steps(Probe *probe)
{
    Allocator greedy;
    if (!allocator_configure(&GREEDY, "greedy", &probe->arena, &greedy, &probe->diagnostic))
        return NULL;
    json_t *steps = json_object();
    for (uint32_t s = 0; s < greedy.configuration.all.count; s++) {
        const Parameter *step = greedy.configuration.all.items[s].parameter;
        if (step->kind == PARAMETER_SWITCH || !strcmp(step->name, "coalesce"))
            json_object_set_new(steps, step->name, json_string(step->summary));
    }
    return steps;
}

static json_t *run(Probe *probe, int count, char **words)
{
    jmp_buf exhausted;
    probe->arena.on_exhausted = probe->scratch.on_exhausted = &exhausted;
    if (setjmp(exhausted)) {
        diagnose(&probe->diagnostic, (SourcePlace){0}, "out of memory");
        return NULL;
    }
    if (count == 4 && strcmp(words[1], "file") == 0)
        return measure_file(probe, words[2], words[3]);
    if (count == 3 && strcmp(words[1], "target") == 0)
        return measure_target(probe, words[2]);
    if (count == 2 && strcmp(words[1], "steps") == 0)
        return list_steps(probe);
    diagnose(&probe->diagnostic, (SourcePlace){0},
             "usage: ralab-probe file FILE.ra ALLOCATOR | target NAME | steps");
    return NULL;
}

int main(int count, char **words)
{
    Probe probe = {0};
    json_t *result = run(&probe, count, words);
    int status = result ? EXIT_SUCCESS : EXIT_FAILURE;
    if (result) {
        json_dumpf(result, stdout, JSON_ENCODE_ANY);
        putchar('\n');
    } else {
        fprintf(stderr, "%s\n", probe.diagnostic.text);
    }
    json_decref(result);
    arena_free(&probe.arena);
    arena_free(&probe.scratch);
    return status;
}
