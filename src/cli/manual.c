#include "cli/help.h"

/* Prints text as lines of roff, with `new_line` in place of each line break. */
static void print_roff(FILE *out, const char *text, const char *new_line)
{
    fputs("\\&", out);
    for (; *text; text++) {
        if (*text == '\n')
            fprintf(out, "%s\\&", new_line);
        else if (*text == '-')
            fputs("\\-", out);
        else if (*text == '\\')
            fputs("\\e", out);
        else if (*text == '\'')
            fputs("\\(aq", out);
        else
            fputc(*text, out);
    }
    fputc('\n', out);
}

static void print_paragraphs(FILE *out, const char *request, const char *text)
{
    fprintf(out, "%s\n", request);
    print_roff(out, text, "\n.PP\n");
}

static void print_command(FILE *out, const Command *command, Arena *arena)
{
    print_paragraphs(
        out, ".SS",
        arena_printf(arena, "ralab %s [OPTION...] %s", command->name, command->operands));
    print_paragraphs(out, ".PP", command->description);
    Options options = options_flatten(command->groups, arena);
    for (uint32_t o = 0; o < options.count; o++) {
        print_paragraphs(out, ".TP\n.B", help_option_synopsis(&options.items[o], arena));
        print_roff(out, help_option_text(&options.items[o], arena), "\n");
    }
    if (command->examples) {
        fputs(".PP\n.EX\n", out);
        print_roff(out, command->examples, "\n");
        fputs(".EE\n", out);
    }
}

void help_print_manual(FILE *out, Arena *arena)
{
    fputs(".TH RALAB 1 \"\" \"ralab " RALAB_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
          ".SH NAME\nralab \\- register allocator testbed\n"
          ".SH SYNOPSIS\n.B ralab\n.I COMMAND\n[\\fIOPTION\\fR...] [\\fIARGUMENT\\fR...]\n",
          out);
    print_paragraphs(out, ".SH DESCRIPTION", HELP_ABOUT);
    fputs(".SH COMMANDS\n", out);
    for (const Command *const *command = COMMANDS; *command; command++)
        print_command(out, *command, arena);
    print_paragraphs(out, ".SH EXIT STATUS", HELP_EXIT_STATUS);
    fputs(".SH SEE ALSO\n.BR llc (1),\n.BR glpsol (1),\nand the pages in share/doc/ralab.\n", out);
}
