/* Merges two nodes of the graph, if that cannot make it harder to colour. */
#pragma once

#include "alloc/graph_colouring/graph.h"

typedef struct {
    Graph *graph;
    Groups *groups;
    uint64_t effort; /* neighbours visited so far */
    /* Private */
    uint64_t **rows; /* by leader: its row of the adjacency matrix, if it has needed one */
    uint8_t *sides;  /* by leader: of which of the two it is a neighbour */
    IndexVec around; /* those with a side */
} Merger;

Merger merger_start(Graph *graph, Groups *groups);

typedef enum {
    MERGE_DONE,       /* the groups are united, and the degrees are up to date */
    MERGE_UNSAFE,     /* for now */
    MERGE_IMPOSSIBLE, /* two webs that interfere would share a lane */
} MergeResult;

MergeResult merger_try(Merger *merger, const GroupUnion *proposal);
