#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>

enum {
    OPERAND_CODE = 1,
    FIRST_LONG_CODE = 256
};

Options options_flatten(const OptionGroup *groups, Arena *arena)
{
    Options all = {0};
    for (const OptionGroup *group = groups; group->options; group++)
        for (const Option *option = group->options; option->name; option++) {
            vec_push(arena, &all, *option);
            all.items[all.count - 1].offset += group->offset;
        }
    return all;
}

bool option_has_choices(const Option *option)
{
    return option->kind == OPTION_TEXT && strchr(option->value_name, '|');
}

static bool is_choice(const char *choices, const char *value, Arena *arena)
{
    return !strchr(value, '|') &&
           strstr(arena_printf(arena, "|%s|", choices), arena_printf(arena, "|%s|", value));
}

static bool parse_count(const char *text, uint64_t *count)
{
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && !errno;
}

static bool parse_number(const char *text, bool may_be_infinite, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && *number >= 0 && (isfinite(*number) || may_be_infinite);
}

const char *allocator_without_label(const char *text)
{
    size_t length = strcspn(text, "=:/,");
    return length && text[length] == '=' ? text + length + 1 : text;
}

static void split_allocators(const char *text, Strings *names, Arena *arena)
{
    for (text += strspn(text, ", "); *text; text += strspn(text, ", ")) {
        size_t length = text_starts_with(allocator_without_label(text), "exec:")
                            ? strlen(text)
                            : strcspn(text, ",");
        vec_push(arena, names, arena_string(arena, text, length));
        text += length;
    }
}

bool option_store(const Option *option, const char *value, void *settings, Arena *arena,
                  Diagnostic *diagnostic)
{
    void *field = (char *)settings + option->offset;
    const char *wanted = NULL;
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_COUNT:
        wanted = parse_count(value, field) ? NULL : "a whole number";
        break;
    case OPTION_NUMBER:
    case OPTION_LIMIT:
        wanted = parse_number(value, option->kind == OPTION_LIMIT, field)
                     ? NULL
                     : "a number that is not negative";
        break;
    case OPTION_TEXTS:
        vec_push(arena, (Strings *)field, value);
        break;
    case OPTION_ALLOCATORS:
        split_allocators(value, field, arena);
        wanted = ((Strings *)field)->count ? NULL : "the name of an allocator";
        break;
    default:
        *(const char **)field = value;
        if (option_has_choices(option) && !is_choice(option->value_name, value, arena))
            wanted = option->value_name;
    }
    return !wanted || diagnose(diagnostic, (SourcePlace){0}, "--%s takes %s, not '%s'",
                               option->name, wanted, value);
}

static int code_of(Options options, uint32_t index)
{
    char letter = options.items[index].letter;
    return letter ? letter : FIRST_LONG_CODE + (int)index;
}

static uint32_t index_of_code(Options options, int code)
{
    for (uint32_t o = 0; o < options.count; o++)
        if (code_of(options, o) == code)
            return o;
    return NONE;
}

typedef struct {
    const char *letters;
    struct option *names;
} GetoptTables;

static GetoptTables getopt_tables(Options options, Arena *arena)
{
    GetoptTables tables = {"-:h", arena_zeros(arena, struct option, options.count + 2)};
    for (uint32_t o = 0; o < options.count; o++) {
        const Option *option = &options.items[o];
        bool takes_value = option->kind != OPTION_FLAG;
        tables.names[o] = (struct option){option->name, takes_value, NULL, code_of(options, o)};
        if (option->letter)
            tables.letters = arena_printf(arena, "%s%c%s", tables.letters, option->letter,
                                          takes_value ? ":" : "");
    }
    tables.names[options.count] = (struct option){"help", no_argument, NULL, 'h'};
    return tables;
}

static void diagnose_misuse(Options options, int code, const char *word, Diagnostic *diagnostic)
{
    SourcePlace nowhere = {0};
    uint32_t known = index_of_code(options, optopt);
    if (known != NONE)
        diagnose(diagnostic, nowhere, "--%s %s", options.items[known].name,
                 code == ':' ? "needs a value" : "takes no value");
    else if (optopt)
        diagnose(diagnostic, nowhere, "unknown option '-%c'", optopt);
    else
        diagnose(diagnostic, nowhere, "unknown option '%s'", word);
}

OptionsStatus options_parse(Options options, int argc, char **argv, void *settings,
                            Strings *operands, Arena *arena, Diagnostic *diagnostic)
{
    GetoptTables tables = getopt_tables(options, arena);
    bool *given = arena_zeros(arena, bool, options.count);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1;) {
        uint32_t index = index_of_code(options, code);
        if (code == OPERAND_CODE) {
            vec_push(arena, operands, optarg);
        } else if (code == 'h') {
            return OPTIONS_ASK_FOR_HELP;
        } else if (index == NONE) {
            diagnose_misuse(options, code, argv[optind - 1], diagnostic);
            return OPTIONS_WRONG;
        } else if (option_store(&options.items[index], optarg, settings, arena, diagnostic)) {
            given[index] = true;
        } else {
            return OPTIONS_WRONG;
        }
    }
    while (optind < argc)
        vec_push(arena, operands, argv[optind++]);
    for (uint32_t o = 0; o < options.count; o++) {
        const Option *option = &options.items[o];
        if (!given[o] && option->initial &&
            !option_store(option, option->initial, settings, arena, diagnostic))
            return OPTIONS_WRONG;
    }
    return OPTIONS_PARSED;
}
