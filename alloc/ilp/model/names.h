/* Names for an exported model. Unless the program is `named`, they cost nothing and are "". */
#pragma once

#include "alloc/ilp/model/model.h"

const char *name_of_node(const Model *model, uint32_t node);
const char *name_of_arc(const Model *model, uint32_t arc);
const char *name_of_point(const Model *model, Point point);
const char *name_of_location(const Model *model, const WebLocation *location);
