/* Writes files whole or not at all. "-" is standard output. */
#pragma once

#include "cli/file_uses.h"
#include "support/contents.h"

#include <stdio.h>

/* In either case of letters. */
bool path_has_suffix(const char *path, const char *suffix);
bool path_has_any_suffix(const char *path, const char *const *suffixes); /* up to a NULL */

/* `path` as seen from `folder`, which may be NULL. */
const char *path_within(const char *folder, const char *path, Arena *arena);

/* For what is read more than once, or without being asked for: a pipe would hang. */
bool path_check_regular(const char *path, Diagnostic *diagnostic);

/* It may exist already. Its parent must. */
bool folder_make(const char *path, Diagnostic *diagnostic);

/* Where a file goes until it is complete.
 *
 *   Output output;
 *   if (!output_open(&output, path, files, arena, &diagnostic)) ...
 *   fputs(text, output.stream);
 *   if (!output_commit(&output, &diagnostic)) ...
 */
typedef struct {
    FILE *stream;
    const char *path;
    const char *destination; /* with links followed; NULL unless it is a regular file */
    bool replaces;           /* there is such a file already */
    /* Private */
    char *unfinished; /* NULL for a device or a pipe, which is written directly */
} Output;

/* Open outputs before long work, so that one that is unwritable, or an input, is found at once. */
bool output_open(Output *output, const char *path, FileUses *files, Arena *arena,
                 Diagnostic *diagnostic);

/* Opens one for each path that is not NULL, and refuses two in one place. */
bool outputs_open(Output *outputs, const char *const *paths, size_t count, FileUses *files,
                  Arena *arena, Diagnostic *diagnostic);

/* Reports any error of an earlier write, and then leaves what was at `path` as it was. */
bool output_commit(Output *output, Diagnostic *diagnostic);

/* Does nothing to an output that is all zeros, or already committed. */
void output_discard(Output *output);

/* A file in $TMPDIR that has no name there, so that nothing can leave it behind. This process and
 * the programs that it starts reach it by `path`. */
typedef struct {
    FILE *stream;
    char path[32];
} Temporary;

const char *temporary_folder(void);
bool temporary_open(Temporary *temporary, Diagnostic *diagnostic);
void temporary_close(Temporary *temporary);

/* For files that need a name: the whole path of a new folder in $TMPDIR, which goes with its files
 * when the program ends. NULL on failure. */
const char *temporary_folder_make(Arena *arena, Diagnostic *diagnostic);
