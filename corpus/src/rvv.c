/* RISC-V vectors: register groups, segments, widening with early-clobbers, and masks in v0.
 * targets: riscv64 */
#include <riscv_vector.h>

#define STRIPS(kind) for (size_t i = 0, vl; i < n && (vl = __riscv_vsetvl_##kind(n - i)); i += vl)
#define BYTE(tuple, count, field) __riscv_vget_v_u8m1x##count##_u8m1(tuple, field)

void rgb_to_bgr(uint8_t *out, const uint8_t *in, size_t n)
{
    STRIPS (e8m1) {
        vuint8m1x3_t p = __riscv_vlseg3e8_v_u8m1x3(in + 3 * i, vl);
        p = __riscv_vcreate_v_u8m1x3(BYTE(p, 3, 2), BYTE(p, 3, 1), BYTE(p, 3, 0));
        __riscv_vsseg3e8_v_u8m1x3(out + 3 * i, p, vl);
    }
}

void rgb_to_rgba(uint8_t *out, const uint8_t *in, size_t n)
{
    vuint8m1_t opaque = __riscv_vmv_v_x_u8m1(255, __riscv_vsetvlmax_e8m1());
    STRIPS (e8m1) {
        vuint8m1x3_t p = __riscv_vlseg3e8_v_u8m1x3(in + 3 * i, vl);
        vuint8m1x4_t q =
            __riscv_vcreate_v_u8m1x4(BYTE(p, 3, 0), BYTE(p, 3, 1), BYTE(p, 3, 2), opaque);
        __riscv_vsseg4e8_v_u8m1x4(out + 4 * i, q, vl);
    }
}

void grey_to_rgb(uint8_t *out, const uint8_t *in, size_t n)
{
    STRIPS (e8m1) {
        vuint8m1_t grey = __riscv_vle8_v_u8m1(in + i, vl);
        __riscv_vsseg3e8_v_u8m1x3(out + 3 * i, __riscv_vcreate_v_u8m1x3(grey, grey, grey), vl);
    }
}

void rgb_to_luma(uint8_t *out, const uint8_t *in, size_t n)
{
    STRIPS (e8m1) {
        vuint8m1x3_t p = __riscv_vlseg3e8_v_u8m1x3(in + 3 * i, vl);
        vuint16m2_t sum = __riscv_vwmulu(BYTE(p, 3, 0), 77, vl);
        sum = __riscv_vwmaccu(sum, 150, BYTE(p, 3, 1), vl);
        sum = __riscv_vwmaccu(sum, 29, BYTE(p, 3, 2), vl);
        __riscv_vse8(out + i, __riscv_vnsrl(sum, 8, vl), vl);
    }
}

void yuyv_to_planes(uint8_t *luma, uint8_t *chroma, const uint8_t *in, size_t n)
{
    STRIPS (e8m1) {
        vuint8m1x4_t p = __riscv_vlseg4e8_v_u8m1x4(in + 4 * i, vl);
        __riscv_vsseg2e8(luma + 2 * i, __riscv_vcreate_v_u8m1x2(BYTE(p, 4, 0), BYTE(p, 4, 2)), vl);
        __riscv_vsseg2e8(chroma + 2 * i, __riscv_vcreate_v_u8m1x2(BYTE(p, 4, 1), BYTE(p, 4, 3)),
                         vl);
    }
}

void rotate_eight_channels(uint8_t *out, const uint8_t *in, size_t n)
{
    STRIPS (e8m1) {
        vuint8m1x8_t p = __riscv_vlseg8e8_v_u8m1x8(in + 8 * i, vl);
        p = __riscv_vcreate_v_u8m1x8(BYTE(p, 8, 1), BYTE(p, 8, 2), BYTE(p, 8, 3), BYTE(p, 8, 4),
                                     BYTE(p, 8, 5), BYTE(p, 8, 6), BYTE(p, 8, 7), BYTE(p, 8, 0));
        __riscv_vsseg8e8_v_u8m1x8(out + 8 * i, p, vl);
    }
}

#define COMPLEX_MULTIPLY(m)                                                                        \
    void complex_multiply_##m(float *out, const float *a, const float *b, size_t n)                \
    {                                                                                              \
        STRIPS (e32##m) {                                                                          \
            vfloat32##m##x2_t x = __riscv_vlseg2e32_v_f32##m##x2(a + 2 * i, vl);                   \
            vfloat32##m##x2_t y = __riscv_vlseg2e32_v_f32##m##x2(b + 2 * i, vl);                   \
            vfloat32##m##_t xr = __riscv_vget_f32##m(x, 0), xi = __riscv_vget_f32##m(x, 1);        \
            vfloat32##m##_t yr = __riscv_vget_f32##m(y, 0), yi = __riscv_vget_f32##m(y, 1);        \
            x = __riscv_vset(x, 0, __riscv_vfnmsac(__riscv_vfmul(xr, yr, vl), xi, yi, vl));        \
            x = __riscv_vset(x, 1, __riscv_vfmacc(__riscv_vfmul(xr, yi, vl), xi, yr, vl));         \
            __riscv_vsseg2e32(out + 2 * i, x, vl);                                                 \
        }                                                                                          \
    }

COMPLEX_MULTIPLY(m1)
COMPLEX_MULTIPLY(m4)

void butterfly(float *data, size_t n)
{
    STRIPS (e32m2) {
        vfloat32m2x2_t p = __riscv_vlseg2e32_v_f32m2x2(data + 2 * i, vl);
        vfloat32m2_t a = __riscv_vget_f32m2(p, 0), b = __riscv_vget_f32m2(p, 1);
        p = __riscv_vcreate_v_f32m2x2(__riscv_vfadd(a, b, vl), __riscv_vfsub(a, b, vl));
        __riscv_vsseg2e32(data + 2 * i, p, vl);
    }
}

int32_t widening_dot(const int8_t *a, const int8_t *b, size_t n)
{
    size_t all = __riscv_vsetvlmax_e32m8();
    vint32m8_t sum = __riscv_vmv_v_x_i32m8(0, all);
    STRIPS (e8m2) {
        vint16m4_t product =
            __riscv_vwmul(__riscv_vle8_v_i8m2(a + i, vl), __riscv_vle8_v_i8m2(b + i, vl), vl);
        sum = __riscv_vwadd_wv_tu(sum, sum, product, vl);
    }
    return __riscv_vmv_x(__riscv_vredsum(sum, __riscv_vmv_s_x_i32m1(0, 1), all));
}

void widen_three_times(uint64_t *out, const uint8_t *in, size_t n)
{
    STRIPS (e8m1) {
        vuint8m1_t bytes = __riscv_vle8_v_u8m1(in + i, vl);
        vuint16m2_t squares = __riscv_vwmulu(bytes, bytes, vl);
        vuint32m4_t fourths = __riscv_vwmulu(squares, squares, vl);
        __riscv_vse64(out + i, __riscv_vwmulu(fourths, fourths, vl), vl);
    }
}

void requantize(int8_t *out, const int32_t *in, int32_t scale, size_t n)
{
    STRIPS (e32m8) {
        vint32m8_t scaled = __riscv_vmulh(__riscv_vle32_v_i32m8(in + i, vl), scale, vl);
        vint16m4_t halves = __riscv_vnclip(scaled, 4, __RISCV_VXRM_RNU, vl);
        __riscv_vse8(out + i, __riscv_vnclip(halves, 0, __RISCV_VXRM_RNU, vl), vl);
    }
}

/* Each coefficient stays live, so no multiply-add may overwrite it. */
void horner_m8(float *data, const float *coefficients, size_t n)
{
    size_t all = __riscv_vsetvlmax_e32m8();
    vfloat32m8_t c0 = __riscv_vfmv_v_f_f32m8(coefficients[0], all);
    vfloat32m8_t c1 = __riscv_vfmv_v_f_f32m8(coefficients[1], all);
    vfloat32m8_t c2 = __riscv_vfmv_v_f_f32m8(0.5F, all);
    STRIPS (e32m8) {
        vfloat32m8_t x = __riscv_vle32_v_f32m8(data + i, vl);
        __riscv_vse32(data + i, __riscv_vfmadd(__riscv_vfmadd(c2, x, c1, vl), x, c0, vl), vl);
    }
}

void two_masks(int32_t *data, int32_t low, int32_t high, size_t n)
{
    STRIPS (e32m4) {
        vint32m4_t x = __riscv_vle32_v_i32m4(data + i, vl);
        vbool8_t below = __riscv_vmslt(x, low, vl), above = __riscv_vmsgt(x, high, vl);
        vint32m4_t y = __riscv_vadd_mu(below, x, x, high, vl);
        y = __riscv_vsub_mu(above, y, x, low, vl);
        __riscv_vse32(data + i, __riscv_vmul_mu(below, y, y, x, vl), vl);
    }
}

void prefix_sums(uint32_t *data, size_t n)
{
    STRIPS (e32m2) {
        vuint32m2_t x = __riscv_vle32_v_u32m2(data + i, vl);
        vuint32m2_t zeros = __riscv_vmv_v_x_u32m2(0, vl);
        for (size_t distance = 1; distance < vl; distance *= 2)
            x = __riscv_vadd(x, __riscv_vslideup(zeros, x, distance, vl), vl);
        __riscv_vse32(data + i, x, vl);
    }
}

/* A gather may not write over its source, so the state changes registers at each step. */
void permute_repeatedly(uint8_t *state, const uint8_t *order, size_t n)
{
    vuint8m2_t x = __riscv_vle8_v_u8m2(state, 32), indices = __riscv_vle8_v_u8m2(order, 32);
    while (n--)
        x = __riscv_vrgather(x, indices, 32);
    __riscv_vse8(state, x, 32);
}

void segments_across_a_call(float *data, float (*gain)(size_t), size_t n)
{
    STRIPS (e32m2) {
        vfloat32m2x2_t p = __riscv_vlseg2e32_v_f32m2x2(data + 2 * i, vl);
        p = __riscv_vset(p, 1, __riscv_vfmul(__riscv_vget_f32m2(p, 0), gain(i), vl));
        __riscv_vsseg2e32(data + 2 * i, p, vl);
    }
}
