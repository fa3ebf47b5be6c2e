#include "alloc/exact/relations.h"

#include "analysis/step_operands.h"
#include "support/sort.h"

Relations relations_build(const Run *run)
{
    uint32_t count = run->claims.count;
    const Claim *claims = run->claims.items;
    Relations relations = {.run = run,
                           .by_start = arena_array(run->arena, uint64_t, count),
                           .choice_of = arena_array(run->arena, uint32_t, count),
                           .cluster_of = arena_array(run->arena, ClaimCluster, count)};
    for (uint32_t choice = 0, c = 0; choice < run->choices.count; choice++) {
        for (; c < run->choices.items[choice].end_claim; c++) {
            relations.choice_of[c] = choice;
            relations.by_start[c] = sort_entry(claims[c].from, c);
        }
    }
    sort_entries(relations.by_start, count, run->arena);
    for (ClaimCluster cluster = {0, 0}; cluster.first < count; cluster.first = cluster.end) {
        Point to = 0;
        do {
            const Claim *claim = &claims[(uint32_t)relations.by_start[cluster.end++]];
            to = claim->to > to ? claim->to : to;
        } while (cluster.end < count && relations.by_start[cluster.end] >> 32 < to);
        for (uint32_t n = cluster.first; n < cluster.end; n++)
            relations.cluster_of[(uint32_t)relations.by_start[n]] = cluster;
    }
    return relations;
}

static void relate_claims(Relations *relations, uint32_t own_index, uint32_t other_index)
{
    const Run *run = relations->run;
    const Value *values = run->view->liveness->values;
    const Claim *own = &run->claims.items[own_index];
    const Claim *other = &run->claims.items[other_index];
    if (own->to <= other->from || other->to <= own->from)
        return;
    RelationKind kind = RELATION_DIFFER;
    /* A result is in one place only, until there is a gap in which to copy it. */
    if (own->value == other->value)
        kind = own->from % 2 ? RELATION_SAME : RELATION_SAME_OR_DIFFER;
    vec_push(run->arena, &relations->found,
             {relations->choice_of[other_index], (uint8_t)kind, own->lane,
              values[own->value].lane_count, other->lane, values[other->value].lane_count});
}

static void relate_operands(Relations *relations, uint32_t index)
{
    const Run *run = relations->run;
    const Choice *choices = run->choices.items;
    const Choice *own = &choices[index];
    const Operand *operands = run->view->function->operands.items;
    uint32_t tied = step_tie(run->view->liveness, own->step, own->operand);
    uint32_t other = index;
    while (other && choices[other - 1].step == own->step)
        other--;
    for (; other < run->choices.count && choices[other].step == own->step; other++) {
        uint8_t flags = operands[own->operand].flags | operands[choices[other].operand].flags;
        if (choices[other].operand == tied)
            vec_push(run->arena, &relations->found, {.other = other, .kind = RELATION_TIED});
        else if (flags & OPERAND_EARLY_CLOBBER && other != index)
            vec_push(run->arena, &relations->found, {.other = other, .kind = RELATION_APART});
    }
}

void relations_to_others(Relations *relations, uint32_t choice)
{
    const Choice *own = &relations->run->choices.items[choice];
    relations->found.count = 0;
    if (own->operand != NONE)
        relate_operands(relations, choice);
    for (uint32_t c = own->first_claim; c < own->end_claim; c++)
        for (uint32_t n = relations->cluster_of[c].first; n < relations->cluster_of[c].end; n++)
            if (relations->choice_of[(uint32_t)relations->by_start[n]] != choice)
                relate_claims(relations, c, (uint32_t)relations->by_start[n]);
}

void relations_to_itself(Relations *relations, uint32_t choice)
{
    const Run *run = relations->run;
    const Choice *own = &run->choices.items[choice];
    relations->found.count = 0;
    for (uint32_t c = own->first_claim; c < own->end_claim; c++) {
        for (uint32_t earlier = own->first_claim; earlier < c; earlier++) {
            const Claim *a = &run->claims.items[c];
            const Claim *b = &run->claims.items[earlier];
            /* Parts of a register never meet, so only a result that is wanted in two can fail. */
            if (a->lane == b->lane || a->value == b->value)
                relate_claims(relations, c, earlier);
        }
    }
}
