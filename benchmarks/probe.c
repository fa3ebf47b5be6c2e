/* Measures what the commands do not report, and prints it as JSON.
 *
 *   ralab-probe file FILE.ra ALLOCATOR   times of loading, allocating and checking; peak memory
 *   ralab-probe target NAME              seconds to load a target
 *
 * It also lends the benchmarks the means and tables of ralab's reports, on JSON from standard
 * input:
 *
 *   ralab-probe mean    [[OURS, THEIRS, SIZE], ...]   the mean ratio, and what each pair adds to it
 *   ralab-probe table   [[HEADING, ...], [CELL, ...], ...]   the table as Markdown
 */
#include "constraints/checker.h"
#include "host/allocators.h"
#include "ir/text.h"
#include "report/ratio.h"
#include "report/table.h"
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

static double number_at(const json_t *list, size_t index)
{
    return json_number_value(json_array_get(list, index));
}

static json_t *take_mean(const json_t *pairs)
{
    MeanRatio mean = {0};
    json_t *shares = json_array();
    json_int_t worse = 0;
    for (size_t p = 0; p < json_array_size(pairs); p++) {
        const json_t *pair = json_array_get(pairs, p);
        double before = mean.weighted_logarithms;
        ratio_add(&mean, number_at(pair, 0), number_at(pair, 1), number_at(pair, 2));
        worse += ratio_is_worse(number_at(pair, 0), number_at(pair, 1));
        json_array_append_new(shares, json_real(mean.weighted_logarithms - before));
    }
    return json_pack("{so? sI so}", "mean", mean.weight > 0 ? json_real(ratio_value(mean)) : NULL,
                     "worse", worse, "shares", shares);
}

static const char *cell_text(const json_t *cell, Arena *arena)
{
    double size = fabs(json_number_value(cell));
    if (!json_is_number(cell))
        return json_is_string(cell) ? json_string_value(cell) : "-";
    return arena_printf(arena, "%.*f",
                        json_is_integer(cell) || size >= 100 ? 0
                        : size >= 10                         ? 1
                                                             : 3,
                        json_number_value(cell));
}

static json_t *draw_table(const json_t *rows, Arena *arena)
{
    Table table = {.arena = arena};
    const json_t *headings = json_array_get(rows, 0), *first = json_array_get(rows, 1);
    for (size_t c = 0; c < json_array_size(headings); c++)
        vec_push(arena, &table.columns,
                 {cell_text(json_array_get(headings, c), arena),
                  json_is_string(json_array_get(first, c))});
    for (size_t r = 1; r < json_array_size(rows); r++)
        for (size_t c = 0; c < table.columns.count; c++)
            table_add(&table, cell_text(json_array_get(json_array_get(rows, r), c), arena));
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (out && table.columns.count)
        table_print(out, &table, TABLE_MARKDOWN);
    json_t *markdown = out && fclose(out) == 0 ? json_string(text) : NULL;
    free(text);
    return markdown;
}

static json_t *answer_input(Probe *probe, const char *question)
{
    json_error_t error;
    json_t *input = json_loadf(stdin, 0, &error), *answer = NULL;
    if (!input)
        diagnose(&probe->diagnostic, (SourcePlace){0}, "%s", error.text);
    else
        answer =
            strcmp(question, "mean") == 0 ? take_mean(input) : draw_table(input, &probe->arena);
    json_decref(input);
    return answer;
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
    if (count == 2 && (strcmp(words[1], "mean") == 0 || strcmp(words[1], "table") == 0))
        return answer_input(probe, words[1]);
    diagnose(&probe->diagnostic, (SourcePlace){0},
             "usage: ralab-probe file FILE.ra ALLOCATOR | target NAME | mean | table");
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
