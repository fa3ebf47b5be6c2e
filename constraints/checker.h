/* Says whether an allocation is legal and computes what its function does. It shares no code with
 * the analyses or the allocators, and trusts nothing in the allocation, not even its indices. */
#pragma once

#include "constraints/violation.h"

/* Empty when the allocation is right, and cut off at MAX_VIOLATIONS. A lost value is reported at
 * each operand that reads it, and the message says where it was lost. The result lives in `arena`;
 * `scratch` is rewound. */
Violations check_allocation(const Function *function, const Allocation *allocation, Arena *arena,
                            Arena *scratch);
