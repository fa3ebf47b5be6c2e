/* A run of steps between which nothing can be edited, as a constraint problem.
 *
 * With everything else in memory runs are independent, so a function can be allocated if and only
 * if each of them can. Most are one instruction. Frozen edges join the steps of several blocks.
 */
#pragma once

#include "alloc/shared/file_view.h"

/* A value that has to be in a choice's register over some points of one block. */
typedef struct {
    ValueId value;
    Point from, to;
    uint8_t lane; /* within the register */
} Claim;

/* An operand, or a merge that cannot start in memory, in need of a register. */
typedef struct {
    uint32_t step;
    uint32_t operand; /* NONE for a merge */
    ValueId merge;
    uint32_t first_claim, end_claim;
} Choice;

typedef struct {
    FileView *view;
    Arena *arena;
    IndexVec steps;
    bool crosses_edges;
    VEC(Choice) choices; /* those of one step are together */
    VEC(Claim) claims;
} Run;

typedef enum {
    STEP_IN_NO_RUN,
    STEP_IN_RUN,      /* within one block */
    STEP_IN_WIDE_RUN, /* that crosses frozen edges */
} RunMark;

/* Gathers the run around `step`, and marks its steps in `marks`, which has a RunMark by step. */
Run run_around(FileView *view, uint32_t step, uint8_t *marks, Arena *arena);

/* For a value to be in a register at `point`, it has to be there from this point of the block on:
 * its birth, the last gap, or the block's start. */
Point claim_start(const FileView *view, ValueId value, Point point);

/* Whether the edge is taken, and cannot be edited. What is in a register at the start of its target
 * then has to be in that register at the end of its source. */
static inline bool edge_binds(const FileView *view, uint32_t edge)
{
    return view->gaps.edge_access[edge] == EDGE_FROZEN &&
           flow_reaches(&view->liveness->flow, view->function->edges.items[edge].from);
}
