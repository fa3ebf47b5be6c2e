/* Gives more instructions their short encodings, at no cost in edits. First each web takes the free
 * lane that makes most instructions short, which is mostly that of a source. Then the chains of
 * webs that share a lane in this way compete for the short lanes, and last the first step is
 * repeated. */
#pragma once

#include "alloc/placement.h"
#include "alloc/shared/file_view.h"

/* The file's pieces are the placement's from `first_piece` on. */
void placement_shorten(FileView *view, Placement *placement, uint32_t first_piece);
