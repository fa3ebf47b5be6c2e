/* Targets as JSON. docs/targets.md defines the format. */
#pragma once

#include "target/target.h"

#include <stdio.h>

enum {
    TARGET_FORMAT_VERSION = 1,
    MAX_TARGET_TEXT = 4 << 20
};

/* `name` is a built-in target or the path of a JSON file. The target lives in `arena`. */
const Target *target_load(const char *name, Arena *arena, Diagnostic *diagnostic);

const Target *target_read(const char *text, size_t length, const char *path, Arena *arena,
                          Diagnostic *diagnostic);

/* For a name that stands at `place` in another file. */
const Target *target_load_at(const char *name, SourcePlace place, Arena *arena,
                             Diagnostic *diagnostic);

/* For JSON that starts at `place`. Given `used`, other text may follow, and that gets its offset.
 */
const Target *target_read_at(const char *text, size_t length, SourcePlace place, size_t *used,
                             Arena *arena, Diagnostic *diagnostic);

bool target_write(FILE *out, const Target *target);

/* NULL past the last one. */
const char *target_builtin_name(uint32_t index);

/* The JSON of a built-in target, or NULL. */
const char *target_builtin_text(const char *name);

/* Some editors start UTF-8 files with one. 0 if the text has none. */
size_t byte_order_mark_length(const char *text, size_t length);
