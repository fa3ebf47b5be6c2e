/* Counting settles at once what search would need a factorial of steps for. */
#include "alloc/exact/relations.h"
#include "analysis/step_operands.h"
#include "support/sort.h"

typedef struct {
    const Relations *relations;
    const uint64_t *reach;
    uint64_t *by_value;  /* the claims, as sort entries */
    uint32_t first, end; /* the choices of the step in hand */
} Census;

static const uint64_t *reach_of(const Census *census, uint32_t choice)
{
    return census->reach + (size_t)choice * census->relations->run->view->words;
}

/* The lanes needed at `point` by the choices that are confined to `within`. */
static uint32_t lanes_claimed(const Census *census, Point point, const uint64_t *within)
{
    const Run *run = census->relations->run;
    const FileView *view = run->view;
    uint32_t lanes = 0;
    for (uint32_t index = census->first; point % 2 == 0 && index < census->end; index++) {
        uint32_t o = run->choices.items[index].operand;
        const Operand *operand = o == NONE ? NULL : &view->function->operands.items[o];
        if (operand && operand_is_written_early(operand) &&
            mask_within(reach_of(census, index), within, view->words))
            lanes += operand->lane_count;
    }
    ValueId counted = NONE;
    for (uint32_t n = 0; n < run->claims.count; n++) {
        uint32_t c = (uint32_t)census->by_value[n];
        const Claim *claim = &run->claims.items[c];
        if (claim->value == counted || point < claim->from || point >= claim->to ||
            !mask_within(reach_of(census, census->relations->choice_of[c]), within, view->words))
            continue;
        counted = claim->value;
        lanes += view->liveness->values[counted].lane_count;
    }
    return lanes;
}

static bool repeats_a_reach(const Census *census, uint32_t index)
{
    size_t size = census->relations->run->view->words * sizeof *census->reach;
    for (uint32_t earlier = index; earlier-- > census->first;)
        if (!memcmp(reach_of(census, earlier), reach_of(census, index), size))
            return true;
    return false;
}

static bool step_is_overcrowded(const Census *census, uint32_t step)
{
    for (uint32_t index = census->first; index < census->end; index++) {
        const uint64_t *within = reach_of(census, index);
        uint32_t room = mask_count(within, census->relations->run->view->words);
        if (!repeats_a_reach(census, index) &&
            (lanes_claimed(census, read_point(step), within) > room ||
             lanes_claimed(census, write_point(step), within) > room))
            return true;
    }
    return false;
}

bool run_is_overcrowded(const Relations *relations, const uint64_t *reach)
{
    const Run *run = relations->run;
    Census census = {relations, reach, arena_array(run->arena, uint64_t, run->claims.count), 0, 0};
    for (uint32_t c = 0; c < run->claims.count; c++)
        census.by_value[c] = sort_entry(run->claims.items[c].value, c);
    sort_entries(census.by_value, run->claims.count, run->arena);
    for (; census.first < run->choices.count; census.first = census.end) {
        uint32_t step = run->choices.items[census.first].step;
        while (census.end < run->choices.count && run->choices.items[census.end].step == step)
            census.end++;
        if (step_is_overcrowded(&census, step))
            return true;
    }
    return false;
}
