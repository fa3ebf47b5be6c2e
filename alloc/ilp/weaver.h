/* What weave.c, which lists the uses, shares with trace.c, which follows each back. */
#pragma once

#include "alloc/ilp/weave.h"

enum {
    /* Besides a location of the value's web, a copy may be wanted in: */
    ANY_REGISTER = NO_LOCATION,
    A_SLOT = NO_LOCATION - 1
};

typedef struct {
    Spot spot;
    uint16_t location;
    uint8_t width; /* the bytes that must survive on the way */
} Want;

typedef struct {
    Want is;
    uint32_t station;
    uint32_t next; /* at the station */
} Copy;

typedef struct {
    Weave *weave;
    Guide *guide;
    const Model *model;
    const Routes *routes;
    const Liveness *liveness;
    Fabric *fabric;
    VEC(Copy) copies;
    uint32_t *first_copy;    /* by station */
    uint32_t *first_arrival; /* by link */
    uint32_t *tracing; /* by station, twice: the copies there, and slots, still on their way back */
    LaneSet file_lanes[MAX_FILES];
    /* Of the use in hand */
    int64_t fuel;
    bool lenient;     /* the solution's locations no longer bind */
    double allowance; /* edits may be added in gaps of up to this frequency */
    double refused;   /* the coldest gap above that which would have helped */
} Weaver;

static inline const Station *station_at(const Weaver *weaver, uint32_t index)
{
    return &weaver->routes->stations.items[index];
}

static inline const Value *value_at(const Weaver *weaver, uint32_t station)
{
    return &weaver->liveness->values[station_at(weaver, station)->value];
}

/* How many copies the solution has at the station, in a location, in A_SLOT or in ANY_REGISTER. */
uint32_t weaver_copies_planned(const Weaver *weaver, uint32_t station, uint32_t location);

void weaver_add_copy(Weaver *weaver, uint32_t station, Want is);

/* Has the station's value at the wanted spot. If that fails, nothing has changed. */
bool weaver_supply(Weaver *weaver, uint32_t station, Want want);
