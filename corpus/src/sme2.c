/* SME2: multi-vector operands are aligned, and loads may fill strided registers instead.
 * targets: aarch64
 * flags: -march=armv9-a+sme2 */
#include <arm_sme.h>

#define ON_ZA __arm_streaming __arm_inout("za")
#define COLUMN2(k, a, b) svcreate2(svget2(a, k), svget2(b, k))
#define COLUMN4(k, a, b, c, d) svcreate4(svget4(a, k), svget4(b, k), svget4(c, k), svget4(d, k))

void outer_products(const float *a, const float *b, long n) ON_ZA
{
    svbool_t all = svptrue_b32();
    for (long k = 0; k < n; k++) {
        svfloat32x2_t x = svld1_vnum_x2(svptrue_c32(), a, 2 * k);
        svfloat32x2_t y = svld1_vnum_x2(svptrue_c32(), b, 2 * k);
        svmopa_za32_m(0, all, all, svget2(x, 0), svget2(y, 0));
        svmopa_za32_m(1, all, all, svget2(x, 0), svget2(y, 1));
        svmopa_za32_m(2, all, all, svget2(x, 1), svget2(y, 0));
        svmopa_za32_m(3, all, all, svget2(x, 1), svget2(y, 1));
    }
}

void matrix_times_vector(const float *matrix, const float *vector, long n) ON_ZA
{
    for (long k = 0; k < n; k += 2) {
        svfloat32_t x = svld1rq(svptrue_b32(), vector + k);
        svmla_lane_za32_vg1x4(0, svld1_vnum_x4(svptrue_c32(), matrix, 4 * k), x, 0);
        svmla_lane_za32_vg1x4(0, svld1_vnum_x4(svptrue_c32(), matrix, 4 * k + 4), x, 1);
    }
}

void transposed_dot_x2(const int8_t *rows, svint8_t weights, long n) ON_ZA
{
    for (long k = 0; k < n; k++) {
        svint8x2_t a = svld1_vnum_x2(svptrue_c8(), rows, 4 * k);
        svint8x2_t b = svld1_vnum_x2(svptrue_c8(), rows, 4 * k + 2);
        svdot_lane_za32_vg1x2(0, COLUMN2(0, a, b), weights, 0);
        svdot_lane_za32_vg1x2(1, COLUMN2(1, a, b), weights, 1);
    }
}

void transposed_dot_x4(const int8_t *rows, svint8_t weights, long n) ON_ZA
{
    for (long k = 0; k < n; k++) {
        svint8x4_t a = svld1_vnum_x4(svptrue_c8(), rows, 16 * k);
        svint8x4_t b = svld1_vnum_x4(svptrue_c8(), rows, 16 * k + 4);
        svint8x4_t c = svld1_vnum_x4(svptrue_c8(), rows, 16 * k + 8);
        svint8x4_t d = svld1_vnum_x4(svptrue_c8(), rows, 16 * k + 12);
        svdot_lane_za32_vg1x4(0, COLUMN4(0, a, b, c, d), weights, 0);
        svdot_lane_za32_vg1x4(1, COLUMN4(1, a, b, c, d), weights, 1);
        svdot_lane_za32_vg1x4(2, COLUMN4(2, a, b, c, d), weights, 2);
        svdot_lane_za32_vg1x4(3, COLUMN4(3, a, b, c, d), weights, 3);
    }
}

void clamp_and_store_tiles(float *out, svfloat32_t low, svfloat32_t high, uint32_t n) ON_ZA
{
    for (uint32_t slice = 0; slice < n; slice++) {
        svfloat32x4_t rows = svread_za32_f32_vg1x4(slice);
        svst1_vnum(svptrue_c32(), out, 4L * slice, svclamp(rows, low, high));
    }
}

void running_extremes(int32_t *out, const int32_t *in, long n) __arm_streaming
{
    svint32x2_t least = svld1_x2(svptrue_c32(), in), most = least;
    for (long k = 1; k < n; k++) {
        svint32x2_t x = svld1_vnum_x2(svptrue_c32(), in, 2 * k);
        least = svmin(least, x);
        most = svmax(most, x);
    }
    svst1(svptrue_c32(), out,
          svcreate4(svget2(least, 0), svget2(most, 0), svget2(least, 1), svget2(most, 1)));
}

void interleave_with_zeros(uint16_t *out, const uint16_t *in, long n) __arm_streaming
{
    svuint16_t zeros = svdup_u16(0);
    for (long k = 0; k < n; k++) {
        svuint16x2_t x = svld1_vnum_x2(svptrue_c16(), in, 2 * k);
        svst1_vnum(svptrue_c16(), out, 4 * k,
                   svzip(svcreate4(svget2(x, 0), zeros, svget2(x, 1), zeros)));
    }
}

svfloat32x4_t misaligned_arguments(svfloat32_t bound, svfloat32x4_t x) __arm_streaming
{
    return svmax(x, bound);
}
