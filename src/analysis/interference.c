#include "analysis/interference.h"

#include <stdlib.h>

typedef struct {
    ValueId a, b;
} Pair;

typedef VEC(Pair) Pairs;

static int by_start(const void *left, const void *right)
{
    const Interval *a = left;
    const Interval *b = right;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

static bool defines(const Liveness *liveness, const Interval *interval)
{
    return interval->from / 2 == liveness->values[interval->value].step;
}

static bool is_tied_to(const Liveness *liveness, ValueId definition, ValueId use)
{
    const Function *function = liveness->function;
    const Value *value = &liveness->values[definition];
    uint32_t tied = function->operands.items[value->operand].tied;
    if (tied == NOT_TIED)
        return false;
    tied += function->instructions.items[liveness->steps[value->step].instruction].first_operand;
    for (uint32_t lane = 0; lane < function->operands.items[tied].lane_count; lane++)
        if (operand_values(liveness, tied)[lane] == use)
            return true;
    return false;
}

static bool overlaps(const Liveness *liveness, const Interval *earlier, const Interval *later)
{
    if (earlier->to != later->from)
        return earlier->to > later->from;
    uint32_t operand = liveness->values[later->value].operand;
    return operand != NONE && defines(liveness, later) &&
           liveness->function->operands.items[operand].flags & OPERAND_EARLY_CLOBBER &&
           !is_tied_to(liveness, later->value, earlier->value);
}

/* In SSA form two values interfere only if one is live where the other is defined, so that looking
 * there finds each pair once. */
static Pairs find_pairs(const Liveness *liveness, Arena *arena)
{
    uint32_t count = liveness->first_interval[liveness->value_count];
    Interval *sorted = arena_array(arena, Interval, count);
    memcpy(sorted, liveness->intervals, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_start);
    Interval *active = arena_array(arena, Interval, count);
    uint32_t active_count = 0;
    Pairs pairs = {0};
    for (const Interval *next = sorted; next < sorted + count; next++) {
        /* Merges have the highest numbers, but one may be live into another's block. */
        bool is_merge = next->value >= liveness->first_merge[0];
        if (defines(liveness, next) || is_merge) {
            uint32_t kept = 0;
            for (uint32_t a = 0; a < active_count; a++) {
                const Interval *other = &active[a];
                if (other->to < next->from)
                    continue;
                bool meet_here = defines(liveness, next) ||
                                 (other->from == next->from && defines(liveness, other));
                if (meet_here && overlaps(liveness, other, next) &&
                    liveness->values[other->value].file == liveness->values[next->value].file)
                    vec_push(arena, &pairs, {other->value, next->value});
                active[kept++] = *other;
            }
            active_count = kept;
        }
        active[active_count++] = *next;
    }
    return pairs;
}

static void list_neighbours(Interference *graph, const Pairs *pairs, uint32_t value_count,
                            Arena *arena)
{
    uint32_t *first = graph->first_neighbour = arena_zeros(arena, uint32_t, value_count + 1);
    for (uint32_t p = 0; p < pairs->count; p++) {
        first[pairs->items[p].a + 1]++;
        first[pairs->items[p].b + 1]++;
    }
    for (ValueId v = 0; v < value_count; v++)
        first[v + 1] += first[v];
    uint32_t *next = arena_array(arena, uint32_t, value_count);
    ValueId *unsorted = arena_array(arena, ValueId, first[value_count]);
    memcpy(next, first, value_count * sizeof *next);
    for (uint32_t p = 0; p < pairs->count; p++) {
        unsorted[next[pairs->items[p].a]++] = pairs->items[p].b;
        unsorted[next[pairs->items[p].b]++] = pairs->items[p].a;
    }
    /* Transposing a symmetric graph sorts its rows. */
    graph->neighbours = arena_array(arena, ValueId, first[value_count]);
    memcpy(next, first, value_count * sizeof *next);
    for (ValueId v = 0; v < value_count; v++)
        for (uint32_t n = first[v]; n < first[v + 1]; n++)
            graph->neighbours[next[unsorted[n]]++] = v;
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
    Pairs pairs = find_pairs(liveness, arena);
    list_neighbours(&graph, &pairs, liveness->value_count, arena);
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
