/* What instructions ask: each operand lies over locations as one of its registers does, a use finds
 * a copy in each of them, and a tied use takes its copy away. */
#include "alloc/ilp/model.h"

typedef struct {
    Model *model;
    Program *program;
    const Liveness *liveness;
    const Function *function;
    uint32_t step;
    OperandRange range;
    Column kept;
    bool has_early_clobber;
} Demand;

static const Operand *operand_at(const Demand *demand, uint32_t index)
{
    return &demand->function->operands.items[index];
}

/* The other end of the operand's tie, or NONE. */
static uint32_t partner_of(const Demand *demand, uint32_t index)
{
    uint32_t partner = demand->range.first + operand_at(demand, index)->tied;
    return operand_at(demand, index)->tied != NOT_TIED &&
                   operand_is_allocated(demand->liveness, partner)
               ? partner
               : NONE;
}

/* NONE unless the model counts the copies there. */
static uint32_t counted_station(const Demand *demand, uint32_t index, uint32_t lane)
{
    uint32_t station = operand_station(demand->model->routes, index, lane);
    return station_is_modelled(demand->model, station) &&
                   station_web(demand->model, station)->counted
               ? station
               : NONE;
}

static bool is_in_named_file(const Demand *demand, uint32_t index)
{
    return demand->model->scope->named_files >>
               operand_file(demand->function->target, operand_at(demand, index)) &
           1;
}

static const LaneId *lanes_of(const Demand *demand, RegId reg)
{
    return demand->function->target->registers[reg].lanes;
}

static uint32_t location_under(const Demand *demand, uint32_t station, RegId reg, uint32_t lane)
{
    return station_web(demand->model, station)->atlas.location_of[lanes_of(demand, reg)[lane]];
}

/* Tied values are of one web, so the definition's lanes speak for both. */
static bool lie_alike(const Demand *demand, uint32_t index, RegId a, RegId b)
{
    for (uint32_t k = 0; k < operand_at(demand, index)->lane_count; k++) {
        uint32_t station = counted_station(demand, index, k);
        if (station != NONE &&
            location_under(demand, station, a, k) != location_under(demand, station, b, k))
            return false;
    }
    return true;
}

static Layouts list_layouts(const Demand *demand, uint32_t index)
{
    const Target *target = demand->function->target;
    const Operand *operand = operand_at(demand, index);
    uint32_t partner = partner_of(demand, index);
    bool named = is_in_named_file(demand, index);
    VEC(Layout) layouts = {0};
    for (uint32_t nth = 0; nth < candidate_count(target, operand); nth++) {
        RegId reg = candidate_at(target, operand, nth);
        uint32_t known = named ? layouts.count : 0;
        while (known < layouts.count &&
               !lie_alike(demand, index, layouts.items[known].example, reg))
            known++;
        if (known == layouts.count &&
            candidate_on(demand->function, operand, lanes_of(demand, reg)) != NO_REG &&
            (partner == NONE || candidate_on(demand->function, operand_at(demand, partner),
                                             lanes_of(demand, reg)) != NO_REG))
            vec_push(demand->program->arena, &layouts, {ALWAYS_0, reg});
    }
    return (Layouts){layouts.items, layouts.count};
}

/* One copy in any location that the use accepts will do, so it needs no variables of its own. */
static void read_anywhere(Demand *demand, uint32_t index, uint32_t station, Layouts layouts)
{
    const Column *copies = demand->model->stations[station].copies;
    if (layouts.count == station_web(demand->model, station)->atlas.locations.count)
        return;
    for (uint32_t l = 0; l < layouts.count; l++)
        row_add(demand->program, -1,
                copies[location_under(demand, station, layouts.items[l].example, 0)]);
    row_add(demand->program, 1, demand->kept);
    row_at_most(demand->program,
                program_name(demand->program, "class(%s,operand%u)",
                             name_of_station(demand->model, station), index - demand->range.first),
                0);
}

static Column layout_column(const Demand *demand, uint32_t index, Layouts layouts, uint32_t nth)
{
    const Operand *operand = operand_at(demand, index);
    RegId example = layouts.items[nth].example;
    uint32_t station = counted_station(demand, index, 0);
    if (layouts.count == 1)
        return demand->kept;
    if (operand->flags & OPERAND_DEF && operand->lane_count == 1 && station != NONE)
        return demand->model->stations[station].copies[location_under(demand, station, example, 0)];
    WebLocation first = {NO_POOL, lanes_of(demand, example)[0], 1, true};
    return program_column(demand->program,
                          program_name(demand->program, "layout(%u,operand%u,%s)",
                                       demand->liveness->steps[demand->step].instruction,
                                       index - demand->range.first,
                                       name_of_location(demand->model, &first)),
                          RANK_DETAIL, 0, 1);
}

static void choose_layout(Demand *demand, uint32_t index)
{
    const Operand *operand = operand_at(demand, index);
    bool matters = is_in_named_file(demand, index);
    for (uint32_t k = 0; k < operand->lane_count; k++)
        matters |= counted_station(demand, index, k) != NONE;
    if (!matters)
        return;
    Layouts layouts = list_layouts(demand, index);
    if (!(operand->flags & OPERAND_DEF) && operand->lane_count == 1 && !demand->has_early_clobber) {
        if (counted_station(demand, index, 0) != NONE)
            read_anywhere(demand, index, counted_station(demand, index, 0), layouts);
        return;
    }
    for (uint32_t nth = 0; nth < layouts.count; nth++)
        layouts.items[nth].chosen = layout_column(demand, index, layouts, nth);
    for (uint32_t nth = 0; nth < layouts.count; nth++)
        row_add(demand->program, 1, layouts.items[nth].chosen);
    row_add(demand->program, -1, demand->kept);
    row_exactly(demand->program,
                program_name(demand->program, "one_layout(%u,operand%u)",
                             demand->liveness->steps[demand->step].instruction,
                             index - demand->range.first),
                0);
    if (layouts.count > 1)
        row_leads(demand->program, layouts.items[layouts.count - 1].chosen);
    demand->model->layouts[index] = layouts;
    if (partner_of(demand, index) != NONE)
        demand->model->layouts[partner_of(demand, index)] = layouts;
}

/* Adds the number of the operand's lanes that are the station's, and lie in the location. */
static void add_cover(const Demand *demand, uint32_t index, uint32_t station, uint32_t location)
{
    Layouts layouts = demand->model->layouts[index];
    for (uint32_t k = 0; k < operand_at(demand, index)->lane_count && layouts.count; k++) {
        if (operand_station(demand->model->routes, index, k) != station)
            continue;
        for (uint32_t nth = 0; nth < layouts.count; nth++)
            if (location_under(demand, station, layouts.items[nth].example, k) == location)
                row_add(demand->program, 1, layouts.items[nth].chosen);
    }
}

/* The same for the uses that are overwritten; or only those that share with no other use. */
static void add_tied_cover(const Demand *demand, uint32_t station, uint32_t location,
                           bool only_early)
{
    for (uint32_t index = demand->range.first; index < demand->range.end; index++) {
        uint32_t def = partner_of(demand, index);
        if (def != NONE && !(operand_at(demand, index)->flags & OPERAND_DEF) &&
            (!only_early || operand_at(demand, def)->flags & OPERAND_EARLY_CLOBBER))
            add_cover(demand, index, station, location);
    }
}

static void close_cover(const Demand *demand, const char *rule, uint32_t station, uint32_t location)
{
    const Model *model = demand->model;
    row_add(demand->program, -1, model->stations[station].copies[location]);
    const char *name = program_name(
        demand->program, "%s(%s,%s)", rule, name_of_station(model, station),
        name_of_location(model, &station_web(model, station)->atlas.locations.items[location]));
    if (model->routes->stations.items[station].flags & STATION_DEFINED) {
        row_exactly(demand->program, name, 0);
        row_leads(demand->program, model->stations[station].copies[location]);
    } else
        row_at_most(demand->program, name, 0);
}

static bool is_first_lane_at(const Demand *demand, uint32_t index, uint32_t lane, uint32_t station)
{
    for (uint32_t k = 0; k < lane; k++)
        if (operand_station(demand->model->routes, index, k) == station)
            return false;
    return true;
}

static void cover_operand(const Demand *demand, uint32_t index)
{
    const Operand *operand = operand_at(demand, index);
    bool defines = operand->flags & OPERAND_DEF;
    for (uint32_t k = 0; k < operand->lane_count; k++) {
        uint32_t station = operand_station(demand->model->routes, index, k);
        if (!station_is_modelled(demand->model, station) ||
            !is_first_lane_at(demand, index, k, station))
            continue;
        row_add(demand->program, 1, demand->kept);
        row_add(demand->program, -1, demand->model->stations[station].present);
        row_at_most(
            demand->program,
            program_name(demand->program, "read(%s)", name_of_station(demand->model, station)), 0);
        const WebPlan *web = station_web(demand->model, station);
        if (!web->counted || !demand->model->layouts[index].count ||
            (!defines && partner_of(demand, index) != NONE))
            continue;
        for (uint32_t l = 0; l < web->atlas.locations.count; l++) {
            add_cover(demand, index, station, l);
            if (!defines)
                add_tied_cover(demand, station, l, true);
            close_cover(demand, defines ? "defined" : "supplied", station, l);
        }
    }
}

static void take_tied_copies(const Demand *demand, uint32_t station)
{
    const Model *model = demand->model;
    const WebPlan *web = station_web(model, station);
    for (uint32_t l = 0; l < web->atlas.locations.count && web->counted; l++) {
        add_tied_cover(demand, station, l, false);
        for_each_in(link, model->routes->links_out, station) row_add(
            demand->program, 1, model->stations[model->routes->links.items[*link].to].copies[l]);
        close_cover(demand, "tied", station, l);
    }
}

static void add_lane_cover(const Demand *demand, uint32_t index, LaneId lane)
{
    Layouts layouts = demand->model->layouts[index];
    for (uint32_t nth = 0; nth < layouts.count; nth++)
        for (uint32_t k = 0; k < operand_at(demand, index)->lane_count; k++)
            if (lanes_of(demand, layouts.items[nth].example)[k] == lane)
                row_add(demand->program, 1, layouts.items[nth].chosen);
}

/* Where lanes are named, this covers undefined uses too, which occupy nothing. */
static void keep_apart(const Demand *demand, uint32_t def)
{
    const Target *target = demand->function->target;
    const RegisterFile *file = &target->files[operand_file(target, operand_at(demand, def))];
    for (uint32_t use = demand->range.first; use < demand->range.end; use++) {
        if (operand_at(demand, use)->flags & OPERAND_DEF || use == partner_of(demand, def))
            continue;
        for (LaneId lane = file->first_lane; lane < file->first_lane + file->lane_count; lane++) {
            add_lane_cover(demand, def, lane);
            add_lane_cover(demand, use, lane);
            row_at_most(demand->program,
                        program_name(demand->program, "early_clobber(%u)",
                                     demand->liveness->steps[demand->step].instruction),
                        1);
        }
    }
}

static void add_step(Demand *demand)
{
    Model *model = demand->model;
    OperandRange range = demand->range;
    for (uint32_t index = range.first; index < range.end; index++)
        demand->has_early_clobber |= !!(operand_at(demand, index)->flags & OPERAND_EARLY_CLOBBER);
    for (uint32_t index = range.first; index < range.end; index++)
        if (operand_is_allocated(demand->liveness, index) &&
            (operand_at(demand, index)->flags & OPERAND_DEF || partner_of(demand, index) == NONE))
            choose_layout(demand, index);
    for (uint32_t index = range.first; index < range.end; index++) {
        if (!operand_is_allocated(demand->liveness, index))
            continue;
        cover_operand(demand, index);
        if (operand_at(demand, index)->flags & OPERAND_EARLY_CLOBBER &&
            is_in_named_file(demand, index))
            keep_apart(demand, index);
    }
    for_each_in(station, model->routes->step_stations,
                demand->step -
                    model->scope->first_step) if (model->routes->stations.items[*station].flags &
                                                      STATION_TIED &&
                                                  station_is_modelled(model, *station))
        take_tied_copies(demand, *station);
}

void model_add_operands(Model *model)
{
    const Survey *survey = model->survey;
    model->layouts = arena_zeros(model->scope->arena, Layouts, survey->function->operands.count);
    for (uint32_t step = model->scope->first_step; step < model->scope->end_step; step++) {
        Demand demand = {model,
                         &model->program,
                         survey->liveness,
                         survey->function,
                         step,
                         step_operands(survey->liveness, step),
                         model_kept(model, step),
                         false};
        if (scope_runs_step(model->scope, step))
            add_step(&demand);
    }
}
