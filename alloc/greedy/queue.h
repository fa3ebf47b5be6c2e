/* The bundles and loose values that wait for lanes. The first bundles are sorted once for each
 * window; those that come back go into a heap. */
#pragma once

#include "alloc/greedy/matrix.h"
#include "support/heap.h"

/* The lowest goes first. Among bundles within one block it rises with their start, point for point.
 */
typedef uint32_t BundleRank(const Bundle *bundle, const FileView *view);

typedef struct {
    LaneMatrix *matrix;
    BundleRank *rank;
    uint64_t *next_sorted, *end_sorted, *end_waiting; /* after the sorted come later windows */
    Heap heap;
    uint32_t next_loose;
    uint32_t loose_lanes, loose_rank; /* of the last one in hand; the rank is less its start */
} BundleQueue;

/* Queues everything that has no lanes. */
BundleQueue queue_build(LaneMatrix *matrix, BundleRank *rank);
void queue_push(BundleQueue *queue, uint32_t bundle);

/* Places the loose values that come before it. NONE when the queue is empty. */
uint32_t queue_pop(BundleQueue *queue);
