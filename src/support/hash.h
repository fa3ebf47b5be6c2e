/* A hash that is the same on every machine: FNV-1a. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t b = 0; b < length; b++)
        hash = (hash ^ ((const unsigned char *)bytes)[b]) * UINT64_C(0x100000001b3);
    return hash;
}

/* With its NUL, so that "a" then "bc" differs from "ab" then "c". */
static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}
