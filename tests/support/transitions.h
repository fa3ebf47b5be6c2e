/* The states of a tiny machine at each point, and all that edits and instructions can do to them.
 */
#pragma once

#include "analysis/step_operands.h"
#include "constraints/cost.h"

enum {
    MOST_TINY_LANES = 4,
    MOST_TINY_OPERANDS = 6,
    MOST_TINY_VALUES = 32
};

typedef struct {
    /* NONE for nothing of use. A primed value has several lanes, and is listed in its first. */
    ValueId lanes[MOST_TINY_LANES];
    uint32_t slots;  /* a bit for each value */
    uint32_t primed; /* a bit for each lane: the value listed there is primed now */
} TinyState;

typedef struct {
    double edits, remats;
} TinyPrice;

typedef struct {
    uint32_t from, to; /* states, by their numbers */
    uint32_t written;  /* a bit for each lane */
    bool needs_frame;  /* it touches a slot, or names a callee-saved lane */
    TinyPrice price;
} Transition;

typedef VEC(Transition) Transitions;

/* One legal way to run an instruction. */
typedef struct {
    RegId registers[MOST_TINY_OPERANDS]; /* NO_REG for an operand in memory */
    uint32_t overwritten;                /* a bit for each operand whose slot a tie takes over */
    double price;                        /* of its form, and of the operands in memory */
    bool as_written;                     /* and in registers, as a repeat is */
} TinyChoice;

typedef VEC(TinyChoice) TinyChoices;

typedef struct {
    const Liveness *liveness;
    const Weights *weights;
    Prices prices;
    Arena *arena;
    uint32_t lane_count;
    uint32_t *live;       /* by point: a bit for each value */
    uint32_t primeable;   /* a bit for each value */
    TinyChoices *choices; /* by step */
} TinyMachine;

/* False unless the target has one small file, and the function few values. */
bool tiny_machine_build(TinyMachine *machine, const Liveness *liveness, const Weights *weights,
                        Arena *arena);

/* A point's states are numbered from 0, which is the empty one. Dead values are left out. */
uint32_t state_count(const TinyMachine *machine, Point point);
TinyState state_at(const TinyMachine *machine, Point point, uint32_t number);
uint32_t state_number(const TinyMachine *machine, Point point, TinyState state);

/* Single edits, among the states of one point. */
Transitions transitions_of_gap(const TinyMachine *machine, Point point, double frequency);

/* From the step's reading point to its writing point. */
Transitions transitions_of_step(const TinyMachine *machine, uint32_t step, bool erased);
