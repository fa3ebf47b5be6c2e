/* Calls each function of a module on fresh buffers, through the table that kernels.py adds to it.
 */
#include "digest.h"

enum {
    BUFFERS = 8,
    WORDS = 1 << 14
};

typedef struct {
    const char *name;
    void (*call)(uint32_t (*buffers)[WORDS]);
} Kernel;

extern const Kernel kernels[];
extern const int compared_buffers;

typedef float Vector __attribute__((vector_size(16)));

Vector fetch_vector(long index);
float fetch_float(long index);

/* What kernels call back. It fills many registers, so a value left in one of them is lost. */
Vector fetch_vector(long index)
{
    Vector rows[24];
    for (int r = 0; r < 24; r++)
        rows[r] = (Vector){1, 2, 3, 4} / (float)(index + r + 1);
    for (volatile int round = 0; round < 2; round++)
        for (int r = 0; r < 24; r++)
            rows[r] = (rows[r] + rows[(r + 7) % 24]) / 2;
    return rows[0];
}

float fetch_float(long index)
{
    return fetch_vector(index)[1];
}

/* Highway's sort gets its random seed from here. */
void fill_seed(const void *heap, size_t count,
               uint64_t *seed) __asm__("_ZN3hwy6Sorter11Fill24BytesEPKvmPv");

void fill_seed(const void *heap, size_t count, uint64_t *seed)
{
    (void)heap;
    seed[0] = seed[1] = seed[2] = count * 0x9e3779b97f4a7c15;
}

int main(void)
{
    static _Alignas(256) uint32_t buffers[BUFFERS][WORDS];
    for (const Kernel *kernel = kernels; kernel->name; kernel++) {
        /* Between a quarter and one as floats, and ordinary numbers as doubles too. */
        uint32_t state = 1;
        for (int b = 0; b < BUFFERS; b++)
            for (int w = 0; w < WORDS; w++) {
                state = state * 1664525 + 1013904223;
                buffers[b][w] = 0x3e800000 + (state >> 8);
            }
        kernel->call(buffers);
        print_digest(kernel->name, buffers, sizeof *buffers * (size_t)compared_buffers);
    }
    return 0;
}
