/* Which lanes the model need not tell apart, and at which steps it must count them.
 *
 * A pool is a set of lanes that are alike in price, in what calls keep of them, and in the classes
 * that run short. A web of values also knows by name the few lanes that its own operands are fixed
 * in.
 *
 * Any choice made here gives a true bound. The choices only trade its strength against its size.
 */
#pragma once

#include "alloc/ilp/model/scope.h"

enum {
    NO_POOL = UINT16_MAX
};

typedef struct {
    FileId file;
    LaneId example;
    uint16_t size;
    bool costly;
} LanePool;

typedef enum {
    SHORTAGE_AT_READ = 1 << 0, /* more lanes are live than cost nothing */
    SHORTAGE_AT_WRITE = 1 << 1,
    SHORTAGE_CALL = 1 << 2,         /* a call destroys some lanes */
    SHORTAGE_ONE_SURVIVOR = 1 << 3, /* the pools that survive it need not be told apart */
    SHORTAGE_OF_SURVIVORS = 1 << 4, /* more lanes are live than survive it at no cost */
} Shortage;

typedef struct {
    uint8_t shortage[MAX_FILES];
    int32_t live[MAX_FILES]; /* the most lanes at either point */
    uint32_t tight;          /* the subsets that have too few free lanes for their values */
} StepPressure;

typedef struct {
    uint32_t subsets;    /* of the value: a bit for each subset that an operand confines it to */
    uint32_t last_named; /* of the web: its list in `named` */
    uint64_t named_mask; /* of the web: a filter of that list */
    bool crosses_call;   /* of the web; set only if the scope is thorough */
    bool tells_classes_apart; /* of the web: no lane suits all its operands, in all their forms */
} ValueNeeds;

typedef struct {
    LaneId lane;
    uint32_t previous;
} NamedLane;

typedef struct {
    const Scope *scope;
    VEC(LanePool) pools;
    uint16_t *pool_of; /* by lane; NO_POOL if it is reserved */
    uint16_t free_lanes[MAX_FILES];
    StepPressure *pressure; /* by step, from the window's first */
    ValueNeeds *needs;
    VEC(NamedLane) named;
} LanePools;

LanePools pools_build(const Scope *scope);

static inline const StepPressure *pools_pressure(const LanePools *pools, uint32_t step)
{
    return &pools->pressure[step - pools->scope->first_step];
}

static inline const ValueNeeds *pools_web_needs(const LanePools *pools, ValueId value)
{
    return &pools->needs[pools->scope->instance->values[value].web];
}
