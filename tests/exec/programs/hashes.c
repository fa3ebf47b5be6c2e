/* xxHash's four hashes over every size class of input, at once and as a stream. */
#define XXH_STATIC_LINKING_ONLY
#ifndef __clang_analyzer__
#define XXH_IMPLEMENTATION
#endif
#include <xxhash.h>

#include "digest.h"

int main(void)
{
    static unsigned char data[5000];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (unsigned char)(i * i >> 3);
    XXH3_state_t *state = XXH3_createState();
    for (size_t size = 0; size < sizeof data; size += size / 3 + 1) {
        XXH128_hash_t wide = XXH3_128bits_withSeed(data, size, size % 2);
        XXH3_64bits_reset_withSeed(state, size);
        XXH3_64bits_update(state, data, size / 3);
        XXH3_64bits_update(state, data + size / 3, size - size / 3);
        uint64_t hashes[] = {XXH32(data, size, 1), XXH64(data, size, 2), XXH3_64bits(data, size),
                             wide.low64,           wide.high64,          XXH3_64bits_digest(state)};
        print_digest("hashes", hashes, sizeof hashes);
    }
    return XXH3_freeState(state) != XXH_OK;
}
