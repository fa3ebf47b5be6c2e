/* The prologue goes to one site c, where q(c) = 1, and saves j(P,c) registers of pool P there.
 *
 *   minimize   sum_c q(c) c_own(c)  +  sum_c sum_P j(P,c) c_saved(P,c)
 *   one site   sum_c q(c) <= 1, and 1 if the input needs a frame        j(P,c) <= |P| q(c)
 *   below it   g(c) = g(parent) + q(c)        n(P,c) = n(P,parent) + j(P,c)
 *   needs      w(e) + l(e) > 0, or a(e,L) > 0 for a callee-saved L  =>  g(the site of e) = 1
 *              x(s,L) > 0 at a definition, for such an L            =>  g(the site of s) = 1
 *              v(o) > 0, or a needed value is in no other lane      =>  g(its site) = 1
 *
 * c_own is what the registers that the input saves itself cost more at c than where it needs them.
 * Callee-saved lanes are there only as far as n goes: see capacity.c.
 */
#include "alloc/ilp/model/rows.h"

#include "support/sets.h"

static void group_pools(Model *model, const RegisterFile *file, uint32_t *natives)
{
    const LanePools *pools = model->network->pools;
    uint32_t end = file->first_lane + file->lane_count;
    for (uint32_t native = file->first_lane; native < end; native += file->lanes_per_native) {
        uint32_t first = NONE;
        for (uint32_t lane = native; lane < native + file->lanes_per_native && lane < end; lane++) {
            uint32_t pool = pools->pool_of[lane];
            if (pool == NO_POOL || !pools->pools.items[pool].costly)
                continue;
            uint32_t alike = 0;
            for (uint32_t other = native; other <= lane; other++)
                alike += pools->pool_of[other] == pool;
            if (alike > model->lanes_per_saved[pool])
                model->lanes_per_saved[pool] = alike;
            sets_join(model->pool_leaders, first, pool);
            natives[pool] += first == NONE;
            first = pool;
        }
    }
}

/* By pool: its callee-saved native registers, or 0 unless it is a leader. */
static uint32_t *count_natives(Model *model)
{
    const Target *target = model->instance->target;
    Arena *arena = model->scope->arena;
    uint32_t count = model->network->pools->pools.count;
    uint32_t *natives = arena_zeros(arena, uint32_t, count);
    uint32_t *totals = arena_zeros(arena, uint32_t, count);
    model->lanes_per_saved = arena_zeros(arena, uint32_t, count);
    model->pool_leaders = sets_apart(count, arena);
    for (uint32_t f = 0; f < target->file_count; f++)
        group_pools(model, &target->files[f], natives);
    for (uint32_t p = 0; p < count; p++)
        totals[model->pool_leaders[p] = set_of(model->pool_leaders, p)] += natives[p];
    return totals;
}

static ColumnId choice_column(Model *model, uint32_t site)
{
    const Scope *scope = model->scope;
    const PrologueSites *sites = &model->instance->sites;
    if (scope->outside)
        return site == scope->outside_site ? ALWAYS_1 : ALWAYS_0;
    double price = sites->items[site].own_price;
    if (sites->count == 1 && price == 0)
        return ALWAYS_1;
    return program_column(
        &model->program,
        program_name(&model->program, "prologue(bb%u)", sites->items[site].prologue.block),
        RANK_GLOBAL, scope->callee_saved_share * price, 1);
}

/* A column that is the sum of two, of which at most one is not 0. */
static ColumnId either(LinearProgram *program, const char *name, ColumnId a, ColumnId b,
                       double upper)
{
    if (a == ALWAYS_0 || b == ALWAYS_0)
        return a == ALWAYS_0 ? b : a;
    ColumnId sum = program_column(program, name, RANK_DETAIL, 0, upper);
    row_add(program, 1, sum);
    row_add(program, -1, a);
    row_add(program, -1, b);
    row_exactly(program, name, 0);
    row_leads(program, sum);
    return sum;
}

static ColumnId saved_column(Model *model, uint32_t site, ColumnId chosen, uint32_t p,
                             uint32_t natives)
{
    if (chosen == ALWAYS_0)
        return ALWAYS_0;
    LinearProgram *program = &model->program;
    const LanePool *pool = &model->network->pools->pools.items[p];
    Prologue prologue = model->instance->sites.items[site].prologue;
    const char *name = program_name(
        program, "callee_saved(%s,bb%u)",
        name_of_location(model, &(WebLocation){(uint16_t)p, pool->example, pool->size, false}),
        prologue.block);
    double price = price_callee_saved(&model->scope->prices->files[pool->file], prologue.saves,
                                      prologue.restores);
    ColumnId saved = program_column(program, name, RANK_GLOBAL,
                                    model->scope->callee_saved_share * price, natives);
    if (saved != ALWAYS_0)
        program->variables.items[saved].starts_held_high = site == 0;
    row_add(program, 1, saved);
    row_add(program, -(double)natives, chosen);
    row_at_most(program, name, 0);
    return saved;
}

static void add_site(Model *model, uint32_t site, const uint32_t *natives)
{
    LinearProgram *program = &model->program;
    const PrologueSite *own = &model->instance->sites.items[site];
    const SiteColumns *above = own->parent == NONE ? NULL : &model->sites[own->parent];
    SiteColumns *columns = &model->sites[site];
    ColumnId chosen = columns->chosen = choice_column(model, site);
    uint32_t pool_count = model->network->pools->pools.count;
    const char *name = program_name(program, "framed(bb%u)", own->prologue.block);
    bool is_needed =
        model->instance->sites.last_is_framed && site + 1 == model->instance->sites.count;
    columns->framed =
        is_needed ? ALWAYS_1 : either(program, name, above ? above->framed : ALWAYS_0, chosen, 1);
    columns->saved = arena_array(program->arena, ColumnId, pool_count);
    name = program_name(program, "at_hand(bb%u)", own->prologue.block);
    for (uint32_t p = 0; p < pool_count; p++)
        columns->saved[p] = either(program, name, above ? above->saved[p] : ALWAYS_0,
                                   saved_column(model, site, chosen, p, natives[p]), natives[p]);
}

static void need_frame(Model *model, uint32_t site, ColumnId edits, const char *at)
{
    LinearProgram *program = &model->program;
    row_add(program, 1, edits);
    row_add(program, -column_upper(program, edits), model->sites[site].framed);
    row_at_most(program, program_name(program, "needs_frame(%s)", at), 0);
}

static void frame_edits(Model *model, uint32_t arc)
{
    const ArcColumns *edits = &model->arcs[arc];
    const WebLocations *locations = &node_web(model, arc_head(model->network, arc))->locations;
    uint32_t site = model->network->arcs.items[arc].site;
    const char *at = name_of_arc(model, arc);
    need_frame(model, site, edits->stores, at);
    need_frame(model, site, edits->reload, at);
    for (uint32_t l = 0; edits->arrivals && l < locations->count; l++)
        if (location_is_costly(model->network->pools, &locations->items[l]))
            need_frame(model, site, edits->arrivals[l], at);
}

/* A definition writes its lanes too, or its slot. */
static void frame_definition(Model *model, uint32_t node)
{
    LinearProgram *program = &model->program;
    const WebLocations *locations = &node_web(model, node)->locations;
    for (uint32_t l = 0; l < locations->count; l++)
        if (location_is_costly(model->network->pools, &locations->items[l]))
            row_add(program, 1, model->nodes[node].copies[l]);
    row_add(program, 1, model->nodes[node].stored);
    row_add(program, -1, model_site_at(model, model->network->nodes.items[node].from)->framed);
    row_at_most(program, program_name(program, "needs_frame(%s)", name_of_node(model, node)), 0);
}

/* Whole solutions obey this anyway. Without it, a fraction of a frame serves arc after arc. */
static void frame_holding(Model *model, uint32_t node)
{
    LinearProgram *program = &model->program;
    const NetNode *own = &model->network->nodes.items[node];
    const WebLocations *locations = &node_web(model, node)->locations;
    if (!(own->flags & (NODE_CALL | NODE_FILE_LIMITED | NODE_POOL_LIMITED)) ||
        !scope_spans_function(model->scope))
        return;
    for (uint32_t l = 0; l < locations->count; l++)
        if (!location_is_costly(model->network->pools, &locations->items[l]))
            row_add(program, -1, model->nodes[node].copies[l]);
    row_add(program, -1, model_site_at(model, own->to - 1)->framed);
    row_at_most(program, program_name(program, "held_without_frame(%s)", name_of_node(model, node)),
                -1);
}

void model_add_frame(Model *model)
{
    LinearProgram *program = &model->program;
    const Network *network = model->network;
    const PrologueSites *sites = &model->instance->sites;
    const uint32_t *natives = count_natives(model);
    model->sites = arena_array(program->arena, SiteColumns, sites->count);
    for (uint32_t site = 0; site < sites->count; site++)
        add_site(model, site, natives);
    for (uint32_t site = 0; site < sites->count; site++)
        row_add(program, 1, model->sites[site].chosen);
    (sites->last_is_framed ? row_exactly : row_at_most)(program,
                                                        program_name(program, "one_prologue"), 1);
    for (uint32_t arc = 0; arc < network->arcs.count; arc++)
        if (model->sites[network->arcs.items[arc].site].framed != ALWAYS_1)
            frame_edits(model, arc);
    for (uint32_t node = 0; node < network->nodes.count; node++) {
        const NetNode *own = &network->nodes.items[node];
        if (own->flags & NODE_DEFINED && node_is_modelled(model, node))
            frame_definition(model, node);
        else if (own->from < own->to && own->flags & NODE_REQUIRED && node_is_modelled(model, node))
            frame_holding(model, node);
    }
    for (uint32_t step = model->scope->first_step; step < model->scope->end_step; step++)
        for_each_operand (index, model->instance->liveness, step)
            need_frame(
                model,
                model->instance->sites.of_block[model->instance->liveness->steps[step].block],
                model->operands[index].in_memory, program_name(program, "step%u", step));
}
