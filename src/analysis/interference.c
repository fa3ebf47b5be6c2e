#include "analysis/interference.h"

#include "analysis/step_operands.h"
#include "support/sort.h"

typedef struct {
    uint32_t node;
    Point to;
} Active;

typedef struct {
    const LiveRange *ranges;
    uint32_t count;
    uint64_t *order; /* by start, and the new ones last */
    Active *active;
    uint32_t *next;       /* by node: its count of neighbours, or where its next one goes */
    uint32_t *neighbours; /* NULL while counting */
} Sweep;

/* Two nodes interfere only if one is live where the other is new, so it is enough to look there. */
static bool sweep_ranges(const Sweep *sweep, uint32_t most_edges)
{
    uint32_t active_count = 0;
    uint64_t edges = 0;
    for (uint32_t n = 0; n < sweep->count && edges <= most_edges; n++) {
        const LiveRange *range = &sweep->ranges[(uint32_t)sweep->order[n]];
        if (range->is_new) {
            uint32_t kept = 0;
            for (uint32_t a = 0; a < active_count; a++) {
                sweep->active[kept] = sweep->active[a];
                kept += sweep->active[a].to > range->from;
            }
            edges += active_count = kept;
            for (uint32_t a = 0; a < kept; a++) {
                uint32_t other = sweep->active[a].node;
                uint32_t at = sweep->next[other]++;
                if (sweep->neighbours) {
                    sweep->neighbours[at] = range->node;
                    sweep->neighbours[sweep->next[range->node] + a] = other;
                }
            }
            sweep->next[range->node] += kept;
        }
        sweep->active[active_count++] = (Active){range->node, range->to};
    }
    return edges <= most_edges;
}

/* A node with several new ranges may meet another more than once. */
static void drop_repeats(Interference *graph, uint32_t node_count, uint32_t *seen_by)
{
    memset(seen_by, 0xff, node_count * sizeof *seen_by);
    uint32_t kept = 0;
    for (uint32_t node = 0, n = 0; node < node_count; node++) {
        for (graph->first_neighbour[node] = kept; n < graph->first_neighbour[node + 1]; n++) {
            uint32_t other = graph->neighbours[kept] = graph->neighbours[n];
            kept += seen_by[other] != node;
            seen_by[other] = node;
        }
    }
    graph->first_neighbour[node_count] = kept;
}

bool interference_of_ranges(const LiveRange *ranges, uint32_t count, uint32_t node_count,
                            uint32_t most_edges, Arena *arena, Interference *graph)
{
    Sweep sweep = {ranges,
                   count,
                   arena_array(arena, uint64_t, count),
                   arena_array(arena, Active, count),
                   arena_zeros(arena, uint32_t, node_count),
                   NULL};
    for (uint32_t r = 0; r < count; r++)
        sweep.order[r] = sort_entry(2 * ranges[r].from + ranges[r].is_new, r);
    sort_entries(sweep.order, count, arena);
    if (!sweep_ranges(&sweep, most_edges))
        return false;
    uint32_t *first = arena_zeros(arena, uint32_t, node_count + 1);
    for (uint32_t node = 0; node < node_count; node++) {
        first[node + 1] = first[node] + sweep.next[node];
        sweep.next[node] = first[node];
    }
    sweep.neighbours = arena_array(arena, uint32_t, first[node_count]);
    sweep_ranges(&sweep, most_edges);
    *graph = (Interference){.first_neighbour = first, .neighbours = sweep.neighbours};
    drop_repeats(graph, node_count, sweep.next);
    return true;
}

static bool is_early(const Liveness *liveness, ValueId value)
{
    uint32_t operand = liveness->values[value].operand;
    return operand != NONE &&
           liveness->function->operands.items[operand].flags & OPERAND_EARLY_CLOBBER;
}

static bool is_tied_to(const Liveness *liveness, ValueId definition, ValueId use)
{
    const Function *function = liveness->function;
    const Value *value = &liveness->values[definition];
    uint32_t tied = step_tie(liveness, value->step, value->operand);
    if (tied == NONE)
        return false;
    for (uint32_t lane = 0; lane < function->operands.items[tied].lane_count; lane++)
        if (operand_values(liveness, tied)[lane] == use)
            return true;
    return false;
}

/* An early-clobber may share its register with the input that is tied to it, if that dies. */
static bool takes_over(const Liveness *liveness, ValueId definition, ValueId use)
{
    return is_early(liveness, definition) && is_tied_to(liveness, definition, use) &&
           liveness_interval_at(liveness, use, birth_of(&liveness->values[definition])) == NONE;
}

/* Each file has points of its own, so that values of different files never meet. */
static LiveRange *ranges_of_values(const Liveness *liveness, Arena *arena)
{
    uint32_t count = liveness->first_interval[liveness->value_count];
    LiveRange *ranges = arena_array(arena, LiveRange, count);
    for (uint32_t i = 0; i < count; i++) {
        Interval interval = liveness->intervals[i];
        const Value *value = &liveness->values[interval.value];
        Point origin = value->file * read_point(liveness->step_count);
        bool is_new = interval.from == birth_of(value);
        ranges[i] =
            (LiveRange){interval.value, interval.value,
                        origin + interval.from - (is_new && is_early(liveness, interval.value)),
                        origin + interval.to, is_new};
    }
    return ranges;
}

/* Transposing a symmetric graph sorts its rows. */
static Interference sorted_without_ties(const Interference *graph, const Liveness *liveness,
                                        Arena *arena)
{
    uint32_t count = liveness->value_count;
    uint32_t *first = arena_zeros(arena, uint32_t, count + 1);
    uint32_t kept = 0;
    for (ValueId v = 0; v < count; v++) {
        for (uint32_t n = graph->first_neighbour[v]; n < graph->first_neighbour[v + 1]; n++) {
            ValueId other = graph->neighbours[kept] = graph->neighbours[n];
            kept += !takes_over(liveness, v, other) && !takes_over(liveness, other, v);
        }
        first[v + 1] = kept;
    }
    uint32_t *next = memcpy(graph->first_neighbour, first, count * sizeof *first);
    ValueId *sorted = arena_array(arena, ValueId, kept);
    for (ValueId v = 0; v < count; v++)
        for (uint32_t n = first[v]; n < first[v + 1]; n++)
            sorted[next[graph->neighbours[n]]++] = v;
    return (Interference){.first_neighbour = first, .neighbours = sorted};
}

static void add_affinity(Interference *graph, Arena *arena, Affinity affinity)
{
    if (affinity.a != NONE && affinity.b != NONE && affinity.a != affinity.b)
        vec_push(arena, &graph->affinities, affinity);
}

static void add_merge_affinities(Interference *graph, const Liveness *liveness, Arena *arena)
{
    const Function *function = liveness->function;
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
        const Value *merge = &liveness->values[v];
        const Block *block = &function->blocks.items[liveness->steps[merge->step].block];
        for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
            double frequency =
                function->edges.items[block_incoming(function, block, nth)].frequency;
            ValueId argument = liveness->arguments[merge->first_argument + nth];
            add_affinity(graph, arena, (Affinity){v, argument, 0, AFFINITY_MERGE, frequency});
        }
    }
}

static int32_t lane_offset(const Target *target, const Operand *operand, uint32_t lane)
{
    if (!(operand->flags & OPERAND_PHYSICAL))
        return target->classes[operand->cls].shapes[0].offsets[lane];
    return target->registers[operand->reg].lanes[lane] - target->registers[operand->reg].lanes[0];
}

static void add_operand_affinities(Interference *graph, const Liveness *liveness,
                                   const Instruction *instruction, uint32_t index, double frequency,
                                   Arena *arena)
{
    const Target *target = liveness->function->target;
    const Operand *operand = &liveness->function->operands.items[index];
    const ValueId *values = operand_values(liveness, index);
    uint32_t previous = NONE;
    for (uint32_t lane = 0; lane < operand->lane_count;
         lane += value_lanes(liveness, values[lane])) {
        if (values[lane] == NONE)
            continue;
        if (previous != NONE) {
            int32_t offset =
                lane_offset(target, operand, lane) - lane_offset(target, operand, previous);
            add_affinity(
                graph, arena,
                (Affinity){values[previous], values[lane], offset, AFFINITY_TUPLE, frequency});
        }
        previous = lane;
        if (operand->flags & OPERAND_DEF || operand->tied == NOT_TIED)
            continue;
        ValueId result = operand_values(liveness, instruction->first_operand + operand->tied)[lane];
        int32_t offset = (int32_t)lane - liveness->values[result].operand_lane;
        add_affinity(graph, arena,
                     (Affinity){result, values[lane], offset, AFFINITY_TIE, frequency});
    }
}

Interference interference_build(const Liveness *liveness, Arena *arena)
{
    const Function *function = liveness->function;
    Interference graph = {0};
    if (!interference_of_ranges(ranges_of_values(liveness, arena),
                                liveness->first_interval[liveness->value_count],
                                liveness->value_count, UINT32_MAX / 2, arena, &graph))
        longjmp(*arena->on_exhausted, 1); /* its indices would overflow */
    graph = sorted_without_ties(&graph, liveness, arena);
    add_merge_affinities(&graph, liveness, arena);
    for (const Step *step = liveness->steps; step < liveness->steps + liveness->step_count;
         step++) {
        if (step->instruction == NONE)
            continue;
        const Instruction *instruction = &function->instructions.items[step->instruction];
        for (uint32_t n = 0; n < instruction->operand_count; n++)
            if (liveness->operand_lanes[instruction->first_operand + n] != NONE)
                add_operand_affinities(&graph, liveness, instruction,
                                       instruction->first_operand + n,
                                       function->blocks.items[step->block].frequency, arena);
    }
    return graph;
}
