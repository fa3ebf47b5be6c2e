/* What kind of function to generate. */
#pragma once

#include "support/diagnostic.h"

typedef enum {
#define KNOB(id, ...) KNOB_##id,
#include "gen/knobs.def"
#undef KNOB
    KNOB_COUNT
} Knob;

typedef enum {
    SHAPE_RANDOM,
    SHAPE_TINY, /* small enough for exhaustive search, on a tiny target */
    /* Each of these grows in one way only, and has fixed knobs like those of real code. */
    SHAPE_ONE_BLOCK,
    SHAPE_MANY_BLOCKS,
    SHAPE_DEEP_LOOPS, /* one nest, whose depth grows with the size */
    SHAPE_BIG_SWITCH,
    SHAPE_MANY_LIVE, /* a twentieth of the size is live at once, unless the pressure is set */
    SHAPE_COUNT
} FunctionShape;

/* In the order of FunctionShape. */
#define SHAPE_NAMES "random|tiny|one-block|many-blocks|deep-loops|big-switch|many-live"

typedef struct {
    uint32_t low, high;
} KnobRange;

/* Each function draws its own value from each range. A range from 0 yields 0 a third of the time,
 * because faults hide in functions that lack a feature as often as in those that have them all. */
typedef struct {
    FunctionShape shape;
    KnobRange knobs[KNOB_COUNT];
} Recipe;

Recipe recipe_for(FunctionShape shape);

static inline void recipe_set(Recipe *recipe, Knob knob, uint32_t value)
{
    recipe->knobs[knob] = (KnobRange){value, value};
}

/* Sets a knob from "12" or "5..60". */
bool recipe_parse_knob(Recipe *recipe, Knob knob, const char *text, Diagnostic *diagnostic);

/* SHAPE_COUNT if there is none. */
FunctionShape shape_named(const char *name);
