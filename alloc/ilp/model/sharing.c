#include "alloc/ilp/model/sharing.h"

#include "alloc/ilp/model/remat_liveness.h"
#include "support/sets.h"

enum {
    MOST_ASSUMPTIONS = 256
};

/* The pairs that are taken to share while that is being shown. */
typedef struct {
    const Liveness *liveness;
    ValueId pairs[MOST_ASSUMPTIONS][2];
    uint32_t count;
} SharingProof;

static bool may_share(SharingProof *proof, ValueId a, ValueId b)
{
    if (a == b || a == NONE || b == NONE)
        return true;
    const Liveness *liveness = proof->liveness;
    if (value_order(liveness, a) < value_order(liveness, b))
        return may_share(proof, b, a);
    if (liveness->values[a].operand != NONE)
        return false;
    for (uint32_t p = 0; p < proof->count; p++)
        if (proof->pairs[p][0] == a && proof->pairs[p][1] == b)
            return true;
    if (proof->count == MOST_ASSUMPTIONS)
        return true;
    proof->pairs[proof->count][0] = a;
    proof->pairs[proof->count++][1] = b;
    const Block *block =
        &liveness->function->blocks.items[liveness->steps[liveness->values[a].step].block];
    bool side_by_side = liveness->values[a].step == liveness->values[b].step;
    for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
        uint32_t from =
            liveness->function->edges.items[block_incoming(liveness->function, block, nth)].from;
        if (flow_reaches(&liveness->flow, from) &&
            !may_share(proof, argument_of(liveness, a, nth),
                       side_by_side ? argument_of(liveness, b, nth) : b))
            return false;
    }
    return true;
}

static uint32_t *choose_sides(Lists partners, uint32_t value_count, Arena *arena)
{
    uint32_t *side = arena_zeros(arena, uint32_t, value_count);
    uint32_t *barred_for = arena_nones(arena, uint32_t, value_count + 2);
    for (ValueId v = 0; v < value_count; v++) {
        for_each_in (partner, partners, v) {
            barred_for[side[*partner]] = v;
            side[v] = 1;
        }
        while (side[v] && barred_for[side[v]] == v)
            side[v]++;
    }
    return side;
}

Sharing sharing_find(const Liveness *liveness, Lists block_intervals, Arena *arena)
{
    IndexVec values = {0};
    IndexVec partners = {0};
    SharingProof proof = {.liveness = liveness};
    for (ValueId merge = liveness->first_merge[0]; merge < liveness->value_count; merge++) {
        const Value *value = &liveness->values[merge];
        for_each_in (i, block_intervals, liveness->steps[value->step].block) {
            ValueId other = liveness->intervals[*i].value;
            proof.count = 0;
            if (liveness->intervals[*i].from != read_point(value->step) ||
                (liveness->values[other].step == value->step && other >= merge) ||
                liveness->values[other].file != value->file || !may_share(&proof, merge, other))
                continue;
            vec_push(arena, &values, merge);
            vec_push(arena, &partners, other);
            vec_push(arena, &values, other);
            vec_push(arena, &partners, merge);
        }
    }
    Lists lists = lists_build(arena, liveness->value_count, values, partners.items);
    ValueId *groups = sets_apart(liveness->value_count, arena);
    for (uint32_t p = 0; p < values.count; p++)
        sets_join(groups, values.items[p], partners.items[p]);
    for (ValueId v = 0; v < liveness->value_count; v++)
        groups[v] = set_of(groups, v);
    return (Sharing){lists, choose_sides(lists, liveness->value_count, arena), groups};
}

ValueId *find_sole_sources(const Liveness *liveness, Arena *arena)
{
    ValueId several = liveness->value_count;
    ValueId *sources = arena_nones(arena, ValueId, liveness->value_count);
    for (ValueId v = 0; v < liveness->first_merge[0]; v++)
        sources[v] = v;
    for (bool changed = true; changed;) {
        changed = false;
        for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
            for (uint32_t nth = 0; nth < argument_count(liveness, v) && sources[v] != several;
                 nth++) {
                ValueId argument = argument_of(liveness, v, nth);
                if (argument == NONE || sources[argument] == NONE ||
                    sources[argument] == sources[v])
                    continue;
                sources[v] = sources[v] == NONE ? sources[argument] : several;
                changed = true;
            }
        }
    }
    return sources;
}
