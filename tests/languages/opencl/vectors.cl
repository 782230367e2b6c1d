#include "check.h"

#define INT3(v) INT((v).x), INT((v).y), INT((v).z)
#define NEAR3(ulps, v) NEAR(ulps, (v).x), NEAR(ulps, (v).y), NEAR(ulps, (v).z)
#ifdef REFERENCE
#define IN_DOUBLE(v) convert_double3(v)
#else
#define IN_DOUBLE(v) (v)
#endif

constant float steps[40] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20};

kernel void vectors(global ulong *out) {
    float3 p = (float3)(A_float(0), A_float(1), A_float(2)), q = p.zxy, second;
    int3 whole, n = (int3)((int)noise(0), (int)noise(1), (int)noise(2));
    INT3(isless(p, q)), INT3(isnan(convert_double3(p))), INT3(isinf(convert_half3(p)));
    INT(any(isnan(p))), INT(all(n)), INT(any(as_char8(noise(0)) & (char)0x81));
    NEAR3(0, select(p, q, n)), NEAR3(0, bitselect(p, q, as_float3(n)));
    NEAR3(0, ldexp(p, 3)), NEAR3(0, SPECIFIED(isnan(p), 1, step(0.5f, p)));
    NEAR3(0, frexp(p, &whole)), INT3(whole), NEAR3(0, modf(p, &second)), NEAR3(0, second);
    INT3(convert_uchar3_sat_rtp(p)), NEAR3(0, convert_float3_rtz(n)), NEAR3(0, nan(as_uint3(n)));
    INT3(clamp(n, -1000000000, 5)), INT3(rotate(n, n.yzx)), INT3(upsample(n, as_uint3(n.zxy)));

    float3 far = (float3)(n.x < 0 ? -INFINITY : INFINITY, 7, -5), finite = select((float3)(1), p, isfinite(p));
    NEAR(3, (float)length(IN_DOUBLE(finite))), NEAR3(5, convert_float3(normalize(IN_DOUBLE(finite))));
    NEAR3(0, SPECIFIED(true, (float3)(sign(far.x), 0, -0.0f), normalize(far)));
    float4 a = convert_float4(as_char4((uint)noise(0))), b = convert_float4(as_char4((uint)noise(1)));
    REAL(dot(a, b)), NEAR3(0, cross(a, b) + 0.0f), REAL(cross(a, b).w), NEAR(4, distance(a, b));
    NEAR(8192, fast_length(a.xy)), NEAR(8192, native_exp2(a.x / 8)), NEAR(8192, half_recip(a.y + 0.5f));
    NEAR(3, length(convert_double2(a.xy) * 1e300));

    uchar16 bytes = as_uchar16((ulong2)(noise(0), noise(1)));
    INT(as_ulong2(shuffle(bytes, bytes.sfedcba9876543210)).y);
    INT(as_uint(shuffle2(bytes.lo, bytes.hi, bytes.s0369)));
    INT(as_ulong2(add_sat(bytes, bytes.s123456789abcdef0)).x), REAL(shuffle(a, as_uint2(noise(2))).y);

    size_t at = noise(0) % 2;
    NEAR3(0, vload3(at + 1, steps + 1)), REAL(vload16(at, steps + 3).s0), REAL(vload16(0, steps + at).sf);
    __attribute__((aligned(16))) ushort room[16] = {0};
    vstore3(convert_ushort3(n), at, room + 1), INT(room[1]), INT(room[4]), INT(room[6]), INT(room[7]);
    vstore_half3_rtn(a.xyz / 3, at, (half *)room), INT(room[2]), INT(room[3]), INT(room[6]);
    vstorea_half3(b.xyz, at + 1, (half *)room), INT(room[4]), INT(room[8]), INT(room[10]);
    NEAR3(0, vloada_half3(at + 1, (half *)room)), NEAR3(0, vload_half4(at, (half *)room + 1));
}
