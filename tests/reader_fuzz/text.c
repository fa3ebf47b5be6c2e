/* A .ra text is refused with a place, or else printed so that it reads back the same. Reading it
 * span by span gives the same verdict. */
#include "harness.h"

#include "ir/text.h"

enum {
    MOST_CACHED_TARGETS = 64
};

static Printed print(const Module *module, Arena *arena)
{
    Printed printed;
    ModulePrinter printer = {.out = open_memstream(&printed.text, &printed.length), .arena = arena};
    text_print_header(printer.out);
    for (uint32_t f = 0; f < module->count; f++)
        module_print_function(&printer, &module->items[f].function, module->items[f].allocation);
    fclose(printer.out);
    return printed;
}

static bool read_whole(const ModuleSource *source, Arena *arena, Module *module,
                       Diagnostic *diagnostic)
{
    ModuleSpan whole = {.length = source->length, .line = 1};
    return module_read_span(source, &whole, arena, module, diagnostic);
}

/* NONE if a span is refused. */
static uint32_t count_by_spans(const ModuleSource *source, Arena *arena)
{
    uint32_t count = 0;
    for (ModuleSpan span = {0}; module_next_span(source->text, source->length, &span);) {
        Module piece;
        Diagnostic diagnostic;
        if (!module_read_span(source, &span, arena, &piece, &diagnostic))
            return NONE;
        count += piece.count;
    }
    return count;
}

static void check_round_trip(const Module *module, TargetCache *targets, Arena *arena)
{
    Printed first = print(module, arena);
    ModuleSource source = {first.text, first.length, "out", NULL, targets};
    Module again;
    Diagnostic diagnostic;
    require(read_whole(&source, arena, &again, &diagnostic), "what was printed can be read",
            diagnostic.text);
    require(again.count == module->count, "no function is lost", first.text);
    for (uint32_t f = 0; f < module->count; f++) {
        uint32_t line = 0;
        const char *difference =
            function_difference(&module->items[f].function, &again.items[f].function, arena, &line);
        require(!difference, "it reads back the same", difference);
    }
    Printed second = print(&again, arena);
    require(strcmp(first.text, second.text) == 0, "it prints the same again", second.text);
    free(first.text);
    free(second.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Loading a target for each input would take nearly all the time. */
    static Arena target_arena;
    static TargetCache targets;
    if (!targets.arena || targets.load_count > MOST_CACHED_TARGETS) {
        arena_free(&target_arena);
        targets = (TargetCache){.arena = &target_arena};
    }
    Arena arena = {0};
    ModuleSource source = {(const char *)data, size, "in", NULL, &targets};
    Module module;
    Diagnostic diagnostic;
    bool accepted = read_whole(&source, &arena, &module, &diagnostic);
    require(count_by_spans(&source, &arena) == (accepted ? module.count : NONE),
            "the spans agree with the whole", accepted ? NULL : diagnostic.text);
    if (accepted)
        check_round_trip(&module, &targets, &arena);
    else
        require(strncmp(diagnostic.text, "in:", 3) == 0 && diagnostic.text[3] != ' ',
                "the error has a line", diagnostic.text);
    arena_free(&arena);
    return 0;
}
