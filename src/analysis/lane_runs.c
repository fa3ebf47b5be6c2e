/* Neighbouring lanes stay linked only if every operand and merge that takes one takes the other
 * beside it, and if wherever the run can land there is a register of just its lanes and width, so
 * that one edit moves, spills or reloads it. Links are only ever cut, until none needs to be. */
#include "analysis/lane_graph.h"

typedef struct {
    LaneGraph *graph;
    LaneNode *nodes;
    const Target *target;
    bool changed;
} Joiner;

static inline void cut_after(Joiner *joiner, NodeId id)
{
    NodeId next = joiner->nodes[id].next;
    if (!next)
        return;
    joiner->nodes[id].next = joiner->nodes[next].previous = UNDEFINED_NODE;
    joiner->changed = true;
}

static inline void keep_only_neighbours(Joiner *joiner, NodeId id, NodeId previous, NodeId next)
{
    const LaneNode *node = &joiner->nodes[id];
    if (node->next != next)
        cut_after(joiner, id);
    if (node->previous != previous)
        cut_after(joiner, node->previous);
}

static void cut_at_uses(Joiner *joiner)
{
    const LaneGraph *graph = joiner->graph;
    for (const Read *read = graph->reads.items; read < graph->reads.items + graph->reads.count;
         read++) {
        const NodeId *lanes = graph->operand_nodes.items + read->first_lane;
        if (read->lane_count == 1) {
            keep_only_neighbours(joiner, lanes[0], UNDEFINED_NODE, UNDEFINED_NODE);
            continue;
        }
        for (uint32_t lane = 0; lane < read->lane_count; lane++)
            keep_only_neighbours(joiner, lanes[lane], lane ? lanes[lane - 1] : UNDEFINED_NODE,
                                 lane + 1 < read->lane_count ? lanes[lane + 1] : UNDEFINED_NODE);
    }
}

static NodeId argument_of(const Joiner *joiner, NodeId merge, uint32_t nth)
{
    if (!merge)
        return UNDEFINED_NODE;
    return joiner->graph->arguments.items[joiner->nodes[merge].first_argument + nth];
}

/* Returns whether the merge or one of its arguments still has a link. */
static bool cut_at_merge(Joiner *joiner, NodeId id)
{
    LaneNode *nodes = joiner->nodes;
    const LaneNode *merge = &nodes[id];
    if (nodes[merge->next].width != merge->width)
        cut_after(joiner, id);
    if (nodes[merge->previous].width != merge->width)
        cut_after(joiner, merge->previous);
    NodeId links = UNDEFINED_NODE;
    for (uint32_t nth = 0; nth < merge_argument_count(joiner->graph, merge); nth++) {
        NodeId argument = argument_of(joiner, id, nth);
        NodeId next = argument_of(joiner, merge->next, nth);
        bool both_undefined = !argument && !next;
        if (!both_undefined &&
            (!next || nodes[argument].next != next || nodes[argument].width != merge->width))
            cut_after(joiner, id);
        keep_only_neighbours(joiner, argument, argument_of(joiner, merge->previous, nth),
                             argument_of(joiner, merge->next, nth));
        links |= nodes[argument].next | nodes[argument].previous;
    }
    return links || merge->next || merge->previous;
}

/* Keeps in `merges` those that may have something left to cut. Cuts spread both ways through a
 * chain of merges, so the passes change direction. */
static void cut_at_merges(Joiner *joiner, IndexVec *merges, IndexVec *spare)
{
    do {
        joiner->changed = false;
        spare->count = 0;
        for (uint32_t m = merges->count; m-- > 0;)
            if (cut_at_merge(joiner, merges->items[m]))
                spare->items[spare->count++] = merges->items[m];
        IndexVec kept = *spare;
        *spare = *merges;
        *merges = kept;
    } while (joiner->changed);
}

/* Whether `part` has a register `first` lanes into each member of `whole`. */
static bool covers(const Target *target, const RegisterClass *part, const RegisterClass *whole,
                   uint32_t first)
{
    const RegisterFile *file = &target->files[whole->file];
    const uint64_t *bases = whole->shapes[0].bases.words;
    for (uint32_t w = file->first_lane / 64; w < bits_words(file->first_lane + file->lane_count);
         w++)
        if (bases[w] &
            ~bits_window(part->shapes[0].bases.words, LANE_SET_WORDS, (int32_t)(64 * w + first)))
            return false;
    return true;
}

static bool is_plain_member(const Target *target, ClassId cls, RegId reg)
{
    const RegisterClass *members = &target->classes[cls];
    const Register *own = &target->registers[reg];
    return members->file == own->file && members->shapes[0].consecutive &&
           members->shapes[0].at_base[own->lanes[0] - target->files[own->file].first_lane] == reg;
}

/* A class in whose first shape the operand's lanes are consecutive wherever it is, or NO_CLASS. */
static ClassId consecutive_class(const Target *target, const Operand *operand)
{
    if (!(operand->flags & OPERAND_PHYSICAL)) {
        const RegisterClass *cls = &target->classes[operand->cls];
        bool one_shape = cls->shape_count == 1 || operand->flags & OPERAND_PRIMED;
        return one_shape && cls->shapes[0].consecutive ? operand->cls : NO_CLASS;
    }
    ClassId widest = target->registers[operand->reg].widest_class;
    if (widest != NO_CLASS && is_plain_member(target, widest, (RegId)operand->reg))
        return widest;
    /* A primed register cannot be taken apart, so for it the search goes on. */
    for (ClassId cls = 0; operand->flags & OPERAND_PRIMED && cls < target->class_count; cls++)
        if (is_plain_member(target, cls, (RegId)operand->reg))
            return cls;
    return NO_CLASS;
}

/* The class of lanes [first, first + count) of an operand, or NO_CLASS. */
static ClassId class_of_part(const Target *target, const Operand *operand, uint32_t first,
                             uint32_t count)
{
    ClassId whole = consecutive_class(target, operand);
    if (whole == NO_CLASS)
        return NO_CLASS;
    const RegisterClass *cls = &target->classes[whole];
    if (count == cls->lane_count)
        return whole;
    for (uint32_t s = 0; s < cls->subregister_count; s++) {
        if (cls->subregisters[s].first_lane != first)
            continue;
        const RegisterClass *part = &target->classes[cls->subregisters[s].cls];
        if (part->lane_count == count && part->width == cls->width && part->shapes[0].consecutive &&
            covers(target, part, cls, first))
            return cls->subregisters[s].cls;
    }
    return NO_CLASS;
}

/* A run without a register falls into native registers, and one of those into lanes. */
static void break_run(Joiner *joiner, const NodeId *lanes, uint32_t first, uint32_t count,
                      uint32_t lanes_per_native)
{
    bool within_native = first / lanes_per_native == (first + count - 1) / lanes_per_native;
    for (uint32_t lane = first; lane + 1 < first + count; lane++)
        if (within_native || (lane + 1) % lanes_per_native == 0)
            cut_after(joiner, lanes[lane]);
}

static void cut_runs_without_register(Joiner *joiner, uint32_t index)
{
    const Target *target = joiner->target;
    const Operand *operand = &joiner->graph->function->operands.items[index];
    const NodeId *lanes =
        joiner->graph->operand_nodes.items + joiner->graph->liveness->operand_lanes[index];
    for (uint32_t first = 0, count = 0; first < operand->lane_count; first += count) {
        LaneNode *head = &joiner->nodes[lanes[first]];
        count = 1;
        while (joiner->nodes[lanes[first + count - 1]].next)
            count++;
        if (count == 1)
            continue;
        ClassId cls = class_of_part(target, operand, first, count);
        bool one_width = !head->width || head->width == operand_width(target, operand);
        if (cls != NO_CLASS && one_width)
            head->cls = cls;
        else
            break_run(joiner, lanes, first, count,
                      target->files[operand_file(target, operand)].lanes_per_native);
    }
}

void lane_graph_join_runs(LaneGraph *graph, Arena *scratch)
{
    Joiner joiner = {graph, graph->nodes.items, graph->function->target, false};
    if (!graph->tuple_operands.count) {
        for (uint32_t m = 0; m < graph->merges.count; m++)
            keep_only_neighbours(&joiner, graph->merges.items[m], UNDEFINED_NODE, UNDEFINED_NODE);
        return;
    }
    IndexVec linked = {0};
    IndexVec spare = {0};
    vec_reserve(scratch, &linked, graph->merges.count);
    vec_reserve(scratch, &spare, graph->merges.count);
    for (uint32_t m = graph->merges.count; m-- > 0;)
        linked.items[linked.count++] = graph->merges.items[m];
    cut_at_uses(&joiner);
    do {
        cut_at_merges(&joiner, &linked, &spare);
        for (uint32_t m = 0; m < graph->merges.count; m++)
            joiner.nodes[graph->merges.items[m]].cls = NO_CLASS;
        for (uint32_t t = 0; t < graph->tuple_operands.count; t++)
            cut_runs_without_register(&joiner, graph->tuple_operands.items[t]);
    } while (joiner.changed);
}
