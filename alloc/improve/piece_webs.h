/* A placement's pieces in webs: those that must keep one lane, or a move would appear. A web can
 * take another lane as a whole without changing what the allocation costs. */
#pragma once

#include "alloc/placement.h"
#include "alloc/shared/file_view.h"
#include "support/lists.h"

typedef struct {
    uint64_t allowed; /* lanes; none if it cannot move */
    uint32_t size;    /* in points */
    uint8_t lane;     /* within the file */
} PieceWeb;

typedef struct {
    VEC(PieceWeb) webs;
    Lists pieces;         /* by web, in the placement */
    uint32_t *of_operand; /* NONE for one of another file, or with no value */
} PieceWebs;

/* For a file of at most 64 lanes, whose pieces are the placement's from `first_piece` on.
 * With `keeps_short_ties`, a result also joins a source whose lane it shares for a short encoding.
 */
PieceWebs piece_webs_build(FileView *view, const Placement *placement, uint32_t first_piece,
                           bool keeps_short_ties, Arena *arena);

/* Gives the pieces and operands the lanes that their webs now have. */
void piece_webs_apply(const PieceWebs *webs, const FileView *view, Placement *placement);
