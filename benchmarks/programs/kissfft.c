// Numerics: Fourier transforms there and back, of lengths that need each kind of butterfly.
#include "driver.h"
#include <kiss_fft.h>

static void work(void)
{
    static const int lengths[] = {4096, 2048, 2187, 3125, 3600, 1001};
    static kiss_fft_cpx signal[4096], spectrum[4096];
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        kiss_fft_cfg there = kiss_fft_alloc(lengths[i], 0, NULL, NULL);
        kiss_fft_cfg back = kiss_fft_alloc(lengths[i], 1, NULL, NULL);
        for (int window = 0; window < 8; window++) {
            for (int at = 0; at < lengths[i]; at++)
                signal[at] = (kiss_fft_cpx){text[window * 1000 + at], 0};
            kiss_fft(there, signal, spectrum);
            kiss_fft(back, spectrum, signal);
            note(signal, lengths[i] * sizeof *signal);
        }
        free(there);
        free(back);
    }
}
