/* The command table as --help, as a manual page and as bash completion. */
#pragma once

#include "cli/command.h"

/* NULL, after a message, if there is none of this name. */
const Command *command_find(const char *name);

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const Command *command, Arena *arena);
void help_print_manual(FILE *out, Arena *arena);
void help_print_completion(FILE *out, Arena *arena);

/* "-o, --output FILE", and its help with the default. */
const char *help_option_synopsis(const Option *option, Arena *arena);
const char *help_option_text(const Option *option, Arena *arena);

extern const char HELP_ABOUT[], HELP_EXIT_STATUS[];
