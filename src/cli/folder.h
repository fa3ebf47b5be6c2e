/* A folder for a command's outputs. */
#pragma once

#include "support/diagnostic.h"

/* It may exist already. Its parent must. */
bool folder_make(const char *path, Diagnostic *diagnostic);
