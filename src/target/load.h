/* Targets as JSON. docs/targets.md defines the format. */
#pragma once

#include "target/target.h"

#include <stdio.h>

/* `name` is a built-in target or the path of a JSON file. The target lives in `arena`. */
const Target *target_load(const char *name, Arena *arena, Diagnostic *diagnostic);

const Target *target_read(const char *text, size_t length, const char *path, Arena *arena,
                          Diagnostic *diagnostic);

bool target_write(FILE *out, const Target *target);

/* NULL past the last one. */
const char *target_builtin_name(uint32_t index);
