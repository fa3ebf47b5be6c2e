/* x86-64 with AVX2: tiles that fill its sixteen vector registers, gathers, and the scalar
 * instructions that want one register or a byte of one.
 * targets: x86_64 */
#include <immintrin.h>
#include <stdint.h>

#define UNROLLED _Pragma("clang loop unroll(full)")

/* ROWS * COLUMNS accumulators, COLUMNS vectors of b, and one broadcast of a. */
#define TILE(name, ROWS, COLUMNS)                                                                  \
    void name(float *restrict c, const float *a, const float *b, long depth)                       \
    {                                                                                              \
        __m256 sums[ROWS][COLUMNS];                                                                \
        UNROLLED for (int s = 0; s < (ROWS) * (COLUMNS); s++) sums[s / (COLUMNS)][s % (COLUMNS)] = \
            _mm256_loadu_ps(c + 8 * s);                                                            \
        for (long k = 0; k < depth; k++, a += (ROWS), b += 8 * (COLUMNS)) {                        \
            UNROLLED for (int s = 0; s < (ROWS) * (COLUMNS); s++)                                  \
            {                                                                                      \
                int row = s / (COLUMNS), column = s % (COLUMNS);                                   \
                sums[row][column] = _mm256_fmadd_ps(                                               \
                    _mm256_set1_ps(a[row]), _mm256_loadu_ps(b + 8 * column), sums[row][column]);   \
            }                                                                                      \
        }                                                                                          \
        UNROLLED for (int s = 0; s < (ROWS) * (COLUMNS); s++)                                      \
            _mm256_storeu_ps(c + 8 * s, sums[s / (COLUMNS)][s % (COLUMNS)]);                       \
    }

TILE(tile_that_fits, 4, 3)
TILE(tile_one_short, 7, 2)

/* A gather's result, indices and mask are three registers, and it wipes the mask. */
void gather_twice(float *out, const float *table, const int *indices, long n)
{
    for (long i = 0; i < n; i++) {
        __m256i at = _mm256_loadu_si256((const __m256i *)(indices + 8 * i));
        at = _mm256_and_si256(at, _mm256_set1_epi32(255));
        __m256 mask = _mm256_castsi256_ps(_mm256_slli_epi32(at, 31));
        __m256 first = _mm256_mask_i32gather_ps(_mm256_setzero_ps(), table, at, mask, 4);
        __m256 second = _mm256_mask_i32gather_ps(first, table + 256, at, mask, 4);
        _mm256_storeu_ps(out + 8 * i, first + second);
    }
}

/* No call keeps a vector register. */
void vectors_across_a_rare_call(float *data, float (*gain)(long), long n)
{
    __m256 low = _mm256_loadu_ps(data), high = _mm256_loadu_ps(data + 8);
    for (long i = 0; i < n; i++) {
        if (__builtin_expect(i % 4 == 3, 0))
            low *= gain(i);
        high += low;
    }
    _mm256_storeu_ps(data, high);
}

/* Each division takes rax and rdx, and the remainder of bytes comes in ah. */
uint64_t mixed_radix(uint8_t *digits, const uint64_t *radices, const uint8_t *bases, long n)
{
    uint64_t rest = radices[n], sum = 0;
    for (long i = 0; i < n; i++) {
        uint64_t radix = radices[i] % 1000 + 2, digit = rest % radix;
        rest /= radix;
        digits[i] = (uint8_t)digit % (uint8_t)(bases[i] | 1);
        sum += digit * rest;
    }
    return sum;
}

/* The second byte of a register can be named in only four of them. */
void table_round(uint32_t *out, const uint32_t *in, const uint32_t *tables, long n)
{
    uint32_t s[4] = {in[0], in[1], in[2], in[3]};
    for (long i = 0; i < n; i++) {
        uint32_t t[4];
        UNROLLED for (int w = 0; w < 4; w++) t[w] =
            tables[s[w] & 255] ^ tables[256 + (s[(w + 1) % 4] >> 8 & 255)] ^
            tables[512 + (s[(w + 2) % 4] >> 16 & 255)] ^ tables[768 + (s[(w + 3) % 4] >> 24)];
        UNROLLED for (int w = 0; w < 4; w++) s[w] = t[w];
    }
    UNROLLED for (int w = 0; w < 4; w++) out[w] = s[w];
}

/* Nine long doubles, and seven places on the x87 stack. */
void extended_polynomial(double *out, const float *coefficients, const float *xs, long n)
{
    long double c[8];
    UNROLLED for (int k = 0; k < 8; k++) c[k] = coefficients[k] / 3.0L;
    for (long i = 0; i < n; i++) {
        long double sum = c[0];
        UNROLLED for (int k = 1; k < 8; k++) sum = sum * xs[i] + c[k];
        out[i] = (double)sum;
    }
}
