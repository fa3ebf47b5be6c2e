#include "support/diagnostic.h"

#include <stdarg.h>
#include <stdio.h>

/* The place is cut short so that the cause always has room. */
#define FILE_NAME "%.500s"

bool diagnose(Diagnostic *diagnostic, SourcePlace place, const char *format, ...)
{
    char *text = diagnostic->text;
    size_t size = sizeof diagnostic->text;
    int length = 0;
    if (place.file && place.line && place.column)
        length = snprintf(text, size, FILE_NAME ":%u:%u: ", place.file, place.line, place.column);
    else if (place.file && place.line)
        length = snprintf(text, size, FILE_NAME ":%u: ", place.file, place.line);
    else if (place.file)
        length = snprintf(text, size, FILE_NAME ": ", place.file);
    length += snprintf(text + length, size - (size_t)length, "error: ");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - (size_t)length, format, arguments);
    va_end(arguments);
    return false;
}
