/* What the ILP needs to know of each value, whichever part of the function it solves. */
#pragma once

#include "alloc/ilp/model/choices.h"
#include "alloc/ilp/model/sharing.h"
#include "alloc/ilp/model/sites.h"

/* The model counts up to so many copies of one value for the tuples that read it. */
enum {
    MOST_TUPLE_COPIES = 16
};

typedef struct {
    /* Each of these three is a set of values, known by one of its members. */
    ValueId web;    /* joined by merges and ties: they would like one lane */
    ValueId family; /* joined by tuples too: the lane of one may decide the lane of another */
    ValueId group;  /* webs joined by rematerializable instructions: modelled together or not */
    uint32_t remat; /* the instruction that can make it again, or NONE */
    bool has_inputs, feeds_remat; /* that instruction reads values; such an instruction reads it */
    uint32_t web_size;
    uint32_t uses, tuple_uses; /* of the web: the lanes that read it, and those of them in tuples */
    bool meets_fixed_lanes;    /* of the family: a tuple may put it where another value is fixed */
    /* What that instruction defines: the value itself, or the one definition that a merge is
     * wherever it is defined. The inputs of such a merge are taken for granted. */
    ValueId source;
    bool shares_repeats;       /* one repeat may serve it and another value */
    bool ignored;              /* a merge that is never defined */
    uint8_t narrowest, widest; /* of the bytes that the uses of its web read */
} ValueFacts;

typedef struct {
    const Liveness *liveness;
    bool keeps_values_whole;
    bool repeats_from_inputs; /* some value `has_inputs` */
    bool reaches_inputs; /* see remat_liveness.h; otherwise the model takes inputs for granted */
    const Function *function; /* the loose one of `choices` */
    FormChoices choices;
    const Target *target;
    ValueFacts *values;
    /* By use: the fewest bytes that matter. A narrower variable on the way passes on no more. */
    uint8_t *read_widths;
    uint32_t operand_lane_count; /* the length of the liveness's `lane_values` */
    Lists block_intervals;
    Sharing sharing;
    PrologueSites sites;
    LaneSet needs_frame; /* callee-saved lanes in which no value arrives */
    LaneSet costly;      /* those of them that the input does not already pay for */
} Instance;

/* What becomes of instructions that can be repeated, and read values. */
typedef enum {
    INPUTS_FOLLOWED,
    INPUTS_GRANTED, /* a repeat needs none: a smaller model, and a weaker bound */
    INPUTS_FORBID,  /* they are not repeated: a smaller model, and no bound */
} RepeatInputs;

/* With LANES_JOINED no merge is ignored or repeated, and lanes that always travel together are
 * spilled together. That is no bound, but its solutions are easier to round. */
Instance instance_build(const Function *function, const Prices *prices, LaneGrouping grouping,
                        RepeatInputs inputs, Arena *arena);

/* Whether one edit may serve the value and another: two halves, or two that share a lane. */
static inline bool edits_may_be_shared(const Instance *instance, ValueId value)
{
    return instance->sharing.side[value] ||
           instance->target->files[instance->liveness->values[value].file].lanes_per_native > 1;
}

/* False if it is about a reserved register. */
static inline bool rule_is_allocated(const Instance *instance, uint32_t rule)
{
    return operand_is_allocated(instance->liveness, instance->choices.rules.items[rule].def) &&
           operand_is_allocated(instance->liveness, instance->choices.rules.items[rule].use);
}

static inline bool operand_may_be_tied(const Instance *instance, uint32_t operand)
{
    return instance->function->operands.items[operand].tied != NOT_TIED ||
           instance->choices.operands[operand].has_tie_rule;
}
