/* One register file of a function as the stages see it, for tests of a stage by itself. */
#pragma once

#include "alloc/shared/file_view.h"
#include "support/inspect.h"

/* With the default weights and settings, the blocks in the input's order, and no passages. */
FileView *view_of(const Function *function, const char *file);

/* The step of the first instruction with this opcode. */
uint32_t step_named(const FileView *view, const char *opcode);

/* The first value of that instruction's nth register operand. */
ValueId value_named(const FileView *view, const char *opcode, uint32_t nth);
