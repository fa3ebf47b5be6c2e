/* Gives more instructions their short encodings, at no cost in edits: webs change lanes, and push
 * a few others out of the short registers, wherever the number of short instructions rises. */
#pragma once

#include "alloc/placement.h"
#include "alloc/shared/file_view.h"

/* The file's pieces are the placement's from `first_piece` on. */
void placement_shorten(FileView *view, Placement *placement, uint32_t first_piece);
