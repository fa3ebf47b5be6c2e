#include "alloc/ilp/solver/space.h"

#include "support/sort.h"
#include "support/vec.h"

#include <math.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

enum {
    CHUNK = 2048, /* so many neighbours are sorted by length, which keeps branches predictable */
    LONG = 12     /* longer ones are rare, and are sorted all together */
};

typedef int32_t QuadMask __attribute__((vector_size(sizeof(Quad))));

#define for_each_quad_term(term, space, quad)                                                      \
    for (const QuadTerms *term = (space)->terms + (space)->first_term[quad],                       \
                         *term##_end = (space)->terms + (space)->first_term[(quad) + 1];           \
         (term) != term##_end; (term)++)

static uint64_t *order_by_length(const uint32_t *lengths, uint32_t count, uint32_t *taken,
                                 Arena *arena)
{
    uint64_t *order = arena_array(arena, uint64_t, count);
    uint32_t first_long = (count / CHUNK + 1) * LONG;
    *taken = 0;
    for (uint32_t i = 0; i < count; i++)
        if (lengths[i] != NONE)
            order[(*taken)++] =
                sort_entry(lengths[i] + (lengths[i] < LONG ? i / CHUNK * LONG : first_long), i);
    sort_entries(order, *taken, arena);
    return order;
}

Space space_lay_out(const uint32_t *lengths, uint32_t count, uint32_t *indices, Arena *arena)
{
    uint32_t taken;
    const uint64_t *order = order_by_length(lengths, count, &taken, arena);
    uint32_t quads = taken / QUAD + 1; /* a term of 0 reads the other space's first */
    Space space = {.count = quads * QUAD,
                   .items = arena_array(arena, Coordinate, quads * QUAD),
                   .anchor = arena_zeros(arena, double, quads *QUAD),
                   .weights = arena_zeros(arena, float, quads *QUAD),
                   .first_term = arena_zeros(arena, uint32_t, quads + 1),
                   .states = arena_array(arena, QuadState, quads),
                   .shown = arena_array(arena, Quad, quads),
                   .stepped = arena_array(arena, Quad, quads)};
    memset(indices, 0xff, count * sizeof *indices);
    for (uint32_t i = 0; i < space.count; i++) {
        uint32_t origin = i < taken ? (uint32_t)order[i] : NONE;
        space.items[i] = (Coordinate){.origin = origin, .size = 1};
        uint32_t end = space.first_term[i / QUAD] + (origin == NONE ? 0 : lengths[origin]);
        if (end > space.first_term[i / QUAD + 1])
            space.first_term[i / QUAD + 1] = end;
        if (origin != NONE)
            indices[origin] = i;
    }
    space.terms = arena_zeros(arena, QuadTerms, space.first_term[quads]);
    return space;
}

double space_move_anchor(Space *space)
{
    double squares = 0;
    for (uint32_t i = 0; i < space->count; i++) {
        double distance = space->stepped[i / QUAD][i % QUAD];
        double moved = space->anchor[i] + distance;
        moved = moved > space->items[i].lower ? moved : space->items[i].lower;
        space->anchor[i] = moved < space->items[i].upper ? moved : space->items[i].upper;
        squares += distance * distance / space->states[i / QUAD].step[i % QUAD];
    }
    return sqrt(squares);
}

void space_find_slopes(Space *space, const Space *other)
{
    for (uint32_t quad = 0; quad < space->count / QUAD; quad++) {
        double sums[QUAD] = {0};
        for_each_quad_term(term, space, quad)
#pragma GCC unroll QUAD
            for (uint32_t k = 0; k < QUAD; k++) sums[k] +=
            term->factors[k] * other->anchor[term->indices[k]];
        for (uint32_t k = 0; k < QUAD; k++)
            space->items[quad * QUAD + k].slope = space->items[quad * QUAD + k].price + sums[k];
    }
}

static inline Quad gather(const float *values, const QuadTerms *term)
{
    const uint32_t *at = term->indices;
    return (Quad){values[at[0]], values[at[1]], values[at[2]], values[at[3]]};
}

static inline Quad larger(Quad a, Quad b)
{
#ifdef __SSE__
    return _mm_max_ps(a, b);
#else
    QuadMask mask = a > b;
    return (Quad)((mask & (QuadMask)a) | (~mask & (QuadMask)b));
#endif
}

static inline Quad smaller(Quad a, Quad b)
{
#ifdef __SSE__
    return _mm_min_ps(a, b);
#else
    return -larger(-a, -b);
#endif
}

/* Pock and Chambolle's steps, which converge for any positive weights. */
void space_restart(Space *space, const Space *other, double scale)
{
    for (uint32_t quad = 0; quad < space->count / QUAD; quad++) {
        Quad resistance = {0};
        for_each_quad_term(term, space, quad) resistance +=
            larger(term->factors, -term->factors) * gather(other->weights, term);
        QuadState *state = &space->states[quad];
        state->distance = space->shown[quad] = space->stepped[quad] = (Quad){0};
        for (uint32_t k = 0, i = quad * QUAD; k < QUAD; k++, i++) {
            double step = scale * space->weights[i] / (resistance[k] > 0 ? resistance[k] : 1e-6);
            state->step[k] = step > 0 ? (float)step : 1;
            state->slope[k] = (float)space->items[i].slope;
            state->lower[k] = (float)(space->items[i].lower - space->anchor[i]);
            state->upper[k] = (float)(space->items[i].upper - space->anchor[i]);
        }
    }
}

/* If `measures`, returns the square of the step's length. */
__attribute__((always_inline)) static inline double sweep(Space *space, const Space *other,
                                                          float kept, bool is_primal, bool measures)
{
    const float *against = (const float *)other->shown;
    const uint32_t *ends = space->first_term + 1;
    const QuadTerms *terms = space->terms;
    const QuadTerms *term = terms;
    QuadState *state = space->states;
    Quad *shown = space->shown;
    double squares = 0;
    for (uint32_t quad = 0, quads = space->count / QUAD; quad < quads; quad++, state++) {
        Quad slope = state->slope;
        for (const QuadTerms *end = terms + ends[quad]; term != end; term++)
            slope += term->factors * gather(against, term);
        Quad next = state->distance - state->step * slope;
        next = smaller(larger(next, state->lower), state->upper);
        Quad change = next - state->distance;
        if (measures) {
            Quad square = change * change / state->step;
            space->stepped[quad] = next;
            squares += (square[0] + square[1]) + (square[2] + square[3]);
        }
        Quad reflected = next + change;
        state->distance = kept * reflected;
        shown[quad] = is_primal ? reflected : kept * reflected;
    }
    return squares;
}

/* What is left of the way from the anchor, after Halpern's pull. */
static float kept_at(uint32_t iteration)
{
    return (float)(iteration + 1) / (float)(iteration + 2);
}

double spaces_iterate(Space *columns, Space *rows, uint32_t first, uint32_t last)
{
    for (uint32_t k = first; k < last; k++) {
        sweep(columns, rows, kept_at(k), true, false);
        sweep(rows, columns, kept_at(k), false, false);
    }
    double squares = sweep(columns, rows, kept_at(last), true, true);
    return sqrt(squares + sweep(rows, columns, kept_at(last), false, true));
}
