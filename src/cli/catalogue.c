#include "cli/catalogue.h"

#include "alloc/registry.h"
#include "host/allocators.h"
#include "report/configuration.h"

typedef struct {
    json_t *stages, *parameters;
    VEC(const Parameter *) listed; /* in the order of `parameters` */
    Arena *arena;
} Catalogue;

static void list_parameters(Catalogue *catalogue, const Parameter *const *parameters,
                            const char *owner);

static void list_stage(Catalogue *catalogue, const Parameter *decision, const Stage *stage)
{
    json_t *names = json_array();
    for (const Parameter *const *own = stage->parameters; own && *own; own++)
        json_array_append_new(names, json_string((*own)->name));
    json_t *item = json_pack("{ss ss ss so}", "name", stage->name, "decision", decision->name,
                             "summary", stage->summary, "parameters", names);
    /* Assigners may offer the same stage, each by a parameter of its own. */
    for (size_t s = 0; s < json_array_size(catalogue->stages); s++)
        if (json_equal(item, json_array_get(catalogue->stages, s))) {
            json_decref(item);
            return;
        }
    json_array_append_new(catalogue->stages, item);
}

static json_t *list_parameter(Catalogue *catalogue, const Parameter *parameter)
{
    for (uint32_t p = 0; p < catalogue->listed.count; p++)
        if (catalogue->listed.items[p] == parameter)
            return json_array_get(catalogue->parameters, p);
    json_t *item =
        json_pack("{ss ss so ss s[]}", "name", parameter->name, "summary", parameter->summary,
                  "default", setting_to_json((Setting){parameter, parameter->initial}), "range",
                  parameter_range_text(parameter, catalogue->arena), "of");
    vec_push(catalogue->arena, &catalogue->listed, parameter);
    json_array_append_new(catalogue->parameters, item);
    for (const Stage *const *stage = parameter->choices; stage && *stage; stage++)
        list_stage(catalogue, parameter, *stage);
    for (const Stage *const *stage = parameter->choices; stage && *stage; stage++)
        list_parameters(catalogue, (*stage)->parameters,
                        arena_printf(catalogue->arena, "%s=%s", parameter->name, (*stage)->name));
    return item;
}

static void list_parameters(Catalogue *catalogue, const Parameter *const *parameters,
                            const char *owner)
{
    for (; parameters && *parameters; parameters++) {
        json_t *owners = json_object_get(list_parameter(catalogue, *parameters), "of");
        const char *last = json_string_value(json_array_get(owners, json_array_size(owners) - 1));
        if (!last || strcmp(last, owner) != 0)
            json_array_append_new(owners, json_string(owner));
    }
}

json_t *catalogue_make(Arena *arena)
{
    Catalogue catalogue = {json_array(), json_array(), .arena = arena};
    json_t *allocators = json_array();
    const BuiltinAllocator *builtin;
    for (uint32_t b = 0; (builtin = builtin_allocator(b)); b++) {
        Allocator allocator = {0};
        Diagnostic never;
        allocator_configure(builtin, builtin->name, arena, &allocator, &never);
        json_array_append_new(
            allocators, json_pack("{ss ss so}", "name", builtin->name, "summary", builtin->summary,
                                  "parameters", configuration_to_json(&allocator.configuration)));
        list_parameters(&catalogue, builtin->parameters, builtin->name);
    }
    for (const LlvmAllocator *llvms = LLVM_ALLOCATORS; llvms->name; llvms++)
        json_array_append_new(allocators,
                              json_pack("{ss ss}", "name", llvms->name, "summary", llvms->summary));
    return json_pack("{so so so}", "allocators", allocators, "stages", catalogue.stages,
                     "parameters", catalogue.parameters);
}

Strings catalogue_allocator_names(Arena *arena)
{
    Strings names = {0};
    for (uint32_t b = 0; builtin_allocator(b); b++)
        vec_push(arena, &names, builtin_allocator(b)->name);
    for (const LlvmAllocator *llvms = LLVM_ALLOCATORS; llvms->name; llvms++)
        vec_push(arena, &names, llvms->name);
    return names;
}
