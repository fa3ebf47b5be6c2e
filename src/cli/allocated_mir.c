#include "cli/allocated_mir.h"

#include "cli/files.h"
#include "cli/input.h"
#include "cli/llvm/llc.h"
#include "cli/paths.h"
#include "constraints/finished_code.h"
#include "report/result.h"
#include "support/escape.h"

static bool starts_with(const char *line, size_t length, const char *prefix)
{
    return length >= strlen(prefix) && memcmp(line, prefix, strlen(prefix)) == 0;
}

/* LLVM's parser stops at whatever its verifier rejects, unless a function says that instruction
 * selection has failed on it. */
static bool write_unverified(const char *path, FILE *out, Diagnostic *diagnostic)
{
    Contents text;
    if (!contents_open(path, &text, diagnostic))
        return false;
    for (const char *line = text.bytes, *end = line + text.length; line < end;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        size_t length = (size_t)((newline ? newline + 1 : end) - line);
        if (starts_with(line, length, "name:"))
            fputs("failedISel: true\n", out);
        if (!starts_with(line, length, "failedISel:"))
            fwrite(line, 1, length, out);
        line += length;
    }
    contents_close(&text);
    return fflush(out) == 0 ||
           diagnose(diagnostic, (SourcePlace){0}, "cannot write a temporary file: %m");
}

static bool import(const Setup *setup, LlcInput *input, Arena *arena, Module *module,
                   const char **objection, Diagnostic *diagnostic)
{
    if (input_import(setup, input, "llvm-greedy", arena, module, diagnostic))
        return true;
    *objection = llc_objection_in(diagnostic->text, arena).text;
    Diagnostic ignored; /* the objection is the better message */
    return *objection && temporary_open(&input->substitute, diagnostic) &&
           write_unverified(input->path, input->substitute.stream, diagnostic) &&
           input_import(setup, input, "llvm-greedy", arena, module, &ignored);
}

bool allocated_mir_load(const Setup *setup, const char *path, Arena *arena, Module *module,
                        const char **objection, Diagnostic *diagnostic)
{
    Setup reading = *setup;
    reading.llc_arguments.capacity = 0;
    strings_add(&reading.llc_arguments, arena, "-run-pass=ralab-read-allocated");
    *objection = NULL;
    LlcInput input;
    bool read = llc_input_open(&input, &reading, path, arena, diagnostic) &&
                import(&reading, &input, arena, module, objection, diagnostic);
    llc_input_close(&input);
    return read;
}

static ExitStatus check_function(const char *path, const Function *function, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    Violations violations = check_finished_code(function, arena);
    for (const Violation *found = violations.items; found < violations.items + violations.count;
         found++)
        print_line(stdout, "%s: %s: %s at %s: %s", path, function->name,
                   violation_kind_name(found->kind), place_describe(function, found->place, arena),
                   found->message);
    if (!violations.count)
        print_line(stdout, "%s: no fault of priming, ties, early-clobbers or undefined reads",
                   function->name);
    arena_rewind(arena, mark);
    return violations.count ? EXIT_FAULT : EXIT_FINE;
}

ExitStatus allocated_mir_check(const Setup *setup, const char *path, Arena *arena)
{
    Module module;
    Diagnostic diagnostic;
    const char *objection = NULL;
    if (!allocated_mir_load(setup, paths_resolve(path, arena), arena, &module, &objection,
                            &diagnostic))
        return fail(&diagnostic);
    ExitStatus status = objection ? EXIT_FAULT : EXIT_FINE;
    for (uint32_t e = 0; e < module.count; e++)
        status = exit_worst(status, check_function(path, &module.items[e].function, arena));
    if (objection)
        print_line(stdout, "%s: LLVM's verifier rejects it: %s", path, objection);
    return status;
}
