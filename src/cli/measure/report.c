#include "cli/measure/measurement.h"
#include "cli/report_header.h"
#include "report/summary.h"

#include <stdlib.h>

/* Writes an array with an item to a line. */
typedef struct {
    FILE *out;
    bool has_items;
} ListWriter;

static ListWriter list_start(FILE *out, const char *name)
{
    fprintf(out, ",\n\"%s\": [", name);
    return (ListWriter){out, false};
}

static void list_add_all(ListWriter *list, const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        fputs(list->has_items ? ",\n" : "\n", list->out);
        json_print(list->out, json_array_get(items, i), 0);
        list->has_items = true;
    }
}

static void write_list(FILE *out, const char *name, json_t *items)
{
    ListWriter list = list_start(out, name);
    list_add_all(&list, items);
    fputs("\n]", out);
    json_decref(items);
}

static json_t *with_figures(json_t *object, ExecutedFigures figures)
{
    for (ExecutedFigure f = 0; f < FIGURE_COUNT; f++)
        json_object_set_new(object, FIGURE_NAMES[f],
                            f == FIGURE_COST ? json_real(figures.of[f])
                                             : json_integer((json_int_t)figures.of[f]));
    return object;
}

static json_t *row_of(const Measurement *measurement, uint32_t build, uint32_t function,
                      const json_t *note)
{
    const Program *program = &measurement->program;
    const ProgramFunction *own = &program->functions.items[function];
    ExecutedFigures figures = figures_at(measurement->tallies[build].by_function, function);
    json_t *row = json_pack(
        "{so sI so ss so ss sI sI sn si s[] sO*}", "file",
        json_text(program->sources.items[own->source].path), "index", (json_int_t)function,
        "function", json_text(own->name), "target", program->machine->name, "allocator",
        json_text(measurement->builds[build].allocator), "status", "ok", "instructions",
        (json_int_t)figures.instructions, "copies", (json_int_t)figures.of[FIGURE_MOVES], "remats",
        "seconds", 0, "violations", "fallback", json_object_get(note, "fallback"));
    return with_figures(row, figures);
}

/* A function that no executable has, as when the linker took another source's, gets no rows. */
static void write_results(FILE *out, const Measurement *measurement, Summary *summary, Arena *arena)
{
    uint32_t builds = measurement->build_count, functions = measurement->program.functions.count;
    const json_t **notes = arena_zeros(arena, const json_t *, (size_t)builds *functions);
    for (uint32_t b = 0; b < builds; b++) {
        const Build *build = &measurement->builds[b];
        for (uint32_t f = 0; f < build->functions.count; f++)
            notes[(size_t)build->functions.items[f] * builds + b] = json_array_get(build->notes, f);
    }
    ListWriter list = list_start(out, "results");
    for (uint32_t f = 0; f < functions; f++) {
        json_t *rows = json_array();
        bool exists = false;
        for (uint32_t b = 0; b < builds; b++) {
            exists |= figures_at(measurement->tallies[b].by_function, f).instructions > 0;
            json_array_append_new(rows, row_of(measurement, b, f, notes[(size_t)f * builds + b]));
        }
        if (exists) {
            list_add_all(&list, rows);
            summary_add(summary, rows);
        }
        json_decref(rows);
    }
    fputs("\n]", out);
}

static json_t *totals_of(const Measurement *measurement)
{
    json_t *totals = json_array();
    for (uint32_t b = 0; b < measurement->build_count; b++) {
        json_t *total = json_pack("{so}", "allocator", json_text(measurement->builds[b].allocator));
        json_array_append_new(totals, with_figures(total, measurement->tallies[b].total));
        if (!measurement->times)
            continue;
        BuildTime time = measurement->times[b];
        json_object_set_new(total, "time",
                            json_pack("{sf sf sf sf sb}", "seconds", time.seconds, "ratio",
                                      time.ratio, "low", time.low, "high", time.high,
                                      "within_noise", time_is_within_noise(time)));
    }
    return totals;
}

static void write_lines(FILE *out, const Measurement *measurement, Arena *arena)
{
    ListWriter list = list_start(out, "lines");
    for (uint32_t l = 0; l < measurement->lines.places.count; l++) {
        const char *place = measurement->lines.places.items[l], *colon = strrchr(place, ':');
        const char *file = arena_string(arena, place, (size_t)(colon - place));
        json_t *rows = json_array();
        bool ran = false;
        for (uint32_t b = 0; b < measurement->build_count; b++) {
            ExecutedFigures figures = figures_at(measurement->tallies[b].by_line, l);
            json_t *row = json_pack("{so sI so}", "file", json_text(file), "line",
                                    (json_int_t)strtoll(colon + 1, NULL, 10), "allocator",
                                    json_text(measurement->builds[b].allocator));
            json_array_append_new(rows, with_figures(row, figures));
            ran |= figures.of[FIGURE_EXECUTED] > 0;
        }
        if (ran)
            list_add_all(&list, rows);
        json_decref(rows);
    }
    fputs("\n]", out);
}

static json_t *header_of(const Measurement *measurement, Arena *arena)
{
    const Program *program = &measurement->program;
    Strings allocators = {0};
    for (uint32_t b = 0; b < measurement->build_count; b++)
        vec_push(arena, &allocators, measurement->builds[b].allocator);
    json_t *header =
        report_header(program->setup, json_texts(allocators), measurement->builds->allocator,
                      llvm_version(program->setup, arena));
    json_object_set_new(header, "run",
                        json_pack("{so so so si}", "arguments", json_texts(program->arguments),
                                  "link_arguments", json_texts(program->link_arguments),
                                  "qemu_arguments", json_texts(program->qemu_arguments),
                                  "exit_status", measurement->exit_status));
    return header;
}

void measurement_write_report(FILE *out, const Measurement *measurement, Arena *arena)
{
    json_t *header = header_of(measurement, arena);
    Summary summary = {.arena = arena, .baseline = measurement->builds->allocator};
    fputc('{', out);
    json_print(out, header, JSON_EMBED);
    json_decref(header);
    write_list(out, "totals", totals_of(measurement));
    write_results(out, measurement, &summary, arena);
    write_lines(out, measurement, arena);
    if (measurement->counts)
        write_list(out, "counts", json_incref(measurement->counts));
    write_list(out, "errors", json_array());
    write_list(out, "summary", summary_to_json(&summary));
    fputs("}\n", out);
    summary_release(&summary);
}
