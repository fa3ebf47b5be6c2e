/* The state shared by the steps that turn a Placement into an Allocation. */
#pragma once

#include "alloc/placement.h"
#include "alloc/realize/parallel_moves.h"
#include "alloc/shared/gaps.h"
#include "analysis/remat.h"

typedef enum {
    SITE_BEFORE_GAP, /* by step: ahead of the gap's own transfers */
    SITE_EDGE,       /* by edge */
    SITE_GAP,        /* by step */
} SiteKind;

typedef struct {
    uint32_t index : 30;
    uint32_t kind : 2;
} TransferSite;

/* Until slots are numbered, a transfer names a slot by a value that uses it, or by that value plus
 * the value count for the slot in which a merge is staged. */
typedef struct {
    Transfer transfer;
    TransferSite site;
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
    const Prices *prices;
    const Configuration *configuration;
    Arena *arena, *scratch;
    Allocation allocation;
    Gaps gaps[MAX_FILES];
    /* Value v has pieces [first_piece[v], first_piece[v + 1]), sorted by their start. */
    Piece *pieces;
    uint32_t *first_piece;
    IndexVec placed;       /* the values that have any */
    Point *reach;          /* by piece: at least the latest end among the value's pieces up to it */
    LaneId *only_lane;     /* by value: its lane if it never leaves it, else NO_LANE */
    bool *required;        /* by piece: something reads it */
    bool *is_read_by_edit; /* by value */
    IndexVec unfilled;     /* required pieces whose sources are still to be found */
    VEC(PlacedTransfer) transfers;
    VEC(SlotNeed) slot_needs;
    Location *memory_slots; /* by memory use, named as in transfers */
    Occupancy occupancy[MAX_FILES][PIECE_CHOICES];
} Realizer;

extern const Parameter STORE_AT_ONCE, LONG_STORE_AT_ONCE, SPLIT_EDGE_STORE, FRAMELESS_STORE,
    HOIST_SHARE;

/* pieces.c */

void realizer_index_pieces(Realizer *realizer);

/* The end of the value's pieces that start by `point`. */
static inline uint32_t realizer_pieces_until(const Realizer *realizer, ValueId value, Point point)
{
    uint32_t low = realizer->first_piece[value];
    uint32_t count = realizer->first_piece[value + 1] - low;
    for (; count > 1; count -= count / 2)
        low += realizer->pieces[low + count / 2].from <= point ? count / 2 : 0;
    return low + (count && realizer->pieces[low].from <= point);
}

/* A piece that has the value at `point`, in `lane` if there is one; or NONE. */
uint32_t realizer_piece_at(const Realizer *realizer, ValueId value, Point point, LaneId lane);

/* Where it is defined or merged, or NO_LANE if that is in memory. */
LaneId realizer_first_lane(const Realizer *realizer, ValueId value);

static inline LaneId realizer_lane_of_use(const Realizer *realizer, const Use *use)
{
    RegId reg = realizer->allocation.registers[use->operand];
    return realizer->function->target->registers[reg].lanes[use->operand_lane];
}

/* Moves the end of a piece, later or back to where it was. */
void realizer_set_end(Realizer *realizer, uint32_t index, Point to);

/* Says whether these lanes count as taken, for realizer_is_idle. */
void realizer_mark(Realizer *realizer, Piece piece, bool taken);

/* There may be no more than the value had. */
void realizer_replace_pieces(Realizer *realizer, ValueId value, Piece *pieces, uint32_t count);

/* Builds `gaps`, unless that is done. */
void realizer_find_gaps(Realizer *realizer);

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
                    TransferSite site);

PlacedTransfer *realizer_add_transfer(Realizer *realizer, ValueId shape, Location to, Location from,
                                      TransferSite site);

/* repeats.c */

/* A value's definition, repeated just after the point `before`. */
typedef struct {
    ValueId value;
    Point before;
    LaneId to; /* NO_LANE for a slot */
    TransferSite site;
} Repeat;

static inline bool reads_a_value(const Liveness *liveness, uint32_t operand)
{
    return !(liveness->function->operands.items[operand].flags & OPERAND_DEF) &&
           liveness->operand_lanes[operand] != NONE && operand_values(liveness, operand)[0] != NONE;
}

bool repeat_has_inputs(Realizer *realizer, const Repeat *repeat);

/* Of it and of the repeats that bring it a missing input first; infinite if none can. */
double repeat_price_of_chain(Realizer *realizer, const Repeat *repeat);

/* Fills in the transfer's registers and its chain, and requires the pieces that it reads. */
void repeat_name_inputs(Realizer *realizer, const Repeat *repeat, Transfer *transfer);

/* sinking.c */

void realizer_sink_definitions(Realizer *realizer);

/* lingering.c */

/* Whether no piece has these lanes over these points, and no clobber would destroy the value. */
bool realizer_is_idle(Realizer *realizer, const Piece *piece);

/* A recent piece of the block that has ended, but whose lane still holds the value until `until`;
 * or NONE. */
uint32_t realizer_lingering_piece(Realizer *realizer, ValueId value, LaneId lane, Point until);

/* Fills a piece that starts in a gap without an edit, if its lanes still hold the value. */
bool realizer_let_linger(Realizer *realizer, uint32_t index);

/* stores.c */

/* Adds the stores that meet the slot needs, and numbers the slots. */
void realizer_place_stores(Realizer *realizer);

/* sites.c */

/* Whether the edge takes so much of its source's flow that it is not worth a block of its own. */
bool edge_is_worth_hoisting(const Realizer *realizer, const Edge *edge);

/* Orders the transfers of each site into edits, which are left unsorted. */
void realizer_emit(Realizer *realizer);
