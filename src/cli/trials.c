#include "cli/trials.h"

#include "ir/text.h"
#include "support/escape.h"

bool allocators_find(const Setup *setup, Strings names, Arena *arena, Allocators *allocators,
                     Diagnostic *diagnostic)
{
    for (uint32_t a = 0; a < names.count; a++)
        if (!setup_find_allocator(setup, names.items[a], arena, vec_add(arena, allocators),
                                  diagnostic))
            return false;
    return true;
}

void print_case(FILE *out, const char *comment, const Function *function, Arena *arena)
{
    while (*comment) {
        int length = (int)strcspn(comment, "\r\n");
        print_line(out, "; %.*s", length, comment);
        comment += length + (comment[length] != '\0');
    }
    text_print_header(out);
    module_print_function(&(ModulePrinter){.out = out, .arena = arena}, function, NULL);
}
