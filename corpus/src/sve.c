/* SVE2: scalable tuples, destructive operations, and predicates, of which only eight can govern.
 * targets: aarch64 */
#include <arm_sve.h>

#define STRIPS(bits)                                                                               \
    svbool_t active;                                                                               \
    for (long i = 0; active = svwhilelt_b##bits(i, n), i < n; i += svcntb() / (bits / 8))

void swap_red_and_blue(uint8_t *pixels, long n)
{
    STRIPS (8) {
        svuint8x3_t p = svld3(active, pixels + 3 * i);
        svst3(active, pixels + 3 * i, svcreate3(svget3(p, 2), svget3(p, 1), svget3(p, 0)));
    }
}

void drop_alpha(uint8_t *out, const uint8_t *in, long n)
{
    STRIPS (8) {
        svuint8x4_t p = svld4(active, in + 4 * i);
        svst3(active, out + 3 * i, svcreate3(svget4(p, 1), svget4(p, 2), svget4(p, 3)));
    }
}

void zip_two_streams(float *out, const float *a, const float *b, long n)
{
    STRIPS (32) {
        svfloat32x2_t x = svld2(active, a + 2 * i), y = svld2(active, b + 2 * i);
        svst4(active, out + 4 * i,
              svcreate4(svget2(x, 0), svget2(y, 0), svget2(x, 1), svget2(y, 1)));
    }
}

void rotate_points(float *points, float cosine, float sine, long n)
{
    STRIPS (32) {
        svfloat32x2_t p = svld2(active, points + 2 * i);
        svfloat32_t x = svget2(p, 0), y = svget2(p, 1);
        svst2(active, points + 2 * i,
              svcreate2(svmls_x(active, svmul_x(active, x, cosine), y, sine),
                        svmla_x(active, svmul_x(active, y, cosine), x, sine)));
    }
}

void look_up_in_two_vectors(uint8_t *data, svuint8_t high, svuint8_t low, long n)
{
    STRIPS (8) {
        svuint8_t index = svld1(active, data + i);
        svuint8_t forward = svtbl2(svcreate2(low, high), index);
        svst1(active, data + i, sveor_x(active, forward, svtbl2(svcreate2(high, low), index)));
    }
}

void widening_squares(int32_t *out, const int16_t *in, long n)
{
    STRIPS (32) {
        svint16_t x = svld1(svwhilelt_b16(2 * i, 2 * n), in + 2 * i);
        svint32x2_t sums = svld2(active, out + 2 * i);
        svst2(active, out + 2 * i,
              svcreate2(svmlalb(svget2(sums, 0), x, x), svmlalt(svget2(sums, 1), x, x)));
    }
}

svfloat32_t zeroing_with_live_source(svbool_t active, svfloat32_t x, svfloat32_t y)
{
    return svdiv_m(active, svsqrt_z(active, x), svadd_z(active, x, y));
}

svint32x4_t rotate_tuple(svint32x4_t t)
{
    return svcreate4(svget4(t, 1), svget4(t, 2), svget4(t, 3), svget4(t, 0));
}

void many_predicates(int32_t *data, long n)
{
    svbool_t all = svptrue_b32();
    svint32_t keys = svld1(all, data), x = keys;
#define EACH(DO) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9)
#define COMPARE(k) svbool_t above##k = svcmpgt(all, keys, k);
#define APPLY(k) x = svmla_m(above##k, x, x, keys);
    EACH(COMPARE)
    while (n--) {
        EACH(APPLY)
    }
    svst1(all, data, x);
}

void tuple_across_a_call(float *data, float (*gain)(long), long n)
{
    STRIPS (32) {
        svfloat32x3_t p = svld3(active, data + 3 * i);
        svst3(active, data + 3 * i, svset3(p, 1, svmul_x(active, svget3(p, 1), gain(i))));
    }
}
