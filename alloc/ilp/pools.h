/* Which lanes the model need not tell apart, and at which steps it must count them.
 *
 * A pool is a set of lanes that are alike in price, in what calls keep of them, and in the classes
 * that run short. A web of values also knows by name the few lanes that its own operands are fixed
 * in. Its locations are those lanes, and what is left of each pool.
 *
 * Any choice made here gives a true bound. The choices only trade its strength against its size.
 */
#pragma once

#include "alloc/ilp/scope.h"

enum {
    NO_POOL = UINT16_MAX,
    NO_LOCATION = UINT16_MAX
};

typedef struct {
    FileId file;
    LaneId example;
    uint16_t size;
    bool costly;
} Pool;

typedef enum {
    STRAIN_AT_READ = 1 << 0, /* more lanes are live than come free */
    STRAIN_AT_WRITE = 1 << 1,
    STRAIN_CALL = 1 << 2,
    STRAIN_ONE_REFUGE = 1 << 3, /* at most one pool survives the call */
} Strain;

typedef struct {
    uint8_t strain[MAX_FILES];
    int32_t live[MAX_FILES]; /* the most lanes at either point */
    uint32_t tight;          /* the subsets that have too few free lanes for their values */
} StepLoad;

typedef struct {
    uint32_t subsets;    /* of the value: a bit for each subset that an operand confines it to */
    uint32_t last_named; /* of the web: its list in `named` */
    uint64_t named_mask; /* of the web: a filter of that list */
    bool crosses_call;   /* of the web; set only if the scope is thorough */
    bool torn;           /* of the web: no lane suits all its operands */
} ValueNeeds;

typedef struct {
    LaneId lane;
    uint32_t previous;
} NamedLane;

typedef struct {
    const Scope *scope;
    VEC(Pool) pools;
    uint16_t *pool_of; /* by lane; NO_POOL if it is reserved */
    uint16_t free_lanes[MAX_FILES];
    StepLoad *loads; /* by step, from the window's first */
    ValueNeeds *needs;
    VEC(NamedLane) named;
} Pools;

Pools pools_build(const Scope *scope);

/* The last part of that, where the scope has `most_strained`. */
void pools_keep_worst_steps(Pools *pools, FileId file);

static inline const StepLoad *pools_load(const Pools *pools, uint32_t step)
{
    return &pools->loads[step - pools->scope->first_step];
}

static inline const ValueNeeds *pools_web_needs(const Pools *pools, ValueId value)
{
    return &pools->needs[pools->scope->survey->values[value].web];
}

typedef struct {
    uint16_t pool; /* NO_POOL if it spans several */
    LaneId example;
    uint16_t size;
    bool exact; /* the model knows of every value that might want this one lane */
} WebLocation;

/* A web's locations. */
typedef struct {
    VEC(WebLocation) locations;
    uint16_t *location_of; /* by lane; NO_LOCATION if it is reserved or in another file */
    bool has_anonymous;    /* not all locations are exact */
} Atlas;

/* Unless `pooled`, all lanes without a name are one location. */
Atlas atlas_build(const Pools *pools, ValueId web, bool pooled);
