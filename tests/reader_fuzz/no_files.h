/* Included before the readers' sources: a `target` line made up by the fuzzer opens nothing. */
#pragma once

#include <errno.h>
#include <stdio.h>

#define fopen(path, mode) (errno = ENOENT, (FILE *)NULL)
