/* What the pass needs to know of the future when a value is born: the classes and fixed registers
 * of its uses, the calls that it crosses, and when each lane is wanted next. */
#include "alloc/linear_scan/scan.h"

static void describe_values(Scan *scan)
{
    const Liveness *liveness = scan->liveness;
    const IndexVec *values = &scan->view->work->values;
    for (const ValueId *v = values->items, *end = v + values->count; v < end; v++) {
        const Interval *first = &liveness->intervals[liveness->first_interval[*v]];
        const Value *value = &liveness->values[*v];
        ClassId cls = survey_narrowest_class(scan->view->survey, *v);
        scan->values[*v] = (ScanValue){
            .interval = first,
            .suitable = cls == NO_CLASS ? view_home_mask(scan->view, value)
                                        : view_shape_mask(scan->view, cls, 0),
            .until = first->to,
            .end = liveness->intervals[liveness->first_interval[*v + 1] - 1].to,
            .piece = NONE,
            .next_use = liveness->first_use[*v],
            .fixed = NO_LANE,
            .lane = NO_LANE,
            .lanes = value->lane_count,
        };
    }
}

static void note_fixed(Scan *scan, uint32_t index)
{
    const Operand *operand = &scan->function->operands.items[index];
    const LaneId *lanes = scan->function->target->registers[operand->reg].lanes;
    const ValueId *values = operand_values(scan->liveness, index);
    for (uint32_t n = 0; n < operand->lane_count; n += value_lanes(scan->liveness, values[n]))
        if (values[n] != NONE && scan->values[values[n]].fixed == NO_LANE)
            scan->values[values[n]].fixed = (LaneId)(lanes[n] - scan->first_lane);
}

/* A fixed result comes before its uses, so it is what counts. */
static void note_fixed_operands(Scan *scan)
{
    const FileSurvey *work = scan->view->work;
    for (const Demand *demand = work->demands.items;
         demand < work->demands.items + work->demands.count; demand++)
        if (scan->function->operands.items[demand->operand].flags & OPERAND_PHYSICAL)
            note_fixed(scan, demand->operand);
}

static bool is_defined_fixed(const Scan *scan, ValueId v)
{
    uint32_t operand = scan->liveness->values[v].operand;
    return operand != NONE && scan->function->operands.items[operand].flags & OPERAND_PHYSICAL;
}

/* A group starts at the fixed register of a member, unless it is better off surviving calls. */
static void summarize_member(Scan *scan, ValueId v)
{
    ScanValue *value = &scan->values[v];
    scan_find_group(scan, v);
    HintGroup *group = &scan->groups.items[value->group];
    group->end = value->end > group->end ? value->end : group->end;
    uint32_t base = (uint32_t)(value->fixed - value->offset);
    if (value->crossing.price >
        (group->crosser == NONE ? 0 : scan->values[group->crosser].crossing.price)) {
        group->crosser = v;
        group->base = NO_LANE;
    } else if (group->crosser == NONE && value->fixed != NO_LANE && base < scan->view->lane_count &&
               bits_has(group->bases, base)) {
        group->base = (LaneId)base;
    }
}

static void link_birth(Scan *scan, ValueId v)
{
    ScanValue *value = &scan->values[v];
    Point born = birth_of(&scan->liveness->values[v]);
    if (value->group) {
        HintGroup *group = &scan->groups.items[value->group];
        value->next_in_group = group->next_birth;
        group->next_birth = born;
        if (value->fixed == NO_LANE && group->base != NO_LANE)
            value->fixed = (LaneId)(group->base + value->offset);
    }
    if (value->fixed == NO_LANE)
        return;
    value->next_in_lane = scan->lanes[value->fixed].fixed_at;
    if (!value->crossing.price || is_defined_fixed(scan, v))
        for (uint32_t n = 0; n < value->lanes; n++)
            scan->lanes[value->fixed + n].wanted_at = scan->lanes[value->fixed + n].fixed_at = born;
}

/* From the last birth to the first. Results and merges are each listed in that order already. */
static void link_births(Scan *scan, const IndexVec *hinted)
{
    const Value *all = scan->liveness->values;
    uint32_t first_merge = hinted->count;
    while (first_merge && hinted->items[first_merge - 1] >= scan->liveness->first_merge[0])
        first_merge--;
    for (uint32_t result = first_merge, merge = hinted->count; result || merge > first_merge;) {
        bool takes_merge =
            merge > first_merge &&
            (!result || all[hinted->items[merge - 1]].step > all[hinted->items[result - 1]].step);
        link_birth(scan, hinted->items[takes_merge ? --merge : --result]);
    }
}

/* Returns the values that have a group or a fixed register. */
static IndexVec summarize_values(Scan *scan)
{
    const IndexVec *values = &scan->view->work->values;
    const uint32_t *clobber_index = scan->view->survey->clobber_index;
    IndexVec hinted = {arena_array(scan->arena, ValueId, values->count), 0, values->count};
    for (const ValueId *v = values->items, *end = v + values->count; v < end; v++) {
        ScanValue *value = &scan->values[*v];
        Point born = value->interval->from;
        if (clobber_index[(born + 1) / 2] < clobber_index[value->end / 2]) {
            value->crossing = scan_crossing(scan, *v, born);
            value->has_hints = value->crossing.price > 0;
        }
        if (!value->group && value->fixed == NO_LANE)
            continue;
        value->has_hints = true;
        hinted.items[hinted.count++] = *v;
        if (value->group)
            summarize_member(scan, *v);
    }
    return hinted;
}

void scan_gather_hints(Scan *scan)
{
    describe_values(scan);
    note_fixed_operands(scan);
    scan_form_groups(scan);
    IndexVec hinted = summarize_values(scan);
    link_births(scan, &hinted);
}

bool scan_place_group(Scan *scan, const ScanValue *value, uint32_t lane)
{
    HintGroup *group = &scan->groups.items[value->group];
    uint32_t base = lane - (uint32_t)value->offset;
    if (!value->group || base >= scan->view->lane_count || !bits_has(group->bases, base))
        return false;
    group->base = (LaneId)base;
    return true;
}

void scan_update_hints(Scan *scan, ValueId v, uint32_t lane)
{
    const ScanValue *value = &scan->values[v];
    for (uint32_t n = 0; value->fixed != NO_LANE && n < value->lanes; n++) {
        ScanLane *fixed = &scan->lanes[value->fixed + n];
        fixed->wanted_at = fixed->fixed_at = value->next_in_lane;
    }
    if (!scan_place_group(scan, value, lane))
        return;
    const HintGroup *group = &scan->groups.items[value->group];
    uint32_t base = group->base;
    /* Zero, for never, wraps round to the far future. */
    for (uint32_t n = 0; n < group->pattern.count; n++) {
        ScanLane *promised = &scan->lanes[pattern_lane(group->pattern, base, n)];
        promised->wanted_at = value->next_in_group - 1 < promised->fixed_at - 1
                                  ? value->next_in_group
                                  : promised->fixed_at;
    }
}
