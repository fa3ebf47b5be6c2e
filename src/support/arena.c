#include "support/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    SMALLEST_CHUNK = 1 << 16,
    LARGEST_MODEST_CHUNK = 1 << 17,
    LARGEST_SHARED_CHUNK = (1 << 22) - 64, /* with its header, it fits in two huge pages */
    MOST_SPARE = 1 << 23
};

/* AddressSanitizer sees overruns and stale pointers only if each request is a block of its own. */
#if defined(__SANITIZE_ADDRESS__)
static const bool POOLED = false;
#else
static const bool POOLED = true;
#endif

struct ArenaChunk {
    ArenaChunk *next;
    size_t size;
    _Alignas(ARENA_ALIGNMENT) char bytes[];
};

static ArenaChunk *take_spare(Arena *arena, size_t size)
{
    for (ArenaChunk **link = &arena->spare; *link; link = &(*link)->next) {
        ArenaChunk *chunk = *link;
        if (chunk->size >= size) {
            *link = chunk->next;
            return chunk;
        }
    }
    return NULL;
}

/* malloc would keep freed pages, and large arrays that come later cannot use them. */
static bool is_mapped(size_t size)
{
    return POOLED && size >= LARGEST_SHARED_CHUNK;
}

static ArenaChunk *obtain(size_t size)
{
    if (!is_mapped(size))
        return malloc(sizeof(ArenaChunk) + size);
    void *pages = mmap(NULL, sizeof(ArenaChunk) + size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    /* Large jobs chase indices all over their arrays, and with small pages they wait on the TLB. */
    madvise(pages, sizeof(ArenaChunk) + size, MADV_HUGEPAGE);
    return pages;
}

static void release(ArenaChunk *chunk)
{
    if (is_mapped(chunk->size))
        munmap(chunk, sizeof *chunk + chunk->size);
    else
        free(chunk);
}

static ArenaChunk *new_chunk(Arena *arena, size_t least)
{
    size_t size = arena->used ? 2 * arena->used->size : SMALLEST_CHUNK;
    if (size > LARGEST_SHARED_CHUNK ||
        (arena->is_eager && (size > LARGEST_MODEST_CHUNK || least > LARGEST_MODEST_CHUNK)))
        size = LARGEST_SHARED_CHUNK;
    if (size < least || !POOLED)
        size = least;
    ArenaChunk *chunk = size < SIZE_MAX / 2 ? obtain(size) : NULL;
    if (!chunk)
        longjmp(*arena->on_exhausted, 1);
    chunk->size = size;
    return chunk;
}

void *arena_alloc_in_new_chunk(Arena *arena, size_t size)
{
    ArenaChunk *chunk = take_spare(arena->lender ? arena->lender : arena, size);
    if (!chunk)
        chunk = new_chunk(arena, size);

    chunk->next = arena->used;
    arena->used = chunk;
    /* A large array fills its chunk, and the next small ones are better off where they were. */
    if (!arena->next || chunk->size - size >= (size_t)(arena->end - arena->next)) {
        arena->next = chunk->bytes + size;
        arena->end = chunk->bytes + chunk->size;
    }
    return chunk->bytes;
}

char *arena_string(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

Arena *arena_borrow(Arena *lender)
{
    Arena *borrower = arena_array(lender, Arena, 1);
    *borrower = (Arena){
        .on_exhausted = lender->on_exhausted, .lender = lender, .is_eager = lender->is_eager};
    return lender->borrower = borrower;
}

void arena_give_back(Arena *lender)
{
    if (!lender->borrower)
        return;
    arena_rewind(lender->borrower, (ArenaMark){0});
    lender->borrower = NULL;
    size_t kept = 0;
    for (ArenaChunk **link = &lender->spare; *link;) {
        ArenaChunk *chunk = *link;
        if (kept + chunk->size <= MOST_SPARE) {
            kept += chunk->size;
            link = &chunk->next;
        } else {
            *link = chunk->next;
            release(chunk);
        }
    }
}

ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->next, arena->end, arena->used};
}

void arena_rewind(Arena *arena, ArenaMark mark)
{
    while (arena->used != mark.used) {
        ArenaChunk *chunk = arena->used;
        arena->used = chunk->next;
        if (!POOLED) {
            release(chunk);
            continue;
        }
        Arena *owner = arena->lender ? arena->lender : arena;
        chunk->next = owner->spare;
        owner->spare = chunk;
    }
    arena->next = mark.next;
    arena->end = mark.end;
}

void arena_reset(Arena *arena)
{
    arena_give_back(arena);
    arena_rewind(arena, (ArenaMark){0});
}

void arena_free(Arena *arena)
{
    arena_reset(arena);
    while (arena->spare) {
        ArenaChunk *chunk = arena->spare;
        arena->spare = chunk->next;
        release(chunk);
    }
}
