/* A subcommand. Each is one file, and one line of commands.def. */
#pragma once

#include "cli/options.h"

/* In rising order of severity. */
typedef enum {
    EXIT_FINE,
    EXIT_FAULT, /* a violation, a regression or a failed allocation */
    EXIT_BAD_INPUT,
} ExitStatus;

enum {
    MAX_OPTION_GROUPS = 8
};

typedef struct {
    const char *name;
    const char *summary;                 /* a phrase in lower case, with no full stop */
    const char *operands;                /* for the usage line: "INPUT.ra ALLOCATED.ra" */
    const char *description;             /* sentences, which are wrapped; "\n" starts a paragraph */
    const char *examples;                /* command lines, separated by "\n"; may be NULL */
    uint32_t min_operands, max_operands; /* NONE for no limit */
    size_t settings_size;
    /* Of the Strings in its settings that take all after "--"; 0 leaves those words operands. */
    size_t arguments_offset;
    OptionGroup groups[MAX_OPTION_GROUPS + 1];
    /* `arena` lasts until the program ends. Copy its `on_exhausted` into any other arena. */
    ExitStatus (*run)(void *settings, Strings operands, Arena *arena);
} Command;

#define COMMAND(name) extern const Command name##_command;
#include "cli/commands.def"
#undef COMMAND

/* In the order that --help lists them, up to a NULL. */
extern const Command *const COMMANDS[];

/* Both print to standard error, and return EXIT_BAD_INPUT. */
ExitStatus fail(const Diagnostic *diagnostic);
__attribute__((format(printf, 1, 2))) ExitStatus fail_because(const char *format, ...);

static inline ExitStatus exit_worst(ExitStatus a, ExitStatus b)
{
    return a > b ? a : b;
}
