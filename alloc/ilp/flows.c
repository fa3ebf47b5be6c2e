/* Along a link, nothing grows but by the edits there. Anything may be dropped. */
#include "alloc/ilp/model.h"

#include <math.h>

static void limit_edits(Model *model, uint32_t index)
{
    Program *program = &model->program;
    const Link *link = &model->routes->links.items[index];
    const LinkColumns *edits = &model->links[index];
    const StationColumns *from = &model->stations[link->from];
    const char *at = name_of_link(model, index);

    double most = column_upper(program, edits->reload);
    row_add(program, 1, edits->reload);
    row_add(program, -most, from->stored);
    if (edits_may_be_shared(model->survey, model->routes->stations.items[link->from].value))
        row_add(program, -most, edits->stores);
    row_at_most(program, program_name(program, "reload_needs_slot(%s)", at), 0);

    most = column_upper(program, edits->moves);
    row_add(program, 1, edits->moves);
    row_add(program, -most, from->present);
    row_add(program, -most, edits->reload);
    row_add(program, -most, edits->repeated);
    row_at_most(program, program_name(program, "move_needs_source(%s)", at), 0);

    most = column_upper(program, edits->stores);
    row_add(program, 1, edits->stores);
    row_add(program, -most, from->present);
    row_add(program, -most, from->stored);
    row_add(program, -most, edits->repeated);
    row_at_most(program, program_name(program, "store_needs_source(%s)", at), 0);

    if (!edits->arrivals)
        return;
    for (uint32_t l = 0; l < station_web(model, link->to)->atlas.locations.count; l++)
        row_add(program, 1, edits->arrivals[l]);
    row_add_copies_made(program, -1, edits);
    row_at_most(program, program_name(program, "arrivals_are_paid(%s)", at), 0);
}

static void require_inputs(Model *model, uint32_t index)
{
    Program *program = &model->program;
    const Routes *routes = model->routes;
    const Liveness *liveness = model->survey->liveness;
    const Link *link = &routes->links.items[index];
    const LinkColumns *edits = &model->links[index];
    const char *name = program_name(program, "remat_needs_inputs(%s)", name_of_link(model, index));
    row_add(program, 1, edits->repeated);
    row_add(program, -1, edits->remats);
    row_at_most(program, name, 0);
    row_add(program, 1, edits->remats);
    row_add(program, -column_upper(program, edits->remats), edits->repeated);
    row_at_most(program, name, 0);
    if (edits->remats == ALWAYS_0 || !model->survey->reaches_inputs)
        return;
    for_each_input(input, liveness, liveness->values[routes->stations.items[link->from].value].step)
    {
        uint32_t around = routes_link_at(routes, input.value, link->gap);
        if (around == NONE || !station_is_modelled(model, routes->links.items[around].from) ||
            !station_is_modelled(model, routes->links.items[around].to))
            continue;
        row_add(program, 1, edits->repeated);
        row_add(program, -1, model->stations[routes->links.items[around].from].present);
        row_add(program, -1, model->links[around].reload);
        row_add(program, -1, model->links[around].repeated);
        row_at_most(program, name, 0);
    }
}

static bool leads_forward(const Model *model, uint32_t link)
{
    return model->routes->links.items[link].from < model->routes->links.items[link].to;
}

static void carry_presence(Model *model, uint32_t index)
{
    Program *program = &model->program;
    const Link *link = &model->routes->links.items[index];
    row_add(program, 1, model->stations[link->to].present);
    row_add(program, -1, model->stations[link->from].present);
    row_add(program, -1, model->links[index].reload);
    row_add(program, -1, model->links[index].repeated);
    row_at_most(program, program_name(program, "presence(%s)", name_of_link(model, index)), 0);
    if (leads_forward(model, index) &&
        !(model->routes->stations.items[link->to].flags & STATION_LAST &&
          !(model->routes->stations.items[link->to].flags & STATION_READ)))
        row_leads(program, model->stations[link->to].present);
}

static uint32_t side_reached(const Model *model, uint32_t link)
{
    return model->survey->sharing
        .side[model->routes->stations.items[model->routes->links.items[link].to].value];
}

static bool takes_a_share(const Model *model, uint32_t link, uint32_t side)
{
    return station_is_modelled(model, model->routes->links.items[link].to) &&
           (side_reached(model, link) == side || !side_reached(model, link));
}

/* The links `first` to `end` leave one station, and those of one side share out what it has. */
static void carry_copies(Model *model, const uint32_t *first, const uint32_t *end, uint32_t side)
{
    Program *program = &model->program;
    const Link *links = model->routes->links.items;
    const StationColumns *from = &model->stations[links[*first].from];
    const WebPlan *web = station_web(model, links[*first].from);
    const LinkColumns *edits = &model->links[*first];
    const char *at = name_of_link(model, *first);
    bool leads = end == first + 1 && leads_forward(model, *first);
    for (uint32_t l = 0; l < web->atlas.locations.count && web->counted; l++) {
        for (const uint32_t *link = first; link < end; link++)
            if (takes_a_share(model, *link, side))
                row_add(program, 1, model->stations[links[*link].to].copies[l]);
        row_add(program, -1, from->copies[l]);
        if (edits->arrivals)
            row_add(program, -1, edits->arrivals[l]);
        else
            row_add_copies_made(program, -1, edits);
        row_at_most(program,
                    program_name(program, "flow(%s,%s)", at,
                                 name_of_location(model, &web->atlas.locations.items[l])),
                    0);
        if (leads && station_is_modelled(model, links[*first].to))
            row_leads(program, model->stations[links[*first].to].copies[l]);
    }
    for (const uint32_t *link = first; link < end; link++)
        if (takes_a_share(model, *link, side))
            row_add(program, 1, model->stations[links[*link].to].stored);
    row_add(program, -1, from->stored);
    row_add(program, -1, edits->stores);
    row_at_most(program, program_name(program, "slots(%s)", at), 0);
    if (leads)
        row_leads(program, model->stations[links[*first].to].stored);
}

static void hold_at(Model *model, uint32_t index)
{
    Program *program = &model->program;
    const StationColumns *columns = &model->stations[index];
    const WebPlan *web = station_web(model, index);
    uint32_t flags = model->routes->stations.items[index].flags;
    const char *at = name_of_station(model, index);
    row_add(program, 1, columns->present);
    for (uint32_t l = 0; l < web->atlas.locations.count; l++)
        row_add(program, -1, columns->copies[l]);
    row_at_most(program, program_name(program, "present_somewhere(%s)", at), 0);
    if (!(flags & STATION_REQUIRED))
        return;
    row_add(program, -1, columns->present);
    row_add(program, -1, columns->stored);
    row_at_most(program, program_name(program, "not_lost(%s)", at), -1);
}

static bool is_first_of_side(const Model *model, const uint32_t *first, const uint32_t *link)
{
    while (side_reached(model, *first) != side_reached(model, *link))
        first++;
    return first == link;
}

/* A value that is wanted and not held must be made from its inputs. Whole solutions obey this
 * anyway; without it, a sliver of an input could yield one sliver of the result after another. */
static void keep_inputs_obtainable(Model *model, uint32_t step, uint32_t *station_of)
{
    Program *program = &model->program;
    const Routes *routes = model->routes;
    const Survey *survey = model->survey;
    for_each_in(station, routes->step_stations,
                step -
                    model->scope->first_step) if (station_covers(&routes->stations.items[*station],
                                                                 write_point(step)))
        station_of[routes->stations.items[*station].value] = *station;
    for_each_in(station, routes->step_stations, step - model->scope->first_step)
    {
        const Station *result = &routes->stations.items[*station];
        if (!station_covers(result, write_point(step)) ||
            !survey->values[result->value].has_inputs || !station_is_modelled(model, *station))
            continue;
        for_each_input(input, survey->liveness, survey->liveness->values[result->value].step)
        {
            uint32_t source = station_of[input.value];
            const ValueFacts *facts = &survey->values[input.value];
            if (!station_is_modelled(model, source) ||
                !station_covers(&routes->stations.items[source], write_point(step)) ||
                (facts->remat != NONE && !facts->has_inputs))
                continue;
            row_add(program, 1, model->stations[*station].obtainable);
            row_add(program, -1, model->stations[*station].present);
            row_add(program, -1, model->stations[*station].stored);
            row_add(program, -1,
                    facts->has_inputs ? model->stations[source].obtainable
                                      : model->stations[source].present);
            row_add(program, -1, facts->has_inputs ? ALWAYS_0 : model->stations[source].stored);
            row_at_most(program,
                        program_name(program, "inputs_kept(%s)", name_of_station(model, *station)),
                        0);
        }
    }
}

void model_add_flows(Model *model)
{
    const Routes *routes = model->routes;
    uint32_t *station_of =
        arena_nones(model->scope->arena, uint32_t, model->survey->liveness->value_count);
    for (uint32_t step = model->scope->first_step;
         step < model->scope->end_step && model->survey->reaches_inputs; step++)
        keep_inputs_obtainable(model, step, station_of);
    for (uint32_t s = 0; s < routes->stations.count; s++) {
        if (!station_is_modelled(model, s))
            continue;
        hold_at(model, s);
        const uint32_t *first = routes->links_out.items + routes->links_out.first[s];
        const uint32_t *end = routes->links_out.items + routes->links_out.first[s + 1];
        bool fans_out = routes->stations.items[s].flags & STATION_FANS_OUT;
        for (const uint32_t *link = first; link < end; link++) {
            if (fans_out && is_first_of_side(model, first, link))
                carry_copies(model, first, end, side_reached(model, *link));
            if (!station_is_modelled(model, routes->links.items[*link].to))
                continue;
            limit_edits(model, *link);
            require_inputs(model, *link);
            carry_presence(model, *link);
            if (!fans_out)
                carry_copies(model, link, link + 1, side_reached(model, *link));
        }
    }
}
