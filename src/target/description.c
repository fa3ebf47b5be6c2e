#include "target/description.h"

SourcePlace description_place(const Description *description, const json_t *value)
{
    size_t offset =
        json_offset_of(value, description->root, description->text, description->length);
    return place_in_text(description->start, description->text, offset);
}

/* jansson shares one value among all that are true, false or null, so those have no place. */
static const json_t *placed(const json_t *value, const json_t *parent)
{
    return json_is_boolean(value) || json_is_null(value) ? parent : value;
}

static bool is_listed(const char *key, const char *keys)
{
    size_t length = strlen(key);
    for (const char *at = keys; *at; at += strspn(at, ", ")) {
        size_t listed = strcspn(at, ",");
        if (listed == length && memcmp(at, key, length) == 0)
            return true;
        at += listed;
    }
    return false;
}

void description_expect_keys(Description *description, json_t *object, const char *what,
                             const char *keys)
{
    if (!json_is_object(object))
        description_refuse(description, object, "%s must be an object with the keys %s", what,
                           keys);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!is_listed(json_object_iter_key(at), keys))
            description_refuse(description, placed(json_object_iter_value(at), object),
                               "%s has no key \"%.80s\" (it has %s)", what,
                               json_object_iter_key(at), keys);
}

json_t *description_optional(Description *description, json_t *object, const char *key,
                             json_type type)
{
    static const char *const type_names[] = {[JSON_OBJECT] = "an object",
                                             [JSON_ARRAY] = "an array",
                                             [JSON_STRING] = "a string",
                                             [JSON_INTEGER] = "a whole number"};
    json_t *value = json_object_get(object, key);
    if (value && json_typeof(value) != type)
        description_refuse(description, placed(value, object), "\"%.80s\" must be %s", key,
                           type_names[type]);
    return value;
}

json_t *description_required(Description *description, json_t *object, const char *key,
                             json_type type)
{
    json_t *value = description_optional(description, object, key, type);
    if (!value)
        description_refuse(description, object, "this object needs the key \"%s\"", key);
    return value;
}

int32_t description_integer_value(Description *description, const json_t *value, const char *what,
                                  int32_t least, int32_t most)
{
    json_int_t number = json_integer_value(value);
    if (!json_is_integer(value) || number < least || number > most)
        description_refuse(description, value, "\"%s\" takes whole numbers from %d to %d", what,
                           least, most);
    return (int32_t)number;
}

int32_t description_integer(Description *description, json_t *object, const char *key,
                            int32_t least, int32_t most, int32_t absent)
{
    if (absent >= least && absent <= most && !json_object_get(object, key))
        return absent;
    const json_t *value = description_required(description, object, key, JSON_INTEGER);
    return description_integer_value(description, value, key, least, most);
}

double description_scale(Description *description, json_t *object, const char *key)
{
    enum {
        LARGEST_SCALE = 1000000
    };
    const json_t *value = json_object_get(object, key);
    if (!value)
        return 1;
    double scale = json_number_value(value);
    if (!json_is_number(value) || scale < 0 || scale > LARGEST_SCALE)
        description_refuse(description, placed(value, object), "\"%s\" must be from 0 to %d", key,
                           LARGEST_SCALE);
    return scale;
}

bool description_flag(Description *description, json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (value && !json_is_boolean(value))
        description_refuse(description, placed(value, object), "\"%s\" must be true or false", key);
    return json_is_true(value);
}
