/* Symbols as people know them. */
#pragma once

#include "support/arena.h"

/* "n::f(int)" for "_ZN1n1fEi". Any other symbol stays as it is. */
const char *demangled(const char *symbol, Arena *arena);
