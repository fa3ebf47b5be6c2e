#include "cli/help.h"

enum {
    WIDTH = 80,
    HELP_COLUMN = 28
};

const char HELP_ABOUT[] =
    "A register allocator testbed. It runs allocators, LLVM's among them, on real code, checks "
    "every allocation, and counts what each copy, spill and constraint costs.";

const char HELP_EXIT_STATUS[] =
    "The exit status is 0 when all is well, 1 for a violation, a regression or a failed "
    "allocation, and 2 for bad input or usage. '-' as a file is standard input or output.";

const Command *command_find(const char *name)
{
    for (const Command *const *command = COMMANDS; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    fail_because("'%s' is not a command; 'ralab --help' lists them", name);
    return NULL;
}

/* Continues a line that is `indent` columns long. */
static void print_wrapped(FILE *out, const char *text, int indent)
{
    int column = indent;
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n')
            column = fprintf(out, "\n\n%*s", indent, "") - 2;
        text += strspn(text, " \n");
    }
    fputc('\n', out);
}

void help_print_overview(FILE *out)
{
    fputs("usage: ralab COMMAND [OPTION...] [ARGUMENT...]\n       ralab --version\n\n", out);
    print_wrapped(out, HELP_ABOUT, 0);
    fputs("\nCommands:\n", out);
    for (const Command *const *command = COMMANDS; *command; command++)
        print_wrapped(out, (*command)->summary, fprintf(out, "  %-12s", (*command)->name));
    fputs("\nStart with 'ralab compare corpus'. 'ralab COMMAND --help' describes a command.\n",
          out);
    print_wrapped(out, HELP_EXIT_STATUS, 0);
}

const char *help_option_synopsis(const Option *option, Arena *arena)
{
    return arena_printf(
        arena, "%s--%s%s%s", option->letter ? arena_printf(arena, "-%c, ", option->letter) : "",
        option->name, option->value_name ? " " : "", option->value_name ? option->value_name : "");
}

const char *help_option_text(const Option *option, Arena *arena)
{
    if (!option->initial)
        return option->help;
    return arena_printf(arena, "%s (default: %s)", option->help, option->initial);
}

void help_print_command(FILE *out, const Command *command, Arena *arena)
{
    fprintf(out, "usage: ralab %s [OPTION...] %s\n\n", command->name, command->operands);
    print_wrapped(out, command->description, 0);
    Options options = options_flatten(command->groups, arena);
    if (options.count)
        fputs("\nOptions:\n", out);
    for (uint32_t o = 0; o < options.count; o++) {
        const char *synopsis = help_option_synopsis(&options.items[o], arena);
        if (fprintf(out, "  %-*s", HELP_COLUMN - 4, synopsis) > HELP_COLUMN - 2)
            fprintf(out, "\n%*s", HELP_COLUMN - 2, "");
        fputs("  ", out);
        print_wrapped(out, help_option_text(&options.items[o], arena), HELP_COLUMN);
    }
    if (!command->examples)
        return;
    fputs("\nExamples:\n", out);
    for (const char *line = command->examples; *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        fprintf(out, "  %.*s\n", length, line);
        line += length;
    }
}

typedef struct {
    const char *format;
} HelpSettings;

static const Option OPTIONS[] = {
    {"format", 0, OPTION_TEXT, offsetof(HelpSettings, format), "text|man|bash", "text",
     "plain text, the manual page, or a completion script for bash"},
    {0},
};

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    const HelpSettings *settings = data;
    if (strcmp(settings->format, "man") == 0) {
        help_print_manual(stdout, arena);
    } else if (strcmp(settings->format, "bash") == 0) {
        help_print_completion(stdout, arena);
    } else if (!operands.count) {
        help_print_overview(stdout);
    } else {
        const Command *command = command_find(operands.items[0]);
        if (!command)
            return EXIT_BAD_INPUT;
        help_print_command(stdout, command, arena);
    }
    return EXIT_FINE;
}

const Command help_command = {
    .name = "help",
    .summary = "describe the commands",
    .operands = "[COMMAND]",
    .description = "Describes one command, or lists them all.",
    .examples = "ralab help compare\nsource <(ralab help --format bash)",
    .max_operands = 1,
    .settings_size = sizeof(HelpSettings),
    .groups = {{OPTIONS, 0}},
    .run = run,
};
