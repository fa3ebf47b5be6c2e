/* Chooses a form for each instruction before registers are assigned, so that an allocator need know
 * nothing of forms.
 *
 * A form's estimate is its own price, a move for each tied source that lives on, and a move for a
 * tie between values that lean different ways (see leanings.h). The choice goes backward through
 * the function, and each tie passes on where its result is wanted:
 *
 *   %sum = PHI ..., %next          %t leans toward %sum through its source, and %next is wanted
 *   %t = ADD %x, %sum              there. So both additions are tied to their second source.
 *   %next = ADD %y, %t
 *
 * The choice is provisional: forms_settle has the last word, when the registers are known. */
#pragma once

#include "alloc/forms/choice.h"
#include "alloc/residency.h"

/* Points `liveness` at the chosen function, whose numbering is that of the written one. There,
 * OPERAND_MEMORY marks each use that some form can read from memory by itself. */
FormChoice forms_choose(Liveness *liveness, const Prices *prices, Arena *arena);

/* Chooses again for a step that reads spilled values of `file`, and marks just the uses that the
 * new form can read from memory. `in_memory` has a bit for each position whose value is only there.
 * True if a constraint changed. */
bool forms_choose_again(FormChoice *choice, uint32_t step, FileId file, const Residency *residency,
                        uint64_t in_memory);
