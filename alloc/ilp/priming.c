/* A primed value is read only while a copy is primed, and is moved, stored or reloaded only once a
 * copy has been de-primed. The rows hang on its lane 0. */
#include "alloc/ilp/model.h"

static bool is_primed(const Model *model, uint32_t index)
{
    const Station *station = &model->routes->stations.items[index];
    return station_is_modelled(model, index) && !station->lane &&
           model->survey->liveness->values[station->value].primed;
}

static uint32_t lanes_at(const Model *model, uint32_t station)
{
    return value_lanes(model->survey->liveness, model->routes->stations.items[station].value);
}

static void add_state(Model *model, uint32_t index)
{
    Program *program = &model->program;
    const Station *station = &model->routes->stations.items[index];
    StationColumns *columns = &model->stations[index];
    const char *at = name_of_station(model, index);
    if (station->flags & STATION_DEFINED) {
        columns->primed = columns->present;
        return;
    }
    double most = model->most_copies[index] + 1;
    columns->primed =
        program_column(program, program_name(program, "primed(%s)", at), RANK_DETAIL, 0, most);
    columns->opened =
        program_column(program, program_name(program, "opened(%s)", at), RANK_DETAIL, 0, 1);
    for (uint32_t k = 0; k < lanes_at(model, index); k++) {
        row_add(program, 1, columns->primed);
        row_add(program, -most, columns[k].present);
        row_at_most(program, program_name(program, "primed_is_present(%s)", at), 0);
    }
    if (!(station->flags & STATION_REQUIRED))
        return;
    row_add(program, -1, columns->primed);
    row_add(program, -1, columns->opened);
    row_at_most(program, program_name(program, "primed_or_opened(%s)", at), -1);
}

static void need_opened(Model *model, uint32_t link, Column edits)
{
    Program *program = &model->program;
    row_add(program, 1, edits);
    row_add(program, -column_upper(program, edits),
            model->stations[model->routes->links.items[link].to].opened);
    row_at_most(program, program_name(program, "needs_opened(%s)", name_of_link(model, link)), 0);
}

/* How many copies the instruction at a station reads primed and overwrites, or only reads. */
static uint32_t primed_reads(const Model *model, uint32_t station, bool tied)
{
    const Liveness *liveness = model->survey->liveness;
    OperandRange range = step_operands(liveness, model->routes->stations.items[station].from / 2);
    uint32_t count = 0;
    for (uint32_t index = range.first; index < range.end; index++) {
        const Operand *use = &liveness->function->operands.items[index];
        count += operand_is_allocated(liveness, index) && use->flags & OPERAND_PRIMED &&
                 operand_station(model->routes, index, 0) == station &&
                 (use->tied != NOT_TIED) == tied;
    }
    return count;
}

static void carry(Model *model, uint32_t index)
{
    Program *program = &model->program;
    const Link *link = &model->routes->links.items[index];
    const Station *source = &model->routes->stations.items[link->from];
    const StationColumns *from = &model->stations[link->from];
    const StationColumns *to = &model->stations[link->to];
    double most = link->place == NONE ? 0 : model->most_copies[link->from] + 1;
    Column primes = model_edit_column(model, EDIT_PRIME, index, most);
    Column unprimes = model_edit_column(model, EDIT_UNPRIME, index, most ? 1 : 0);
    const char *at = name_of_link(model, index);

    row_add(program, 1, to->primed);
    row_add(program, -1, from->primed);
    row_add(program, -1, primes);
    row_add(program, -1, model->links[index].remats);
    row_add(program, 1, unprimes);
    if (source->flags & STATION_READ)
        row_add(program, primed_reads(model, link->from, true),
                model_kept(model, source->from / 2));
    row_at_most(program, program_name(program, "primed_flow(%s)", at), 0);

    row_add(program, 1, to->opened);
    row_add(program, -1, from->opened);
    row_add(program, -1, unprimes);
    row_at_most(program, program_name(program, "opened_flow(%s)", at), 0);

    need_opened(model, index, primes);
    for (uint32_t k = 0; k < lanes_at(model, link->from); k++) {
        need_opened(model, index, model->links[index + k].moves);
        need_opened(model, index, model->links[index + k].reload);
        need_opened(model, index, model->links[index + k].stores);
    }
}

static void share_out(Model *model, uint32_t index)
{
    Program *program = &model->program;
    for_each_in(link, model->routes->links_out, index)
    {
        uint32_t to = model->routes->links.items[*link].to;
        if (model->survey->sharing.side[model->routes->stations.items[to].value] <= 1)
            row_add(program, 1, model->stations[to].primed);
    }
    row_add(program, -1, model->stations[index].primed);
    row_at_most(program, program_name(program, "primed_fan(%s)", name_of_station(model, index)), 0);
}

static void read_primed(Model *model, uint32_t index)
{
    Program *program = &model->program;
    uint32_t overwritten = primed_reads(model, index, true);
    uint32_t needed = overwritten ? overwritten : primed_reads(model, index, false) > 0;
    row_add(program, needed, model_kept(model, model->routes->stations.items[index].from / 2));
    row_add(program, -1, model->stations[index].primed);
    row_at_most(program, program_name(program, "read_primed(%s)", name_of_station(model, index)),
                0);
}

void model_add_priming(Model *model)
{
    const Routes *routes = model->routes;
    for (uint32_t s = 0; s < routes->stations.count; s++)
        if (is_primed(model, s))
            add_state(model, s);
    for (uint32_t s = 0; s < routes->stations.count; s++) {
        if (!is_primed(model, s))
            continue;
        if (routes->stations.items[s].flags & STATION_READ)
            read_primed(model, s);
        if (routes->stations.items[s].flags & STATION_FANS_OUT)
            share_out(model, s);
        for_each_in(link, routes->links_out, s) if (is_primed(model, routes->links.items[*link].to))
            carry(model, *link);
    }
}
