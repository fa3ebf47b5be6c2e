#include "cli/command.h"

#include <stdarg.h>

const Command *const COMMANDS[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
    NULL};

ExitStatus fail(const Diagnostic *diagnostic)
{
    bool has_place = strncmp(diagnostic->text, "error: ", 7) != 0;
    fprintf(stderr, "%s%s\n", has_place ? "" : "ralab: ", diagnostic->text);
    return EXIT_BAD_INPUT;
}

ExitStatus fail_because(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("ralab: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return EXIT_BAD_INPUT;
}
