#include "alloc/ilp/model/network_steps.h"

#include <math.h>

uint32_t builder_add_node(NetworkBuilder *builder, ValueId value, Point from, Point to,
                          uint32_t flags)
{
    if (pools_web_needs(builder->network->pools, value)->crosses_call &&
        !(flags & NODE_TRANSPARENT))
        flags |= NODE_POOL_LIMITED;
    uint32_t first = builder->network->nodes.count;
    for (uint8_t lane = 0; lane < builder->liveness->values[value].lane_count; lane++)
        vec_push(builder->arena, &builder->network->nodes,
                 {value, from, to, (uint16_t)flags, lane, KEEPS_ALL});
    return first;
}

void builder_note_visit(NetworkBuilder *builder, uint32_t step, uint32_t node)
{
    ValueId value = builder->network->nodes.items[node].value;
    for (uint32_t lane = 0; lane < builder->liveness->values[value].lane_count; lane++) {
        vec_push(builder->arena, &builder->visit_steps, step - builder->scope->first_step);
        vec_push(builder->arena, &builder->visit_nodes, node + lane);
    }
}

void open_arc_restart(OpenArc *arc, uint32_t node, Point open)
{
    *arc = (OpenArc){.value = arc->value,
                     .node = node,
                     .open = open,
                     .end = arc->end,
                     .place = NONE,
                     .frequency = INFINITY};
}

static void add_span(NetworkBuilder *builder, Point from, Point to)
{
    if (from < to)
        vec_push(builder->arena, &builder->network->spans, {from, to});
}

void builder_add_arc(NetworkBuilder *builder, const OpenArc *arc, uint32_t node, Point until)
{
    Network *network = builder->network;
    NetArc closed = {arc->node, node,      arc->place,        arc->frequency,
                     arc->gap,  arc->site, arc->is_idle_edge, network->spans.count,
                     0};
    for (uint32_t s = 0; s < arc->spans.count; s++)
        add_span(builder, arc->spans.items[s].from, arc->spans.items[s].to);
    add_span(builder, arc->open, until);
    closed.span_count = network->spans.count - closed.first_span;
    for (uint32_t lane = 0; lane < builder->liveness->values[arc->value].lane_count; lane++) {
        vec_push(builder->arena, &network->arcs, closed);
        closed.from++;
        closed.to++;
    }
}

static uint32_t end_arc_at(NetworkBuilder *builder, OpenArc *arc, Point from, Point to,
                           uint32_t flags)
{
    uint32_t node = builder_add_node(builder, arc->value, from, to, flags);
    builder_add_arc(builder, arc, node, from);
    open_arc_restart(arc, node, to);
    builder_note_visit(builder, from / 2, node);
    return node;
}

void open_arc_pass_gap(OpenArc *arc, Place place, double frequency, Point point)
{
    if (frequency > arc->frequency)
        return;
    arc->place = place;
    arc->frequency = frequency;
    arc->gap = point;
}

static bool is_editable(const NetworkBuilder *builder, ValueId value, uint32_t step)
{
    return builder->liveness->steps[step].editable >> builder->liveness->values[value].file & 1;
}

void builder_pass_gap_before(const NetworkBuilder *builder, OpenArc *arc, uint32_t index)
{
    const Step *step = &builder->liveness->steps[index];
    const Function *function = builder->instance->function;
    if (!is_editable(builder, arc->value, index))
        return;
    arc->site = builder->instance->sites.of_block[step->block];
    open_arc_pass_gap(
        arc, step->instruction == NONE ? place_at_end(function, step->block) : step->instruction,
        function->blocks.items[step->block].frequency, read_point(index));
}

static bool is_tied_to_inputs(const NetworkBuilder *builder, ValueId value)
{
    const ValueFacts *facts = &builder->instance->values[value];
    return builder->instance->reaches_inputs && (facts->has_inputs || facts->feeds_remat);
}

bool builder_keeps_to_blocks(const NetworkBuilder *builder, ValueId value)
{
    return edits_may_be_shared(builder->instance, value) ||
           pools_web_needs(builder->network->pools, value)->crosses_call ||
           is_tied_to_inputs(builder, value) || builder->instance->values[value].shares_repeats;
}

uint32_t builder_shortage_flags(const NetworkBuilder *builder, ValueId value, uint32_t step,
                                uint32_t shortages)
{
    const LanePools *pools = builder->network->pools;
    const StepPressure *pressure = pools_pressure(pools, step);
    FileId file = builder->liveness->values[value].file;
    shortages &= pressure->shortage[file];
    bool tight =
        pressure->tight & pools->needs[value].subsets || builder->scope->named_files >> file & 1;
    return (shortages & (SHORTAGE_AT_READ | SHORTAGE_AT_WRITE) ? NODE_FILE_LIMITED : 0) |
           (shortages & SHORTAGE_CALL ? NODE_CALL : 0) |
           (tight || (shortages & SHORTAGE_CALL && pressure->shortage[file] & SHORTAGE_OF_SURVIVORS)
                ? NODE_POOL_LIMITED
                : 0);
}

static bool has_one_surviving_pool(const NetworkBuilder *builder, ValueId value, uint32_t step)
{
    const LanePools *pools = builder->network->pools;
    const Clobber *clobber = step_clobber(builder->liveness, step);
    for (uint32_t n = pools_web_needs(pools, value)->last_named; n != NONE;
         n = pools->named.items[n].previous)
        if (clobber->keeps[pools->named.items[n].lane])
            return false;
    return pools_pressure(pools, step)->shortage[builder->liveness->values[value].file] &
           SHORTAGE_ONE_SURVIVOR;
}

/* Edits within a run of transparent steps count as made just before or after it, which needs gaps.
 */
static void pass_through(NetworkBuilder *builder, OpenArc *arc, uint32_t step, uint32_t flags)
{
    const Clobber *clobber = flags & NODE_CALL ? step_clobber(builder->liveness, step) : NULL;
    bool gap_follows =
        scope_has_step(builder->scope, step + 1) && is_editable(builder, arc->value, step + 1);
    if (!arc->may_grow || arc->last_clobber != clobber || !gap_follows) {
        end_arc_at(builder, arc, read_point(step), write_point(step) + 1, flags | NODE_TRANSPARENT);
        arc->may_grow = is_editable(builder, arc->value, step);
        arc->last_clobber = clobber;
        return;
    }
    for (uint32_t lane = 0; lane < builder->liveness->values[arc->value].lane_count; lane++) {
        NetNode *node = &builder->network->nodes.items[arc->node + lane];
        node->to = write_point(step) + 1;
        node->flags |= flags;
    }
    builder_note_visit(builder, step, arc->node);
    open_arc_restart(arc, arc->node, write_point(step) + 1);
    arc->may_grow = true;
    arc->last_clobber = clobber;
}

/* Whether the value needs a node of its own at the step, rather than a transparent one or none. */
static bool is_concerned(NetworkBuilder *builder, ValueId value, uint32_t step)
{
    if (builder->weighed[value] == step + 1)
        return builder->concerned[value];
    const ValueFacts *facts = &builder->instance->values[value];
    uint32_t flags = builder_shortage_flags(builder, value, step, ANY_SHORTAGE);
    bool concerned = builder->family_touched[facts->family] == step + 1 ||
                     builder_shortage_flags(builder, value, step, 0) ||
                     (flags && (builder->scope->thorough || is_tied_to_inputs(builder, value) ||
                                builder->instance->sharing.side[value]));
    if (flags & NODE_CALL)
        concerned = concerned || !has_one_surviving_pool(builder, value, step);
    else
        concerned |= !!(builder->named_touched &
                        pools_web_needs(builder->network->pools, value)->named_mask);
    if (facts->has_inputs && builder->instance->reaches_inputs && builder->network->conflicted)
        for_each_input (input, builder->liveness, builder->liveness->values[value].step)
            concerned = concerned || is_concerned(builder, input.value, step);
    builder->weighed[value] = step + 1;
    return builder->concerned[value] = concerned;
}

static void pass_step(NetworkBuilder *builder, OpenArc *arc, uint32_t step, bool junction)
{
    ValueId value = arc->value;
    Point read = read_point(step);
    bool last = arc->end <= read + 1;
    uint32_t flags = builder_shortage_flags(builder, value, step, ANY_SHORTAGE);
    if (builder->value_read[value] == step + 1) {
        builder->read_node[value] =
            end_arc_at(builder, arc, read, read + 1,
                       NODE_READ | (last ? NODE_LAST : 0) |
                           builder_shortage_flags(builder, value, step, SHORTAGE_AT_READ));
        if (!last)
            end_arc_at(
                builder, arc, read + 1, read + 2,
                builder_shortage_flags(builder, value, step, SHORTAGE_AT_WRITE | SHORTAGE_CALL));
    } else if (last) {
        /* It has been kept only for a repeat, which the gap here may still hold. */
        end_arc_at(builder, arc, read, read, NODE_LAST);
    } else if (junction || is_concerned(builder, value, step)) {
        end_arc_at(builder, arc, read, read + 2, flags);
    } else if (flags) {
        pass_through(builder, arc, step, flags);
    }
}

static void touch_operands(NetworkBuilder *builder, uint32_t step)
{
    const Liveness *liveness = builder->liveness;
    builder->named_touched = 0;
    for_each_operand (index, liveness, step) {
        const Operand *operand = &liveness->function->operands.items[index];
        for (uint32_t k = 0; k < operand->lane_count; k++) {
            ValueId value = operand_values(liveness, index)[k];
            if (value == NONE)
                continue;
            ValueId family = builder->instance->values[value].family;
            if (!builder->network->conflicted || builder->network->conflicted[family])
                builder->family_touched[family] = step + 1;
            builder->named_touched |= pools_web_needs(builder->network->pools, value)->named_mask;
            if (!(operand->flags & OPERAND_DEF))
                builder->value_read[value] = step + 1;
        }
    }
}

/* A row for a named lane must see all who might be in it, wherever it sees one. */
static void touch_named_lanes(NetworkBuilder *builder, uint32_t step)
{
    for (uint64_t before = ~builder->named_touched; before != builder->named_touched;) {
        before = builder->named_touched;
        for (uint32_t c = 0; c < builder->live.count; c++) {
            ValueId value = builder->live.items[c].value;
            uint64_t mask = pools_web_needs(builder->network->pools, value)->named_mask;
            if (mask & before ||
                (builder->scope->thorough &&
                 builder_shortage_flags(builder, value, step,
                                        SHORTAGE_AT_READ | SHORTAGE_AT_WRITE)) ||
                builder->family_touched[builder->instance->values[value].family] == step + 1)
                builder->named_touched |= mask;
        }
    }
}

static uint32_t define(NetworkBuilder *builder, ValueId value, uint32_t step)
{
    const Liveness *liveness = builder->liveness;
    Point point = write_point(step);
    OpenArc arc = {.value = value,
                   .end = liveness->intervals[liveness_interval_at(liveness, value, point)].to};
    bool is_early = liveness->function->operands.items[liveness->values[value].operand].flags &
                    OPERAND_EARLY_CLOBBER;
    uint32_t flags = NODE_DEFINED | (arc.end == point + 1 ? NODE_LAST : 0) |
                     builder_shortage_flags(builder, value, step,
                                            SHORTAGE_AT_WRITE | (is_early ? SHORTAGE_AT_READ : 0));
    open_arc_restart(&arc, builder_add_node(builder, value, point, point + 1, flags), point + 1);
    builder_note_visit(builder, step, arc.node);
    vec_push(builder->arena, &builder->live, arc);
    return arc.node;
}

static uint32_t use_flags(const NetworkBuilder *builder, uint32_t use, uint32_t lane)
{
    const ValueId *values = operand_values(builder->liveness, use);
    uint32_t flags = operand_may_be_tied(builder->instance, use) ? NODE_TIED : 0;
    for (uint32_t earlier = 0; earlier < lane; earlier++)
        flags |= values[earlier] == values[lane] ? NODE_REPEATED : 0;
    return flags;
}

static void node_operands(NetworkBuilder *builder, uint32_t step)
{
    const Liveness *liveness = builder->liveness;
    for_each_operand (index, liveness, step) {
        const Operand *operand = &liveness->function->operands.items[index];

        const ValueId *values = operand_values(liveness, index);
        uint32_t *nodes = builder->network->lane_nodes + liveness->operand_lanes[index];
        for (uint32_t k = 0; k < operand->lane_count; k += value_lanes(liveness, values[k])) {
            if (values[k] == NONE)
                continue;
            uint32_t first = operand->flags & OPERAND_DEF ? define(builder, values[k], step)
                                                          : builder->read_node[values[k]];
            uint32_t flags =
                (operand->flags & OPERAND_DEF ? 0 : use_flags(builder, index, k)) |
                (builder->instance->choices.operands[index].in_memory ? NODE_IN_MEMORY : 0);
            for (uint32_t lane = 0; lane < value_lanes(liveness, values[k]); lane++) {
                nodes[k + lane] = first + lane;
                builder->network->nodes.items[first + lane].flags |= flags;
            }
        }
    }
}

static void drop_dead(NetworkBuilder *builder, Point point)
{
    uint32_t kept = 0;
    for (uint32_t c = 0; c < builder->live.count; c++)
        if (builder->live.items[c].end > point)
            builder->live.items[kept++] = builder->live.items[c];
    builder->live.count = kept;
}

void builder_pass_step(NetworkBuilder *builder, uint32_t step)
{
    uint32_t block = builder->liveness->steps[step].block;
    bool is_exit = step + 1 == builder->liveness->entry_step[block + 1];
    bool forks = builder->instance->function->blocks.items[block].successor_count > 1;
    touch_operands(builder, step);
    touch_named_lanes(builder, step);
    for (uint32_t c = 0; c < builder->live.count; c++) {
        OpenArc *arc = &builder->live.items[c];
        builder_pass_gap_before(builder, arc, step);
        pass_step(builder, arc, step,
                  is_exit && (forks || builder_keeps_to_blocks(builder, arc->value)));
    }
    node_operands(builder, step);
    if (!is_exit)
        drop_dead(builder, read_point(step + 1));
}
