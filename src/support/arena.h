/* Memory that is handed out by bumping a pointer and freed all at once.
 *
 * Allocation never returns NULL. When memory runs out the arena jumps to `on_exhausted`, which each
 * entry point sets, so that no caller in between needs an error path:
 *
 *   jmp_buf exhausted;
 *   Arena arena = {.on_exhausted = &exhausted};
 *   if (setjmp(exhausted)) ...
 */
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct ArenaChunk ArenaChunk;

/* All zeros is an empty arena. */
typedef struct Arena {
    char *next, *end;
    ArenaChunk *used, *spare;
    jmp_buf *on_exhausted;
    struct Arena *lender, *borrower; /* see arena_borrow */
    bool is_eager; /* it soon takes a huge page, which is quicker to get than its small ones */
} Arena;

typedef struct {
    char *next, *end;
    ArenaChunk *used;
} ArenaMark;

enum {
    ARENA_ALIGNMENT = 16
};

void *arena_alloc_in_new_chunk(Arena *arena, size_t size);

static inline void *arena_alloc(Arena *arena, size_t size)
{
    size = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (size >= (uintptr_t)arena->end - (uintptr_t)arena->next)
        return arena_alloc_in_new_chunk(arena, size);
    arena->next += size;
    return arena->next - size;
}

static inline void *arena_alloc_filled(Arena *arena, size_t size, int byte)
{
    return memset(arena_alloc(arena, size), byte, size);
}

#define arena_array(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))
#define arena_zeros(arena, Type, count)                                                            \
    ((Type *)arena_alloc_filled(arena, sizeof(Type) * (size_t)(count), 0))
/* Every element is the "none" of its index type. */
#define arena_nones(arena, Type, count)                                                            \
    ((Type *)arena_alloc_filled(arena, sizeof(Type) * (size_t)(count), 0xff))

char *arena_string(Arena *arena, const char *text, size_t length);
__attribute__((format(printf, 2, 3))) char *arena_printf(Arena *arena, const char *format, ...);

/* A second arena that shares this one's spare pages, for work whose results go into the first.
 * There is one at a time, and it must be given back before the first is rewound past it. */
Arena *arena_borrow(Arena *lender);
/* Ends the loan. Pages of a large job go back to the system, to keep the peak low. */
void arena_give_back(Arena *lender);

ArenaMark arena_mark(const Arena *arena);
/* Frees what was allocated since `mark`, and keeps the pages for reuse. */
void arena_rewind(Arena *arena, ArenaMark mark);
void arena_reset(Arena *arena);
/* Gives the pages back. The arena is empty and usable afterwards. */
void arena_free(Arena *arena);
