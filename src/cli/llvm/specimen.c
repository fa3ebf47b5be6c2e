#include "cli/llvm/specimen.h"

#include "cli/llvm/llc_flags.h"
#include "cli/llvm/tool.h"
#include "report/result.h"
#include "support/escape.h"

#include <ctype.h>
#include <math.h>

/* The text of `specimen` becomes what `command` makes of `from`. */
static bool convert(Specimen *specimen, const Specimen *like, const char *from, Strings command,
                    Arena *arena, Diagnostic *diagnostic)
{
    *specimen = (Specimen){like->setup, {.path = like->input.path}, like->is_mir};
    Temporary *text = &specimen->input.substitute;
    ToolRun run = {.subject = like->input.path, .patience = like->setup.tool_patience};
    if (!temporary_open(text, diagnostic))
        return false;
    strings_append(&run.command, command, arena);
    strings_add(&run.command, arena, "-o", text->path, from);
    return tool_run(&run, arena, diagnostic);
}

/* Given the triple, opt adds the data layout without which other tools would misalign loads. */
static Strings printing_command(const Specimen *specimen, Arena *arena)
{
    Strings command = {0}, arguments = specimen->setup.llc_arguments;
    if (specimen->is_mir)
        strings_add(&command, arena, specimen->setup.llc, "-x=mir", "-run-pass=none");
    else
        strings_add(&command, arena, LLVM_TOOL_OPT, "-S");
    strings_append(
        &command,
        options_named(arguments, specimen->is_mir ? MACHINE_OPTIONS : "mtriple", true, arena),
        arena);
    return command;
}

static bool settle_arguments(Specimen *opened, Arena *arena, Diagnostic *diagnostic)
{
    Strings all = {0};
    strings_append(&all, opened->input.flags, arena);
    strings_append(&all, opened->setup.llc_arguments, arena);
    opened->setup.llc_arguments = all;
    if (has_option(all, "mtriple march"))
        return true;
    const char *answer = llc_describe(&opened->setup, llc_input_operand(&opened->input, arena),
                                      opened->input.path, false, arena, diagnostic);
    const char *triple = answer ? tool_value(answer, "triple: ", arena) : NULL;
    if (triple)
        vec_push(arena, &opened->setup.llc_arguments, arena_printf(arena, "-mtriple=%s", triple));
    return answer != NULL;
}

bool specimen_open(Specimen *specimen, const Setup *setup, const char *path, Arena *arena,
                   Diagnostic *diagnostic)
{
    *specimen = (Specimen){0};
    if (!llvm_reads(path))
        return diagnose(diagnostic, (SourcePlace){.file = path_for_messages(path)},
                        "this needs a " LLVM_INPUTS " file");
    if (setup->counts)
        return diagnose(diagnostic, (SourcePlace){0},
                        "--counts are of the whole program, and cannot go with a part of it; a "
                        "profile can, by --clang-arg=-fprofile-use=FILE");
    Specimen opened = {.setup = *setup, .is_mir = path_has_suffix(path, ".mir")};
    bool is_open = llvm_is_usable(setup, arena, diagnostic) &&
                   llc_input_open(&opened.input, setup, path, arena, diagnostic) &&
                   settle_arguments(&opened, arena, diagnostic) &&
                   convert(specimen, &opened, llc_input_operand(&opened.input, arena),
                           printing_command(&opened, arena), arena, diagnostic);
    specimen_close(&opened);
    return is_open;
}

bool specimen_extract(Specimen *specimen, const Specimen *whole, const char *function, Arena *arena,
                      Diagnostic *diagnostic)
{
    return convert(specimen, whole, whole->input.substitute.path,
                   STRINGS(LLVM_TOOL_EXTRACT, "-S", arena_printf(arena, "-func=%s", function)),
                   arena, diagnostic);
}

bool specimen_strip_debug(Specimen *specimen, const Specimen *whole, Arena *arena,
                          Diagnostic *diagnostic)
{
    return convert(specimen, whole, whole->input.substitute.path,
                   STRINGS(LLVM_TOOL_OPT, "-S", "-strip-debug"), arena, diagnostic);
}

void specimen_close(Specimen *specimen)
{
    llc_input_close(&specimen->input);
}

/* With `prefix` before each of `specials`. */
static const char *prefixed(const char *text, const char *specials, const char *prefix,
                            Arena *arena)
{
    char *result = arena_alloc(arena, (strlen(prefix) + 1) * strlen(text) + 1), *end = result;
    for (; *text; *end++ = *text++)
        if (strchr(specials, *text))
            end = stpcpy(end, prefix);
    *end = '\0';
    return result;
}

void specimen_select(Specimen *specimen, const char *function, Arena *arena)
{
    Setup *setup = &specimen->setup;
    setup->filter = arena_printf(arena, "^%s$", prefixed(function, "\\^$.|?*+()[{", "\\", arena));
    regcomp(&setup->filter_pattern, setup->filter, REG_EXTENDED | REG_NOSUB);
}

const char *shell_quoted(const char *word, Arena *arena)
{
    const char *end = word;
    while (*end && (isalnum((unsigned char)*end) || strchr("+,-./:=_", *end)))
        end++;
    return *end || !*word ? arena_printf(arena, "'%s'", prefixed(word, "'", "'\\'", arena)) : word;
}

const char *specimen_arguments(const Specimen *specimen, Arena *arena)
{
    const char *text = "";
    Strings arguments = specimen->setup.llc_arguments;
    for (uint32_t a = 0; a < arguments.count; a++)
        text = arena_printf(arena, "%s %s", text, shell_quoted(arguments.items[a], arena));
    return text;
}

void specimen_print_run_line(FILE *out, const Specimen *specimen, const char *rest, Arena *arena)
{
    print_line(out, "%s RUN: llc%s %%s -o -%s", specimen_comment(specimen),
               prefixed(specimen_arguments(specimen, arena), "%", "%", arena), rest);
}

bool specimen_print_text(FILE *out, const char *path, Diagnostic *diagnostic)
{
    Contents text;
    if (!contents_open(path, &text, diagnostic))
        return false;
    for (size_t at = 0, length; at < text.length; at += length) {
        const char *line = text.bytes + at, *end = memchr(line, '\n', text.length - at);
        length = end ? (size_t)(end + 1 - line) : text.length - at;
        const char *comment = memmem(line, length, "; ModuleID = ", strlen("; ModuleID = "));
        if (comment != line + strspn(line, " "))
            fwrite(line, 1, length, out);
    }
    contents_close(&text);
    return true;
}

json_t *llc_run_for_rows(const Setup *setup, const LlcInput *input, LlcJob job, Arena *arena,
                         Diagnostic *diagnostic)
{
    Temporary report = {0};
    job.report = report.path;
    bool ran =
        temporary_open(&report, diagnostic) && llc_run(setup, input, &job, arena, diagnostic);
    json_t *rows = ran ? json_object() : NULL;
    for (json_t *row; ran && (row = json_loadf(report.stream, JSON_DISABLE_EOF_CHECK, NULL));)
        json_object_set_new(rows, result_text(row, "function"), row);
    temporary_close(&report);
    return rows;
}

double rows_gap(const json_t *dear, const json_t *cheap, const char *function)
{
    const json_t *first = json_object_get(dear, function),
                 *second = json_object_get(cheap, function);
    return result_is_scored(first) && result_is_scored(second)
               ? result_number(first, "cost") - result_number(second, "cost")
               : NAN;
}
