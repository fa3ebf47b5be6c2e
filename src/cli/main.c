#include "cli/help.h"
#include "cli/interrupt.h"
#include "cli/piped.h"

#include <errno.h>

/* Returns how many words are left for the options. */
static int take_arguments(const Command *command, int argc, char **argv, void *settings)
{
    for (int a = 1; command->arguments_offset && a < argc; a++)
        if (strcmp(argv[a], "--") == 0) {
            *(Strings *)((char *)settings + command->arguments_offset) =
                (Strings){(const char **)argv + a + 1, (uint32_t)(argc - a - 1), 0};
            return a;
        }
    return argc;
}

static ExitStatus run_command(const Command *command, int argc, char **argv, Arena *arena)
{
    void *settings = arena_alloc_filled(arena, command->settings_size, 0);
    Strings operands = {0};
    Diagnostic diagnostic;
    argc = take_arguments(command, argc, argv, settings);
    OptionsStatus parsed = options_parse(options_flatten(command->groups, arena), argc, argv,
                                         settings, &operands, arena, &diagnostic);
    if (parsed == OPTIONS_ASK_FOR_HELP) {
        help_print_command(stdout, command, arena);
        return EXIT_FINE;
    }
    if (parsed == OPTIONS_WRONG)
        fail(&diagnostic);
    else if (operands.count < command->min_operands)
        fail_because("%s needs %s", command->name, command->operands);
    else if (operands.count > command->max_operands)
        fail_because("'%s' is one argument too many", operands.items[command->max_operands]);
    else if (!piped_input_adopt(operands, arena, &diagnostic))
        return fail(&diagnostic);
    else
        return command->run(settings, operands, arena);
    fprintf(stderr, "usage: ralab %s [OPTION...] %s\n'ralab %s --help' lists the options.\n",
            command->name, command->operands, command->name);
    return EXIT_BAD_INPUT;
}

static ExitStatus dispatch(int argc, char **argv, Arena *arena)
{
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("ralab " RALAB_VERSION);
        return EXIT_FINE;
    }
    bool wants_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    const Command *command = command_find(wants_help ? "help" : argv[1]);
    return command ? run_command(command, argc - 1, argv + 1, arena) : EXIT_BAD_INPUT;
}

static ExitStatus dispatch_within_memory(int argc, char **argv, Arena *arena)
{
    if (setjmp(*arena->on_exhausted))
        return fail_because("out of memory");
    return dispatch(argc, argv, arena);
}

int main(int argc, char **argv)
{
    static jmp_buf exhausted;
    /* It is never freed, and static so that a leak checker sees what it still holds. */
    static Arena arena;
    arena.on_exhausted = &exhausted;
    interrupt_install();
    ExitStatus status = dispatch_within_memory(argc, argv, &arena);
    interrupt_clean_up();
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail_because("cannot write to standard output: %s", strerror(errno));
    return status;
}
