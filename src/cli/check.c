#include "cli/allocated_mir.h"
#include "cli/files.h"
#include "cli/input.h"
#include "cli/verdict.h"
#include "support/escape.h"

typedef struct {
    const Setup *setup;
    const char *input_path, *path;
    Module input, allocated;
    Arena scratch;
} CheckRun;

static ExitStatus check_phase(CheckRun *check, const ModuleEntry *entry, const Function *input)
{
    Arena *scratch = &check->scratch;
    const Function *function = &entry->function;
    const char *subject = verdict_subject(function, scratch);
    uint32_t line = 0;
    const char *difference = input ? function_difference(input, function, scratch, &line) : NULL;
    if (difference) {
        print_line(stdout, "%s%s: %s: differs from %s: %s", check->path,
                   line ? arena_printf(scratch, ":%u", line) : "", subject, check->input_path,
                   difference);
        return EXIT_FAULT;
    }
    if (!entry->allocation) {
        print_line(stdout, "%s: %s: not allocated", check->path, subject);
        return EXIT_FAULT;
    }
    Outcome outcome = outcome_of_entry(entry);
    json_t *row = result_of_phase(function, "stored", &outcome,
                                  &check->setup->allocator_options.weights, true, scratch);
    ExitStatus status = verdict_print_faults(stdout, check->path, function, row, scratch);
    if (status == EXIT_FINE)
        print_line(stdout, "%s: ok, %s", subject, verdict_figures(row, scratch));
    json_decref(row);
    return status;
}

static bool holds_allocations(Module module)
{
    for (uint32_t e = 0; e < module.count; e++)
        if (module.items[e].allocation)
            return true;
    return false;
}

static ExitStatus check_module(CheckRun *check)
{
    if (!holds_allocations(check->allocated))
        return fail_because("%s holds no allocated code; 'ralab alloc' makes that", check->path);
    ExitStatus status = EXIT_FINE;
    if (check->input_path && check->input.count != check->allocated.count) {
        print_line(stdout, "%s: has %u functions and phases, but %s has %u", check->path,
                   check->allocated.count, check->input_path, check->input.count);
        status = EXIT_FAULT;
    }
    for (uint32_t e = 0; e < check->allocated.count; e++) {
        if (check->input_path && e >= check->input.count)
            break;
        const Function *input = check->input_path ? &check->input.items[e].function : NULL;
        status = exit_worst(status, check_phase(check, &check->allocated.items[e], input));
        arena_reset(&check->scratch);
    }
    return status;
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    Setup *setup = data;
    const char *input = operands.count == 2 ? operands.items[0] : NULL;
    const char *allocated = operands.items[operands.count - 1];
    CheckRun check = {
        .setup = setup,
        .input_path = input ? path_for_messages(input) : NULL,
        .path = path_for_messages(allocated),
        .scratch = {.on_exhausted = arena->on_exhausted},
    };
    Diagnostic diagnostic;
    if (!setup_finish(setup, arena, &diagnostic))
        return fail(&diagnostic);
    if (!input && path_has_suffix(allocated, ".mir"))
        return allocated_mir_check(setup, allocated, arena);
    if ((input && !input_load(setup, input, arena, &check.input, &diagnostic)) ||
        !input_load(setup, allocated, arena, &check.allocated, &diagnostic))
        return fail(&diagnostic);
    ExitStatus status = check_module(&check);
    arena_free(&check.scratch);
    return status;
}

const Command check_command = {
    .name = "check",
    .summary = "check allocated code against its input",
    .operands = "[INPUT] ALLOCATED",
    .description =
        "Checks that allocated .ra code obeys every constraint and computes what its input does, "
        "and prints each violation, or the cost. Allocated code repeats its input; with INPUT, it "
        "must also repeat it faithfully.\n"
        "Allocated MIR (a .mir file alone) is checked for what needs no input: priming, ties, "
        "early-clobbers and reads of undefined registers.",
    .examples = "ralab check kernel.ra allocated.ra",
    .min_operands = 1,
    .max_operands = 2,
    .settings_size = sizeof(Setup),
    .groups = {{INPUT_OPTIONS, 0}, {WEIGHT_OPTIONS, 0}},
    .run = run,
};
