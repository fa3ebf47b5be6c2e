/* Builds a program: llc with an allocator, the assembler, and a static link. */
#pragma once

#include "cli/measure/program.h"

/* `number` sets this build's files apart from the others'. */
bool program_build(Program *program, const char *allocator, uint32_t number, Build *build,
                   Diagnostic *diagnostic);

/* Links `executable` again, with its functions in an order that `layout` decides; 0 is their own.
 */
bool program_link(const Program *program, const Build *build, uint64_t layout,
                  Diagnostic *diagnostic);
