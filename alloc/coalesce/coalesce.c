#include "alloc/coalesce/coalesce.h"

#include "alloc/coalesce/copies.h"
#include "alloc/coalesce/join.h"
#include "alloc/segments/links.h"
#include "support/sort.h"

/* A rigid link may fail only because whole values were joined. If they were not, it needs search.
 */
static void learn_from_failed_link(Bundles *bundles, uint32_t l)
{
    Lessons *lessons = bundles->graph->lessons;
    if (!lessons->delicate)
        lessons->delicate =
            arena_zeros(bundles->view->scratch, bool, bundles->graph->liveness->value_count);
    bool learnt = false;
    for (uint32_t half = l; half < l + 2; half++) {
        uint32_t bundle =
            segment_at(bundles->graph, bundles->graph->links.items[half].other)->bundle;
        for (uint32_t s = bundle == NONE ? NONE : bundle_at(bundles, bundle)->first; s != NONE;
             s = segment_at(bundles->graph, s)->next) {
            ValueId value = segment_at(bundles->graph, s)->value;
            if (value == NONE || segment_at(bundles->graph, s)->flags & SEGMENT_SIDE)
                continue;
            learnt |= !lessons->delicate[value];
            lessons->delicate_count += !lessons->delicate[value];
            lessons->delicate[value] = true;
        }
    }
    if (!learnt && !lessons->changed)
        pins_add(&lessons->pins, bundles->view, bundles->graph->links.items[l].point / 2);
    lessons->changed = true;
}

static void bundle_alone(Bundles *bundles, uint32_t segment)
{
    if (!(segment_at(bundles->graph, segment)->flags & SEGMENT_FIXED))
        bundle_include(bundles, bundle_add(bundles, BUNDLE_WHOLE), segment, 0);
}

/* Names the bundle in the segments that the value's own links reach from `first`. */
static void mark_connected(Bundles *bundles, uint32_t first, uint32_t bundle)
{
    ValueSegments mains = bundles->graph->of_value[segment_at(bundles->graph, first)->value];
    segment_at(bundles->graph, first)->bundle = bundle;
    bundles->work.count = 0;
    vec_push(bundles->scratch, &bundles->work, first);
    while (bundles->work.count) {
        uint32_t segment = bundles->work.items[--bundles->work.count];
        FOR_EACH_LINK (l, bundles->graph, segment) {
            uint32_t other = bundles->graph->links.items[l].other;
            if (other < mains.first || other >= mains.end ||
                segment_at(bundles->graph, other)->bundle != NONE ||
                segment_at(bundles->graph, other)->flags & SEGMENT_FIXED)
                continue;
            segment_at(bundles->graph, other)->bundle = bundle;
            vec_push(bundles->scratch, &bundles->work, other);
        }
    }
}

static void bundle_value(Bundles *bundles, ValueId v)
{
    ValueSegments mains = bundles->graph->of_value[v];
    uint32_t bundle = NONE;
    for (uint32_t s = mains.first; s < mains.end; s++) {
        const Segment *segment = segment_at(bundles->graph, s);
        if (segment->flags & SEGMENT_FIXED)
            continue;
        if (mains.linked && segment->bundle == NONE)
            mark_connected(bundles, s, bundle_add(bundles, BUNDLE_WHOLE));
        else if (!mains.linked && bundle == NONE)
            bundle = bundle_add(bundles, BUNDLE_WHOLE);
        bundle_include(bundles, mains.linked ? segment->bundle : bundle, s, 0);
    }
}

static void make_first_bundles(Bundles *bundles)
{
    const IndexVec *values = &bundles->view->work->values;

    uint32_t end_side = bundles->graph->segments.count;
    IndexVec parts = {0};

    for (uint32_t n = 0; n < values->count; n++) {
        ValueId v = values->items[n];
        if (!value_is_delicate(bundles->graph, v)) {
            bundle_value(bundles, v);
            continue;
        }
        for (uint32_t s = bundles->graph->of_value[v].first; s < bundles->graph->of_value[v].end;
             s++)
            segment_isolate_rigid_ends(bundles->graph, s, &parts);
    }
    for (uint32_t p = 0; p < parts.count; p++)
        bundle_alone(bundles, parts.items[p]);
    for (uint32_t s = bundles->graph->main_count; s < end_side; s++)
        bundle_alone(bundles, s);
}

static void join_dearest_first(Bundles *bundles)
{
    const Link *links = bundles->graph->links.items;
    uint64_t *soft = arena_array(bundles->scratch, uint64_t, bundles->graph->links.count / 2);
    uint32_t count = 0;
    for (uint32_t l = 0; l < bundles->graph->links.count; l += 2) {
        uint32_t a = segment_at(bundles->graph, links[l].other)->bundle;
        uint32_t b = segment_at(bundles->graph, links[l + 1].other)->bundle;
        if (a != b && a != NONE && b != NONE)
            soft[count++] = sort_entry(key_descending(links[l].weight), l);
    }
    sort_entries(soft, count, bundles->scratch);
    if (window_of(read_point(bundles->graph->liveness->step_count))) {
        for (uint32_t n = 0; n < count; n++)
            soft[n] = sort_entry(window_of(links[(uint32_t)soft[n] + 1].point), (uint32_t)soft[n]);
        sort_entries(soft, count, bundles->scratch);
    }
    Refusals refused = refusals_empty(bundles);
    for (uint32_t n = 0; n < count; n++)
        bundles_join(bundles, links[(uint32_t)soft[n] + 1].other, &links[(uint32_t)soft[n]],
                     refused);
    if (parameter_is_on(bundles->view->configuration, &KEEP_COPIES))
        bundles_keep_copies(bundles);
}

static void join_nothing(Bundles *bundles)
{
    (void)bundles;
}

static const BundleCoalescer DEAREST_LINK = {{"dearest-link",
                                              "join values that want one register, hottest first",
                                              PARAMETERS(&BUNDLE_LIMIT)},
                                             join_dearest_first};
static const BundleCoalescer NO_JOINING = {{"none", "join nothing; copies are only hints", NULL},
                                           join_nothing};

const Parameter COALESCE_BUNDLES = {
    "coalesce", "decides which values want fixed offsets from each other", PARAMETER_STAGE,
    .choices = STAGES(&DEAREST_LINK.stage, &NO_JOINING.stage)};

Bundles bundles_form(SegmentGraph *graph)
{
    FileView *view = graph->view;
    Bundles bundles = {
        .graph = graph, .view = view, .scratch = graph->scratch, .words = view->words};
    vec_reserve(graph->scratch, &bundles.all,
                3 * (view->work->values.count + view->work->demands.count));
    make_first_bundles(&bundles);
    for (uint32_t l = 0; l < graph->links.count; l += 2) {
        const Link *link = &graph->links.items[l];
        if (link->flags & LINK_RIGID && !bundles_join(&bundles, link[1].other, link, (Refusals){0}))
            learn_from_failed_link(&bundles, l);
    }
    if (!graph->lessons->changed)
        ((const BundleCoalescer *)parameter_stage(view->configuration, &COALESCE_BUNDLES))
            ->run(&bundles);
    return bundles;
}
