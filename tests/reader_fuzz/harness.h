/* What the fuzz targets share. */
#pragma once

#include "target/load.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *claim, const char *detail)
{
    if (holds)
        return;
    fprintf(stderr, "not true: %s\n%s\n", claim, detail ? detail : "");
    abort();
}

typedef struct {
    char *text; /* the caller frees it */
    size_t length;
} Printed;
