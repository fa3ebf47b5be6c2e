#include "report/configuration.h"

json_t *setting_to_json(Setting setting)
{
    switch (setting.parameter->kind) {
    case PARAMETER_SWITCH:
        return json_boolean(setting.value != 0);
    case PARAMETER_INTEGER:
        return json_integer((json_int_t)setting.value);
    case PARAMETER_STAGE:
        return json_string(setting.parameter->choices[(uint32_t)setting.value]->name);
    default:
        return json_real(setting.value);
    }
}

json_t *configuration_to_json(const Configuration *configuration)
{
    json_t *object = json_object();
    for (uint32_t s = 0; s < configuration->all.count; s++) {
        Setting setting = configuration->all.items[s];
        json_object_set_new(object, setting.parameter->name, setting_to_json(setting));
    }
    return object;
}
