/* Forms: where another source could take the tie, or another opcode has none.
 * targets: ppc64le riscv64 aarch64 x86_64 */
#include <stdint.h>

/* A vector, and a * b + c as one rounding. */
#if defined(__riscv)
#include <riscv_vector.h>
typedef vfloat32m1_t Vector;
#define MULTIPLY_ADD(a, b, c) __riscv_vfmacc(c, a, b, 4)
#define LOAD(from) __riscv_vle32_v_f32m1(from, 4)
#define STORE(to, v) __riscv_vse32(to, v, 4)
#elif defined(__aarch64__)
#include <arm_sve.h>
typedef svfloat32_t Vector;
#define MULTIPLY_ADD(a, b, c) svmla_x(svptrue_pat_b32(SV_VL4), c, a, b)
#define LOAD(from) svld1(svptrue_pat_b32(SV_VL4), from)
#define STORE(to, v) svst1(svptrue_pat_b32(SV_VL4), to, v)
#else
typedef float Vector __attribute__((vector_size(16), aligned(4)));
#define MULTIPLY_ADD __builtin_elementwise_fma
#define LOAD(from) (*(const Vector *)(from))
#define STORE(to, v) (*(Vector *)(to) = (v))
#endif

/* The result belongs where the first argument came, and that is a factor. */
Vector scale_twice(Vector x, Vector a, Vector b)
{
    return MULTIPLY_ADD(MULTIPLY_ADD(x, a, b), a, b);
}

/* Every source dies, and only the loop says which should take the tie. */
void first_order_recurrence(float *out, const float *gain, const float *in, long n)
{
    Vector state = LOAD(out);
    for (long i = 0; i < n; i++) {
        state = MULTIPLY_ADD(LOAD(gain + 4 * i), state, LOAD(in + 4 * i));
        STORE(out + 4 * i, state);
    }
}

/* The coefficients outlive each step, so no addend may be overwritten. */
void cubic(float *out, const float *in, const float *c, long n)
{
    Vector c0 = LOAD(c), c1 = LOAD(c + 4), c2 = LOAD(c + 8), c3 = LOAD(c + 12);
    for (long i = 0; i < n; i++) {
        Vector x = LOAD(in + 4 * i);
        STORE(out + 4 * i, MULTIPLY_ADD(MULTIPLY_ADD(MULTIPLY_ADD(c3, x, c2), x, c1), x, c0));
    }
}

/* Two states, each of which feeds the other. */
void coupled_recurrence(float *out, const float *gain, const float *in, long n)
{
    Vector u = LOAD(out), v = LOAD(out + 4);
    for (long i = 0; i < n; i++) {
        Vector t = MULTIPLY_ADD(u, LOAD(gain + 4 * i), v);
        v = MULTIPLY_ADD(LOAD(in + 4 * i), v, t);
        u = t;
    }
    STORE(out, u);
    STORE(out + 4, v);
}

#if defined(__riscv)
/* The tail must come from the addend, so here the copy has to stay. */
void undisturbed_tail(float *out, const float *a, const float *b)
{
    Vector sum = LOAD(out);
    STORE(out + 4, __riscv_vfmacc_tu(sum, LOAD(a), LOAD(b), 3));
    STORE(out + 8, sum);
}
#elif defined(__aarch64__)
/* So must the inactive elements. */
void merged_inactive_elements(float *out, const float *a, const float *b)
{
    Vector sum = LOAD(out);
    STORE(out + 4, svmla_m(svptrue_pat_b32(SV_VL3), sum, LOAD(a), LOAD(b)));
    STORE(out + 8, sum);
}
#endif

/* On x86, an add and a move to the result's register are one lea. */
long end_of_span(long start, long length)
{
    if (!length)
        __builtin_trap();
    return start + length;
}

/* More sums than there are registers. On x86, one that has none is updated in its slot. */
void many_checksums(uint32_t *out, const uint32_t *in, long n)
{
    uint32_t sum[20];
#pragma clang loop unroll(full)
    for (int s = 0; s < 20; s++)
        sum[s] = out[s];
    for (long i = 0; i < n; i++) {
        uint32_t word = in[i];
#pragma clang loop unroll(full)
        for (int s = 0; s < 20; s++)
            sum[s] += word >> s;
    }
#pragma clang loop unroll(full)
    for (int s = 0; s < 20; s++)
        out[s] = sum[s];
}
