#pragma once

#include <stdint.h>
#include <stdio.h>

/* FNV-1a. */
static void print_digest(const char *label, const void *data, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    printf("%s: %zu bytes, %016llx\n", label, size, (unsigned long long)hash);
}
