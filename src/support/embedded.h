/* Text files that the build compiles in. */
#pragma once

typedef struct {
    const char *name, *text;
} EmbeddedFile;

/* A table ends with a NULL name. */
extern const EmbeddedFile builtin_targets[];
extern const EmbeddedFile report_assets[];

/* NULL if the table has no such file. */
const char *embedded_text(const EmbeddedFile *table, const char *name);
