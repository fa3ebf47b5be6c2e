/* Takes back a schedule that starts many chains of cheap instructions before it finishes any.
 *
 *   %a = remat LOAD ...                %a = remat LOAD ...
 *   %b = remat LOAD ...                %c = remat ADD %a, %seed
 *   %c = remat ADD %a, %seed  becomes  STORE %c
 *   %d = remat ADD %b, %seed           %b = remat LOAD ...
 *   STORE %c                           %d = remat ADD %b, %seed
 *   STORE %d                           STORE %d
 *
 * An instruction waits for the first use of its result if lanes run out on the way, and each input
 * is live there anyway, waits with it, or is a *base* of several such instructions. */
#pragma once

#include "alloc/shared/file_view.h"

/* `crowded_before` is as spill_count_crowded gives it. */
IndexVec on_demand_find(const FileView *view, const uint32_t *crowded_before);
