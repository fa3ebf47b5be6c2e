/* LLVM's IR, bitcode and MIR on standard input, as in `clang -S -emit-llvm x.c -o - | ralab ...`.
 */
#pragma once

#include "cli/options.h"

/* llc goes by a file's suffix, and may run several times. So if an operand is "-" and standard
 * input is in one of those languages, it becomes the path of a copy that lasts until the program
 * ends. */
bool piped_input_adopt(Strings operands, Arena *arena, Diagnostic *diagnostic);
