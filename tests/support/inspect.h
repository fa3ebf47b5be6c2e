/* Small functions for the tests of analyses and heuristics, and questions about their allocations.
 * Each of these fails the test if what it is asked for does not exist. */
#pragma once

#include "support/text.h"

/* `body` is what stands between the function's braces. */
const Function *function_on(const char *target, const char *body);

/* On the target of toy.h. */
const Function *toy_function(const char *body);

/* The first phase of a function in a .ra file. */
const Function *function_in_file(const char *path, const char *name);

/* The index of the nth register operand of the first instruction with this opcode. */
uint32_t operand_of(const Function *function, const char *opcode, uint32_t nth);
const Register *register_of(const Trial *trial, const char *opcode, uint32_t nth);

/* With the default weights: 0.2 a move or cheap repeat, 1 a store, 4 a load, 5 a saved register. */
Trial expect_cost(const char *allocator, const Function *function, double cost);
