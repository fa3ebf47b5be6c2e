/* The what-ifs that take more than clearing a flag. */
#pragma once

#include "constraints/what_if.h"

/* The function's target with the members that `no_alignment` and `widened_classes` add. Registers
 * and classes keep their numbers. */
const Target *what_if_grow_classes(const WhatIf *what_if, const Target *target, Arena *arena,
                                   Diagnostic *diagnostic);

/* Replaces early-clobbers by the overlap rule of the RISC-V vector extension. */
void what_if_allow_rvv_overlap(Function *function, Arena *arena);
