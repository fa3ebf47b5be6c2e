/* An edge is taken where the mark that enters a block follows a mark of its predecessor. Only the
 * edge to a landing pad shows otherwise, since the exception comes from elsewhere: it is taken
 * whenever the calls of the block before it do not return. */
#include "cli/measure/edge_counts.h"

#include "cli/measure/labels.h"

typedef struct {
    Labels marks;
    HashTable counts; /* with 1 added */
    Arena *arena;
} EdgeCounter;

/* In place of an edge's second block. */
enum {
    ENTRIES = NONE - 1,
    RETURNS = NONE - 2
};

static uint64_t add_count(EdgeCounter *counter, uint32_t function, uint32_t block, uint32_t to,
                          uint64_t more)
{
    uint64_t *count =
        hash_table_at(&counter->counts, function, key_of_pair(block, to), counter->arena);
    *count += more + !*count;
    return *count - 1;
}

static uint64_t count_of(EdgeCounter *counter, uint32_t function, uint32_t block, uint32_t to)
{
    return add_count(counter, function, block, to, 0);
}

static bool write_marks(EdgeCounter *counter, Labels labels, const char *path,
                        Diagnostic *diagnostic)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return diagnose_cannot("write", path, diagnostic);
    for (const Label *label = labels.items; label < labels.items + labels.count; label++)
        if (label->kind == LABEL_ENTER || label->kind == LABEL_RETURN) {
            vec_push(counter->arena, &counter->marks, *label);
            fwrite(&label->address, sizeof label->address, 1, file);
        }
    bool has_failed = ferror(file);
    return (fclose(file) == 0 && !has_failed) || diagnose_cannot("write", path, diagnostic);
}

static void take_passage(EdgeCounter *counter, const TraceRecord *record)
{
    if (record->at >= counter->marks.count)
        return;
    const Label *mark = &counter->marks.items[record->at];
    const Label *before =
        record->from < counter->marks.count ? &counter->marks.items[record->from] : NULL;
    bool enters = mark->kind == LABEL_ENTER;
    add_count(counter, mark->function, mark->number, enters ? ENTRIES : RETURNS, record->count);
    if (enters && before && before->function == mark->function)
        add_count(counter, mark->function, before->number, mark->number, record->count);
}

static uint32_t index_at(const json_t *array, size_t place)
{
    return (uint32_t)json_integer_value(json_array_get(array, place));
}

static void add_edges(EdgeCounter *counter, uint32_t function, const json_t *shape, json_t *edges)
{
    const json_t *pads = json_object_get(shape, "pads"), *edge;
    uint32_t block_count = (uint32_t)json_integer_value(json_object_get(shape, "blocks"));
    bool *is_pad = arena_zeros(counter->arena, bool, block_count);
    for (size_t p = 0; p < json_array_size(pads); p++)
        is_pad[index_at(pads, p)] = true;
    size_t e;
    json_array_foreach (json_object_get(shape, "edges"), e, edge) {
        uint32_t from = index_at(edge, 0), to = index_at(edge, 1);
        uint64_t count = count_of(counter, function, from, to);
        if (is_pad[to]) {
            /* A call that ends the program does not return either, and setjmp returns again. */
            uint64_t entries = count_of(counter, function, from, ENTRIES);
            uint64_t returns = count_of(counter, function, from, RETURNS);
            uint64_t landings = count_of(counter, function, to, ENTRIES);
            count = entries > returns ? entries - returns : 0;
            count = count < landings ? count : landings;
        }
        json_array_append_new(edges, json_pack("[iiI]", (int)from, (int)to, (json_int_t)count));
    }
}

static json_t *counts_of_function(EdgeCounter *counter, uint32_t function, const json_t *shape)
{
    json_t *blocks = json_array(), *edges = json_array();
    if (count_of(counter, function, 0, ENTRIES)) {
        for (uint32_t b = 0; b < json_integer_value(json_object_get(shape, "blocks")); b++)
            json_array_append_new(
                blocks, json_integer((json_int_t)count_of(counter, function, b, ENTRIES)));
        add_edges(counter, function, shape, edges);
    }
    return json_pack("{sO sO so so}", "source", json_object_get(shape, "source"), "function",
                     json_object_get(shape, "function"), "blocks", blocks, "edges", edges);
}

bool count_edges(const Program *program, const Build *marked, ProgramRun *run, json_t **counts,
                 Arena *arena, Diagnostic *diagnostic)
{
    EdgeCounter counter = {.arena = arena};
    const char *path = program_file(program, "marks");
    Labels labels;
    if (!labels_read(program, marked, &labels, arena, diagnostic) ||
        !write_marks(&counter, labels, path, diagnostic) ||
        !run_emulated(program, marked, path, run, arena, diagnostic))
        return false;
    for (uint32_t r = 0; r < run->trace.count; r++)
        take_passage(&counter, &run->trace.items[r]);
    *counts = json_array();
    for (uint32_t f = 0; f < marked->functions.count; f++) {
        const json_t *shape = json_array_get(marked->notes, f);
        if (json_is_object(shape))
            json_array_append_new(*counts,
                                  counts_of_function(&counter, marked->functions.items[f], shape));
    }
    return true;
}
