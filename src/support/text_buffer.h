/* What is printed to a stream, as a string. */
#pragma once

#include "support/arena.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    FILE *stream;
    /* Private */
    Arena *arena;
    char *text;
    size_t length;
} TextBuffer;

static inline void text_buffer_open(TextBuffer *buffer, Arena *arena)
{
    buffer->arena = arena;
    buffer->stream = open_memstream(&buffer->text, &buffer->length);
    if (!buffer->stream)
        longjmp(*arena->on_exhausted, 1);
}

/* The string lives in the arena. */
static inline const char *text_buffer_close(TextBuffer *buffer)
{
    if (fclose(buffer->stream) != 0)
        longjmp(*buffer->arena->on_exhausted, 1);
    const char *text = arena_string(buffer->arena, buffer->text, buffer->length);
    free(buffer->text);
    return text;
}
