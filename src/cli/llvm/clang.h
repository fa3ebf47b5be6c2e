/* Compiles C, C++, OpenCL and HIP's device code to bitcode. */
#pragma once

#include "cli/setup.h"

bool clang_reads(const char *path);

/* Adds the file and all that it includes to `reads`. With a NULL `bitcode` it does only that. */
bool clang_compile(const Setup *setup, const char *path, const char *bitcode, Strings *reads,
                   Arena *arena, Diagnostic *diagnostic);
