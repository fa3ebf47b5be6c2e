/* An error in the user's input: its place and its cause. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char text[1024]; /* "gemm.ra:14:23: error: ...", without a newline */
} Diagnostic;

typedef struct {
    const char *file;      /* NULL when no file is at fault */
    uint32_t line, column; /* from 1; 0 when unknown */
} SourcePlace;

/* Always returns false, so that a failing function can `return diagnose(...)`. */
__attribute__((format(printf, 3, 4))) bool diagnose(Diagnostic *diagnostic, SourcePlace place,
                                                    const char *format, ...);
