/* A description is refused with a place, or else written so that it reads back equal. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Diagnostic diagnostic;
    const Target *target = target_read((const char *)data, size, "in", &arena, &diagnostic);
    if (target) {
        Printed json;
        FILE *out = open_memstream(&json.text, &json.length);
        require(target_write(out, target) && fclose(out) == 0, "it can be written", NULL);
        const Target *again = target_read(json.text, json.length, "out", &arena, &diagnostic);
        require(again, "what was written can be read", diagnostic.text);
        require(targets_equal(target, again), "it reads back equal", json.text);
        free(json.text);
    } else {
        require(strncmp(diagnostic.text, "in:", 3) == 0 && diagnostic.text[3] != ' ',
                "the error has a line", diagnostic.text);
    }
    arena_free(&arena);
    return 0;
}
