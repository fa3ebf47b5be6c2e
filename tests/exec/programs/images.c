/* Encodes a picture in five formats with stb_image_write, and decodes each with stb_image. */
#include <string.h>

#define STBI_NO_STDIO
#define STBI_NO_PSD
#define STBI_NO_GIF
#define STBI_NO_PIC
#define STBI_NO_PNM
#ifdef __aarch64__
#define STBI_NEON
#endif
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include "digest.h"

enum {
    WIDTH = 67,
    HEIGHT = 45
};

typedef struct {
    unsigned char bytes[1 << 16];
    int length;
} Encoded;

static void append(void *context, void *data, int size)
{
    Encoded *encoded = context;
    memcpy(encoded->bytes + encoded->length, data, (size_t)size);
    encoded->length += size;
}

static int decode(const char *format, Encoded *encoded)
{
    print_digest(format, encoded->bytes, (size_t)encoded->length);
    for (int channels = 1; channels <= 4; channels++) {
        int width = 0;
        int height = 0;
        unsigned char *pixels =
            stbi_load_from_memory(encoded->bytes, encoded->length, &width, &height, NULL, channels);
        if (!pixels || width != WIDTH || height != HEIGHT)
            return 1;
        print_digest("  decoded", pixels, (size_t)WIDTH * HEIGHT * channels);
        stbi_image_free(pixels);
    }
    encoded->length = 0;
    return 0;
}

int main(void)
{
    static unsigned char pixels[WIDTH * HEIGHT * 4];
    static float light[WIDTH * HEIGHT * 4];
    static Encoded encoded;
    for (int i = 0; i < WIDTH * HEIGHT * 4; i++) {
        pixels[i] = (unsigned char)(i % 4 * 60 + i / 4 % WIDTH * 3 + i / 500 * (i % 7));
        light[i] = (float)pixels[i] / 200;
    }
    int failures = 0;
    for (int channels = 1; channels <= 4; channels++) {
        stbi_write_png_to_func(append, &encoded, WIDTH, HEIGHT, channels, pixels, 0);
        failures += decode("png", &encoded);
        stbi_write_jpg_to_func(append, &encoded, WIDTH, HEIGHT, channels, pixels,
                               55 + 10 * channels);
        failures += decode("jpeg", &encoded);
        stbi_write_bmp_to_func(append, &encoded, WIDTH, HEIGHT, channels, pixels);
        failures += decode("bmp", &encoded);
        stbi_write_tga_to_func(append, &encoded, WIDTH, HEIGHT, channels, pixels);
        failures += decode("tga", &encoded);
        stbi_write_hdr_to_func(append, &encoded, WIDTH, HEIGHT, channels, light);
        failures += decode("hdr", &encoded);
    }
    return failures;
}
