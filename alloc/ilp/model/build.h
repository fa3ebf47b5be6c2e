/* Decides what the model needs of each web, and puts its rows together. */
#pragma once

#include "alloc/ilp/model/model.h"

/* Decides what each web needs, and returns roughly how many rows that will take. */
uint64_t model_plan(Model *model, const Network *network);

/* Follows model_plan. Some allocation is known to cost `ceiling`, which may be infinite. */
void model_build(Model *model, double ceiling, bool named);
