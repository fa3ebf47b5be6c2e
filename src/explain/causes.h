/* Why an allocation has each of its edits. It reads only the function and the finished allocation,
 * so it serves every allocator. */
#pragma once

#include "explain/cause.h"

/* As reports spell it: "repeated-lane". */
const char *cause_kind_name(CauseKind kind);

/* By edit. The allocation must have no VIOLATION_MALFORMED. The result lives in `arena`, and
 * `scratch` is rewound. */
Cause *causes_find(const Function *function, const Allocation *allocation, Arena *arena,
                   Arena *scratch);
