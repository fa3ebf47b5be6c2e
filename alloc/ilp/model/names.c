/* Only the characters that both LP and MPS files allow. */
#include "alloc/ilp/model/names.h"

#include <ctype.h>

static const char *plain(const Model *model, const char *name)
{
    char *copy = arena_printf(model->scope->arena, "%.40s", name);
    for (char *c = copy; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    return copy;
}

/* "%sum" or "$x3" after its definition, or "merge7", with its lane if that is needed. */
static const char *name_of_value(const Model *model, const NetNode *node)
{
    const Function *function = model->instance->function;
    const Value *value = &model->instance->liveness->values[node->value];
    Arena *arena = model->scope->arena;
    if (value->operand == NONE)
        return arena_printf(arena, "merge%u.%u", node->value, node->lane);
    const Operand *def = &function->operands.items[value->operand];
    const char *name;
    if (def->flags & OPERAND_PHYSICAL)
        name = arena_printf(arena, "$%s", plain(model, function->target->registers[def->reg].name));
    else if (function->virtuals.items[def->reg].name)
        name = arena_printf(arena, "%%%s", plain(model, function->virtuals.items[def->reg].name));
    else
        name = arena_printf(arena, "%%%u", def->reg);
    if (def->lane_count == 1 && !def->first_lane)
        return name;
    return arena_printf(arena, "%s.%u", name, def->first_lane + value->operand_lane + node->lane);
}

const char *name_of_point(const Model *model, Point point)
{
    if (!model->program.named)
        return "";
    const Liveness *liveness = model->instance->liveness;
    const Step *step = &liveness->steps[point / 2];
    if (step->instruction != NONE)
        return arena_printf(model->scope->arena, "%s%u", point % 2 ? "write" : "read",
                            step->instruction);
    return arena_printf(model->scope->arena, "bb%u.%s", step->block,
                        point / 2 == liveness->entry_step[step->block] ? "entry" : "exit");
}

const char *name_of_node(const Model *model, uint32_t node)
{
    if (!model->program.named)
        return "";
    const NetNode *named = &model->network->nodes.items[node];
    return arena_printf(model->scope->arena, "%s,%s", name_of_value(model, named),
                        name_of_point(model, named->from));
}

const char *name_of_arc(const Model *model, uint32_t arc)
{
    if (!model->program.named)
        return "";
    const Function *function = model->instance->function;
    const NetArc *named = &model->network->arcs.items[arc];
    const char *value = name_of_value(model, &model->network->nodes.items[named->from]);
    Arena *arena = model->scope->arena;
    if (named->place == NONE)
        return name_of_node(model, named->to);
    if (named->place < place_at_end(function, 0))
        return arena_printf(arena, "%s,before%u", value, named->place);
    if (named->place < place_on_edge(function, 0))
        return arena_printf(arena, "%s,bb%u.end", value, named->place - place_at_end(function, 0));
    const Edge *edge = &function->edges.items[named->place - place_on_edge(function, 0)];
    return arena_printf(arena, "%s,bb%u.to.bb%u", value, edge->from, edge->to);
}

const char *name_of_location(const Model *model, const WebLocation *location)
{
    if (!model->program.named)
        return "";
    if (!location->exact && location->pool == NO_POOL)
        return "any";
    LaneId lane = location->exact ? location->example
                                  : model->network->pools->pools.items[location->pool].example;
    return arena_printf(model->scope->arena, "%s%s", location->exact ? "" : "like_",
                        plain(model, target_lane_name(model->instance->target, lane)));
}
