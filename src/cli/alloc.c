#include "cli/files.h"
#include "cli/input.h"
#include "cli/llvm/llc.h"
#include "cli/verdict.h"
#include "support/escape.h"

typedef struct {
    Setup setup;
    const char *allocator, *output;
} AllocSettings;

static const Option OPTIONS[] = {
    {"allocator", 'a', OPTION_ALLOCATOR, offsetof(AllocSettings, allocator), "NAME", "greedy",
     "any that 'ralab allocators' lists, ./YOURS.so or exec:COMMAND"},
    {"output", 'o', OPTION_PATH, offsetof(AllocSettings, output), "FILE", "-",
     "where to write the allocated code"},
    {0},
};

/* An illegal allocation is written too, since it is what one needs to see. */
static ExitStatus print_phase(ModulePrinter *printer, const AllocSettings *settings,
                              const char *path, const AllocatedPhase *phase, Arena *scratch)
{
    json_t *row = result_of_phase(phase->function, settings->allocator, &phase->outcome,
                                  &settings->setup.allocator_options.weights, true, scratch);
    ExitStatus status = verdict_print_faults(stderr, path, phase->function, row, scratch);
    if (phase->fails_verifier) {
        print_line(stderr, "%s: %s: %s", path, phase->function->name, phase->outcome.message);
        status = EXIT_FAULT;
    }
    bool printable = json_is_number(json_object_get(row, "cost"));
    fputc('\n', printer->out);
    print_line(printer->out, "; %s: %s%s%s", verdict_subject(phase->function, scratch),
               result_text(row, "status"), printable ? ", " : "",
               printable ? verdict_figures(row, scratch) : "");
    module_print_function(printer, phase->function, printable ? &phase->outcome.allocation : NULL);
    json_decref(row);
    arena_reset(scratch);
    return status;
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    AllocSettings *settings = data;
    const char *path = operands.items[0];
    Diagnostic diagnostic;
    Output output;
    AllocatedModule allocated;
    if (!setup_finish(&settings->setup, arena, &diagnostic) ||
        !output_open(&output, settings->output, settings->setup.files, arena, &diagnostic) ||
        !input_allocate(&settings->setup, path, settings->allocator, arena, &allocated,
                        &diagnostic))
        return fail(&diagnostic);
    ModulePrinter printer = {.out = output.stream, .arena = arena};
    Arena scratch = {.on_exhausted = arena->on_exhausted};
    ExitStatus status = EXIT_FINE;
    text_print_header(output.stream);
    for (uint32_t p = 0; p < allocated.count; p++)
        status = exit_worst(status, print_phase(&printer, settings, path_for_messages(path),
                                                &allocated.items[p], &scratch));
    arena_free(&scratch);
    return output_commit(&output, &diagnostic) ? status : fail(&diagnostic);
}

const Command alloc_command = {
    .name = "alloc",
    .summary = "allocate one file, and write the allocated code",
    .operands = "FILE",
    .description = "Allocates each function of a .ra, " LLVM_INPUTS " file, checks the result, "
                   "and writes it as .ra text with a register on each operand and a line for each "
                   "move, spill and reload. A comment above each function gives its cost.",
    .examples = "ralab alloc kernel.ra -a ilp -o allocated.ra",
    .min_operands = 1,
    .max_operands = 1,
    .settings_size = sizeof(AllocSettings),
    .groups = {{OPTIONS, 0},
               {TIME_LIMIT_OPTIONS, offsetof(AllocSettings, setup)},
               {INPUT_OPTIONS, offsetof(AllocSettings, setup)},
               {WEIGHT_OPTIONS, offsetof(AllocSettings, setup)}},
    .run = run,
};
