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
    for (uint32_t nth = 0; nth < merge_argument_count(graph, &nodes[id]); nth++) {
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

static inline void note_read(Pruner *pruner, NodeId id, uint8_t width, FileId file, bool primed)
{
    LaneNode *node = &pruner->graph->nodes.items[id];
    if (node->width >= width || id == UNDEFINED_NODE)
        return;
    if (node->operand == NONE) {
        if (!node->width)
            vec_push(pruner->arena, &pruner->graph->merges, id);
        vec_push(pruner->arena, &pruner->pending, id);
        node->primed = primed;
    }
    node->width = width;
    node->file = file;
}

static void mark_reads(Pruner *pruner)
{
    LaneGraph *graph = pruner->graph;
    const Function *function = graph->function;
    LaneNode *nodes = graph->nodes.items;
    for (const Read *read = graph->reads.items; read < graph->reads.items + graph->reads.count;
         read++) {
        const Operand *use = &function->operands.items[read->operand];
        uint8_t width = operand_width(function->target, use);
        FileId file = operand_file(function->target, use);
        NodeId *lanes = graph->operand_nodes.items + read->first_lane;
        graph->files_read |= (FileMask)(1 << file);
        graph->liveness->steps[read->step].reads |= (FileMask)(1 << file);
        for (uint32_t lane = 0; lane < use->lane_count; lane++) {
            lanes[lane] = resolve(nodes, lanes[lane]);
            note_read(pruner, lanes[lane], width, file, use->flags & OPERAND_PRIMED);
        }
    }
    while (pruner->pending.count) {
        const LaneNode *merge = &nodes[pruner->pending.items[--pruner->pending.count]];
        NodeId *arguments = graph->arguments.items + merge->first_argument;
        for (uint32_t nth = 0; nth < merge_argument_count(graph, merge); nth++) {
            arguments[nth] = resolve(nodes, arguments[nth]);
            note_read(pruner, arguments[nth], merge->width, merge->file, merge->primed);
        }
    }
}

void lane_graph_prune(LaneGraph *graph, const IndexVec *all_merges, Arena *arena)
{
    Pruner pruner = {.graph = graph, .arena = arena};
    if (all_merges->count)
        drop_trivial_merges(&pruner, all_merges);
    mark_reads(&pruner);
}
