/* NEON, for AArch64. */
#include <arm_neon.h>
#include <warpway.h>

uint64_t stir(uint64_t hash, uint64_t word);

#define TAKE(vector) \
    (hash = stir(stir(hash, ((uint64x2_t)(vector))[0]), ((uint64x2_t)(vector))[1]))

void mix(uint64_t *out, uint32_t seed) {
    size_t i = warpway_global_id(0);
    uint64_t hash = stir(seed, i);
    uint64x2_t a = {stir(hash, 1), stir(hash, 2)}, b = {stir(hash, 3), stir(hash, 4)};
    int16x8_t s = (int16x8_t)a, t = (int16x8_t)b;
    uint8x16_t u = (uint8x16_t)a, v = (uint8x16_t)b;
    float32x4_t x = vcvtq_f32_s32((int32x4_t)a) * 1.7f, y = vcvtq_f32_u32((uint32x4_t)b) / 1e6f;

    TAKE(vmaxq_s16(s, t)), TAKE(vminq_s16(s, t)), TAKE(vmaxq_u8(u, v)), TAKE(vminq_u8(u, v));
    TAKE(vqaddq_s16(s, t)), TAKE(vqsubq_s16(s, t)), TAKE(vqaddq_u8(u, v)), TAKE(vqsubq_u8(u, v));
    TAKE(vabsq_s16(s)), TAKE(vabdq_s16(s, t)), TAKE(vabdq_u8(u, v)), TAKE(vpaddq_s16(s, t));
    TAKE(vmull_s16(vget_low_s16(s), vget_high_s16(t))), TAKE(vmull_u8(vget_low_u8(u), vget_low_u8(v)));
    TAKE(vmaxq_f32(x, y)), TAKE(vminq_f32(x, y)), TAKE(vabdq_f32(x, y)), TAKE(vpaddq_f32(x, y));
    TAKE(vcvtq_s32_f32(x)), TAKE(vcvtq_u32_f32(x)), TAKE(vfmaq_f32(x, y, y));
    TAKE(vdupq_n_f32(vaddvq_f32(x)));
    hash = stir(stir(stir(hash, vaddvq_s16(s)), vmaxvq_s16(s)), vminvq_s16(t));
    out[i] = stir(stir(stir(hash, vaddvq_u8(u)), vmaxvq_u8(u)), vminvq_u8(v));
}

void estimate(float *out) { vst1q_f32(out, vrecpeq_f32(vld1q_f32(out))); }
