/* The columns or the rows of the ascent, laid out so that a sweep takes four at a time.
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
    uint32_t indices[QUAD]; /* in the other space */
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
    double price; /* its slope when the other space is all 0 */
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
    Quad *shown;   /* what the other space steps against */
    Quad *stepped; /* the last measured step's result */
} Space;

/* Has room for the coordinates whose length is not NONE, and tells the index that each gets. */
Space space_lay_out(const uint32_t *lengths, uint32_t count, uint32_t *indices, Arena *arena);

static inline void space_set_term(Space *space, uint32_t index, uint32_t nth, uint32_t other,
                                  double factor)
{
    QuadTerms *terms = &space->terms[space->first_term[index / QUAD] + nth];
    terms->indices[index % QUAD] = other;
    terms->factors[index % QUAD] = (float)factor;
}

/* Moves the anchor to where the last measured step ended. Returns how far that is, in steps. */
double space_move_anchor(Space *space);

/* Follows a move of either anchor. */
void space_find_slopes(Space *space, const Space *other);

/* Starts from the anchor, with steps of `scale` times the longest that converge. */
void space_restart(Space *space, const Space *other, double scale);

/* Makes the iterations `first` to `last` since the restart, and returns the last step's length. */
double spaces_iterate(Space *columns, Space *rows, uint32_t first, uint32_t last);
