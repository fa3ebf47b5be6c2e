/* Gives the favoured lanes to the webs that gain most by them.
 *
 * In a full file no web can change its lane alone. But the webs of two lanes fall into groups that
 * overlap only each other, Kempe chains, and each group can swap the two lanes by itself. */
#pragma once

#include "alloc/improve/piece_webs.h"

/* `gains` is by web: what it is worth to have it in one of the `favoured` lanes. A file that
 * holds a tuple is left alone. */
void piece_webs_swap_lanes(PieceWebs *webs, const FileView *view, const Placement *placement,
                           uint64_t favoured, const int32_t *gains, uint32_t rounds, Arena *arena);
