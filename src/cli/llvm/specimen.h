/* A user's input as one text of LLVM IR or MIR, with all the arguments that llc needs for it: what
 * `reduce` shrinks, and what `repro` hands to LLVM's developers. */
#pragma once

#include "cli/llvm/llc.h"

#include <jansson.h>

typedef struct {
    Setup setup;    /* its `llc_arguments` are complete */
    LlcInput input; /* its substitute is the text, which has no comments */
    bool is_mir;
} Specimen;

/* Close each of these even if it fails. */
bool specimen_open(Specimen *specimen, const Setup *setup, const char *path, Arena *arena,
                   Diagnostic *diagnostic);
/* For IR only. The first keeps one function, and declares what that refers to. */
bool specimen_extract(Specimen *specimen, const Specimen *whole, const char *function, Arena *arena,
                      Diagnostic *diagnostic);
bool specimen_strip_debug(Specimen *specimen, const Specimen *whole, Arena *arena,
                          Diagnostic *diagnostic);
void specimen_close(Specimen *specimen);

/* From here on, reports and dumps have only this function. */
void specimen_select(Specimen *specimen, const char *function, Arena *arena);

/* Its arguments for llc, quoted for a shell, each after a space. */
const char *specimen_arguments(const Specimen *specimen, Arena *arena);

/* "; RUN: llc ... %s -o -" and then `rest`, which lit and ralab both read. */
void specimen_print_run_line(FILE *out, const Specimen *specimen, const char *rest, Arena *arena);

/* What starts a comment in it. */
static inline const char *specimen_comment(const Specimen *specimen)
{
    return specimen->is_mir ? "#" : ";";
}

/* Copies a text that one of LLVM's tools wrote, less the comment that names the tool's input. */
bool specimen_print_text(FILE *out, const char *path, Diagnostic *diagnostic);

/* Runs llc, and gives a new object with the report's row for each function under its name. NULL if
 * llc fails. */
json_t *llc_run_for_rows(const Setup *setup, const LlcInput *input, LlcJob job, Arena *arena,
                         Diagnostic *diagnostic);

/* How much more a function costs in one such report than in another; NAN unless both score it. */
double rows_gap(const json_t *dear, const json_t *cheap, const char *function);

/* As it is if a shell takes it for one word, and else in quotes. */
const char *shell_quoted(const char *word, Arena *arena);
