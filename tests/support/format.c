#include "support/format.h"

#include "target/load.h"

#include <stdlib.h>

typedef struct {
    FILE *out;
    char *text;
    size_t length;
} Capture;

static FILE *begin_capture(Capture *capture)
{
    capture->out = open_memstream(&capture->text, &capture->length);
    cr_assert(capture->out != NULL);
    return capture->out;
}

static const char *end_capture(Capture *capture)
{
    cr_assert(fclose(capture->out) == 0);
    const char *text = arena_string(test_arena(), capture->text, capture->length);
    free(capture->text);
    return text;
}

const char *contents_of_file(const char *path)
{
    FILE *in = fopen(path, "rb");
    cr_assert(in != NULL, "cannot open %s", path);
    char *line = NULL;
    size_t room = 0;
    ssize_t length = getdelim(&line, &room, '\0', in);
    fclose(in);
    cr_assert(length > 0, "cannot read %s", path);
    const char *text = arena_string(test_arena(), line, (size_t)length);
    free(line);
    return text;
}

const char *text_of_module(const Module *module)
{
    Capture capture;
    ModulePrinter printer = {.out = begin_capture(&capture), .arena = test_arena()};
    text_print_header(printer.out);
    for (uint32_t f = 0; f < module->count; f++)
        module_print_function(&printer, &module->items[f].function, module->items[f].allocation);
    return end_capture(&capture);
}

const char *text_of_target(const Target *target)
{
    Capture capture;
    cr_assert(target_write(begin_capture(&capture), target));
    return end_capture(&capture);
}

const char *code_block_of_file(const char *path, const char *language, unsigned nth)
{
    const char *fence = arena_printf(test_arena(), "```%s\n", language);
    const char *at = contents_of_file(path);
    for (unsigned n = 0; n <= nth; n++) {
        at = strstr(at, fence);
        if (!at)
            return NULL;
        at += strlen(fence);
    }
    return arena_string(test_arena(), at, (size_t)(strstr(at, "```") - at));
}

const char *text_with(const char *text, const char *from, const char *to)
{
    cr_assert(strstr(text, from) != NULL, "the text has no '%s'", from);
    Capture capture;
    FILE *out = begin_capture(&capture);
    for (const char *at = strstr(text, from); at; at = strstr(text, from)) {
        fprintf(out, "%.*s%s", (int)(at - text), text, to);
        text = at + strlen(from);
    }
    fputs(text, out);
    return end_capture(&capture);
}
