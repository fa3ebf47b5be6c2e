/* Finds uses of one value of which no two can read the same copy.
 *
 *   LOAD %x1:%y        %x1, %x2 and %x3 are live together, so they are in three lanes,
 *   LOAD %x2:%y        and %y has to be beside each
 *   LOAD %x3:%y
 *
 * A conflict asks for one more copy of %y. Here it takes as many as there are uses, less those that
 * some event frees from the others.
 */
#pragma once

#include "alloc/ilp/cuts/conflict_events.h"

typedef struct {
    ConflictEvent event;
    uint32_t frees; /* at most so many uses */
} CliqueEvent;

typedef struct {
    uint32_t size;
    uint32_t definition; /* a node */
    IndexVec arcs;       /* from there to the uses: each copy is made on one of them */
    VEC(CliqueEvent) events;
} Clique;

typedef VEC(Clique) Cliques;

Cliques cliques_find(const Network *network, const double *amounts, Arena *arena);
