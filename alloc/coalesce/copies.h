/* A side segment that could not join its value costs a move each time it runs. Spare segments in
 * its bundle keep the copy instead, for as long as lanes are plentiful:
 *
 *   loop: STORE (a, a)       the second a is copied once, before the loop
 */
#pragma once

#include "alloc/coalesce/bundles.h"

extern const Parameter KEEP_COPIES;

/* Where a side segment needs a copy, keeps that copy for the next such side, or round a loop. */
void bundles_keep_copies(Bundles *bundles);
