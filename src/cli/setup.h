/* The options that commands share. A command keeps a Setup in its settings, lists the groups that
 * it wants with the Setup's offset, and calls setup_finish first. */
#pragma once

#include "cli/file_uses.h"
#include "cli/llvm/processor.h"
#include "cli/options.h"
#include "host/allocators.h"
#include "ir/text.h"

#include <regex.h>

typedef struct {
    /* INPUT_OPTIONS */
    const char *target_name, *filter, *llc, *clang, *counts, *frequencies;
    Strings llc_arguments, clang_arguments;
    /* WEIGHT_OPTIONS, and a command's own --time-limit or TIME_LIMIT_OPTIONS */
    const char *weights_text;
    AllocatorOptions allocator_options;
    /* Set by the command */
    bool ssa_stage;           /* take LLVM's code before PHI elimination */
    bool is_linked;           /* position-independent, as clang has it and as --counts were taken */
    const char *clang_folder; /* in which clang's arguments are meant; NULL for this one */
    double tool_patience;     /* seconds until llc or clang counts as hung; 0 is forever */
    /* Derived */
    const Target *target; /* for .ra files; NULL unless --target names one */
    Processor processor;  /* for the others */
    FileUses *files;
    regex_t filter_pattern;
} Setup;

extern const Option INPUT_OPTIONS[], WEIGHT_OPTIONS[], TIME_LIMIT_OPTIONS[];

bool setup_finish(Setup *setup, Arena *arena, Diagnostic *diagnostic);

/* The files that a shell command or a program's argument names become inputs. */
bool setup_note_command(const Setup *setup, const char *command, Arena *arena,
                        Diagnostic *diagnostic);

/* As host_find_allocator. The files of a user's allocator become inputs. */
bool setup_find_allocator(const Setup *setup, const char *name, Arena *arena, Allocator *allocator,
                          Diagnostic *diagnostic);

/* Whether the options suit a .ra file. */
bool setup_takes_text(const Setup *setup, const char *name, Diagnostic *diagnostic);

/* Gives the functions of a .ra file the frequencies that --frequencies asks for. */
void setup_estimate(const Setup *setup, Module module, Arena *scratch);

/* Whether the function passes --filter. */
bool setup_selects(const Setup *setup, const char *function_name);
