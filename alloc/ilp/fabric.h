/* An allocation whose lanes are not chosen yet.
 *
 * A part is an operand, or a stretch of one copy of a value. It claims lanes at distances from its
 * base over spans of time. Joints fix the distance between the bases of two parts. The fabric
 * refuses any claim or joint that would force two values into one lane, and can be wound back.
 */
#pragma once

#include "alloc/ilp/routes.h"

/* A point has many ticks, so that the edits in the gap before it can follow one another. Its own
 * instruction runs at the last. */
typedef uint32_t Tick;

enum {
    TICKS = 256,
    BUCKET_TICKS = 8 * TICKS
};

static inline Tick first_tick(Point point)
{
    return point * TICKS;
}

static inline Tick last_tick(Point point)
{
    return point * TICKS + TICKS - 1;
}

typedef struct {
    Tick from, to;
    uint32_t part;
    uint32_t owner; /* claims of one owner may share a lane */
    int32_t offset;
    uint32_t next; /* of the part */
    /* The value, if the claim only keeps it where it is, so that a partner may be there too. */
    ValueId sharer;
} Claim;

typedef struct {
    LaneSet bases; /* where it may lie; unused for a slot */
    uint32_t first_claim;
    FileId file;
    bool in_slot;
    /* Its component, as a disjoint set with distances and as a ring. */
    uint32_t parent, next;
    int32_t offset; /* from its parent */
    uint32_t size;
    LaneSet common_bases; /* of a root */
} Part;

/* The base of `b` is `offset` lanes after that of `a`. */
typedef struct {
    uint32_t a, b;
    int32_t offset;
    double price; /* of a move in its place; infinite where none can go */
} Joint;

typedef struct {
    uint32_t child, root;
    LaneSet common_bases;
} Union;

typedef struct {
    uint32_t parts, claims, joints, unions;
} FabricMark;

enum {
    /* Parts at base 0, to which fixed lanes and the outside's slots are joined. */
    GROUND,
    SLOT_GROUND
};

typedef struct {
    Arena *arena;
    const Sharing *sharing;
    VEC(Part) parts;
    VEC(Claim) claims;
    VEC(Joint) joints;
    VEC(Union) unions;
    IndexVec *buckets; /* the claims that touch each run of BUCKET_TICKS */
} Fabric;

/* Claims may lie anywhere before `end`. */
Fabric fabric_empty(const Sharing *sharing, Point end, Arena *arena);

/* `bases` is NULL for a slot. */
uint32_t fabric_add_part(Fabric *fabric, FileId file, const LaneSet *bases);

/* These may leave things half done when they fail: wind back to a mark. */
bool fabric_claim(Fabric *fabric, Claim claim);
bool fabric_join(Fabric *fabric, Joint joint);
/* Fixes the part's base. It is no joint, so it binds the part to no other. */
bool fabric_ground(Fabric *fabric, uint32_t part, uint32_t base);

FabricMark fabric_mark(const Fabric *fabric);
void fabric_rewind(Fabric *fabric, FabricMark mark);

/* The root of the part's component, and the part's distance from it. */
uint32_t fabric_root(const Fabric *fabric, uint32_t part, int32_t *offset);

/* Visits the claims that cannot share a lane with `claim`, some of them more than once. */
typedef struct {
    uint32_t bucket, nth;
    const Claim *rival;
} Rivals;

static inline bool rivals_next(const Fabric *fabric, const Claim *claim, Rivals *rivals)
{
    for (; rivals->bucket <= (claim->to - 1) / BUCKET_TICKS; rivals->bucket++, rivals->nth = 0) {
        const IndexVec *bucket = &fabric->buckets[rivals->bucket];
        while (rivals->nth < bucket->count) {
            const Claim *other = rivals->rival =
                &fabric->claims.items[bucket->items[rivals->nth++]];
            if (other->from < claim->to && claim->from < other->to &&
                other->owner != claim->owner &&
                (claim->sharer == NONE || other->sharer == NONE ||
                 !values_may_share(fabric->sharing, claim->sharer, other->sharer)))
                return true;
        }
    }
    return false;
}

#define for_each_rival(rivals, fabric, claim)                                                      \
    for (Rivals rivals = {(claim)->from / BUCKET_TICKS, 0, NULL};                                  \
         rivals_next(fabric, claim, &rivals);)

#define for_each_claim(claim, fabric, part)                                                        \
    for (const Claim *claim = fabric_claim_at(fabric, (fabric)->parts.items[part].first_claim);    \
         claim; claim = fabric_claim_at(fabric, claim->next))

static inline const Claim *fabric_claim_at(const Fabric *fabric, uint32_t index)
{
    return index == NONE ? NULL : &fabric->claims.items[index];
}
