#include "cli/report_header.h"

#include <glpk.h>

json_t *json_texts(Strings texts)
{
    json_t *array = json_array();
    for (uint32_t t = 0; t < texts.count; t++)
        json_array_append_new(array, json_text(texts.items[t]));
    return array;
}

json_t *report_header(const Setup *setup, json_t *allocators, const char *baseline,
                      const char *llvm_version)
{
    const Weights *weights = &setup->allocator_options.weights;
    json_t *options =
        json_pack("{so so sf so? so? so so so so so?}", "allocators", allocators, "baseline",
                  json_text(baseline), "time_limit", setup->allocator_options.time_limit, "target",
                  json_text(setup->target_name), "filter", json_text(setup->filter), "llc",
                  json_text(setup->llc), "llc_arguments", json_texts(setup->llc_arguments), "clang",
                  json_text(setup->clang), "clang_arguments", json_texts(setup->clang_arguments),
                  "counts", json_text(setup->counts));
    json_object_set_new(options, "frequencies", json_string(setup->frequencies));
    return json_pack("{si s{ss so? ss} so s{sf sf sf sf sf}}", "schema", REPORT_SCHEMA, "versions",
                     "ralab", RALAB_VERSION, "llvm", json_text(llvm_version), "glpk", glp_version(),
                     "options", options, "weights", "move", weights->move, "store", weights->store,
                     "load", weights->load, "cheap_remat", weights->cheap_remat, "dear_remat",
                     weights->dear_remat);
}
