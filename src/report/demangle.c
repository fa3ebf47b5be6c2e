#include "report/demangle.h"

#include <stdlib.h>

/* The C++ library has it, as the Itanium ABI demands, but declares it only for C++. */
char *abi_demangle(const char *symbol, char *buffer, size_t *length,
                   int *status) __asm__("__cxa_demangle");

const char *demangled(const char *symbol, Arena *arena)
{
    int status = 0;
    char *name = strncmp(symbol, "_Z", 2) == 0 ? abi_demangle(symbol, NULL, NULL, &status) : NULL;
    const char *kept = name ? arena_printf(arena, "%s", name) : symbol;
    free(name);
    return kept;
}
