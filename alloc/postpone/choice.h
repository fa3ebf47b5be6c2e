/* The values that are better made later, since they are live where lanes run out. */
#pragma once

#include "alloc/postpone/rewrite.h"
#include "alloc/shared/file_view.h"

extern const Parameter UNHOIST, ON_DEMAND;

typedef enum {
    MADE_IN_PLACE,
    MADE_AT_FIRST_USE, /* which is in its own block */
    MADE_AT_USES,
} Making;

/* By virtual register of `original`, from which the views' function is made; NULL if all are made
 * in place. The views have their pressure. */
const Making *makings_choose(const Function *original, FileView *views, uint32_t view_count,
                             Arena *arena);

/* Adds those that can be made so to `plan`, or to a new one if that is NULL. */
uint32_t *makings_add_to_plan(const Function *function, const Making *makings, uint32_t *plan,
                              Arena *arena);
