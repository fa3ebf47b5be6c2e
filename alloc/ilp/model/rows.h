/* The parts of model_build, in its order. Each file states its rows at its top. */
#pragma once

#include "alloc/ilp/model/names.h"

void model_add_columns(Model *model);
void model_add_operands(Model *model);
void model_add_flows(Model *model);
void model_add_priming(Model *model);
void model_add_frame(Model *model);
void model_add_capacity(Model *model);
