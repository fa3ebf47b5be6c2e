/* The descriptions in builtin/, which the build embeds. */
#pragma once

typedef struct {
    const char *name, *text;
} BuiltinTarget;

/* Ends with a NULL name. */
extern const BuiltinTarget builtin_targets[];
