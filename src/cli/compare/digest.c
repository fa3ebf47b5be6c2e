#include "cli/compare/digest.h"

#include "cli/files.h"
#include "support/hash.h"

/* Eight bytes at a step, since LLVM's libraries have hundreds of millions. */
uint64_t digest_contents(uint64_t hash, Contents contents)
{
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= contents.length; at += sizeof word) {
        memcpy(&word, contents.bytes + at, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
        if (at % (1 << 20) == 0 && at)
            contents_pass(contents, at - 1, at);
    }
    hash = hash_bytes(hash, contents.bytes + at, contents.length - at);
    return hash_bytes(hash, &contents.length, sizeof contents.length);
}

uint64_t digest_files(uint64_t hash, Strings paths)
{
    for (uint32_t p = 0; p < paths.count; p++) {
        const char *path = paths.items[p];
        Contents contents;
        Diagnostic ignored;
        hash = hash_text(hash, path);
        if (!path_check_regular(path, &ignored) || !contents_open(path, &contents, &ignored))
            continue;
        hash = digest_contents(hash, contents);
        contents_close(&contents);
    }
    return hash;
}
