#include "report/graph.h"

#include "analysis/describe.h"
#include "support/escape.h"

#include <inttypes.h>
#include <stdlib.h>

/* The part of the graph that is written. */
typedef struct {
    const Liveness *liveness;
    const char **names;
    VEC(ValueId) values;
    uint32_t *vertex; /* by value: its position in `values`, from 1 as DIMACS counts; else 0 */
    Interference graph;
    uint64_t edge_count;
} Selection;

static int by_ends(const void *left, const void *right)
{
    const Affinity *a = left;
    const Affinity *b = right;
    int64_t keys[] = {(int64_t)a->a - b->a, (int64_t)a->b - b->b, a->offset - b->offset,
                      (int)a->kind - (int)b->kind};
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
        if (keys[k])
            return keys[k] < 0 ? -1 : 1;
    return (a->frequency > b->frequency) - (a->frequency < b->frequency);
}

/* Every use of a tuple repeats its affinities. */
static void sum_selected_affinities(Selection *selection)
{
    Affinity *affinities = selection->graph.affinities.items;
    uint32_t count = selection->graph.affinities.count;
    uint32_t kept = 0;
    if (count)
        qsort(affinities, count, sizeof *affinities, by_ends);
    for (uint32_t i = 0; i < count; i++) {
        const Affinity *next = &affinities[i];
        Affinity *last = &affinities[kept ? kept - 1 : 0];
        if (kept && last->a == next->a && last->b == next->b && last->offset == next->offset &&
            last->kind == next->kind)
            last->frequency += next->frequency;
        else if (selection->vertex[next->a])
            affinities[kept++] = *next;
    }
    selection->graph.affinities.count = kept;
}

static Selection select_files(const Liveness *liveness, FileMask files, Arena *scratch)
{
    Selection selection = {.liveness = liveness,
                           .names = describe_value_names(liveness, scratch),
                           .vertex = arena_zeros(scratch, uint32_t, liveness->value_count),
                           .graph = interference_build(liveness, scratch)};
    const uint32_t *first = selection.graph.first_neighbour;
    for (ValueId v = 0; v < liveness->value_count; v++) {
        if (!(files >> liveness->values[v].file & 1))
            continue;
        vec_push(scratch, &selection.values, v);
        selection.vertex[v] = selection.values.count;
        selection.edge_count += first[v + 1] - first[v];
    }
    selection.edge_count /= 2;
    sum_selected_affinities(&selection);
    return selection;
}

static void write_edges(FILE *out, const Selection *selection, const char *format, bool as_vertices)
{
    const Interference *graph = &selection->graph;
    for (uint32_t i = 0; i < selection->values.count; i++) {
        ValueId v = selection->values.items[i];
        for (uint32_t n = graph->first_neighbour[v]; n < graph->first_neighbour[v + 1]; n++) {
            ValueId other = graph->neighbours[n];
            if (v < other)
                fprintf(out, format, as_vertices ? selection->vertex[v] : v,
                        as_vertices ? selection->vertex[other] : other);
        }
    }
}

/* Keeps a name on its line, and between its quotes. */
static void write_quoted(FILE *out, const char *text)
{
    fputc('"', out);
    while (*text) {
        size_t length = printable_length(text);
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        fwrite(length ? text : " ", 1, length ? length : 1, out);
        text += length ? length : 1;
    }
    fputc('"', out);
}

static const char *title_of(const Function *function, Arena *scratch)
{
    return function->phase ? arena_printf(scratch, "%s (%s)", function->name, function->phase)
                           : function->name;
}

void graph_write_dot(FILE *out, const Liveness *liveness, FileMask files, Arena *scratch)
{
    Selection selection = select_files(liveness, files, scratch);
    fputs("graph ", out);
    write_quoted(out, title_of(liveness->function, scratch));
    fputs(" {\n  graph [layout=neato, overlap=false];\n"
          "  node [shape=box, style=\"filled,rounded\", colorscheme=pastel28];\n"
          "  edge [color=gray55];\n",
          out);
    for (uint32_t i = 0; i < selection.values.count; i++) {
        ValueId v = selection.values.items[i];
        const Value *value = &liveness->values[v];
        fprintf(out, "  v%u [label=", v);
        write_quoted(out, selection.names[v]);
        fprintf(out, ", file=\"%s\", lanes=%u, fillcolor=%u];\n",
                liveness->function->target->files[value->file].name, value->lane_count,
                value->file + 1);
    }
    write_edges(out, &selection, "  v%u -- v%u;\n", false);
    for (uint32_t i = 0; i < selection.graph.affinities.count; i++) {
        const Affinity *affinity = &selection.graph.affinities.items[i];
        const char *kind = describe_affinity_kind(affinity->kind);
        fprintf(out,
                "  v%u -- v%u [affinity=%s, offset=%d, frequency=\"%.10g\", label=\"%s %+d\", "
                "style=dashed, dir=forward, color=blue3, fontcolor=blue3];\n",
                affinity->a, affinity->b, kind, affinity->offset, affinity->frequency, kind,
                affinity->offset);
    }
    fputs("}\n", out);
}

void graph_write_dimacs(FILE *out, const Liveness *liveness, FileMask files, Arena *scratch)
{
    Selection selection = select_files(liveness, files, scratch);
    fputs("c interference graph of ", out);
    write_quoted(out, title_of(liveness->function, scratch));
    fputc('\n', out);
    for (uint32_t i = 0; i < selection.values.count; i++) {
        ValueId v = selection.values.items[i];
        const Value *value = &liveness->values[v];
        fprintf(out, "c value %u %u %s %u ", selection.vertex[v], v,
                liveness->function->target->files[value->file].name, value->lane_count);
        write_quoted(out, selection.names[v]);
        fputc('\n', out);
    }
    for (uint32_t i = 0; i < selection.graph.affinities.count; i++) {
        const Affinity *affinity = &selection.graph.affinities.items[i];
        fprintf(out, "c affinity %u %u %d %.10g %s\n", selection.vertex[affinity->a],
                selection.vertex[affinity->b], affinity->offset, affinity->frequency,
                describe_affinity_kind(affinity->kind));
    }
    fprintf(out, "p edge %u %" PRIu64 "\n", selection.values.count, selection.edge_count);
    write_edges(out, &selection, "e %u %u\n", true);
}
