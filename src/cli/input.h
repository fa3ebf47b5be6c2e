/* Any input as a module: LLVM's and clang's through llc, and all others as .ra text. */
#pragma once

#include "cli/llvm/llc.h"
#include "ir/text.h"
#include "support/contents.h"

bool input_has_known_suffix(const char *path);

/* The target descriptions that the .ra text of the file at `path` names. */
Strings input_target_files(Contents text, const char *path, Arena *arena);

/* For what llc has dumped, whose lines are those of no file that the user has. */
void module_forget_lines(Module module);

/* The functions that pass --filter, of which there must be at least one. Where LLVM allocates in
 * phases, a later phase is the one that LLVM's greedy leads to. */
bool input_load(const Setup *setup, const char *path, Arena *arena, Module *module,
                Diagnostic *diagnostic);

/* Through llc, whatever the file's name, and unverified: with `allocator`'s allocations, or with
 * none for NULL. */
bool input_through_llc(const Setup *setup, const char *path, const char *allocator, Arena *arena,
                       Module *module, Diagnostic *diagnostic);

/* The same for a file that is open. */
bool input_import(const Setup *setup, const LlcInput *input, const char *allocator, Arena *arena,
                  Module *module, Diagnostic *diagnostic);

/* What the plugin has dumped of the file `name`. */
bool input_read_dump(const Setup *setup, const Temporary *dump, const char *name, Arena *arena,
                     Module *module, Diagnostic *diagnostic);

typedef struct {
    const Function *function;
    /* Not yet checked: result_of_phase does that. An allocation of LLVM's that could not be
     * followed is OUTCOME_GAVE_UP, and LLVM's and stored allocations have no `seconds`. */
    Outcome outcome;
    bool fails_verifier; /* the code that LLVM made of it does, as the outcome's message says */
} AllocatedPhase;

typedef VEC(AllocatedPhase) AllocatedModule;

/* As input_load, with each phase allocated by any allocator, LLVM's too. With NULL, a phase keeps
 * the allocation that the file gives it, and greedy allocates the others. */
bool input_allocate(const Setup *setup, const char *path, const char *allocator, Arena *arena,
                    AllocatedModule *allocated, Diagnostic *diagnostic);

/* The same for a loaded module, and so not for LLVM's allocators. */
bool module_allocate(const Setup *setup, Module module, const char *allocator, Arena *arena,
                     AllocatedModule *allocated, Diagnostic *diagnostic);

/* The allocation that an entry holds. */
Outcome outcome_of_entry(const ModuleEntry *entry);

/* Whether the entry is a later phase of the function before it. */
bool entry_continues(Module module, uint32_t entry);

typedef struct {
    double deadline;
    double even_share; /* a phase has that at least, as ilp-cpu does not go by the wall clock */
} TimeBudget;

/* The time limit is a function's, so each phase has its share of what the earlier ones left. Call
 * it for each entry in turn, just before allocating that. */
AllocatorOptions options_for_phase(AllocatorOptions options, Module module, uint32_t entry,
                                   TimeBudget *budget);
