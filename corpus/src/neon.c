/* NEON: structure loads and stores and table look-ups take runs of registers, which may wrap.
 * targets: aarch64 */
#include <arm_neon.h>

void bgra_to_rgba(uint8_t *out, const uint8_t *in, long n)
{
    for (long i = 0; i < n; i++) {
        uint8x16x4_t p = vld4q_u8(in + 64 * i);
        vst4q_u8(out + 64 * i, ((uint8x16x4_t){{p.val[2], p.val[1], p.val[0], p.val[3]}}));
    }
}

void rgb_to_argb(uint8_t *out, const uint8_t *in, long n)
{
    for (long i = 0; i < n; i++) {
        uint8x16x3_t p = vld3q_u8(in + 48 * i);
        vst4q_u8(out + 64 * i, ((uint8x16x4_t){{vdupq_n_u8(255), p.val[0], p.val[1], p.val[2]}}));
    }
}

void mono_to_stereo(int16_t *out, const int16_t *in, long n)
{
    for (long i = 0; i < n; i++) {
        int16x8_t samples = vld1q_s16(in + 8 * i);
        vst2q_s16(out + 16 * i, ((int16x8x2_t){{samples, samples}}));
    }
}

void premultiply_alpha(uint8_t *pixels, long n)
{
    for (long i = 0; i < n; i++) {
        uint8x8x4_t p = vld4_u8(pixels + 32 * i);
        for (int c = 0; c < 3; c++)
            p.val[c] = vrshrn_n_u16(vmull_u8(p.val[c], p.val[3]), 8);
        vst4_u8(pixels + 32 * i, p);
    }
}

void base64_encode(uint8_t *out, const uint8_t *in, const uint8_t *alphabet, long n)
{
    uint8x16x4_t table = vld1q_u8_x4(alphabet);
    for (long i = 0; i < n; i++) {
        uint8x16x3_t p = vld3q_u8(in + 48 * i);
        uint8x16x4_t q = {{p.val[0] >> 2, vsliq_n_u8(p.val[1] >> 4, p.val[0], 4),
                           vsliq_n_u8(p.val[2] >> 6, p.val[1], 2), p.val[2]}};
        for (int c = 0; c < 4; c++)
            q.val[c] = vqtbl4q_u8(table, q.val[c] & 63);
        vst4q_u8(out + 64 * i, q);
    }
}

void substitute_bytes(uint8_t *data, const uint8_t *box, long n)
{
    uint8x16x4_t quarters[4];
    for (int q = 0; q < 4; q++)
        quarters[q] = vld1q_u8_x4(box + 64 * q);
    for (long i = 0; i < n; i++) {
        uint8x16_t index = vld1q_u8(data + 16 * i), found = vqtbl4q_u8(quarters[0], index);
        for (int q = 1; q < 4; q++)
            found = vqtbx4q_u8(found, quarters[q], index -= 64);
        vst1q_u8(data + 16 * i, found);
    }
}

/* Each vector is the second half of one table and the first half of the next. */
void sliding_table(uint8_t *out, const uint8_t *in, uint8x16_t index, long n)
{
    uint8x16_t previous = vld1q_u8(in);
    for (long i = 0; i < n; i++) {
        uint8x16_t next = vld1q_u8(in + 16 * i + 16);
        vst1q_u8(out + 16 * i, vqtbl2q_u8((uint8x16x2_t){{previous, next}}, index));
        previous = next;
    }
}

uint8x16_t overlapping_tables(uint8x16_t index, uint8x16_t a, uint8x16_t b, uint8x16_t c,
                              uint8x16_t d)
{
    return vqtbl3q_u8((uint8x16x3_t){{a, b, c}}, index) ^
           vqtbl3q_u8((uint8x16x3_t){{b, c, d}}, index);
}

void gather_points(float *out, const float *points, const uint8_t *which)
{
    float32x4x3_t p = vld3q_dup_f32(points + 3 * which[0]);
    p = vld3q_lane_f32(points + 3 * which[1], p, 1);
    p = vld3q_lane_f32(points + 3 * which[2], p, 2);
    p = vld3q_lane_f32(points + 3 * which[3], p, 3);
    vst1q_f32(out, p.val[0] * p.val[0] + p.val[1] * p.val[1] + p.val[2] * p.val[2]);
}

void cross_products(float *out, const float *a, const float *b, long n)
{
    for (long i = 0; i < n; i++) {
        float32x4x3_t u = vld3q_f32(a + 12 * i), v = vld3q_f32(b + 12 * i), w;
        for (int c = 0; c < 3; c++)
            w.val[c] = vfmsq_f32(u.val[(c + 1) % 3] * v.val[(c + 2) % 3], u.val[(c + 2) % 3],
                                 v.val[(c + 1) % 3]);
        vst3q_f32(out + 12 * i, w);
    }
}

void complex_sum_of_products(float *out, const float *a, const float *b, long n)
{
    float32x4x2_t sum = vld2q_f32(out);
    for (long i = 0; i < n; i++) {
        float32x4x2_t x = vld2q_f32(a + 8 * i), y = vld2q_f32(b + 8 * i);
        sum.val[0] = vfmsq_f32(vfmaq_f32(sum.val[0], x.val[0], y.val[0]), x.val[1], y.val[1]);
        sum.val[1] = vfmaq_f32(vfmaq_f32(sum.val[1], x.val[0], y.val[1]), x.val[1], y.val[0]);
    }
    vst2q_f32(out, sum);
}

float32x4x4_t multiply_matrices(float32x4x4_t a, float32x4x4_t b)
{
    float32x4x4_t c;
    for (int j = 0; j < 4; j++) {
        c.val[j] = vmulq_laneq_f32(a.val[0], b.val[j], 0);
        c.val[j] = vfmaq_laneq_f32(c.val[j], a.val[1], b.val[j], 1);
        c.val[j] = vfmaq_laneq_f32(c.val[j], a.val[2], b.val[j], 2);
        c.val[j] = vfmaq_laneq_f32(c.val[j], a.val[3], b.val[j], 3);
    }
    return c;
}

/* A call keeps only the low half of the callee-saved vector registers. */
void structures_across_a_call(float *data, float (*gain)(long), long n)
{
    float32x2x2_t low = vld2_f32(data);
    float32x4x2_t full = vld2q_f32(data + 4);
    for (long i = 0; i < n; i++) {
        float g = gain(i);
        low.val[0] *= g;
        full.val[1] *= g;
    }
    vst2_f32(data, low);
    vst2q_f32(data + 4, full);
}
