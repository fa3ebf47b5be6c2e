/* The state shared by the steps that turn a Placement into an Allocation. */
#pragma once

#include "alloc/placement.h"
#include "alloc/realize/parallel_moves.h"
#include "alloc/shared/gaps.h"

typedef enum {
    SITE_BEFORE_GAP, /* by step: ahead of the gap's own transfers */
    SITE_EDGE,       /* by edge */
    SITE_GAP,        /* by step */
} SiteKind;

typedef struct {
    uint32_t index : 30;
    uint32_t kind : 2;
} Site;

/* Until slots are numbered, a transfer names a slot by a value that uses it, or by that value plus
 * the value count for the slot in which a merge is staged. */
typedef struct {
    Transfer transfer;
    Site site;
    uint32_t source_piece; /* or NONE */
    FileId file;
} PlacedTransfer;

/* The value must be in its slot at this point. */
typedef struct {
    ValueId value;
    Point point;
} SlotNeed;

typedef enum {
    PIECES_FILLED, /* those that are defined or required */
    PIECES_PRIMED, /* the primed ones of those */
    PIECES_ALL,
    PIECE_CHOICES
} PieceChoice;

typedef struct {
    const Liveness *liveness;
    const Function *function;
    const Placement *placement;
    const Weights *weights;
    Arena *arena, *scratch;
    Allocation allocation;
    Gaps gaps[MAX_FILES];
    /* Value v has pieces [first_piece[v], first_piece[v + 1]), sorted by their start. */
    Piece *pieces;
    uint32_t *first_piece;
    Point *reach;      /* by piece: the latest end among the value's pieces up to it */
    LaneId *only_lane; /* by value: its lane if it never leaves it, else NO_LANE */
    bool *required;    /* by piece: something reads it */
    IndexVec unfilled; /* required pieces whose sources are still to be found */
    VEC(PlacedTransfer) transfers;
    VEC(SlotNeed) slot_needs;
    Occupancy occupancy[MAX_FILES][PIECE_CHOICES];
} Realizer;

/* pieces.c */

void realizer_index_pieces(Realizer *realizer);

/* A piece that has the value at `point`, in `lane` if there is one; or NONE. */
uint32_t realizer_piece_at(const Realizer *realizer, ValueId value, Point point, LaneId lane);

/* The lanes that these pieces took when it was first asked. */
const Occupancy *realizer_lanes_of(Realizer *realizer, FileId file, PieceChoice choice);

const Occupancy *realizer_occupancy(void *context, FileId file, bool only_primed);
RegId realizer_primed_register(void *context, LaneId lane, Point point);

/* sources.c */

/* Finds where each piece that an operand reads comes from, and each piece that those read. */
void realizer_fill_used_pieces(Realizer *realizer);
void realizer_require(Realizer *realizer, uint32_t piece);
void realizer_fill_required(Realizer *realizer);

/* Adds the transfer that brings `value`, from wherever it is at `before`, to `to`. `shape` is the
 * value that it becomes there. */
void realizer_bring(Realizer *realizer, ValueId value, Point before, ValueId shape, Location to,
                    Site site);

PlacedTransfer *realizer_add_transfer(Realizer *realizer, ValueId shape, Location to, Location from,
                                      Site site);

/* lingering.c */

/* Fills a piece that starts in a gap without an edit, if its lanes still hold the value. */
bool realizer_let_linger(Realizer *realizer, uint32_t index);

/* stores.c */

/* Adds the stores that meet the slot needs, and numbers the slots. */
void realizer_place_stores(Realizer *realizer);

/* sites.c */

/* Orders the transfers of each site into edits, which are left unsorted. */
void realizer_emit(Realizer *realizer);
