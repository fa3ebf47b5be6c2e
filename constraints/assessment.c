#include "constraints/assessment.h"

Assessment assess_allocation(const Function *function, const Allocation *allocation,
                             const Weights *weights, Arena *arena, Arena *scratch)
{
    Violations violations = check_allocation(function, allocation, arena, scratch);
    for (uint32_t v = 0; v < violations.count; v++)
        if (violations.items[v].kind == VIOLATION_MALFORMED)
            return (Assessment){.violations = violations};
    return (Assessment){violations, true,
                        cost_of_allocation(function, allocation, weights, scratch)};
}
