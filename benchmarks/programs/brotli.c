#include "driver.h"
#include <brotli/decode.h>
#include <brotli/encode.h>

static void work(void)
{
    static const int qualities[] = {0, 1, 2, 4, 6, 9};
    for (size_t i = 0; i < sizeof qualities / sizeof *qualities; i++) {
        size_t size = sizeof packed, back = sizeof unpacked;
        require(BrotliEncoderCompress(qualities[i], 18, BROTLI_MODE_TEXT, text_size, text, &size,
                                      packed));
        note(packed, size);
        require(BrotliDecoderDecompress(size, packed, &back, unpacked));
        require_round_trip(back);
    }
}
