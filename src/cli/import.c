#include "cli/command.h"
#include "cli/files.h"
#include "cli/input.h"
#include "cli/llvm/llc.h"

typedef struct {
    Setup setup;
    const char *stage, *output;
} ImportSettings;

static const Option OPTIONS[] = {
    {"output", 'o', OPTION_PATH, offsetof(ImportSettings, output), "FILE", "-", "where to write"},
    {"stage", 0, OPTION_TEXT, offsetof(ImportSettings, stage), "coalesced|ssa", "coalesced",
     "the code as LLVM's allocator gets it, or before PHI elimination"},
    {0},
};

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    ImportSettings *settings = data;
    settings->setup.ssa_stage = strcmp(settings->stage, "ssa") == 0;
    Diagnostic diagnostic;
    Output output;
    Module module;
    if (!setup_finish(&settings->setup, arena, &diagnostic) ||
        !output_open(&output, settings->output, settings->setup.files, arena, &diagnostic) ||
        !input_load(&settings->setup, operands.items[0], arena, &module, &diagnostic))
        return fail(&diagnostic);
    ModulePrinter printer = {.out = output.stream, .arena = arena};
    text_print_header(output.stream);
    for (uint32_t e = 0; e < module.count; e++)
        module_print_function(&printer, &module.items[e].function, NULL);
    return output_commit(&output, &diagnostic) ? EXIT_FINE : fail(&diagnostic);
}

const Command import_command = {
    .name = "import",
    .summary = "turn LLVM's input to its allocator into a .ra file",
    .operands = "FILE",
    .description =
        "Compiles a " LLVM_INPUTS " file as far as register allocation, and writes "
        "its functions as .ra text, which needs no LLVM from then on. From a .ra file it "
        "takes the functions that pass --filter, without their allocations.",
    .examples = "ralab import kernel.c --target ppc64le -o kernel.ra",
    .min_operands = 1,
    .max_operands = 1,
    .settings_size = sizeof(ImportSettings),
    .groups = {{OPTIONS, 0}, {INPUT_OPTIONS, offsetof(ImportSettings, setup)}},
    .run = run,
};
