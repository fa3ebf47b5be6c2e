/* A bundle is an interval with holes. It takes a hinted or else the first register that is free for
 * all of it. If there is none, it keeps each register for as long as it can, and moves on. Spills
 * are chosen beforehand by furthest next use, with no search for cheaper cuts. */
#include "alloc/linear_scan/linear_scan.h"

#include "alloc/coalesce/coalesce.h"
#include "alloc/coalesce/copies.h"
#include "alloc/greedy/attempts.h"
#include "alloc/greedy/choose.h"
#include "alloc/greedy/evict.h"
#include "alloc/greedy/parts.h"
#include "alloc/pipeline.h"
#include "support/sort.h"

enum {
    START_BITS = 25
};

/* Wider tuples are scanned first: single lanes would leave them no aligned room. */
static uint32_t rank(const Bundle *bundle, const FileView *view)
{
    (void)view;
    return (uint32_t)(MAX_REGISTER_LANES - bundle->width) << START_BITS |
           bundle->start % (1U << START_BITS);
}

static uint32_t preferred_bit(const Parts *parts, const uint64_t *bases)
{
    const LaneMatrix *matrix = parts->matrix;
    for (uint32_t c = 0; c < parts->chosen.count; c++) {
        uint32_t segment = part_member(parts, parts->chosen.items[c], 0);
        FOR_EACH_LINK (l, matrix->graph, segment) {
            uint32_t hint = part_hint(parts, segment, &matrix->graph->links.items[l]);
            if (hint != NONE && bits_has(bases, hint))
                return hint;
        }
    }
    return parts_preferred_bit(parts, bases);
}

/* Parts of one bundle may want the same lane at the same point, so only the first run is sure of
 * its register; later ones are scanned in their turn. */
static void split(Parts *parts, BundleQueue *queue, uint32_t bundle)
{
    LaneMatrix *matrix = queue->matrix;
    parts_make(parts, matrix, bundle, NULL);
    uint32_t count = 0;
    uint64_t *order = arena_array(matrix->scratch, uint64_t, parts->parts.count);
    uint64_t *common = arena_array(matrix->scratch, uint64_t, parts->words);
    for (uint32_t part = 0; part < parts->parts.count; part++)
        if (!parts->parts.items[part].blocked)
            order[count++] = sort_entry(parts->parts.items[part].start, part);
    sort_entries(order, count, matrix->scratch);
    for (uint32_t next = 0; next < count;) {
        bool is_first = next == 0;
        parts->chosen.count = 0;
        mask_copy(common, part_bases(parts, (uint32_t)order[next]), parts->words);
        for (; next < count &&
               masks_meet(common, part_bases(parts, (uint32_t)order[next]), parts->words);
             next++) {
            mask_and(common, part_bases(parts, (uint32_t)order[next]), parts->words);
            vec_push(matrix->scratch, &parts->chosen, (uint32_t)order[next]);
        }
        uint32_t run =
            parts_take_chosen(parts, BUNDLE_PART, is_first ? preferred_bit(parts, common) : NONE);
        if (!is_first)
            queue_push(queue, run);
    }
    parts_queue_rest(parts, queue);
}

static void assign_all(LaneMatrix *matrix)
{
    Parts parts = {0};
    take_hinted_bases(matrix);
    BundleQueue queue = queue_build(matrix, rank);
    for (uint32_t bundle = queue_pop(&queue); bundle != NONE; bundle = queue_pop(&queue)) {
        uint64_t bases[MASK_WORDS];
        bundle_affordable(matrix, bundle, bases);
        LaneId base = bundle_find_base(matrix, bundle, bases);
        if (base != NO_LANE)
            bundle_assign(matrix, bundle, base);
        else if (bundle_at(matrix->bundles, bundle)->state == BUNDLE_MINIMAL)
            bundle_settle_minimal(&queue, bundle);
        else
            split(&parts, &queue, bundle);
    }
}

static bool assign(FileView *view, const Residency *residency, Placement *placement,
                   Outcome *outcome)
{
    return assign_bundles(view, residency, assign_all, placement, outcome);
}

const AssignStage SCAN_ASSIGNER = {
    {"scan", "one pass in the order of the starts",
     PARAMETERS(&COALESCE_BUNDLES, &KEEP_COPIES, &PASSAGES, &RARE_CALL)},
    .run = assign};
