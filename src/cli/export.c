#include "api/handles.h"
#include "api/json.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/input.h"
#include "report/graph.h"

#include <ctype.h>

typedef struct {
    Setup setup;
    const char *format, *output, *folder, *phase, *register_file;
} ExportSettings;

static const Option OPTIONS[] = {
    {"format", 0, OPTION_TEXT, offsetof(ExportSettings, format), "dot|dimacs|liveness|problem",
     NULL,
     "what to write (default: by the output's suffix .dot, .col or .json, or dot without one)"},
    {"output", 'o', OPTION_PATH, offsetof(ExportSettings, output), "FILE", "-", "where to write"},
    {"folder", 0, OPTION_PATH, offsetof(ExportSettings, folder), "FOLDER", NULL,
     "write a file for each function there instead"},
    {"phase", 0, OPTION_TEXT, offsetof(ExportSettings, phase), "NAME", NULL,
     "only this phase of functions that have several"},
    {"register-file", 0, OPTION_TEXT, offsetof(ExportSettings, register_file), "NAME", NULL,
     "only the values of this register file, in a graph"},
    {0},
};

typedef struct {
    const char *name, *suffix;
    void (*write_graph)(FILE *out, const Liveness *liveness, FileMask files, Arena *scratch);
    bool (*write_json)(RalabFunction *function, FILE *out);
    /* What goes before, between and after functions; NULL if a file holds only one. */
    const char *opening, *separator, *closing;
} ExportFileFormat;

static const ExportFileFormat FORMATS[] = {
    {"dot", ".dot", graph_write_dot, NULL, "", "", ""},
    {"dimacs", ".col", graph_write_dimacs, NULL, "", NULL, ""},
    {"liveness", ".json", NULL, api_write_liveness, "[", ",", "]\n"},
    {"problem", ".json", NULL, api_write_problem, "", NULL, ""},
    {0},
};

static const ExportFileFormat *choose_format(const ExportSettings *settings)
{
    for (const ExportFileFormat *format = FORMATS; format->name; format++)
        if (settings->format ? strcmp(settings->format, format->name) == 0
                             : path_has_suffix(settings->output, format->suffix))
            return format;
    return FORMATS;
}

static bool find_files(const Target *target, const char *name, Arena *arena, FileMask *files,
                       Diagnostic *diagnostic)
{
    const char *known = "";
    *files = name ? 0 : ALL_FILES;
    for (uint32_t f = 0; name && f < target->file_count; f++) {
        *files |= strcmp(target->files[f].name, name) == 0 ? 1 << f : 0;
        known = arena_printf(arena, "%s%s%s", known, f ? ", " : "", target->files[f].name);
    }
    return *files || diagnose(diagnostic, (SourcePlace){0}, "%s has no register file '%s' (use %s)",
                              target->name, name, known);
}

static bool write_function(const ExportSettings *settings, const Function *code, FILE *out,
                           Arena *arena, Diagnostic *diagnostic)
{
    const ExportFileFormat *format = choose_format(settings);
    FileMask files = 0;
    if (!find_files(code->target, settings->register_file, arena, &files, diagnostic))
        return false;
    RalabFunction *function = api_function_new(code, &settings->setup.allocator_options);
    bool written = function != NULL;
    ArenaMark mark = arena_mark(arena);
    if (written && format->write_graph)
        format->write_graph(out, function->liveness, files, arena);
    else if (written)
        written = format->write_json(function, out) || ferror(out);
    arena_rewind(arena, mark);
    ralab_function_close(function);
    return written || diagnose(diagnostic, (SourcePlace){0}, "out of memory");
}

static bool write_file(const ExportSettings *settings, const char *path, const ModuleEntry *entries,
                       uint32_t count, Arena *arena, Diagnostic *diagnostic)
{
    const ExportFileFormat *format = choose_format(settings);
    Output output;
    if (count > 1 && !format->separator)
        return diagnose(diagnostic, (SourcePlace){0},
                        "a %s file holds one function, and there are %u, counting phases: choose "
                        "with --filter and --phase, or write them all with --folder",
                        format->name, count);
    if (!output_open(&output, path, settings->setup.files, arena, diagnostic))
        return false;
    for (uint32_t e = 0; e < count; e++) {
        fputs(e ? format->separator : format->opening, output.stream);
        if (!write_function(settings, &entries[e].function, output.stream, arena, diagnostic)) {
            output_discard(&output);
            return false;
        }
    }
    fputs(format->closing, output.stream);
    return output_commit(&output, diagnostic);
}

/* The number keeps names apart that are cut short, or differ only in what a path cannot hold. */
static const char *file_name(const Function *function, uint32_t number, Arena *arena)
{
    char *name = arena_printf(arena, "%u-%.120s%s%.40s", number, function->name,
                              function->phase ? "-" : "", function->phase ? function->phase : "");
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '-')
            *c = '_';
    return name;
}

static bool write_folder(const ExportSettings *settings, Module module, Arena *arena,
                         Diagnostic *diagnostic)
{
    if (!folder_make(settings->folder, diagnostic))
        return false;
    for (uint32_t e = 0; e < module.count; e++) {
        const char *path = arena_printf(arena, "%s/%s%s", settings->folder,
                                        file_name(&module.items[e].function, e, arena),
                                        choose_format(settings)->suffix);
        if (!write_file(settings, path, &module.items[e], 1, arena, diagnostic))
            return false;
    }
    return true;
}

static bool keep_phase(const char *phase, Module *module, Diagnostic *diagnostic)
{
    uint32_t kept = 0;
    const char *other = NULL;
    for (uint32_t e = 0; e < module->count; e++) {
        const char *name = module->items[e].function.phase;
        if (name && strcmp(name, phase) == 0)
            module->items[kept++] = module->items[e];
        else if (name)
            other = name;
    }
    module->count = kept;
    return kept || diagnose(diagnostic, (SourcePlace){0}, "no function has the phase '%s' (%s%s)",
                            phase, other ? "one is " : "there are no phases", other ? other : "");
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    ExportSettings *settings = data;
    Diagnostic diagnostic;
    Module module;
    if (settings->folder && strcmp(settings->output, "-") != 0)
        return fail_because("give either --output or --folder");
    if (!settings->format && strchr(basename(settings->output), '.') &&
        !path_has_suffix(settings->output, choose_format(settings)->suffix))
        return fail_because("'%s' does not end in .dot, .col or .json: give --format",
                            settings->output);
    if (settings->register_file && !choose_format(settings)->write_graph)
        return fail_because("--register-file is for the formats dot and dimacs");
    bool done = setup_finish(&settings->setup, arena, &diagnostic) &&
                input_load(&settings->setup, operands.items[0], arena, &module, &diagnostic) &&
                (!settings->phase || keep_phase(settings->phase, &module, &diagnostic)) &&
                (settings->folder ? write_folder(settings, module, arena, &diagnostic)
                                  : write_file(settings, settings->output, module.items,
                                               module.count, arena, &diagnostic));
    return done ? EXIT_FINE : fail(&diagnostic);
}

const Command export_command = {
    .name = "export",
    .summary = "write interference graphs, liveness and pressure for other tools",
    .operands = "FILE",
    .description = "Writes the interference graph with its affinities for Graphviz (dot) or for "
                   "colouring solvers (dimacs), liveness and register pressure as JSON (liveness), "
                   "or all that an exec: allocator is given (problem).",
    .examples = "ralab export gemm.ra -o gemm.dot\n"
                "ralab export gemm.ll --format dimacs --register-file vsr --folder graphs\n"
                "ralab export gemm.ra -o liveness.json",
    .min_operands = 1,
    .max_operands = 1,
    .settings_size = sizeof(ExportSettings),
    .groups = {{OPTIONS, 0},
               {INPUT_OPTIONS, offsetof(ExportSettings, setup)},
               {WEIGHT_OPTIONS, offsetof(ExportSettings, setup)},
               {TIME_LIMIT_OPTIONS, offsetof(ExportSettings, setup)}},
    .run = run,
};
