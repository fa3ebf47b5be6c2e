#include "alloc/webs/assign.h"

#include "alloc/legalize/legalize.h"

void webs_add_home(const Webs *webs, const LiveRange *range, LaneId lane, Pieces *homes)
{
    const FileView *view = webs->view;
    Point birth = birth_of(&view->liveness->values[range->value]);
    Point from = range->from / 2 == birth / 2 && range->from < birth ? birth : range->from;
    if (from < range->to)
        vec_push(view->scratch, homes,
                 {range->value, from, range->to, (LaneId)(lane + view->file->first_lane)});
}

bool webs_assign(FileView *view, const Residency *residency, WebColourer *colour,
                 Placement *placement, Outcome *outcome)
{
    Webs webs = webs_build(view, residency, arena_borrow(view->scratch));
    Pieces homes = {0};
    vec_reserve(view->scratch, &homes, webs.ranges.count);
    bool is_coloured = colour(&webs, &homes, outcome);
    arena_give_back(view->scratch);
    return is_coloured && legalize(view, homes.items, homes.count, placement, outcome);
}
