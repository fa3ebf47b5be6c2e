/* Modules and functions of the public API. */
#include "api/handles.h"

#include "alloc/forms/choose.h"
#include "ir/text.h"
#include "support/contents.h"

#include <stdlib.h>

enum {
    DEFAULT_TIME_LIMIT = 5
};

struct RalabModule {
    Module entries;
    Arena arena;
};

static void *fail(RalabError *error, const char *text)
{
    if (error)
        snprintf(error->text, sizeof error->text, "%s", text);
    return NULL;
}

static bool read_into(RalabModule *module, const char *text, size_t length, const char *name,
                      Diagnostic *diagnostic)
{
    jmp_buf exhausted;
    module->arena.on_exhausted = &exhausted;
    if (setjmp(exhausted))
        return diagnose(diagnostic, (SourcePlace){.file = name}, "out of memory");
    return module_read(text, length, name, NULL, &module->arena, &module->entries, diagnostic);
}

RalabModule *ralab_module_parse(const char *text, size_t length, const char *name,
                                RalabError *error)
{
    Diagnostic diagnostic;
    RalabModule *module = calloc(1, sizeof *module);
    if (!module)
        return fail(error, "out of memory");
    if (read_into(module, text, length, name, &diagnostic))
        return module;
    ralab_module_free(module);
    return fail(error, diagnostic.text);
}

RalabModule *ralab_module_load(const char *path, RalabError *error)
{
    Contents contents;
    Diagnostic diagnostic;
    if (!contents_open(path, &contents, &diagnostic))
        return fail(error, diagnostic.text);
    RalabModule *module = ralab_module_parse(contents.bytes, contents.length, path, error);
    contents_close(&contents);
    return module;
}

uint32_t ralab_module_size(const RalabModule *module)
{
    return module->entries.count;
}

void ralab_module_free(RalabModule *module)
{
    if (module)
        arena_free(&module->arena);
    free(module);
}

static bool analyse(RalabFunction *function)
{
    jmp_buf exhausted;
    function->arena.on_exhausted = &exhausted;
    if (setjmp(exhausted))
        return false;
    Problem *problem = &function->problem;
    Liveness *liveness = arena_array(&function->arena, Liveness, 1);
    *liveness = liveness_build(function->written, LANES_JOINED, &function->arena);
    Allocation choice = {.forms = forms_choose(liveness, &problem->prices, &function->arena).forms};
    Function *suggested = arena_array(&function->arena, Function, 1);
    *suggested = function_in_forms(function->written, &choice, &function->arena);
    function->suggested_forms = choice.forms;
    function->liveness = problem->liveness = liveness;
    problem->function = liveness->function = suggested;
    return true;
}

RalabFunction *api_function_new(const Function *code, const AllocatorOptions *options)
{
    RalabFunction *function = calloc(1, sizeof *function);
    if (!function)
        return NULL;
    function->written = code;
    function->options = *options;
    function->problem = problem_make(code, &function->options, &function->arena, &function->arena);
    if (analyse(function))
        return function;
    ralab_function_close(function);
    return NULL;
}

RalabFunction *ralab_function_open(const RalabModule *module, uint32_t index, RalabError *error)
{
    if (index >= module->entries.count)
        return fail(error, "the module has no function of that number");
    AllocatorOptions options = {.weights = weights_default(), .time_limit = DEFAULT_TIME_LIMIT};
    RalabFunction *function = api_function_new(&module->entries.items[index].function, &options);
    return function ? function : fail(error, "out of memory");
}

void ralab_function_close(RalabFunction *function)
{
    if (function)
        arena_free(&function->arena);
    free(function);
}
