/* Runs llc, with the plugin, on .ll, .bc and .mir files and on what clang compiles. */
#pragma once

#include "cli/files.h"
#include "cli/setup.h"

#define LLVM_INPUTS ".ll, .bc, .mir, C, C++, OpenCL or HIP"

bool llvm_reads(const char *path);

/* Whether the plugin is there and llc can load it; if not, `diagnostic` says why. */
bool llvm_is_usable(const Setup *setup, Arena *arena, Diagnostic *diagnostic);

/* The number that `llc --version` gives; NULL if it does not run. */
const char *llvm_version(const Setup *setup, Arena *arena);

/* A file made ready for any number of runs of llc. */
typedef struct {
    const char *path;
    Strings reads;        /* it, and all that it includes */
    Temporary substitute; /* if open, what llc reads in its place, such as clang's bitcode */
    Strings flags;
} LlcInput;

/* Close it even if this fails. */
bool llc_input_open(LlcInput *input, const Setup *setup, const char *path, Arena *arena,
                    Diagnostic *diagnostic);
void llc_input_close(LlcInput *input);

/* The file that llc is to read. */
const char *llc_input_operand(const LlcInput *input, Arena *arena);

typedef struct {
    const char *allocator; /* NULL runs llc as it is, without the plugin */
    /* Files for the plugin and llc to write; NULL for none. A Temporary's path will do. */
    const char *report, *dump, *dump_allocated, *assembly;
    const char *object; /* in place of `assembly`, and only to be measured: it may trap */
    bool is_unhurried;  /* the allocator keeps to limits of its own, so llc never counts as hung */
} LlcJob;

/* If llc fails, `diagnostic` has the cause that it gave. */
bool llc_run(const Setup *setup, const LlcInput *input, const LlcJob *job, Arena *arena,
             Diagnostic *diagnostic);

/* What LLVM's verifier has against machine code. */
typedef struct {
    const char *text; /* "Bad machine code: ..."; NULL if nothing */
    const char *function;
    bool is_after_allocation;
} Objection;

/* Verifies after each pass. `allocator` may be NULL. False if llc fails for another reason. */
bool llc_verify(const Setup *setup, const LlcInput *input, const char *allocator,
                Objection *objection, Arena *arena, Diagnostic *diagnostic);

/* People write MIR by hand, and llc assumes that it is right. So this verifies a .mir file, unless
 * --llc-arg says whether to, and refuses one that is wrong before allocation. */
bool llc_verify_input(const Setup *setup, const LlcInput *input, const char *allocator,
                      Objection *objection, Arena *arena, Diagnostic *diagnostic);

/* From the output of a run of llc that failed, or from its diagnostic. */
Objection llc_objection_in(const char *output, Arena *arena);
