#include "cli/command.h"
#include "cli/files.h"
#include "cli/source.h"
#include "ir/text.h"

typedef struct {
    FunctionSource source;
    uint64_t count;
    const char *output;
} GenSettings;

static const Option OPTIONS[] = {
    {"count", 'n', OPTION_COUNT, offsetof(GenSettings, count), "N", "1",
     "how many functions to make"},
    {"output", 'o', OPTION_PATH, offsetof(GenSettings, output), "FILE", "-", "where to write them"},
    {0},
};

static void print_functions(const GenSettings *settings, FILE *out, const Arena *model)
{
    /* The printer looks back at the last target, so functions take turns in two arenas. */
    Arena empty = {.on_exhausted = model->on_exhausted};
    Arena arenas[] = {empty, empty, empty, empty};
    ModulePrinter printer = {.out = out, .arena = &arenas[3]};
    text_print_header(out);
    for (uint64_t n = 0; n < settings->count && !ferror(out); n++) {
        Arena *arena = &arenas[n % 2];
        arena_reset(arena);
        Generated made =
            source_generate(&settings->source, settings->source.seed + n, arena, &arenas[2]);
        module_print_function(&printer, &made.function, NULL);
    }
    for (size_t a = 0; a < sizeof arenas / sizeof *arenas; a++)
        arena_free(&arenas[a]);
}

static ExitStatus run(void *untyped, Strings operands, Arena *arena)
{
    (void)operands;
    GenSettings *settings = untyped;
    Diagnostic diagnostic;
    Output output;
    FileUses *files = file_uses_new(arena);
    if (!source_finish(&settings->source, files, arena, &diagnostic) ||
        !output_open(&output, settings->output, files, arena, &diagnostic))
        return fail(&diagnostic);
    print_functions(settings, output.stream, arena);
    return output_commit(&output, &diagnostic) ? EXIT_FINE : fail(&diagnostic);
}

const Command gen_command = {
    .name = "gen",
    .summary = "make seeded random functions",
    .operands = "",
    .description =
        "Writes random functions as .ra text. Each has a legal allocation unless "
        "--infeasible says otherwise, and the same options give the same text anywhere.\n"
        "A RANGE is a number, or LOW..HIGH, from which each function draws its own.",
    .examples = "ralab gen --target ppc64le --tuples 80 --priming 50 -n 100 -o tuples.ra\n"
                "ralab gen --target aarch64 --shape deep-loops --size 100000 -o loops.ra",
    .settings_size = sizeof(GenSettings),
    .groups = {{OPTIONS, 0}, {SOURCE_OPTIONS, offsetof(GenSettings, source)}},
    .run = run,
};
