/* Values on their way between registers and slots, and the state in which they are ordered. */
#pragma once

#include "alloc/shared/points.h"
#include "ir/allocation.h"

typedef enum {
    AT_LANE,  /* the index is a lane of the target */
    AT_SLOT,  /* a stack slot */
    AT_REMAT, /* an instruction to repeat; only a source */
} LocationKind;

typedef struct {
    uint32_t index : 30;
    uint32_t kind : 2;
} Location;

typedef struct Transfer {
    Location to, from;
    uint32_t first_register; /* of a repeat with inputs: as in Edit, complete but for `to` */

    uint8_t lane_count, width;
    uint8_t source_width; /* unless 0: the width of the slot that is read, which may be greater */
    bool primed;
    /* Lanes that a repeat reads though nothing is in them afterwards, or only its result. No other
     * transfer may write them. */
    uint8_t input_lanes;
    LaneId input;
    const struct Transfer *earlier; /* a repeat that must go first, into the same lanes; or NULL */
} Transfer;

/* Says which lanes of a file are taken, or hold primed values, at each point. It is only asked when
 * a temporary is needed, so the answer can be built late. */
typedef struct {
    const Occupancy *(*get)(void *context, FileId file, bool only_primed);
    void *context;
    /* The register that is primed over `lane` at `point`. Without it none is borrowed intact. */
    RegId (*primed_register)(void *context, LaneId lane, Point point);
} OccupancySource;

typedef struct {
    uint32_t reads, writes;
} SlotTraffic;

typedef struct {
    const Function *function;
    Allocation *allocation;
    Arena *arena, *scratch;
    OccupancySource occupancy;
    LaneSet paid_for; /* callee-saved lanes that are in use anyway */
    /* Private */
    uint8_t *pending_writes;
    uint16_t *pending_reads;
    VEC(SlotTraffic) pending_in_slot;
    VEC(Transfer) pending, done;
    VEC(RegId) unprimed;
    /* What a temporary holds, as long as no edit has followed the first `edit_count`. */
    struct Carried {
        Transfer transfer;
        uint32_t base, edit_count;
    } carried;
} MoveOrderer;

typedef struct {
    Place place;
    FileId file;
    Point after; /* the lanes taken here hold their final values when the edits end */
    double frequency;
} MoveSite;
