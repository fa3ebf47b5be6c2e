#include "support/text.h"

#include "alloc/registry.h"
#include "support/contents.h"

/* Long enough that a loaded machine does not cut a small search short. */
static const double TIME_LIMIT = 60;

Arena *test_arena(void)
{
    static Arena arena;
    return &arena;
}

Arena *test_scratch(void)
{
    static Arena scratch;
    return &scratch;
}

static Module read_module(const char *text, size_t length, const char *path)
{
    Module module = {0};
    Diagnostic diagnostic = {0};
    bool read = module_read(text, length, path, NULL, test_arena(), &module, &diagnostic);
    cr_assert(read, "%s", diagnostic.text);
    return module;
}

Module module_of_text(const char *text)
{
    return read_module(text, strlen(text), "test.ra");
}

Module module_of_file(const char *path)
{
    Contents contents;
    Diagnostic diagnostic = {0};
    bool opened = contents_open(path, &contents, &diagnostic);
    cr_assert(opened, "%s", diagnostic.text);
    Module module = read_module(contents.bytes, contents.length, path);
    contents_close(&contents);
    return module;
}

const Function *function_of_text(const char *text)
{
    Module module = module_of_text(text);
    cr_assert(module.count > 0, "the text holds no function");
    return &module.items[0].function;
}

Trial attempt_function(const char *allocator, const Function *function)
{
    Allocator found;
    Diagnostic diagnostic = {0};
    bool known = builtin_allocator_find(allocator, test_arena(), &found, &diagnostic);
    cr_assert(known, "%s", diagnostic.text);
    AllocatorOptions options = {.weights = weights_default(), .time_limit = TIME_LIMIT};
    Trial trial = {
        .function = function,
        .outcome = allocator_run(&found, function, &options, test_arena(), test_scratch()),
    };
    if (trial.outcome.status != OUTCOME_ALLOCATED)
        return trial;
    const Allocation *allocation = &trial.outcome.allocation;
    Violations violations = check_allocation(function, allocation, test_arena(), test_scratch());
    if (violations.count)
        cr_fatal("%s on %s: %s: %s", allocator, function->name,
                 violation_kind_name(violations.items[0].kind), violations.items[0].message);
    trial.score = cost_of_allocation(function, allocation, &options.weights, test_scratch());
    return trial;
}

Trial allocate_function(const char *allocator, const Function *function)
{
    Trial trial = attempt_function(allocator, function);
    if (trial.outcome.status != OUTCOME_ALLOCATED)
        cr_fatal("%s did not allocate %s: %s", allocator, function->name, trial.outcome.message);
    return trial;
}

Trial allocate_text(const char *allocator, const char *text)
{
    return allocate_function(allocator, function_of_text(text));
}
