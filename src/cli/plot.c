#include "cli/command.h"
#include "cli/report_reader.h"
#include "report/plot_data.h"
#include "support/child.h"
#include "support/embedded.h"
#include "support/escape.h"

#include <fnmatch.h>

typedef struct {
    const char *plot, *output, *format, *baseline;
    Strings allocators;
    FileUses *files;
} PlotSettings;

static const Option OPTIONS[] = {
    {"plot", 'p', OPTION_TEXT, offsetof(PlotSettings, plot),
     "headline|cost|copies|profile|tradeoff|scaling|gap|sweep|sweep-time", NULL,
     "which plot (default: all for a folder; for a file, sweep if there is one, else headline)"},
    {"output", 'o', OPTION_PATH, offsetof(PlotSettings, output), "PATH", "figures",
     "a folder, or a file whose suffix is its format"},
    {"format", 0, OPTION_TEXT, offsetof(PlotSettings, format), "svg|pdf|png|gp", NULL,
     "gp is a gnuplot script with its data, to edit (default: svg)"},
    {"allocators", 'a', OPTION_ALLOCATORS, offsetof(PlotSettings, allocators), "LIST", NULL,
     "only these, and the baseline"},
    {"baseline", 0, OPTION_ALLOCATOR, offsetof(PlotSettings, baseline), "NAME", NULL,
     "what ratios are to (default: the report's)"},
    {0},
};

typedef struct {
    const char *name;
    const char *helper; /* a script that it shares with others, and that precedes its own */
    double height;      /* in inches */
    bool (*is_possible)(const PlotData *data);
    const char *lack; /* NULL for the curves of a sweep, which nobody misses */
} Plot;

static const Plot PLOTS[] = {
    {"headline", "bars.gp", 5.4, NULL, NULL},
    {"cost", "bars.gp", 3.6, NULL, NULL},
    {"copies", "bars.gp", 5.4, NULL, NULL},
    {"profile", NULL, 4.5, NULL, NULL},
    {"tradeoff", NULL, 4.5, plot_data_has_timings, "the report has no times"},
    {"scaling", NULL, 4.5, plot_data_has_timings, "the report has no times"},
    {"gap", "bars.gp", 5.4, plot_data_has_bounds, "the report has no bounds: compare with ilp too"},
    {"sweep", "curves.gp", 5.4, plot_data_has_sweep, NULL},
    {"sweep-time", "curves.gp", 5.4, plot_data_has_sweep, NULL},
    {0},
};

typedef struct {
    const char *name;
    const char *terminal; /* takes the width and the height */
    double units_per_inch;
} PlotFormat;

#define SVG_TERMINAL "svg size %g, %g font 'Helvetica,10' fontscale 1.3 background 'white'"

static const PlotFormat FORMATS[] = {
    {"svg", SVG_TERMINAL, 100},
    {"pdf", "pdfcairo size %g, %g font 'Helvetica,10' fontscale 0.7", 1},
    {"png", "pngcairo size %g, %g font 'Helvetica,10' fontscale 2 linewidth 2 pointscale 2", 200},
    {"gp", SVG_TERMINAL, 100},
    {0},
};

static const double WIDTH_IN_INCHES = 8;
static const double GNUPLOT_PATIENCE = 120;

static const PlotFormat *format_of_file(const char *path)
{
    const char *suffix = strrchr(path, '.');
    for (const PlotFormat *format = FORMATS; suffix && format->name; format++)
        if (strcmp(suffix + 1, format->name) == 0)
            return format;
    return NULL;
}

static const PlotFormat *choose_format(const PlotSettings *settings)
{
    for (const PlotFormat *format = FORMATS; settings->format && format->name; format++)
        if (strcmp(settings->format, format->name) == 0)
            return format;
    return format_of_file(settings->output) ? format_of_file(settings->output) : FORMATS;
}

static bool is_chosen(const PlotSettings *settings, const json_t *row)
{
    const char *allocator = result_text(row, result_is_swept(row) ? "series" : "allocator");
    return !settings->allocators.count || strings_have(settings->allocators, allocator) ||
           strcmp(settings->baseline, allocator) == 0;
}

static bool same_function(const json_t *a, const json_t *b)
{
    return strcmp(result_text(a, "file"), result_text(b, "file")) == 0 &&
           strcmp(result_text(a, "function"), result_text(b, "function")) == 0 &&
           result_number(a, "index") == result_number(b, "index");
}

static bool read_functions(const PlotSettings *settings, ReportReader *reader, PlotData *data,
                           Diagnostic *diagnostic)
{
    json_t *rows = json_array();
    json_t *row = NULL;
    bool read = true;
    do {
        read = report_next(reader, &row, diagnostic);
        if (json_array_size(rows) && !(row && same_function(row, json_array_get(rows, 0)))) {
            plot_data_add(data, rows);
            json_array_clear(rows);
        }
        if (row && is_chosen(settings, row))
            json_array_append_new(rows, row);
        else
            json_decref(row);
    } while (row);
    json_decref(rows);
    return read;
}

static bool read_report(PlotSettings *settings, const char *path, PlotData *data,
                        Diagnostic *diagnostic)
{
    ReportReader reader;
    SourcePlace place = {.file = path_for_messages(path)};
    Strings named = settings->allocators;
    if (!report_open(&reader, path, settings->files, diagnostic))
        return false;
    if (settings->baseline)
        vec_push(data->summary.arena, &named, settings->baseline);
    else
        settings->baseline =
            arena_printf(data->summary.arena, "%s",
                         result_text(json_object_get(reader.header, "options"), "baseline"));
    data->summary.baseline = settings->baseline;
    bool read = read_functions(settings, &reader, data, diagnostic);
    report_close(&reader);
    for (uint32_t a = 0; read && a < named.count; a++)
        if (!plot_data_series(data, named.items[a]))
            return diagnose(diagnostic, place, "the report has no results of '%s'", named.items[a]);
    return read && (data->series.count || diagnose(diagnostic, place, "the report has no results"));
}

static void write_script(FILE *out, const Plot *plot, const PlotFormat *format, PlotData *data)
{
    fprintf(out, "# gnuplot %s.gp > %s.svg\nset encoding utf8\nset terminal ", plot->name,
            plot->name);
    fprintf(out, format->terminal, WIDTH_IN_INCHES * format->units_per_inch,
            plot->height * format->units_per_inch);
    fputs(" noenhanced\nif (exists('picture')) set output picture\n", out);
    plot_data_write(out, data);
    fprintf(out, "%s%s%s", embedded_text(report_assets, "common.gp"),
            plot->helper ? embedded_text(report_assets, plot->helper) : "",
            embedded_text(report_assets, arena_printf(data->summary.arena, "%s.gp", plot->name)));
}

static bool run_gnuplot(const Temporary *script, const Temporary *picture, Arena *arena,
                        Diagnostic *diagnostic)
{
    Child child;
    const char *argv[] = {"gnuplot",    "--default-settings",
                          "-e",         arena_printf(arena, "picture = '%s'", picture->path),
                          script->path, NULL};
    if (!child_run_program(&child, argv, GNUPLOT_PATIENCE, diagnostic))
        return false;
    bool drawn = child_succeeded(&child);
    if (child.state == CHILD_EXITED && child.code == CHILD_CANNOT_EXECUTE)
        diagnose(diagnostic, (SourcePlace){0},
                 "cannot run gnuplot: install it (gnuplot-nox on Debian), or use --format gp");
    else if (!drawn)
        diagnose(diagnostic, (SourcePlace){0}, "gnuplot %s: %s", child_ending(&child).text,
                 child.output);
    child_release(&child);
    return drawn;
}

static bool draw(FILE *out, const Plot *plot, const PlotFormat *format, PlotData *data,
                 Diagnostic *diagnostic)
{
    Temporary script = {0};
    Temporary picture = {0};
    Contents bytes;
    bool drawn = temporary_open(&script, diagnostic) && temporary_open(&picture, diagnostic);
    if (drawn) {
        write_script(script.stream, plot, format, data);
        drawn = (fflush(script.stream) == 0 ||
                 diagnose(diagnostic, (SourcePlace){0}, "cannot write a temporary file")) &&
                run_gnuplot(&script, &picture, data->summary.arena, diagnostic) &&
                contents_open(picture.path, &bytes, diagnostic);
    }
    if (drawn) {
        fwrite(bytes.bytes, 1, bytes.length, out);
        contents_close(&bytes);
    }
    temporary_close(&script);
    temporary_close(&picture);
    return drawn;
}

static bool write_plot(const char *path, FileUses *files, const Plot *plot,
                       const PlotFormat *format, PlotData *data, Diagnostic *diagnostic)
{
    Output output;
    if (!output_open(&output, path, files, data->summary.arena, diagnostic))
        return false;
    if (strcmp(format->name, "gp") == 0) {
        write_script(output.stream, plot, format, data);
    } else if (!draw(output.stream, plot, format, data, diagnostic)) {
        output_discard(&output);
        return false;
    }
    return output_commit(&output, diagnostic);
}

static ExitStatus write_plots(const PlotSettings *settings, PlotData *data)
{
    Diagnostic diagnostic;
    const PlotFormat *format = choose_format(settings);
    bool to_file = format_of_file(settings->output) || strcmp(settings->output, "-") == 0;
    const char *usual = plot_data_has_sweep(data) ? "sweep" : "headline";
    const char *only = settings->plot || !to_file ? settings->plot : usual;
    if (!to_file && !folder_make(settings->output, &diagnostic))
        return fail(&diagnostic);
    for (const Plot *plot = PLOTS; plot->name; plot++) {
        if (only && strcmp(only, plot->name) != 0)
            continue;
        if (plot->is_possible && !plot->is_possible(data)) {
            if (only)
                return fail_because("%s", plot->lack ? plot->lack : "the report has no --sweep");
            if (plot->lack)
                fprintf(stderr, "no %s plot, as %s\n", plot->name, plot->lack);
            continue;
        }
        const char *path = to_file ? settings->output
                                   : arena_printf(data->summary.arena, "%s/%s.%s", settings->output,
                                                  plot->name, format->name);
        if (!write_plot(path, settings->files, plot, format, data, &diagnostic))
            return fail(&diagnostic);
        if (!to_file)
            print_line(stdout, "%s", path);
    }
    return EXIT_FINE;
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    PlotSettings *settings = data;
    Diagnostic diagnostic;
    settings->files = file_uses_new(arena);
    PlotData plot_data = {.summary.arena = arena};
    const PlotFormat *by_suffix = format_of_file(settings->output);
    if (by_suffix && by_suffix != choose_format(settings))
        return fail_because("'%s' is no name for a %s file", settings->output, settings->format);
    if (!by_suffix && fnmatch("?*.[!.]*", basename(settings->output), 0) == 0)
        return fail_because(
            "'%s' does not end in .svg, .pdf, .png or .gp; for a folder, end it with '/'",
            settings->output);
    if (!read_report(settings, operands.items[0], &plot_data, &diagnostic))
        return fail(&diagnostic);
    return write_plots(settings, &plot_data);
}

const Command plot_command = {
    .name = "plot",
    .summary = "draw a report's figures with gnuplot",
    .operands = "REPORT.json",
    .description =
        "Draws cost and time (headline), cost, and copies for each allocator and target, "
        "a performance profile, cost against time (tradeoff), time against size "
        "(scaling), the gap to the optimum, which needs ilp in the report, and the curves of a "
        "sweep.",
    .examples = "ralab plot report.json\n"
                "ralab plot report.json --plot profile -a greedy,linear-scan -o profile.pdf",
    .min_operands = 1,
    .max_operands = 1,
    .settings_size = sizeof(PlotSettings),
    .groups = {{OPTIONS, 0}},
    .run = run,
};
