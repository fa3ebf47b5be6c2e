/* What-ifs: the same function under other constraints. The difference between the costs of the two
 * allocations is the constraint's price. An allocation of the changed function may be illegal on
 * the real processor, so it is scored and explained, but never emitted. */
#pragma once

#include "ir/function.h"

/* All zeros changes nothing. */
typedef struct {
    const char *text; /* the switches as the user wrote them, joined by commas; NULL for none */
    bool no_ties, no_early_clobbers, no_alignment, no_forms, rvv_overlap;
    uint32_t registers; /* for each file; 0 for all of them */
    VEC(const char *) widened_classes;
} WhatIf;

#define WHAT_IF_SWITCHES                                                                           \
    "no-ties, no-early-clobbers, no-alignment, no-forms, widen=CLASS, registers=N, rvv-overlap"

/* Adds the switches of a list such as "no-ties,widen=vrrc". */
bool what_if_parse(const char *text, Arena *arena, WhatIf *what_if, Diagnostic *diagnostic);

/* `changed` lives in `arena` and shares what it can with `function`. It keeps its forms under
 * `no_forms` too, since an instruction as written pays for not being its cheapest form. */
bool what_if_apply(const WhatIf *what_if, const Function *function, Arena *arena, Function *changed,
                   Diagnostic *diagnostic);

/* What an allocator gets to see under `no_forms`. Its allocations are also those of `function`. */
Function function_without_forms(const Function *function, Arena *arena);

/* Reserves all but the `count` most preferred native registers of each file. It spares those that
 * the function names, and as many more as any one instruction needs for its operands. */
void function_limit_registers(Function *function, uint32_t count);
