#include "cli/command.h"
#include "cli/files.h"
#include "cli/input.h"
#include "cli/llvm/llc.h"
#include "report/demangle.h"
#include "report/result.h"
#include "report/view/page.h"
#include "report/view/side.h"
#include "support/escape.h"

#define GIVEN "given"
#define DEFAULT_PAGE "view.html"

enum {
    MOST_SIDES = 4
};

typedef struct {
    Setup setup;
    Strings allocators;
    const char *output;
} ViewSettings;

static const Option OPTIONS[] = {
    {"allocators", 'a', OPTION_ALLOCATORS, offsetof(ViewSettings, allocators), "A,B", NULL,
     "up to four, side by side; '" GIVEN "' is the allocation in the file (default: that, or else "
     "greedy)"},
    {"output", 'o', OPTION_PATH, offsetof(ViewSettings, output), "FILE", DEFAULT_PAGE,
     "where to write the page"},
    {0},
};

typedef struct {
    const char *name;
    AllocatedModule phases;
    uint32_t next;
} Column;

static bool all_allocated(Module module)
{
    for (uint32_t e = 0; e < module.count; e++)
        if (!module.items[e].allocation)
            return false;
    return true;
}

/* A .ra file is read once, as it may be standard input. */
static bool allocate_columns(ViewSettings *settings, const char *path, Column *columns,
                             Arena *arena, Diagnostic *diagnostic)
{
    const Setup *setup = &settings->setup;
    Module module = {0};
    if (!llvm_reads(path) && !input_load(setup, path, arena, &module, diagnostic))
        return false;
    bool has_given = module.count && all_allocated(module);
    if (!settings->allocators.count)
        vec_push(arena, &settings->allocators, has_given ? GIVEN : "greedy");
    for (uint32_t c = 0; c < settings->allocators.count; c++) {
        const char *name = columns[c].name = settings->allocators.items[c];
        bool given = strcmp(name, GIVEN) == 0;
        if (given && !has_given)
            return diagnose(diagnostic, (SourcePlace){.file = path_for_messages(path)},
                            "'" GIVEN "' needs allocated code, as `ralab alloc` writes it");
        if (module.count && !allocator_is_llvms(name)
                ? !module_allocate(setup, module, given ? NULL : name, arena, &columns[c].phases,
                                   diagnostic)
                : !input_allocate(setup, path, name, arena, &columns[c].phases, diagnostic))
            return false;
    }
    return true;
}

static bool same_phase(const Function *a, const Function *b)
{
    return strcmp(a->name, b->name) == 0 &&
           strcmp(a->phase ? a->phase : "", b->phase ? b->phase : "") == 0;
}

/* The column's work on the phase. It may lack one, if llc stopped at an earlier phase. */
static AllocatedPhase take_phase(Column *column, const Function *function)
{
    for (uint32_t p = column->next; p < column->phases.count; p++)
        if (same_phase(column->phases.items[p].function, function)) {
            column->next = p + 1;
            return column->phases.items[p];
        }
    return (AllocatedPhase){
        function, {.status = OUTCOME_GAVE_UP, .message = "it did not reach this phase"}, false};
}

static ExitStatus write_page(const ViewSettings *settings, Column *columns, FILE *out, Arena *arena)
{
    ExitStatus status = EXIT_FINE;
    Arena scratch = {.on_exhausted = arena->on_exhausted};
    page_begin(out);
    for (uint32_t p = 0; p < columns[0].phases.count && status != EXIT_BAD_INPUT; p++) {
        const Function *function = columns[0].phases.items[p].function;
        ArenaMark mark = arena_mark(arena);
        json_t *sides = json_array();
        for (uint32_t c = 0; c < settings->allocators.count; c++) {
            AllocatedPhase phase = take_phase(&columns[c], function);
            json_t *side =
                side_describe(phase.function, columns[c].name, &phase.outcome,
                              &settings->setup.allocator_options.weights, arena, &scratch);
            const json_t *result = json_object_get(side, "result");
            if (result_failed(result) || phase.fails_verifier) {
                print_line(stderr, "%s: %s: %s, as the page shows", function->name, columns[c].name,
                           result_text(result, phase.fails_verifier ? "message" : "status"));
                status = EXIT_FAULT;
            }
            json_array_append_new(sides, side);
        }
        if (!page_add_function(out, demangled(function->name, arena), function->phase, sides))
            status = fail_because("out of memory");
        arena_rewind(arena, mark);
    }
    page_end(out);
    arena_free(&scratch);
    return status;
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    ViewSettings *settings = data;
    Diagnostic diagnostic;
    Output output = {0};
    Column columns[MOST_SIDES] = {0};
    if (settings->allocators.count > MOST_SIDES)
        return fail_because("a page has room for at most %d allocators", MOST_SIDES);
    ExitStatus status =
        setup_finish(&settings->setup, arena, &diagnostic) &&
                output_open(&output, settings->output, settings->setup.files, arena, &diagnostic) &&
                allocate_columns(settings, operands.items[0], columns, arena, &diagnostic)
            ? write_page(settings, columns, output.stream, arena)
            : fail(&diagnostic);
    if (status != EXIT_BAD_INPUT && !output_commit(&output, &diagnostic))
        status = fail(&diagnostic);
    output_discard(&output);
    if (status != EXIT_BAD_INPUT && strcmp(settings->output, DEFAULT_PAGE) == 0)
        puts(DEFAULT_PAGE);
    return status;
}

const Command view_command = {
    .name = "view",
    .summary = "draw allocations on a web page",
    .operands = "FILE",
    .description = "Writes one self-contained page: the code beside a chart of the registers over "
                   "time, with each edit's cause and any violations, for each allocator side by "
                   "side. It exits with 1 if an allocation fails or is wrong, and still writes the "
                   "page.",
    .examples = "ralab view gemm.ll -a greedy,llvm-greedy -o gemm.html\n"
                "ralab view allocated.ra -a given,ilp --filter '^tile$'",
    .min_operands = 1,
    .max_operands = 1,
    .settings_size = sizeof(ViewSettings),
    .groups = {{OPTIONS, 0},
               {INPUT_OPTIONS, offsetof(ViewSettings, setup)},
               {WEIGHT_OPTIONS, offsetof(ViewSettings, setup)},
               {TIME_LIMIT_OPTIONS, offsetof(ViewSettings, setup)}},
    .run = run,
};
