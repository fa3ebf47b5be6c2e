/* An allocator in any language: a command that reads the problem as JSON and writes its answer as
 * JSON. docs/exec.md defines both. */
#pragma once

#include <ralab/ralab.h>

/* Replaces this process's standard input and output, so it belongs in a child. */
void exec_allocate(const char *command, RalabFunction *function, RalabAllocation *allocation);
