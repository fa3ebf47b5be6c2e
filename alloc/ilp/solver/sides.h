/* One side of the ascent, its columns or its rows, laid out so that a sweep takes four at a time.
 *
 * A sweep works in single precision, on distances from an anchor. The anchor and the slopes there
 * are in double precision, so each move of the anchor refines what the sweeps have found.
 */
#pragma once

#include "support/arena.h"

enum {
    QUAD = 4
};

typedef float Quad __attribute__((vector_size(QUAD * sizeof(float))));

/* The nth term of four coordinates. One that has fewer has factors of 0. */
typedef struct {
    uint32_t indices[QUAD]; /* on the other side */
    Quad factors;
} QuadTerms;

typedef struct {
    Quad distance, slope, step, lower, upper;
} QuadState;

/* A column or a dual. */
typedef struct {
    uint32_t origin; /* NONE if it only fills a quad */
    float lower, upper;
    float size;   /* the inverse of a row's largest term */
    double price; /* its slope when the other side is all 0 */
    double slope; /* at the anchor */
} Coordinate;

typedef struct {
    uint32_t count; /* a multiple of QUAD */
    Coordinate *items;
    double *anchor;
    float *weights;

    uint32_t *first_term; /* by quad, and one more */
    QuadTerms *terms;
    QuadState *states;
    Quad *shown;   /* what the other side steps against */
    Quad *stepped; /* the last measured step's result */
} Side;

/* Has room for the coordinates whose length is not NONE, and tells the index that each gets. */
Side side_lay_out(const uint32_t *lengths, uint32_t count, uint32_t *indices, Arena *arena);

static inline void side_set_term(Side *side, uint32_t index, uint32_t nth, uint32_t other,
                                 double factor)
{
    QuadTerms *terms = &side->terms[side->first_term[index / QUAD] + nth];
    terms->indices[index % QUAD] = other;
    terms->factors[index % QUAD] = (float)factor;
}

/* Moves the anchor to where the last measured step ended. Returns how far that is, in steps. */
double side_move_anchor(Side *side);

/* Follows a move of either anchor. */
void side_find_slopes(Side *side, const Side *other);

/* Starts from the anchor, with steps of `scale` times the longest that converge. */
void side_restart(Side *side, const Side *other, double scale);

/* Makes the iterations `first` to `last` since the restart, and returns the last step's length. */
double sides_iterate(Side *columns, Side *rows, uint32_t first, uint32_t last);
