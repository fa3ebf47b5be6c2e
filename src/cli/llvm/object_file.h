/* The sizes of functions, from the symbols of an object file that llc wrote. Starting llvm-nm would
 * take longer than compiling a small file does. */
#pragma once

#include "support/contents.h"

#include <jansson.h>

/* A new object with each function's bytes under its name. It is empty for anything but ELF. */
json_t *object_function_sizes(Contents object);
