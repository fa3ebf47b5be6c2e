/* Whether LLVM IR or MIR has the property that is to be kept. All allocators run inside llc, so a
 * fault of the plugin or of LLVM counts too. */
#pragma once

#include "cli/llvm/specimen.h"
#include "cli/reduce/settings.h"

typedef struct {
    bool holds;
    const char *function; /* NULL where llc as a whole fails */
    const char *symptom;  /* of a failure: words that do not change as the function shrinks */
    const char *detail;   /* a sentence for people */
    double instructions;
    double search_seconds; /* that the second allocator needed to show a gap */
} Finding;

/* The function with the widest gap, or the first that fails with the settings' symptom, if they
 * name one. False if llc fails, unless that is the property. */
bool property_find(const ReduceSettings *settings, const Setup *setup, const LlcInput *input,
                   Finding *finding, Arena *arena, Diagnostic *diagnostic);
