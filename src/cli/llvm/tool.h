/* Runs one of LLVM's programs. */
#pragma once

#include "cli/words.h"
#include "support/diagnostic.h"

typedef struct {
    Strings command;
    const char *subject; /* the user's file, for messages */
    double patience;     /* seconds until it counts as hung; 0 is forever */
    const char *output;  /* afterwards, all that it printed */
    const char *name;    /* for messages, if that is not the command's first word */
} ToolRun;

/* If it fails, `diagnostic` has the cause that it gave. */
bool tool_run(ToolRun *run, Arena *arena, Diagnostic *diagnostic);

/* The rest of the line on which `label` first stands in `output`, or NULL. */
const char *tool_value(const char *output, const char *label, Arena *arena);

/* So that no tool takes a file's name for an option or a response file. */
const char *tool_operand(const char *path, Arena *arena);

/* If `word` is the option `name`, with one dash or two: what follows its '=', or "". Else NULL. */
const char *option_value(const char *word, const char *name);

/* Those of the words that are one of these options, each as one word. */
Strings options_named(Strings words, const char *names, bool have_values, Arena *arena);

/* Whether any of the words is one of these options, whose names are separated by spaces. */
bool has_option(Strings words, const char *names);
