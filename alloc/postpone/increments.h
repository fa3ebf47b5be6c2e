/* An increment that comes before the last reads of the old value needs a second register, and a
 * move back. It waits for them.
 *
 *   %next = remat ADD %p, 1                 STORE %p
 *   STORE %p                   becomes      %next = remat ADD %p, 1
 *   %p = COPY %next                         %p = COPY %next
 */
#pragma once

#include "alloc/postpone/rewrite.h"

/* A plan, or NULL if there are none. */
uint32_t *increments_postpone(const Function *function, Arena *arena);
