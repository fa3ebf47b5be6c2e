/* An allocator that puts short pieces of values in random lanes, and leaves some out. Whatever it
 * picks, what ralab derives from it must be legal. */
#include <ralab/ralab.h>

#include <stdlib.h>

typedef struct {
    RalabFunction *function;
    RalabAllocation *allocation;
    bool *taken; /* by point, then by lane */
} Scatter;

static uint32_t below(uint32_t limit)
{
    return (uint32_t)lrand48() % limit;
}

/* Says whether the lanes were all vacant, and marks them if `take` is set. */
static bool visit(const Scatter *scatter, uint32_t value, uint32_t lane, RalabInterval piece,
                  bool take)
{
    bool vacant = true;
    for (uint32_t point = piece.from; point < piece.to; point++) {
        bool *cells = scatter->taken + (size_t)point * ralab_info(scatter->function).lane_count;
        for (uint32_t i = 0; i < ralab_value(scatter->function, value).lane_count; i++) {
            vacant &= !cells[lane + i];
            cells[lane + i] |= take;
        }
    }
    return vacant;
}

static void place(const Scatter *scatter, uint32_t value, RalabInterval piece, uint32_t tries)
{
    RalabFile file = ralab_file(scatter->function, ralab_value(scatter->function, value).file);
    while (tries--) {
        uint32_t lane = file.order[below(file.lane_count)];
        if (ralab_fits(scatter->function, value, lane) &&
            visit(scatter, value, lane, piece, false)) {
            visit(scatter, value, lane, piece, true);
            ralab_assign_piece(scatter->allocation, value, lane, piece.from, piece.to);
            return;
        }
    }
}

void ralab_allocate(RalabFunction *function, RalabAllocation *allocation)
{
    RalabInfo info = ralab_info(function);
    Scatter scatter = {function, allocation, calloc(2 * (size_t)info.step_count, info.lane_count)};
    for (uint32_t v = 0; v < info.value_count; v++)
        for (uint32_t i = 0; i < ralab_value(function, v).interval_count; i++) {
            RalabInterval live = ralab_interval(function, v, i);
            for (RalabInterval piece = {live.from, 0}; piece.from < live.to;
                 piece.from = piece.to) {
                piece.to = piece.from + 1 + below(12);
                place(&scatter, v,
                      piece.to < live.to ? piece : (RalabInterval){piece.from, live.to},
                      info.step_count % 4 * 4);
            }
        }
    free(scatter.taken);
}
