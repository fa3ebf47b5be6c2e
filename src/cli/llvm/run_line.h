/* The llc command in a file's comments, as LLVM's tests have it:
 *
 *   ; RUN: sed s/XLEN/64/ %s | llc -mtriple=riscv64 \
 *   ; RUN:   -mattr=+v | FileCheck %s
 */
#pragma once

#include "cli/words.h"
#include "support/contents.h"

/* The arguments, unquoted, of the first such command that is meant to succeed. In the comments that
 * lead the file, it needs no "RUN:". */
Strings run_line_arguments(Contents text, Arena *arena);
