#include "support/escape.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

size_t printable_length(const char *text)
{
    static const uint32_t LEAST_OF_LENGTH[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (*bytes < 0x80)
        return !is_control(*bytes);
    if (*bytes < 0xc0 || *bytes > 0xf4)
        return 0;
    size_t length = 2 + (*bytes >= 0xe0) + (*bytes >= 0xf0);
    uint32_t code = *bytes & 0x7fU >> length;
    for (size_t b = 1; b < length; b++) {
        if ((bytes[b] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[b] & 0x3f);
    }
    return code >= LEAST_OF_LENGTH[length] && !is_control(code) ? length : 0;
}

void print_escaped(FILE *out, const char *text)
{
    while (*text) {
        size_t plain = 0;
        for (size_t length; (length = printable_length(text + plain));)
            plain += length;
        fwrite(text, 1, plain, out);
        text += plain;
        if (*text)
            fprintf(out, "\\x%02x", (unsigned char)*text++);
    }
}

void print_line(FILE *out, const char *format, ...)
{
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    bool is_made = vasprintf(&line, format, arguments) >= 0;
    va_end(arguments);
    print_escaped(out, is_made ? line : "(out of memory)");
    fputc('\n', out);
    if (is_made)
        free(line);
}
