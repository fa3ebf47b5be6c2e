#include "cli/llvm/processor.h"

#include "cli/llvm/tool.h"

const Processor PROCESSORS[] = {
    {"ppc64le", "powerpc64le-linux-gnu", "-mcpu=pwr10", "-mcpu=pwr10"},
    {"riscv64", "riscv64-linux-gnu", "-mattr=+m,+a,+f,+d,+c,+v", "-march=rv64gcv"},
    {"riscv32", "riscv32-linux-gnu", "-mattr=+m,+a,+f,+d,+c,+v", "-march=rv32gcv"},
    {"aarch64", "aarch64-linux-gnu", "-mattr=+sve2", "-march=armv8-a+sve2"},
    {"x86_64", "x86_64-linux-gnu", "-mcpu=x86-64-v3", "-march=x86-64-v3"},
    {"gfx900", "amdgcn-amd-amdhsa", "-mcpu=gfx900", "-mcpu=gfx900"},
    {"gfx90a", "amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-mcpu=gfx90a"},
    {"gfx1100", "amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-mcpu=gfx1100"},
    {0},
};

const char NAME_A_TARGET[] =
    "the file names no processor; choose one with --target x86_64, ppc64le, riscv64, aarch64, "
    "gfx900, gfx90a, gfx1100 or another that LLVM has";

/* Of an unknown processor, llc only warns. */
static bool llc_knows(const char *llc, const Processor *processor, Arena *arena)
{
    ToolRun run = {.patience = 60};
    Diagnostic ignored;
    strings_add(&run.command, arena, llc, "-mtriple", processor->triple, processor->llc_flag,
                "-o=/dev/null");
    return tool_run(&run, arena, &ignored) && !*run.output;
}

Processor processor_find(const char *name, const char *llc, Arena *arena)
{
    for (const Processor *known = PROCESSORS; known->name; known++)
        if (strcmp(known->name, name) == 0)
            return *known;
    const char *flag = arena_printf(arena, "-mcpu=%s", name);
    for (const Processor *known = PROCESSORS; llc && *name && known->name; known++) {
        Processor guess = {name, known->triple, flag, flag};
        bool is_new = known == PROCESSORS || strcmp(known[-1].triple, known->triple) != 0;
        if (is_new && llc_knows(llc, &guess, arena))
            return guess;
    }
    return (Processor){0};
}

bool processor_has_architecture(const Processor *processor, const char *architecture)
{
    return processor->triple && text_starts_with(processor->triple, architecture) &&
           processor->triple[strlen(architecture)] == '-';
}
