/* The moves that the right offset between two webs would save: at merges, ties and tuples. */
#include "alloc/webs/webs.h"

#include "analysis/step_operands.h"

void webs_add_affinity(Webs *webs, uint32_t a, uint32_t b, int32_t offset, double frequency)
{
    if (a == NONE || b == NONE || a == b)
        return;
    double price = view_copy_price(webs->view, webs->all.items[b].value) * frequency;
    vec_push(webs->arena, &webs->affinities, {a, b, (int16_t)offset, false, bounded(price)});
}

static void add_merge(Webs *webs, ValueId merge)
{
    const Liveness *liveness = webs->view->liveness;
    const Function *function = liveness->function;
    Point birth = birth_of(&liveness->values[merge]);
    uint32_t block = block_of_point(liveness, birth);
    uint32_t web = web_at(webs, merge, birth);
    for (uint32_t nth = 0; nth < function->blocks.items[block].predecessor_count; nth++) {
        Inflow inflow = inflow_of(liveness, merge, block, nth);
        webs_add_affinity(webs, web,
                          web_at(webs, inflow.value, block_end(liveness, inflow.from) - 1), 0,
                          function->edges.items[inflow.edge].frequency);
    }
}

static bool is_one_value(const Liveness *liveness, uint32_t operand)
{
    ValueId first = operand_values(liveness, operand)[0];
    return value_lanes(liveness, first) == liveness->function->operands.items[operand].lane_count;
}

/* Draws the operand's values to their places in the register that `web` stands for. */
static void gather_values(Webs *webs, uint32_t web, const Shape *shape, uint32_t step,
                          uint32_t index)
{
    const Liveness *liveness = webs->view->liveness;
    const Operand *operand = &liveness->function->operands.items[index];
    const ValueId *values = operand_values(liveness, index);
    bool defines = operand->flags & OPERAND_DEF;
    uint32_t first = webs->affinities.count;
    for (uint32_t lane = 0; lane < operand->lane_count; lane += value_lanes(liveness, values[lane]))
        webs_add_affinity(webs, web, web_at(webs, values[lane], read_point(step) + defines),
                          shape->offsets[lane], step_frequency(liveness, step));
    for (uint32_t a = first; a < webs->affinities.count; a++)
        webs->affinities.items[a].is_rigid = defines;
}

/* The commonest layout of the class's registers that is not all reserved. */
static uint32_t usable_shape(FileView *view, ClassId cls)
{
    uint32_t shape = 0;
    while (shape + 1 < view->function->target->classes[cls].shape_count &&
           mask_is_empty(view_shape_mask(view, cls, shape), view->words))
        shape++;
    return shape;
}

static uint32_t add_register(Webs *webs, uint32_t step, const Operand *operand, uint32_t shape)
{
    uint32_t web = webs->all.count;
    bool is_read = !(operand->flags & OPERAND_DEF);
    vec_push(webs->arena, &webs->all,
             {.value = NONE,
              .first_range = is_read ? webs->ranges.count : NONE,
              .possible = view_shape_mask(webs->view, operand->cls, shape)});
    if (is_read) {
        vec_push(webs->arena, &webs->ranges,
                 {web, NONE, read_point(step), write_point(step), true});
        vec_push(webs->arena, &webs->next_range, NONE);
    }
    return web;
}

/* A result shares its register with the use that is tied to it, so the two are taken together. */
static void add_operand(Webs *webs, uint32_t step, uint32_t index)
{
    const Liveness *liveness = webs->view->liveness;
    const Operand *operands = liveness->function->operands.items;
    const Operand *operand = &operands[index];
    uint32_t tied = step_tie(liveness, step, index);
    if (operand->flags & OPERAND_PHYSICAL || (tied != NONE && !(operand->flags & OPERAND_DEF)))
        return;
    if (tied != NONE && liveness->operand_lanes[tied] == NONE)
        tied = NONE;
    uint32_t nth = usable_shape(webs->view, operand->cls);
    const Shape *shape = &liveness->function->target->classes[operand->cls].shapes[nth];
    uint32_t web = NONE;
    if (!is_one_value(liveness, index)) {
        web = add_register(webs, step, operand, nth);
        gather_values(webs, web, shape, step, index);
    } else if (tied != NONE) {
        web = web_at(webs, operand_values(liveness, index)[0], write_point(step));
    }
    if (tied != NONE)
        gather_values(webs, web, shape, step, tied);
}

static void index_by_web(Webs *webs)
{
    uint32_t *first = webs->first_affinity =
        arena_zeros(webs->arena, uint32_t, webs->all.count + 1);
    const WebAffinity *affinities = webs->affinities.items;
    for (uint32_t a = 0; a < webs->affinities.count; a++) {
        first[affinities[a].a]++;
        first[affinities[a].b]++;
    }
    for (uint32_t web = 0; web < webs->all.count; web++)
        first[web + 1] += first[web];
    webs->affinities_of = arena_array(webs->arena, uint32_t, first[webs->all.count]);
    for (uint32_t a = webs->affinities.count; a-- > 0;) {
        webs->affinities_of[--first[affinities[a].a]] = a;
        webs->affinities_of[--first[affinities[a].b]] = a;
    }
}

void webs_find_affinities(Webs *webs)
{
    const FileView *view = webs->view;
    const Liveness *liveness = view->liveness;
    for (uint32_t d = 0; d < view->work->demands.count; d++)
        add_operand(webs, view->work->demands.items[d].step, view->work->demands.items[d].operand);
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++)
        if (liveness->values[v].file == view->id)
            add_merge(webs, v);
    index_by_web(webs);
}
