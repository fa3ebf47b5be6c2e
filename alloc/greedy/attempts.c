#include "alloc/greedy/attempts.h"

#include "alloc/coalesce/coalesce.h"
#include "alloc/greedy/results.h"
#include "alloc/segments/build.h"

/* Tuples go first, and in a full file the values that come after them hop from hole to hole. Fewer
 * splits than this are the usual ones, at calls and fixed registers. */
enum {
    LEAST_SPLITS = 16,
    VALUES_PER_SPLIT = 64
};

static bool attempt(SegmentGraph *graph, void (*assign_all)(LaneMatrix *), Placement *placement)
{
    Bundles bundles = bundles_form(graph);
    if (graph->lessons->changed)
        return false;
    LaneMatrix matrix = matrix_build(&bundles);
    assign_all(&matrix);
    if (graph->lessons->changed)
        return false;
    placement->is_fragmented |=
        matrix.local_splits >= LEAST_SPLITS + graph->view->work->values.count / VALUES_PER_SPLIT;
    matrix_add_results(&matrix, placement);
    return true;
}

bool assign_bundles(FileView *view, const Residency *residency, void (*assign_all)(LaneMatrix *),
                    Placement *placement, Outcome *outcome)
{
    Lessons lessons = {.pins = {.registers = placement->registers, .outcome = outcome}};
    uint32_t learnt = 0;
    do {
        learnt = lessons.pins.run_count + lessons.delicate_count;
        lessons.changed = false;
        SegmentGraph graph =
            segment_graph_build(view, residency, &lessons, arena_borrow(view->scratch));
        bool done = !lessons.pins.failed && attempt(&graph, assign_all, placement);
        arena_give_back(view->scratch);
        if (done || lessons.pins.failed)
            return done;
    } while (learnt < lessons.pins.run_count + lessons.delicate_count);
    *outcome =
        (Outcome){.status = OUTCOME_GAVE_UP,
                  .message = "pinned registers leave no room for a value that must have one"};
    return false;
}
