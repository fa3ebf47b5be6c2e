#include "cli/command.h"

#include "support/escape.h"

#include <stdarg.h>

const Command *const COMMANDS[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
    NULL};

ExitStatus fail(const Diagnostic *diagnostic)
{
    bool has_place = strncmp(diagnostic->text, "error: ", 7) != 0;
    print_line(stderr, "%s%s", has_place ? "" : "ralab: ", diagnostic->text);
    return EXIT_BAD_INPUT;
}

ExitStatus fail_because(const char *format, ...)
{
    Diagnostic cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    print_line(stderr, "ralab: error: %s", cause.text);
    return EXIT_BAD_INPUT;
}
