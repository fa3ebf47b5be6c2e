/* Growable arrays in an arena. All zeros is an empty array. Growing moves the items. */
#pragma once

#include "support/arena.h"

/* The missing value of every 32-bit index. */
#define NONE UINT32_MAX

#define VEC(Type)                                                                                  \
    struct {                                                                                       \
        Type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

typedef VEC(uint32_t) IndexVec;

/* Returns room for at least `wanted` items that starts with the first `count` of `items`. */
void *vec_regrow(Arena *arena, const void *items, uint32_t count, uint32_t wanted, size_t item_size,
                 uint32_t *capacity);

#define vec_reserve(arena, vec, wanted)                                                            \
    ((wanted) > (vec)->capacity ? (void)((vec)->items = (__typeof__((vec)->items))vec_regrow(      \
                                             arena, (vec)->items, (vec)->count, wanted,            \
                                             sizeof *(vec)->items, &(vec)->capacity))              \
                                : (void)0)

/* Adds an uninitialized item and returns its address. */
#define vec_add(arena, vec)                                                                        \
    (vec_reserve(arena, vec, (vec)->count + 1), &(vec)->items[(vec)->count++])

#define vec_push(arena, vec, ...)                                                                  \
    do {                                                                                           \
        __typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                           \
        *vec_add(arena, vec) = pushed_;                                                            \
    } while (0)
