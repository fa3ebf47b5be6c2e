/* The coalesce stage, for assigners that work on bundles: which segments want fixed offsets from
 * each other. */
#pragma once

#include "alloc/coalesce/bundles.h"

typedef struct {
    Stage stage;
    void (*run)(Bundles *bundles); /* joins bundles over soft links */
} BundleCoalescer;

/* Its choices are BundleCoalescers. */
extern const Parameter COALESCE_BUNDLES;

/* One bundle for each value, joined over all rigid links and then as COALESCE_BUNDLES says. They
 * are of no use if a rigid link has failed, which changes the graph's lessons. */
Bundles bundles_form(SegmentGraph *graph);
