#include "cli/catalogue.h"
#include "cli/help.h"
#include "cli/llvm/processor.h"

static const char PREAMBLE[] =
    "# bash completion for ralab\n"
    "_ralab_offer() {\n"
    "    # Completes the last item of a list with commas.\n"
    "    local last=${word##*,}\n"
    "    mapfile -t COMPREPLY < <(compgen -P \"${word%\"$last\"}\" -W \"$1\" -- \"$last\")\n"
    "}\n"
    "_ralab() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    COMPREPLY=()\n"
    "    case ${COMP_WORDS[1]} in\n";

static void print_values(FILE *out, const Option *option, Arena *arena)
{
    Strings allocators = catalogue_allocator_names(arena);
    if (option->kind == OPTION_ALLOCATOR || option->kind == OPTION_ALLOCATORS)
        for (uint32_t a = 0; a < allocators.count; a++)
            fprintf(out, "%s ", allocators.items[a]);
    else if (option->kind == OPTION_TARGET)
        for (const Processor *known = PROCESSORS; known->name; known++)
            fprintf(out, "%s ", known->name);
    else if (option_has_choices(option))
        for (const char *letter = option->value_name; *letter; letter++)
            fputc(*letter == '|' ? ' ' : *letter, out);
}

static void print_command(FILE *out, const Command *command, Arena *arena)
{
    Options options = options_flatten(command->groups, arena);
    fprintf(out, "    %s)\n        case $previous in\n", command->name);
    for (const Option *option = options.items; option < options.items + options.count; option++) {
        if (option->kind == OPTION_FLAG)
            continue;
        fprintf(out, "        --%s", option->name);
        if (option->letter)
            fprintf(out, " | -%c", option->letter);
        fputs(") _ralab_offer '", out);
        print_values(out, option, arena);
        fputs("' ;;\n", out);
    }
    fputs("        *) [[ $word != -* ]] || _ralab_offer '--help", out);
    for (uint32_t o = 0; o < options.count; o++)
        fprintf(out, " --%s", options.items[o].name);
    fputs("' ;;\n        esac\n        ;;\n", out);
}

void help_print_completion(FILE *out, Arena *arena)
{
    fputs(PREAMBLE, out);
    for (const Command *const *command = COMMANDS; *command; command++)
        print_command(out, *command, arena);
    fputs("    esac\n    [[ $COMP_CWORD != 1 && $previous != help ]] || _ralab_offer '", out);
    for (const Command *const *command = COMMANDS; *command; command++)
        fprintf(out, "%s ", (*command)->name);
    fputs("--help --version'\n}\ncomplete -o default -F _ralab ralab\n", out);
}
