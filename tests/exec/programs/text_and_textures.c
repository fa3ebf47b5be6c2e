/* Formats numbers with stb_sprintf, and compresses texture blocks with stb_dxt. */
#include <string.h>

#ifndef __clang_analyzer__
#define STB_SPRINTF_IMPLEMENTATION
#define STB_DXT_IMPLEMENTATION
#endif
#include <stb/stb_dxt.h>
#include <stb/stb_sprintf.h>

#include "digest.h"

int main(void)
{
    double number = 1e-30;
    for (int round = 0; round < 40; round++) {
        char text[512];
        number *= -37.7;
        stbsp_snprintf(text, sizeof text, "%g %.12e %'20.3f %a %$d %-8x %#llo %b %.*s", number,
                       number, number, number, round * 54321, round * 999, (long long)round << 40,
                       round, round % 9, "registers");
        puts(text);

        unsigned char pixels[64];
        unsigned char blocks[48];
        for (int i = 0; i < 64; i++)
            pixels[i] = (unsigned char)(i * round * (i % 4 + 1) / 3);
        stb_compress_dxt_block(blocks, pixels, 1, round % 2 ? STB_DXT_HIGHQUAL : STB_DXT_NORMAL);
        stb_compress_bc5_block(blocks + 16, pixels);
        stb_compress_dxt_block(blocks + 32, pixels, 1, STB_DXT_HIGHQUAL);
        print_digest("blocks", blocks, sizeof blocks);
    }
    return 0;
}
