/* The public API as JSON: what `ralab export` writes and `exec:` allocators read, and what these
 * answer. docs/exec.md defines the documents. Writers return false if memory or `out` fails. */
#pragma once

#include <ralab/ralab.h>

/* Blocks with their live values, steps with their pressure, and values with their intervals. */
bool api_write_liveness(RalabFunction *function, FILE *out);

/* The same, with the target's registers and the interference graph. */
bool api_write_problem(RalabFunction *function, FILE *out);

/* What is wrong with the answer becomes the allocation's error. */
void api_read_answer(FILE *in, RalabAllocation *allocation);
