#pragma once

#include "alloc/ilp/model/model.h"

/* Whether a repeat of the value's instruction costs no more than that edit of the value. */
bool model_repeat_is_as_cheap(const Model *model, ValueId value, EditKind kind);

/* A column that counts edits of one kind on an arc, and pays for them. */
ColumnId model_edit_column(Model *model, EditKind kind, uint32_t arc, double upper);

/* Prices the edits that several columns share, once all columns are there. */
void model_add_shared_prices(Model *model);
