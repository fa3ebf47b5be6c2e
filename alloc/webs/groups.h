/* What the coalesce stage gives: groups of webs at fixed offsets, which take their lanes together.
 *
 * A group is named by one of its webs, its leader, which is at offset 0.
 */
#pragma once

#include "alloc/parameters.h"
#include "alloc/webs/webs.h"

typedef struct {
    uint64_t size;            /* one for each web, and for each point of their ranges */
    int32_t low, high;        /* its webs fill the offsets [low, high) */
    const uint64_t *suitable; /* the lanes for its leader that suit all its webs */
} WebGroup;

typedef struct {
    Webs *webs;
    /* By web */
    uint32_t *leader;
    int32_t *offset;
    uint32_t *next; /* in its group, from the leader on; or NONE */
    WebGroup *all;  /* valid for leaders */
} Groups;

#define FOR_EACH_MEMBER(web, groups, leader)                                                       \
    for (uint32_t web = leader; (web) != NONE; (web) = (groups)->next[web])

/* Two groups as one, with the leader of `small` at the offset `shift` in `large`. */
typedef struct {
    uint32_t large, small;
    int32_t shift;
    WebGroup joint; /* whose `suitable` is not set */
    uint64_t suitable[MASK_WORDS];
} GroupUnion;

/* Each web alone, except that the parts of one result are together. */
Groups groups_start(Webs *webs);

/* How the affinity would be met. False if its webs are in one group already, or if no lanes would
 * suit the union. Whether the groups interfere is for the caller to find out. */
bool groups_propose(const Groups *groups, const WebAffinity *affinity, GroupUnion *proposal);

void groups_unite(Groups *groups, const GroupUnion *proposal);

typedef struct {
    Stage stage;
    /* False if it gives up, which it explains in `outcome`. */
    bool (*run)(Groups *groups, Outcome *outcome);
} CoalesceStage;

/* Aggressive coalescing: it meets every affinity that it can, the dearest first. */
extern const CoalesceStage AGGRESSIVE_COALESCER;

/* Runs the coalescer that `parameter` picks, which is a CoalesceStage or NO_COALESCING. */
bool groups_coalesce(Groups *groups, const Parameter *parameter, Outcome *outcome);
