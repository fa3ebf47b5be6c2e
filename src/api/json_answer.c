/* Each list of an answer is a call of the public API for each of its items. */
#include "api/handles.h"
#include "api/json.h"
#include "ir/syntax.h"

#include <jansson.h>
#include <stdlib.h>

typedef struct {
    const char *key, *shape;
    /* False for an item of another shape. */
    bool (*apply)(RalabAllocation *allocation, uint32_t index, json_t *item);
} List;

static bool read_number(const json_t *json, uint32_t *number)
{
    *number = (uint32_t)json_integer_value(json);
    return json_is_integer(json) && json_integer_value(json) == *number;
}

static bool read_field(const json_t *object, const char *key, uint32_t *number)
{
    return read_number(json_object_get(object, key), number);
}

static bool apply_lane(RalabAllocation *allocation, uint32_t value, json_t *item)
{
    uint32_t lane = 0;
    if (!read_number(item, &lane))
        return json_is_null(item);
    ralab_assign(allocation, value, lane);
    return true;
}

static bool apply_piece(RalabAllocation *allocation, uint32_t index, json_t *item)
{
    (void)index;
    uint32_t value = 0;
    uint32_t lane = 0;
    RalabInterval points = {0};
    if (!read_field(item, "value", &value) || !read_field(item, "lane", &lane) ||
        !read_field(item, "from", &points.from) || !read_field(item, "to", &points.to))
        return false;
    ralab_assign_piece(allocation, value, lane, points.from, points.to);
    return true;
}

static bool apply_register(RalabAllocation *allocation, uint32_t operand, json_t *item)
{
    uint32_t number = 0;
    if (read_number(item, &number))
        ralab_set_register(allocation, operand, number);
    else if (read_field(item, "slot", &number))
        ralab_set_slot(allocation, operand, number);
    else
        return json_is_null(item);
    return true;
}

static bool apply_form(RalabAllocation *allocation, uint32_t step, json_t *item)
{
    uint32_t form = 0;
    if (!read_number(item, &form))
        return json_is_null(item);
    ralab_set_form(allocation, step, form);
    return true;
}

static bool apply_erased(RalabAllocation *allocation, uint32_t index, json_t *item)
{
    (void)index;
    uint32_t step = 0;
    if (!read_number(item, &step))
        return false;
    ralab_erase(allocation, step);
    return true;
}

static bool apply_repeat(RalabAllocation *allocation, const json_t *item, RalabEdit edit)
{
    const json_t *list = json_object_get(item, "registers");
    uint32_t *registers = calloc(json_array_size(list) + 1, sizeof *registers);
    bool read =
        registers && read_field(item, "repeat", &edit.repeat) &&
        json_array_size(list) == ralab_step(allocation->function, edit.repeat).operand_count;
    for (size_t i = 0; read && i < json_array_size(list); i++)
        read = read_number(json_array_get(list, i), &registers[i]);
    edit.registers = registers;
    if (read)
        ralab_add_edit(allocation, &edit);
    free(registers);
    return read;
}

static bool read_kind(const json_t *item, RalabEditKind *kind)
{
    const char *name = json_string_value(json_object_get(item, "kind"));
    for (*kind = RALAB_MOVE; name && *kind <= RALAB_UNPRIME; (*kind)++)
        if (strcmp(name, edit_verbs[*kind]) == 0)
            return true;
    return false;
}

static bool apply_edit(RalabAllocation *allocation, uint32_t index, json_t *item)
{
    (void)index;
    RalabEdit edit = {.on_edge = json_object_get(item, "edge") != NULL};
    if (!read_kind(item, &edit.kind) || !read_field(item, edit.on_edge ? "edge" : "step", &edit.at))
        return false;
    if (edit.kind == RALAB_REMAT)
        return apply_repeat(allocation, item, edit);
    bool spills = edit.kind == RALAB_SPILL;
    if (!spills && !read_field(item, "to", &edit.to))
        return false;
    if ((spills || edit.kind == RALAB_MOVE) && !read_field(item, "from", &edit.from))
        return false;
    if ((spills || edit.kind == RALAB_RELOAD) && !read_field(item, "slot", &edit.slot))
        return false;
    ralab_add_edit(allocation, &edit);
    return true;
}

static const List lists[] = {
    {"lanes", "a lane's number or null", apply_lane},
    {"pieces", "an object with the numbers value, lane, from and to", apply_piece},
    {"registers", "a register's number, an object with a slot, or null", apply_register},
    {"forms", "a form's number or null", apply_form},
    {"edits", "an object with a kind, a step or an edge, and the numbers of that kind", apply_edit},
    {"erased", "a step's number", apply_erased},
};

static void apply_member(RalabAllocation *allocation, const char *key, json_t *member)
{
    if (strcmp(key, "give_up") == 0 && json_is_string(member)) {
        ralab_give_up(allocation, json_string_value(member));
        return;
    }
    for (const List *list = lists; list < lists + sizeof lists / sizeof *lists; list++) {
        if (strcmp(key, list->key) != 0 || !json_is_array(member))
            continue;
        for (uint32_t i = 0; i < json_array_size(member); i++)
            if (!list->apply(allocation, i, json_array_get(member, i)))
                api_fail(allocation, "in the answer, %s[%u] is not %s", key, i, list->shape);
        return;
    }
    api_fail(
        allocation,
        "the answer's \"%s\" is not one of the lists lanes, pieces, registers, forms, edits and "
        "erased, nor the string give_up",
        key);
}

static void apply_answer(RalabAllocation *allocation, json_t *answer)
{
    if (json_object_size(answer) == 0)
        api_fail(allocation, "the answer is not an object with lanes, pieces or registers");
    for (void *at = json_object_iter(answer); at; at = json_object_iter_next(answer, at))
        apply_member(allocation, json_object_iter_key(at), json_object_iter_value(at));
}

void api_read_answer(FILE *in, RalabAllocation *allocation)
{
    json_error_t error;
    json_t *answer = json_loadf(in, JSON_REJECT_DUPLICATES, &error);
    if (answer)
        apply_answer(allocation, answer);
    else
        api_fail(allocation, "the command's output is not JSON: line %d, column %d: %s", error.line,
                 error.column, error.text);
    json_decref(answer);
}
