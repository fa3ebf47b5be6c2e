/* The files that a command reads and those that it writes, so that none is both.
 *
 * A file is known by its device and inode, and so under any spelling and through any link.
 * Whichever use comes second is refused, which is always before an output replaces anything.
 */
#pragma once

#include "cli/words.h"
#include "support/diagnostic.h"
#include "support/hash_table.h"

typedef struct {
    Strings read; /* the regular files, each once */
    bool has_refused;
    /* Private */
    HashTable uses;
    Arena arena;
} FileUses;

/* Standard input counts as read. It lasts as long as `arena`, and is not hurt by later rewinds. */
FileUses *file_uses_new(Arena *arena);

/* Both accept, and forget, a path at which there is no regular file. */
bool file_uses_read(FileUses *files, const char *path, Diagnostic *diagnostic);
bool file_uses_write(FileUses *files, const char *path, Diagnostic *diagnostic);

bool file_uses_read_all(FileUses *files, Strings paths, Diagnostic *diagnostic);
