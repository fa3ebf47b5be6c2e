/* What `ralab reduce` is to do.
 *
 *   function.c   shrinks a function of ralab's own, into .ra text
 *   module.c     shrinks LLVM IR or MIR, through llvm-reduce
 *   property.c   tells whether such a module has the property, by running llc on it
 */
#pragma once

#include "cli/command.h"
#include "cli/setup.h"

typedef struct {
    Setup setup;
    Strings allocator_names;
    const char *command, *output, *symptom;
    double gap, timeout;
    uint64_t jobs;
    bool only_tests;
} ReduceSettings;

ExitStatus reduce_to_text(const ReduceSettings *settings, const char *path, Arena *arena);
ExitStatus reduce_through_llvm(const ReduceSettings *settings, const char *path, Arena *arena);

/* --test */
ExitStatus reduce_test(const ReduceSettings *settings, const char *path, Arena *arena);

/* How long an allocator or the command may take. */
double reduce_patience(const ReduceSettings *settings);

/* The least difference in cost that counts as the --gap, with rounding allowed for. */
static inline double reduce_gap(const ReduceSettings *settings)
{
    return settings->gap * (1 - 1e-9);
}

/* Runs the --command on a file. False if it could not be started. */
bool reduce_run_command(const ReduceSettings *settings, const char *path, bool *succeeded,
                        Diagnostic *diagnostic);

ExitStatus fail_for_lack_of_property(const ReduceSettings *settings, const char *path);
