/* The blocks where the prologue may go. They form a tree, in which none is dearer than its parent.
 * A block is framed if the prologue is at its site, or at an ancestor of that. */
#pragma once

#include "constraints/prices.h"
#include "constraints/prologue.h"

typedef struct {
    Prologue prologue;
    double own_price; /* what the input's own saves cost more here than where it needs them */
    uint32_t parent;  /* NONE for the first, which is the entry */
} PrologueSite;

typedef struct {
    PrologueSite *items; /* parents come first */
    uint32_t count, capacity;
    uint32_t *of_block;  /* the deepest site that dominates it */
    bool last_is_framed; /* the input needs the frame there, so the sites are a chain down to it */
} PrologueSites;

PrologueSites prologue_sites_find(const Function *function, const Flow *flow, const Prices *prices,
                                  Arena *arena);
