#include "report/view/page.h"

#include "report/result.h"
#include "support/embedded.h"

#include <stdlib.h>
#include <string.h>

void page_begin(FILE *out)
{
    fprintf(out, "%s<style>\n%s</style>\n", embedded_text(report_assets, "page.html"),
            embedded_text(report_assets, "page.css"));
}

static bool write_data(FILE *out, const char *role, json_t *data)
{
    fprintf(out, "<script type=\"application/json\" class=\"%s\">", role);
    bool is_written = json_print(out, data, JSON_COMPACT);
    fputs("</script>\n", out);
    json_decref(data);
    return is_written;
}

/* The summary stands apart, so that the page parses only the function that it shows. */
bool page_add_function(FILE *out, const char *name, const char *phase, json_t *sides)
{
    json_t *results = json_array();
    for (size_t s = 0; s < json_array_size(sides); s++) {
        json_array_append(results, json_object_get(json_array_get(sides, s), "result"));
        json_object_del(json_array_get(sides, s), "result");
    }
    size_t stays = json_array_size(json_object_get(json_array_get(sides, 0), "stays"));
    json_t *summary = json_pack("{so so* sI so}", "name", json_text(name), "phase",
                                json_text(phase), "stays", (json_int_t)stays, "results", results);
    bool summed_up = write_data(out, "summary", summary);
    return write_data(out, "sides", sides) && summed_up;
}

void page_end(FILE *out)
{
    /* Each uses only those before it. */
    static const char *const SCRIPTS[] = {"model.js",     "code.js",    "costs.js",   "chart.js",
                                          "overview.js",  "search.js",  "address.js", "screen.js",
                                          "selection.js", "pointer.js", "page.js"};
    fputs("<script>\n", out);
    for (size_t s = 0; s < sizeof SCRIPTS / sizeof *SCRIPTS; s++)
        fputs(embedded_text(report_assets, SCRIPTS[s]), out);
    fputs("</script>\n", out);
}
