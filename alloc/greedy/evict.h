/* Eviction ends because it is one-way: a minimal bundle displaces what can still be split, and
 * otherwise only a bundle that ranks strictly lower. */
#pragma once

#include "alloc/greedy/queue.h"

/* Takes one of `bases` from bundles that are narrower or can still be split, and queues them. */
bool bundle_evict(BundleQueue *queue, uint32_t bundle, const uint64_t *bases);

/* The last resort for a minimal bundle with no free lane: evict, open a callee-saved lane, stay in
 * memory, or have its steps pinned for the next attempt. */
void bundle_settle_minimal(BundleQueue *queue, uint32_t bundle);
