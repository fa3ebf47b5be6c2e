/* x86-64 with AVX-512 and APX: 32 vector and 31 general registers, masks, and pairs of masks.
 * targets: x86_64
 * flags: -march=x86-64-v4 -mavx512vp2intersect -mapx-features=egpr,ndd */
#include <immintrin.h>
#include <stdint.h>

#define UNROLLED _Pragma("clang loop unroll(full)")

/* Nine masks are live, and only seven can guard an instruction. */
void masked_histogram(float *sums, const float *values, const float *bounds, long n)
{
    __mmask16 masks[9];
    __m512 totals[9];
    UNROLLED for (int m = 0; m < 9; m++)
    {
        totals[m] = _mm512_loadu_ps(sums + 16 * m);
        masks[m] = _mm512_cmplt_ps_mask(_mm512_loadu_ps(bounds + 16 * m), totals[m]);
    }
    for (long i = 0; i < n; i++)
        UNROLLED for (int m = 0; m < 9; m++) totals[m] =
            _mm512_mask_add_ps(totals[m], masks[m], totals[m], _mm512_loadu_ps(values + 16 * i));
    UNROLLED for (int m = 0; m < 9; m++) _mm512_storeu_ps(sums + 16 * m, totals[m]);
}

/* Each intersection gives an aligned pair of masks, whose halves then part ways. */
void intersect_sets(int *out, const int *a, const int *b, void (*note)(unsigned))
{
    __m512i mine = _mm512_loadu_si512(a), theirs[4];
    __mmask16 in_mine[4], in_theirs[4];
    UNROLLED for (int s = 0; s < 4; s++)
    {
        theirs[s] = _mm512_loadu_si512(b + 16 * s);
        _mm512_2intersect_epi32(mine, theirs[s], &in_mine[s], &in_theirs[s]);
    }
    note(in_mine[0] | in_mine[1] | in_mine[2] | in_mine[3]);
    UNROLLED for (int s = 0; s < 4; s++)
        _mm512_mask_compressstoreu_epi32(out + 16 * s, in_theirs[s], theirs[s]);
}

/* The blend has no encoding for the upper sixteen registers, where most of the sums must stay. */
void sums_with_an_old_instruction(float *sums, const float *values, long n)
{
    __m256 totals[20];
    UNROLLED for (int t = 0; t < 20; t++) totals[t] = _mm256_loadu_ps(sums + 8 * t);
    for (long i = 0; i < n; i++) {
        __m256 value = _mm256_loadu_ps(values + 8 * i);
        UNROLLED for (int t = 0; t < 20; t++) totals[t] =
            t % 5 ? totals[t] * value + value : _mm256_blendv_ps(totals[t], value, totals[t]);
    }
    UNROLLED for (int t = 0; t < 20; t++) _mm256_storeu_ps(sums + 8 * t, totals[t]);
}

/* Twenty words of state fit in registers only with APX. */
void stir_words(uint64_t *state, long rounds)
{
    uint64_t w[20];
    UNROLLED for (int k = 0; k < 20; k++) w[k] = state[k];
    for (long r = 0; r < rounds; r++)
        UNROLLED for (int k = 0; k < 20; k++) w[k] +=
            __builtin_rotateleft64(w[(k + 7) % 20], 13) ^ w[(k + 19) % 20];
    UNROLLED for (int k = 0; k < 20; k++) state[k] = w[k];
}
