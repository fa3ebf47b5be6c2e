/* The parts of model_build, in its order. Each file states its rows at its top. */
#pragma once

#include "alloc/ilp/model/names.h"

void model_add_columns(Model *model);
void model_add_forms(Model *model);
void model_add_operands(Model *model);
void model_add_flows(Model *model);
void model_add_input_flows(Model *model);
void model_add_widths(Model *model);
void model_add_priming(Model *model);
void model_add_frame(Model *model);
void model_add_capacity(Model *model);

/* The columns h and v, which model_add_columns needs for those of nodes. */
void model_choose_forms(Model *model);

/* Whether so many bytes of a copy in the location outlast the node, which may be at a call. */
bool model_keeps(const Model *model, uint32_t node, uint32_t location, uint8_t width);

/* Adds the ties of forms that hold the operand's node in a location, or with NONE in a slot. */
void row_add_tie_rules(Model *model, uint32_t node, uint32_t location);

/* Adds a sum that is above 0 if the arc has a move, and nothing to move. */
void row_add_move_without_source(Model *model, uint32_t arc);
