/* What an allocator's name comes to, for reports. */
#pragma once

#include "alloc/parameters.h"

#include <jansson.h>

/* A switch is a boolean, and a stage is its name. */
json_t *setting_to_json(Setting setting);

/* Each parameter that is in force, by its name. */
json_t *configuration_to_json(const Configuration *configuration);
