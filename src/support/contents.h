/* Reads whole files. "-" is standard input. */
#pragma once

#include "support/diagnostic.h"

#include <stddef.h>

/* A file's bytes, mapped into memory. No NUL follows them. */
typedef struct {
    const char *bytes;
    size_t length;
} Contents;

bool contents_open(const char *path, Contents *contents, Diagnostic *diagnostic);
void contents_close(Contents *contents);

/* Call it as a reader passes from offset `from` to `to`: it gives back the memory of the pages
 * behind, so that a large file takes no more than a small one. They can still be read. */
void contents_pass(Contents contents, size_t from, size_t to);

/* "PATH: error: cannot ACTION: " and what errno says. Returns false. */
bool diagnose_cannot(const char *action, const char *path, Diagnostic *diagnostic);

/* How messages name an input. */
const char *path_for_messages(const char *path);
bool path_is_standard_stream(const char *path);
