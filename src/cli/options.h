/* Options as tables, from which parsing, --help, the manual page and completion all derive.
 *
 *   typedef struct { Setup setup; const char *output; } Settings;
 *   static const Option OPTIONS[] = {
 *       {"output", 'o', OPTION_PATH, offsetof(Settings, output), "FILE", "-", "where to write"},
 *       {0},
 *   };
 */
#pragma once

#include "cli/words.h"
#include "support/diagnostic.h"

#include <stdio.h>

/* Each comment gives the type of the field that the option sets. */
typedef enum {
    OPTION_FLAG,       /* bool */
    OPTION_COUNT,      /* uint64_t */
    OPTION_NUMBER,     /* double, finite and not negative */
    OPTION_LIMIT,      /* double, not negative; "inf" is no limit */
    OPTION_TEXT,       /* const char *; a value name such as "a|b|c" lists the only choices */
    OPTION_PATH,       /* const char * */
    OPTION_TARGET,     /* const char * */
    OPTION_ALLOCATOR,  /* const char * */
    OPTION_TEXTS,      /* Strings, one for each time that the option is given */
    OPTION_ALLOCATORS, /* Strings: likewise, and split at commas, up to any "exec:" */
} OptionKind;

typedef struct {
    const char *name; /* NULL ends a table */
    char letter;      /* 0 for none */
    OptionKind kind;
    size_t offset;
    const char *value_name; /* NULL for a flag */
    const char *initial;    /* the default, as a user would type it; NULL leaves the field zero */
    const char *help;       /* a phrase in lower case, with no full stop */
} Option;

/* A table whose offsets count from `offset`, so that commands can share it. */
typedef struct {
    const Option *options;
    size_t offset;
} OptionGroup;

typedef VEC(Option) Options;

/* One table for all of `groups`, which end at the first one without options. */
Options options_flatten(const OptionGroup *groups, Arena *arena);

typedef enum {
    OPTIONS_PARSED,
    OPTIONS_ASK_FOR_HELP,
    OPTIONS_WRONG,
} OptionsStatus;

/* Fills `settings`, which starts as all zeros. argv[0] is the command's name. */
OptionsStatus options_parse(Options options, int argc, char **argv, void *settings,
                            Strings *operands, Arena *arena, Diagnostic *diagnostic);

/* Parses a value as options_parse would, for an option whose default depends on others. */
bool option_store(const Option *option, const char *value, void *settings, Arena *arena,
                  Diagnostic *diagnostic);

bool option_has_choices(const Option *option);

/* NAME, of "LABEL=NAME" or of "NAME". A label holds none of "=:/,". */
const char *allocator_without_label(const char *text);
