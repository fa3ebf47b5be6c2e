/* Functions for unit tests, from .ra text. Each of these fails the test if it cannot do its job.
 * Criterion runs every test in a process of its own, in the project's root folder. */
#pragma once

#include "alloc/allocator.h"
#include "constraints/checker.h"
#include "ir/text.h"

#include <criterion/criterion.h>
#include <criterion/new/assert.h>

/* Both last until the test ends. */
Arena *test_arena(void);
Arena *test_scratch(void);

Module module_of_text(const char *text);
Module module_of_file(const char *path);

/* The text's first function. */
const Function *function_of_text(const char *text);

typedef struct {
    const Function *function;
    Outcome outcome;
    Score score; /* all zeros unless the outcome is OUTCOME_ALLOCATED */
} Trial;

/* Runs an allocator with the default weights. Fails the test if the checker finds a violation. */
Trial attempt_function(const char *allocator, const Function *function);

/* The same, and there must be an allocation. */
Trial allocate_function(const char *allocator, const Function *function);
Trial allocate_text(const char *allocator, const char *text);
