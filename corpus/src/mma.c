/* Power10 MMA: accumulators are four aligned registers, built from pairs, and primed in use.
 * targets: ppc64le */
#include <altivec.h>

/* The built-in functions refuse const vectors. */
typedef vector unsigned char Bytes;
typedef __vector_quad Accumulator;

static inline void add_rows(vector float *c, Accumulator *sum)
{
    vector float rows[4];
    __builtin_mma_disassemble_acc(rows, sum);
    c[0] += rows[0], c[1] += rows[1], c[2] += rows[2], c[3] += rows[3];
}

/* Not a loop: LLVM would keep that rolled, and the accumulators in memory. */
#define TILE(t, count, statement)                                                                  \
    if ((t) < (count)) {                                                                           \
        enum {                                                                                     \
            T = (t)                                                                                \
        };                                                                                         \
        statement;                                                                                 \
    }
#define FOUR_TILES(t, ...)                                                                         \
    TILE(t, __VA_ARGS__) TILE(t + 1, __VA_ARGS__) TILE(t + 2, __VA_ARGS__) TILE(t + 3, __VA_ARGS__)
#define TILES(...) FOUR_TILES(0, __VA_ARGS__) FOUR_TILES(4, __VA_ARGS__)

/* c = a * b for ROWS x COLUMNS accumulators, from packed panels of depth n > 0. */
#define GEMM(name, ger, ROWS, COLUMNS)                                                             \
    void name(Accumulator *c, Bytes *a, Bytes *b, long n)                                          \
    {                                                                                              \
        Accumulator sum[8];                                                                        \
        TILES(ROWS * COLUMNS, __builtin_mma_xxsetaccz(&sum[T]));                                   \
        do {                                                                                       \
            TILES(ROWS * COLUMNS, __builtin_mma_##ger(&sum[T], a[T / COLUMNS], b[T % COLUMNS]));   \
            a += ROWS, b += COLUMNS;                                                               \
        } while (--n);                                                                             \
        TILES(ROWS * COLUMNS, c[T] = sum[T]);                                                      \
    }

GEMM(sgemm_4x4, xvf32gerpp, 1, 1)
GEMM(sgemm_8x8, xvf32gerpp, 2, 2)
GEMM(sgemm_8x16, xvf32gerpp, 2, 4)
GEMM(bf16_gemm_4x8, xvbf16ger2pp, 1, 2)

void dgemm_4x4(Accumulator *c, __vector_pair *a, Bytes *b, long n)
{
    Accumulator left = c[0], right = c[1];
    for (long k = 0; k < n; k++) {
        __builtin_mma_xvf64gerpp(&left, a[k], b[2 * k]);
        __builtin_mma_xvf64gerpp(&right, a[k], b[2 * k + 1]);
    }
    c[0] = left, c[1] = right;
}

/* The pairs come from single vectors that are far apart. */
void dgemm_gathered_pairs(Accumulator *c, Bytes *a, Bytes *b, long n)
{
    Accumulator sum = *c;
    for (long k = 0; k < n; k++) {
        __vector_pair column;
        __builtin_vsx_assemble_pair(&column, a[k], a[n + k]);
        __builtin_mma_xvf64gerpp(&sum, column, b[k]);
    }
    *c = sum;
}

/* Each vector is the high half of one pair and the low half of the next. */
void dgemm_sliding_pairs(Accumulator *c, Bytes *a, Bytes *b, long n)
{
    Accumulator sum = *c;
    Bytes previous = a[0];
    for (long k = 0; k < n; k++) {
        __vector_pair window;
        __builtin_vsx_assemble_pair(&window, a[k + 1], previous);
        __builtin_mma_xvf64gerpp(&sum, window, b[k]);
        previous = a[k + 1];
    }
    *c = sum;
}

void bias_in_every_row(Accumulator *c, Bytes *a, Bytes *b)
{
    Accumulator sum;
    __builtin_mma_assemble_acc(&sum, b[1], b[1], b[1], b[1]);
    __builtin_mma_xvf32gerpp(&sum, a[0], b[0]);
    *c = sum;
}

void accumulator_from_arguments(Accumulator *c, Bytes r0, Bytes r1, Bytes r2, Bytes r3)
{
    Accumulator sum;
    __builtin_mma_assemble_acc(&sum, r0, r1, r2, r3);
    __builtin_mma_xvf32gerpp(&sum, r0, r3);
    *c = sum;
}

void reverse_rows_each_step(Accumulator *c, Bytes *a, Bytes *b, long n)
{
    Accumulator sum = *c;
    for (long k = 0; k < n; k++) {
        Bytes rows[4];
        __builtin_mma_xvf32gerpp(&sum, a[k], b[k]);
        __builtin_mma_disassemble_acc(rows, &sum);
        __builtin_mma_assemble_acc(&sum, rows[0], rows[1], rows[2], rows[3]);
    }
    *c = sum;
}

/* One primed accumulator starts two sums. */
void sum_and_difference(Accumulator *c, Bytes *a, Bytes *b)
{
    Accumulator plus, minus;
    __builtin_mma_xvf32ger(&plus, a[0], b[0]);
    minus = plus;
    __builtin_mma_xvf32gerpp(&plus, a[1], b[1]);
    __builtin_mma_xvf32gernp(&minus, a[1], b[1]);
    c[0] = plus, c[1] = minus;
}

void complex_gemm(Accumulator *c, Bytes *a, Bytes *b, long n)
{
    Accumulator real = c[0], imaginary = c[1];
    for (long k = 0; k < 2 * n; k += 2) {
        __builtin_mma_xvf32gerpp(&real, a[k], b[k]);
        __builtin_mma_xvf32gernp(&real, a[k + 1], b[k + 1]);
        __builtin_mma_xvf32gerpp(&imaginary, a[k], b[k + 1]);
        __builtin_mma_xvf32gerpp(&imaginary, a[k + 1], b[k]);
    }
    c[0] = real, c[1] = imaginary;
}

void int8_gemm_with_masked_tail(Accumulator *c, Bytes *a, Bytes *b, long n)
{
    Accumulator sum;
    __builtin_mma_xxsetaccz(&sum);
    for (long k = 0; k < n / 2; k++)
        __builtin_mma_xvi8ger4pp(&sum, a[k], b[k]);
    if (n & 1)
        __builtin_mma_pmxvi8ger4pp(&sum, a[n / 2], b[n / 2], 15, 15, 12);
    *c = sum;
}

void relu_between_layers(vector float *c, Bytes *a, Bytes *b)
{
    Accumulator hidden, out;
    vector float rows[4];
    __builtin_mma_xvf32ger(&hidden, a[0], b[0]);
    __builtin_mma_disassemble_acc(rows, &hidden);
    __builtin_mma_xxsetaccz(&out);
    FOUR_TILES(0, 4,
               __builtin_mma_xvf32gerpp(&out, (Bytes)vec_max(rows[T], vec_splats(0.0F)), b[T + 1]));
    add_rows(c, &out);
}

void accumulate_across_calls(Accumulator *c, Bytes *a, Bytes (*fetch)(long), long n)
{
    Accumulator sum = *c;
    for (long k = 0; k < n; k++)
        __builtin_mma_xvf32gerpp(&sum, a[k], fetch(k));
    *c = sum;
}
