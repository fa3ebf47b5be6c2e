#include "analysis/lane_graph.h"

/* One merge that reads another, in a circular list for the one that is read. */
typedef struct {
    NodeId reader;
    uint32_t next;
} Reader;

typedef struct {
    LaneGraph *graph;
    Arena *arena;
    uint32_t *last_reader; /* by node */
    VEC(Reader) readers;
    IndexVec pending;
} Pruner;

static inline NodeId resolve(LaneNode *nodes, NodeId id)
{
    while (nodes[id].same_as != id)
        id = nodes[id].same_as = nodes[nodes[id].same_as].same_as;
    return id;
}

/* The one node other than itself that a merge merges, or the merge. */
static NodeId simplest_form(LaneGraph *graph, NodeId id)
{
    LaneNode *nodes = graph->nodes.items;
    const NodeId *arguments = graph->arguments.items + nodes[id].first_argument;
    uint32_t count = merge_argument_count(graph, &nodes[id]);
    NodeId only = NONE;
    for (uint32_t nth = 0; nth < count; nth++) {
        NodeId argument = resolve(nodes, arguments[nth]);
        if (argument == id || argument == only)
            continue;
        if (only != NONE)
            return id;
        only = argument;
    }
    return only == NONE ? UNDEFINED_NODE : only;
}

static void splice_readers(Pruner *pruner, NodeId node, uint32_t last)
{
    uint32_t other = pruner->last_reader[node];
    pruner->last_reader[node] = last;
    if (other == NONE)
        return;
    Reader *readers = pruner->readers.items;
    uint32_t first = readers[last].next;
    readers[last].next = readers[other].next;
    readers[other].next = first;
}

static void register_as_reader(Pruner *pruner, NodeId id)
{
    LaneGraph *graph = pruner->graph;
    LaneNode *nodes = graph->nodes.items;
    for (uint32_t nth = 0, count = merge_argument_count(graph, &nodes[id]); nth < count; nth++) {
        NodeId argument = resolve(nodes, graph->arguments.items[nodes[id].first_argument + nth]);
        if (argument == id || nodes[argument].first_argument == NONE)
            continue;
        uint32_t entry = pruner->readers.count;
        vec_push(pruner->arena, &pruner->readers, {id, entry});
        splice_readers(pruner, argument, entry);
    }
}

static void simplify(Pruner *pruner, NodeId id)
{
    LaneNode *nodes = pruner->graph->nodes.items;
    if (nodes[id].same_as != id)
        return;
    NodeId simplest = nodes[id].same_as = simplest_form(pruner->graph, id);
    uint32_t last = pruner->last_reader[id];
    if (simplest == id || last == NONE)
        return;
    /* Readers that are gone are unlinked on the way, so that a chain of merges stays linear. */
    Reader *readers = pruner->readers.items;
    for (uint32_t before = last; readers[before].next != last;) {
        Reader *entry = &readers[readers[before].next];
        if (nodes[entry->reader].same_as == entry->reader) {
            vec_push(pruner->arena, &pruner->pending, entry->reader);
            before = readers[before].next;
        } else {
            readers[before].next = entry->next;
        }
    }
    vec_push(pruner->arena, &pruner->pending, readers[last].reader);
    splice_readers(pruner, simplest, last);
}

static void drop_trivial_merges(Pruner *pruner, const IndexVec *merges)
{
    LaneNode *nodes = pruner->graph->nodes.items;
    pruner->last_reader = arena_nones(pruner->arena, uint32_t, pruner->graph->nodes.count);
    /* Merges are made from the use upward, so backward is the order in which most of them fall. */
    for (uint32_t m = merges->count; m-- > 0;) {
        NodeId id = merges->items[m];
        simplify(pruner, id);
        if (nodes[id].same_as == id)
            register_as_reader(pruner, id);
    }
    while (pruner->pending.count)
        simplify(pruner, pruner->pending.items[--pruner->pending.count]);
}

static void widen_merge(Pruner *pruner, NodeId id, bool primed)
{
    LaneNode *node = &pruner->graph->nodes.items[id];
    if (!node->width)
        vec_push(pruner->arena, &pruner->graph->merges, id);
    vec_push(pruner->arena, &pruner->pending, id);
    node->primed = primed;
}

static inline void note_read(Pruner *pruner, LaneNode *node, uint8_t width, FileId file,
                             bool primed)
{
    if (node->width >= width)
        return;
    if (node->operand == NONE)
        widen_merge(pruner, node->same_as, primed);
    node->width = width;
    node->file = file;
}

static void mark_operands(Pruner *pruner)
{
    LaneGraph *graph = pruner->graph;
    const Target *target = graph->function->target;
    const Operand *operands = graph->function->operands.items;
    LaneNode *nodes = graph->nodes.items;
    NodeId *operand_nodes = graph->operand_nodes.items;
    Step *steps = graph->liveness->steps;
    uint32_t *counts = graph->read_counts =
        arena_zeros(pruner->arena, uint32_t, graph->nodes.count);
    uint32_t files = 0;
    for (const Read *read = graph->reads.items, *end = read + graph->reads.count; read < end;
         read++) {
        const Operand *use = &operands[read->operand];
        uint8_t width = operand_width(target, use);
        FileId file = operand_file(target, use);
        NodeId *lane = operand_nodes + read->first_lane;
        const NodeId *stop = lane + read->lane_count;
        files |= 1U << file;
        steps[read->step].reads |= (FileMask)(1 << file);
        do {
            NodeId id = *lane = resolve(nodes, *lane);
            counts[id]++;
            note_read(pruner, &nodes[id], width, file, use->flags & OPERAND_PRIMED);
        } while (++lane < stop);
    }
    graph->files_read = (FileMask)files;
}

static void mark_reads(Pruner *pruner)
{
    LaneGraph *graph = pruner->graph;
    LaneNode *nodes = graph->nodes.items;
    /* No read widens what is undefined. */
    nodes[UNDEFINED_NODE].width = KEEPS_ALL;
    mark_operands(pruner);
    while (pruner->pending.count) {
        const LaneNode *merge = &nodes[pruner->pending.items[--pruner->pending.count]];
        NodeId *arguments = graph->arguments.items + merge->first_argument;
        for (uint32_t nth = 0, count = merge_argument_count(graph, merge); nth < count; nth++) {
            arguments[nth] = resolve(nodes, arguments[nth]);
            note_read(pruner, &nodes[arguments[nth]], merge->width, merge->file, merge->primed);
        }
    }
    nodes[UNDEFINED_NODE].width = 0;
}

void lane_graph_prune(LaneGraph *graph, const IndexVec *all_merges, Arena *arena)
{
    Pruner pruner = {.graph = graph, .arena = arena};
    if (all_merges->count)
        drop_trivial_merges(&pruner, all_merges);
    mark_reads(&pruner);
}
