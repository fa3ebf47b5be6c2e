/* A shortest-path search from each operand's lane. Its vertices are facts about some lane at a
 * known distance from that one: every copy at a node is there; some copy is; an operand is, in the
 * original; it is in the instruction's first run, wherever that is; the file starts there. */
#pragma once

#include "alloc/ilp/cuts/conflict_events.h"
#include "support/heap.h"

static const double VIOLATED_BELOW = 0.98;

typedef struct {
    uint32_t vertex, parent; /* the parent is a fact, or NONE */
    ConflictEvent event;     /* that would break the inference, or NONE */
    uint32_t offset;         /* modulo the file's lanes */
    double distance;
} LaneFact;

/* A lane of an operand. */
typedef struct {
    uint32_t operand, step;
    uint8_t lane;
    bool in_first_run;
} OperandLane;

typedef struct {
    uint32_t fact, next;
    uint32_t *first; /* of its point */
} Occupant;

typedef struct {
    uint32_t fact;
    uint32_t cls_and_lane;
    LaneSet origins; /* the lanes of the search's origin, within the file, that suit it */
} OriginLimit;

/* Either of two events. These are numbered on from the plain ones. */
typedef struct {
    ConflictEvent one, other;
    double amount;
} EitherEvent;

typedef struct {
    const Network *network;
    const Liveness *liveness;
    const Function *function;
    const double *amounts;
    Arena *arena;
    Conflicts found;
    OperandLane *operand_lanes; /* parallel to `lane_values` */
    Lists fixed_lanes;          /* by family: those of them that are physical */
    const uint32_t *deadlines;  /* by step, from the window's first */
    uint32_t *settled;          /* by vertex: its fact, or NONE */
    uint32_t *first_occupant;   /* by point of the window */
    uint32_t first_operand;     /* among the vertices, which start with two for each node */
    uint32_t first_run, file_start;
    /* Of one search */
    const RegisterFile *file;
    ValueId family;
    ValueId left_out; /* nothing is inferred about its copies; or NONE */
    uint32_t finds;
    VEC(LaneFact) facts, queued;
    Heap heap; /* of `queued` */
    VEC(Occupant) occupants;
    VEC(OriginLimit) limits;
    VEC(EitherEvent) eithers;
    LaneSet origins;
    IndexVec events, ends;
} ConflictSearch;

static inline uint32_t every_copy(uint32_t node)
{
    return 2 * node;
}

static inline uint32_t some_copy(uint32_t node)
{
    return 2 * node + 1;
}

static inline uint32_t operand_vertex(const ConflictSearch *search, uint32_t operand, uint32_t lane,
                                      bool in_first_run)
{
    return (in_first_run ? search->first_run : search->first_operand) +
           search->liveness->operand_lanes[operand] + lane;
}

static inline OperandLane lane_of_vertex(const ConflictSearch *search, uint32_t vertex)
{
    bool in_first_run = vertex >= search->first_run;
    OperandLane at =
        search->operand_lanes[vertex - (in_first_run ? search->first_run : search->first_operand)];
    at.in_first_run = in_first_run;
    return at;
}

static inline ConflictEvent copy_on(const ConflictSearch *search, uint32_t arc)
{
    return search->network->arcs.items[arc].place == NONE ? NONE : arc;
}

/* conflict_reports.c */
double conflict_amount(const ConflictSearch *search, ConflictEvent event);
ConflictEvent conflict_either(ConflictSearch *search, ConflictEvent one, ConflictEvent other);
/* The facts in `ends`, or these two, contradict each other unless `extra` happens. */
void conflict_report_ends(ConflictSearch *search, ConflictEvent extra);
void conflict_report_pair(ConflictSearch *search, uint32_t a, uint32_t b, ConflictEvent extra);

/* conflicts.c */
ConflictSearch conflict_search_start(const Network *network, const double *amounts, Arena *arena);
/* What would leave the operand without a register, or NONE. */
ConflictEvent conflict_release(const ConflictSearch *search, uint32_t step, uint32_t operand);
/* Seeks a conflict that follows if two lanes of operands are in one lane. */
bool conflict_between(ConflictSearch *search, uint32_t vertex, uint32_t other, Conflict *conflict);
void conflict_infer(ConflictSearch *search, uint32_t parent, uint32_t vertex, ConflictEvent event,
                    int32_t shift);

/* first_runs.c */
/* Whether the step has a deadline, and the solution does not simply keep it. */
bool first_run_is_followed(const ConflictSearch *search, uint32_t step, uint32_t operand);
/* The last node of its value before which the lane of a use may be read. */
uint32_t first_run_last_node(const ConflictSearch *search, OperandLane at);
void first_run_from_some_copy(ConflictSearch *search, uint32_t fact, uint32_t node);
void first_run_from_read(ConflictSearch *search, uint32_t fact, OperandLane at);
void first_run_follow(ConflictSearch *search, uint32_t fact, OperandLane at);
/* At the end of a search: finds runs that have no moment at which their lanes are free. */
void first_runs_check_room(ConflictSearch *search);
