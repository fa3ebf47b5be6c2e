#include "cli/llvm/tool.h"

#include "support/child.h"

/* The line of a tool's output that says what went wrong: the rest is warnings and stack traces. */
static const char *cause_in(const char *output, Arena *arena)
{
    static const char *const MARKS[] = {"*** Bad machine code", "error: ", "LLVM ERROR",
                                        "Assertion", NULL};
    const char *start = NULL;
    for (const char *const *mark = MARKS; *mark && !start; mark++)
        start = strstr(output, *mark);
    /* After a crash, the innermost pass is the last one named. */
    for (const char *pass = start ? NULL : output; pass && (pass = strstr(pass, "\tRunning pass"));)
        start = ++pass;
    if (!start)
        start = output + strspn(output, "\n");
    while (start > output && start[-1] != '\n' && start[-1] != '\t')
        start--;
    return arena_string(arena, start, strcspn(start, "\n"));
}

bool tool_run(ToolRun *run, Arena *arena, Diagnostic *diagnostic)
{
    Strings argv = {0};
    strings_append(&argv, run->command, arena);
    vec_push(arena, &argv, NULL);
    Child child;
    run->output = "";
    if (!child_run_program(&child, argv.items, run->patience, diagnostic))
        return false;
    run->output = arena_string(arena, child.output, child.length);
    bool succeeded = child_succeeded(&child);
    if (!succeeded) {
        const char *cause = cause_in(child.output, arena);
        diagnose(diagnostic, (SourcePlace){.file = run->subject}, "%s %s%s%s",
                 run->name ? run->name : argv.items[0],
                 child.state == CHILD_EXITED && *cause ? "failed" : child_ending(&child).text,
                 *cause ? ": " : "", cause);
    }
    child_release(&child);
    return succeeded;
}

const char *tool_value(const char *output, const char *label, Arena *arena)
{
    const char *value = strstr(output, label);
    if (!value)
        return NULL;
    value += strlen(label);
    return arena_string(arena, value, strcspn(value, "\r\n"));
}

const char *tool_operand(const char *path, Arena *arena)
{
    return *path == '-' || *path == '@' ? arena_printf(arena, "./%s", path) : path;
}

static const char *value_if_named(const char *word, const char *name, size_t length)
{
    if (*word != '-')
        return NULL;
    word += strspn(word, "-");
    if (strncmp(word, name, length) != 0 || (word[length] && word[length] != '='))
        return NULL;
    return word + length + (word[length] == '=');
}

const char *option_value(const char *word, const char *name)
{
    return value_if_named(word, name, strlen(name));
}

bool has_option(Strings words, const char *names)
{
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' '))
        for (uint32_t w = 0; w < words.count; w++)
            if (value_if_named(words.items[w], names, length))
                return true;
    return false;
}

Strings options_named(Strings words, const char *names, bool have_values, Arena *arena)
{
    Strings found = {0};
    for (uint32_t w = 0; w < words.count; w++) {
        const char *word = words.items[w];
        if (!has_option(STRINGS(word), names))
            continue;
        if (have_values && !strchr(word, '=') && w + 1 < words.count)
            word = arena_printf(arena, "%s=%s", word, words.items[++w]);
        vec_push(arena, &found, word);
    }
    return found;
}
